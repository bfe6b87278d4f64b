/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One walk up one stack. Each method makes a row, applies it, and checks the
 * caller that it leads to. A method that fails leaves the frame as it was.
 */
#ifndef _EH_FRAME_WALK_H
#define _EH_FRAME_WALK_H

#include "../step/step.h"
#include "history.h"
#include "lookup.h"

/**
 * struct eh_walk - one walk
 * @abi: the task's ABI
 * @reader: its way into memory
 * @frame: the frame that it is at
 * @row: that frame's row, from the first source that has one, until a method has failed on it
 * @may_be_root: if the frame pointer leads nowhere, @frame is the outermost
 * @returns_to_zero: the tables say that @frame's return address is zero
 * @unconfirmed: how many of the last addresses may be reported only if the walk
 *               gets further
 * @is_analysing: the step that is under way is by a row that was read from the code
 * @stopped: the last step could look up no mapping, or could not afford to
 * @unreported: it has moved to @frame all the same, as a table led there
 * @steps: how many steps each method has taken, for the counters
 * @history: the frames that it has passed
 * @lookup: how it finds rows
 */
struct eh_walk {
	const struct eh_abi *abi;
	struct eh_reader reader;
	struct eh_frame frame;
	struct eh_row row;
	bool may_be_root;
	bool returns_to_zero;
	unsigned int unconfirmed;
	bool is_analysing;
	bool stopped;
	bool unreported;
	u32 steps[EH_NR_METHODS];
	struct eh_history history;
	struct eh_lookup lookup;
};

/* Put @walk at the frame at @ip. Its ABI, registers, reader and lookup must be set. */
void eh_walk_start(struct eh_walk *walk, u64 ip);
void eh_walk_finish(struct eh_walk *walk);

/* The methods. Each moves @walk to the caller, or returns why it cannot. */
enum eh_reason eh_walk_tables(struct eh_walk *walk);
enum eh_reason eh_walk_sframe(struct eh_walk *walk);
enum eh_reason eh_walk_analysis(struct eh_walk *walk);
enum eh_reason eh_walk_frame_pointer(struct eh_walk *walk);

/* The same, for a function that is known not to have run its first instruction. */
enum eh_reason eh_walk_from_entry(struct eh_walk *walk);

/* Take up to @room steps by the method of the row. Returns how many addresses are in @ips. */
unsigned int eh_walk_fast(struct eh_walk *walk, unsigned long *ips, unsigned int room);

/* The same by frame records, from a frame that has no row. */
unsigned int eh_walk_fast_records(struct eh_walk *walk, unsigned long *ips, unsigned int room);

/* The rest is for this folder. A step has moved @walk->frame on from its copy, @callee. */

/* Check the new frame and find its row; or, if that or the step has failed, go back. */
enum eh_reason eh_walk_arrive(struct eh_walk *walk, const struct eh_frame *callee,
			      enum eh_reason stepped, bool guess);

/* Step by @walk->row, and arrive. */
enum eh_reason eh_walk_by_row(struct eh_walk *walk, bool guess);

/* eh_step() by @walk->row. */
enum eh_reason eh_walk_step(struct eh_walk *walk, struct eh_frame *callee);

/* Is there no call before @walk->frame? Code that cannot be read gets the benefit of the doubt. */
bool eh_walk_follows_no_call(struct eh_walk *walk);

/* Was that step, by a row of EH_ROW_LIKELY or EH_ROW_DOUBTFUL, to the frame's true caller? */
enum eh_reason eh_check_unsure_row(struct eh_walk *walk, struct eh_frame *callee);

/* The same for a step by a frame record that is in no chain. It holds the frame pointer @next. */
enum eh_reason eh_check_lone_record(struct eh_walk *walk, const struct eh_frame *callee, u64 next);

/* Step and arrive, from a @callee whose stack pointer is not known. */
enum eh_reason eh_walk_without_sp(struct eh_walk *walk, const struct eh_frame *callee);

#endif /* _EH_FRAME_WALK_H */
