// SPDX-License-Identifier: GPL-2.0
/*
 * Getting the stack pointer back after a step by a frame record.
 *
 * On arm64 a record can be anywhere in its frame, so such a step gives the
 * caller's frame pointer but not its stack pointer, which most rows need. If the
 * caller's row shows a frame record too, then the frame pointer should point
 * at that, and the row says how far it is from the stack pointer.
 *
 * But a function can save the two registers side by side without making them a
 * record. The step then follows an outer function's record, as the frame pointer
 * would, and arrives with a wrong stack pointer. So the result is only likely,
 * until the next frame's record agrees with it.
 */
#include <linux/unwind_eh_frame_stubs.h>

#include "walk.h"

/* Does @row save @reg on the stack? If so, give its offset from the CFA. */
static bool saves(const struct eh_abi *abi, const struct eh_row *row, unsigned int reg, s64 *offset)
{
	const struct eh_row_head *head = &row->head;

	*offset = head->anchor;
	if (head->kind == EH_ROW_FAST && reg == head->ra)
		return true;
	*offset = eh_first_slot(head);
	for (u64 slots = head->slots; slots; slots >>= EH_SLOT_BITS, *offset += abi->word_size) {
		if (slots % BIT(EH_SLOT_BITS) == reg + 1)
			return true;
	}
	if (!eh_has_rule(row, reg, EH_RULE_OFFSET))
		return false;
	*offset = row->rules[reg].value;
	return true;
}

/* The kernel's record for a signal handler repeats the link register from the signal context. */
static u64 sp_of_signal(struct eh_walk *walk, u64 record, s64 lr_offset)
{
	const struct eh_abi *abi = walk->abi;
	u64 sp = record - abi->stubs->signal_frame, cfa = sp + walk->row.head.cfa_offset;
	u64 in_record, in_context;

	if (eh_read_word(abi, &walk->reader, record + abi->word_size, &in_record) ||
	    eh_read_word(abi, &walk->reader, cfa + lr_offset, &in_context))
		return 0;
	return in_record == in_context ? sp : 0;
}

/* What the stack pointer is, if the frame has a record at @record; or 0. */
static u64 sp_by_record(struct eh_walk *walk, u64 record)
{
	const struct eh_abi *abi = walk->abi;
	const struct eh_row *row = &walk->row;
	s64 fp_offset, lr_offset;

	if (!saves(abi, row, abi->fp, &fp_offset) ||
	    !saves(abi, row, eh_usual_ra(abi), &lr_offset) ||
	    fp_offset + abi->word_size != lr_offset)
		return 0;
	if (row->head.kind == EH_ROW_SIGNAL)
		return abi->stubs ? sp_of_signal(walk, record, lr_offset) : 0;
	return record - fp_offset - row->head.cfa_offset;
}

enum eh_reason eh_walk_step_without_sp(struct eh_walk *walk, const struct eh_frame *callee)
{
	const struct eh_abi *abi = walk->abi;
	struct eh_frame *caller = &walk->frame, from = *callee;
	enum eh_reason reason;
	u64 fp = 0, sp = 0;

	eh_debit(&walk->reader, EH_COST_LOST_SP);
	if (walk->row.head.cfa_reg == abi->sp && !(walk->row.mask & BIT_ULL(EH_COLUMN_CFA)) &&
	    !eh_reg_get(abi, &walk->reader, &from.regs, abi->fp, &fp) && fp)
		sp = sp_by_record(walk, eh_record_start(abi, fp));
	if (untagged_addr(sp) < eh_frame_sp(abi, callee))
		sp = 0;
	if (sp || callee->likely_sp)
		eh_reg_set(&from.regs, abi->sp, sp ?: callee->likely_sp);

	reason = eh_walk_step(walk, &from);
	if (!reason && sp && sp != callee->likely_sp && !caller->exact) {
		caller->likely_sp = caller->regs.val[abi->sp];
		caller->by_record = true;
		caller->regs.val[abi->sp] = fp + abi->record_end;
		eh_regs_forget(&caller->regs, BIT_ULL(abi->sp));
	}
	return reason;
}
