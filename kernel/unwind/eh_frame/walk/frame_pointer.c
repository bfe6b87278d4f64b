// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping by a frame record, for a frame that the tables could not step from.
 *
 * The code need not keep a frame pointer at all, and then the register can hold
 * anything. So the step is a guess, and must look right to be believed.
 */
#include "walk.h"

/* The caller's frame pointer, or 0. The load is not wasted: the next step needs it. */
static u64 next_record(struct eh_walk *walk)
{
	u64 next = 0;

	return eh_reg_get(walk->abi, &walk->reader, &walk->frame.regs, walk->abi->fp, &next) ?
	       0 : next;
}

/*
 * On one stack the records rise, and what is under the stack pointer is left
 * over from calls that have returned. They can fall to another stack. Go has many
 * stacks in one mapping, so a fall in the middle of a chain is believed too,
 * whether records or the code have led that far.
 */
static bool is_in_order(struct eh_walk *walk, const struct eh_frame *callee)
{
	const struct eh_abi *abi = walk->abi;
	u64 sp = eh_frame_sp(abi, callee), end = eh_frame_sp(abi, &walk->frame);
	bool same_mapping = eh_region_holds(&walk->reader.stack, sp);

	/* A new stack's first function can inherit the frame pointer of the stack's maker. */
	if (walk->returns_to_zero)
		return same_mapping && end > sp;
	if (!same_mapping || callee->by_record || (callee->guessed && !callee->exact))
		return true;
	return end + abi->record_slack > sp;
}

/* Does no record lead up the stack to the one at @fp, nor that to another? */
static bool is_lone(struct eh_walk *walk, const struct eh_frame *callee, u64 fp)
{
	const struct eh_region *stack = &walk->reader.stack;
	const u64 last = eh_frame_sp(walk->abi, callee) - walk->abi->record_end;

	if (callee->by_record && eh_region_holds(stack, last) && eh_records_link(stack, last, fp))
		return false;
	return !eh_records_link(stack, fp, next_record(walk));
}

static enum eh_reason step_by_record(struct eh_walk *walk, struct eh_frame *callee, u64 fp)
{
	const struct eh_abi *abi = walk->abi;
	enum eh_reason reason;

	eh_frame_record_row(abi, 0, &walk->row);
	reason = eh_walk_step(walk, callee);
	/*
	 * No record can overlap its caller's. But where C calls Go, one is made a word
	 * under another, so that its return address is really a saved frame pointer.
	 */
	if (!reason && next_record(walk) == fp + abi->word_size) {
		eh_frame_record_row(abi, abi->word_size, &walk->row);
		reason = eh_walk_step(walk, callee);
	}
	if (reason == EH_UNREADABLE || (!reason && !is_in_order(walk, callee)))
		reason = EH_BAD_FRAME_POINTER;
	if (!reason && is_lone(walk, callee, fp))
		reason = eh_check_lone_record(walk, callee, next_record(walk));

	walk->frame.by_record = true;
	return eh_walk_arrive(walk, callee, reason, true);
}

enum eh_reason eh_walk_frame_pointer(struct eh_walk *walk)
{
	const struct eh_abi *abi = walk->abi;
	enum eh_reason reason;
	u64 fp = 0;

	if (walk->stopped)
		return EH_NO_TABLE;

	walk->reader.blind = false;
	reason = eh_reg_get(abi, &walk->reader, &walk->frame.regs, abi->fp, &fp);
	if (reason == EH_UNKNOWN_REGISTER || (!reason && !fp)) {
		reason = EH_NO_TABLE;
	} else if (!reason && fp & (abi->word_size - 1)) {
		reason = EH_BAD_FRAME_POINTER;
	} else if (!reason) {
		struct eh_frame callee = walk->frame;

		reason = step_by_record(walk, &callee, fp);
	}

	if (reason && (walk->may_be_root || walk->returns_to_zero))
		return EH_OUTERMOST;
	walk->stopped = reason && walk->reader.blind;
	return reason == EH_NO_PROGRESS ? EH_BAD_FRAME_POINTER : reason;
}
