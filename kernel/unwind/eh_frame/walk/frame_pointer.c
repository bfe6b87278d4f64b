// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping by a frame record, for a frame that the tables could not step from.
 *
 * The code need not keep a frame pointer at all, and then the register can hold
 * anything. So the step is a guess, which eh_believe() has to judge.
 */
#include "walk.h"

u64 eh_walk_fp(struct eh_walk *walk)
{
	u64 next = 0;

	return eh_reg_get(walk->abi, &walk->reader, &walk->frame.regs, walk->abi->fp, &next) ?
	       0 : next;
}

bool eh_walk_has_chain(struct eh_walk *walk)
{
	const struct eh_abi *abi = walk->abi;
	const struct eh_region *stack = &walk->reader.stack;
	const u64 fp = eh_walk_fp(walk);
	u64 next;

	return eh_records_link(stack, eh_frame_sp(abi, &walk->frame) - abi->record_end, fp) &&
	       !eh_read_word(abi, &walk->reader, eh_record_start(abi, fp), &next) &&
	       eh_records_link(stack, fp, next);
}

u64 eh_record_size(struct eh_walk *walk)
{
	const u64 fp = eh_walk_fp(walk);

	return fp ? fp + walk->abi->record_end - walk->frame.regs.val[walk->abi->sp] : 0;
}

enum eh_reason eh_walk_step_by_record(struct eh_walk *walk, struct eh_frame *callee)
{
	const struct eh_abi *abi = walk->abi;
	enum eh_reason reason;
	u64 fp = 0;

	reason = eh_reg_get(abi, &walk->reader, &callee->regs, abi->fp, &fp);
	if (reason == EH_UNKNOWN_REGISTER || (!reason && !fp))
		return EH_NO_TABLE;
	if (reason || fp & (abi->word_size - 1))
		return reason ?: EH_BAD_FRAME_POINTER;

	eh_frame_record_row(abi, 0, &walk->row);
	reason = eh_walk_step(walk, callee);
	/*
	 * No record can overlap its caller's. But where C calls Go, one is made a word
	 * under another, so that its return address is really a saved frame pointer.
	 */
	if (!reason && eh_walk_fp(walk) == fp + abi->word_size) {
		eh_frame_record_row(abi, abi->word_size, &walk->row);
		reason = eh_walk_step(walk, callee);
	}
	walk->frame.by_record = true;
	return reason == EH_UNREADABLE ? EH_BAD_FRAME_POINTER : reason;
}
