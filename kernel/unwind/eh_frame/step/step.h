/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_STEP_H
#define _EH_FRAME_STEP_H

#include "frame.h"

struct eh_view;

/**
 * eh_step() - apply a row to a frame
 * @abi: the task's ABI
 * @reader: the reader
 * @row: the row, from any source; it must be of a kind that has a caller
 * @frame: the frame. Saved registers may get loaded, but nothing else changes
 * @caller: a copy of @frame, which becomes the result. Nothing checks that here
 *
 * Return: EH_OK, or why the CFA or the return address could not be found.
 */
enum eh_reason eh_step(const struct eh_abi *abi, struct eh_reader *reader, const struct eh_row *row,
		       struct eh_frame *frame, struct eh_frame *caller);

/**
 * struct eh_fast - a run of the fast loop
 * @ips: where the next address goes
 * @end: the end of the room for addresses
 * @ceiling: the stack pointer must stay below this
 * @guesses: a bit for each step that was by a row from code, in a run that has such steps
 * @unconfirmed: as in &struct eh_walk
 * @missed: the return address that it stopped at for want of a row; or 0
 * @cfa: the CFA of the step to @missed
 */
struct eh_fast {
	unsigned long *ips;
	unsigned long *end;
	u64 ceiling;
	u64 guesses;
	unsigned int unconfirmed;
	u64 missed;
	u64 cfa;
};

/**
 * eh_step_fast() - take as many steps as cached rows and present pages allow
 * @abi: the task's ABI
 * @reader: the reader, for its stack and its budget
 * @view: the cache
 * @head: @frame's row; then that of the frame it stopped at. For EH_ROW_FAST the steps
 *        are by its method, and otherwise by frame records
 * @frame: the frame, which is moved in place. For tables its stack pointer must be known
 * @run: the limits, with room for one address at least; and the result
 *
 * This only saves time: eh_step() and the walk's checks would take the same steps.
 */
void eh_step_fast(const struct eh_abi *abi, struct eh_reader *reader, struct eh_view *view,
		  struct eh_row_head *head, struct eh_frame *frame, struct eh_fast *run);

/* Take the step by @head to @run->missed, which has since been found to be code. */
void eh_step_fast_finish(const struct eh_abi *abi, const struct eh_row_head *head,
			 struct eh_frame *frame, struct eh_fast *run);

#endif /* _EH_FRAME_STEP_H */
