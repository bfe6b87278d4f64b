/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The last source of rows: the code itself.
 */
#ifndef _EH_FRAME_ANALYSIS_H
#define _EH_FRAME_ANALYSIS_H

#include "paths.h"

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
 * struct eh_prologue - how far the search for a function's start has got
 * @back: how far before the address the next place to try is
 * @reach: how far back it may go, or 0 if it has not begun
 * @best: the last place from which a path has led to the address, or 0
 * @first_left: &eh_search.left at the place that is being tried, or 0 if there is none
 */
struct eh_prologue {
	u32 back;
	u32 reach;
	u64 best;
	int first_left;
};

/**
 * struct eh_findings - what the paths from an address have shown, if none returns
 * @call_sp: as in &struct eh_path, over all of them. A store to the stack counts as a
 *           call here, as it too needs a frame
 * @calls: one of them has a call
 * @first_call_sp: the stack pointer at the first call that was met; or S32_MIN
 * @saves_lr: the path to that call saves the link register
 * @leaves: one of them ends in something other than a loop
 * @doubted: one was rejected only because a call in it may not return
 * @jumps: the row is that of a path which ends in what may be a tail call
 * @in_epilogue: the row is that of a path which ends in an epilogue and a jump
 * @unknown: one has an instruction that the decoder does not know
 * @end: the row that is found holds up to here
 * @written: the registers that the instructions before @end write
 * @proves: a call that leads straight to a return may be made with an empty frame
 * @leg: the current path, since its last fork
 * @prologue: the search that follows if no path returns
 */
struct eh_findings {
	s32 call_sp;
	bool calls;
	s32 first_call_sp;
	bool saves_lr;
	bool leaves;
	bool doubted;
	bool jumps;
	bool in_epilogue;
	bool unknown;
	u64 end;
	u64 written;
	bool proves;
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
