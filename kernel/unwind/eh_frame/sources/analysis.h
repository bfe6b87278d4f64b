/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The last source of rows: the code itself.
 */
#ifndef _EH_FRAME_ANALYSIS_H
#define _EH_FRAME_ANALYSIS_H

#include "prologue.h"

/**
 * struct eh_leg - what matters of a path's last instructions
 * @in_epilogue: they have restored a register since the last call
 * @after_call: the last was a call
 * @after_jump: none has had any effect since a jump
 * @arguments: whether they have pushed arguments, and then made a call with them
 * @left_at_call: &eh_search.left at the last call
 * @sums: the registers that hold the result of an addition
 */
struct eh_leg {
	bool in_epilogue;
	bool after_call;
	bool after_jump;
	enum { EH_NONE_PUSHED, EH_PUSHED, EH_PASSED } arguments;
	int left_at_call;
	u64 sums;
};

/**
 * struct eh_findings - what the paths from an address have shown, if none returns
 * @call_sp: as in &struct eh_path, over all of them. A store to the stack counts as a
 *           call here, as it too needs a frame
 * @ahead: what a prologue must suit
 * @doubted: one was rejected only because a call in it may not return
 * @jumps: the row is that of a path which ends in what may be a tail call
 * @in_epilogue: the row is that of a path which ends in an epilogue and a jump
 * @unknown: one has an instruction that the decoder does not know
 * @end: the row that is found holds up to here
 * @written: the registers that the instructions before @end write
 * @proves: a call that leads straight to a return may be made with an empty frame
 * @none_returns: they have all ended, and @prologue is the search to resume
 * @leg: the current path, since its last fork
 * @prologue: the search for the function's start
 */
struct eh_findings {
	s32 call_sp;
	struct eh_ahead ahead;
	bool doubted;
	bool jumps;
	bool in_epilogue;
	bool unknown;
	u64 end;
	u64 written;
	bool proves;
	bool none_returns;
	struct eh_leg leg;
	struct eh_prologue prologue;
};

/* All the state of an analysis. While its search is paused, a later walk can resume it. */
struct eh_reading {
	struct eh_search search;
	struct eh_findings findings;
};

/* As eh_table_row(). The row is a guess, and holds only while the code stays as it is. */
enum eh_reason eh_analysis_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);

#endif /* _EH_FRAME_ANALYSIS_H */
