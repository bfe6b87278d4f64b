// SPDX-License-Identifier: GPL-2.0
/*
 * What is believed. A short stack is better than a false one.
 *
 * A step by a table needs only to lead to code, and to a frame that is new. Any other is
 * a guess, and stacks are full of old return addresses. Each of those follows a call, but
 * a call of some other function, or with another frame.
 */
#include <linux/minmax.h>

#include "../sources/callee.h"
#include "../sources/stub.h"
#include "uprobes.h"
#include "walk.h"

/* Can the call before @walk->frame have led to @callee, with a frame of @size bytes? */
static enum eh_reason follow_call(struct eh_walk *walk, const struct eh_frame *callee, s64 size,
				  enum eh_lead *lead)
{
	enum eh_reason reason;

	*lead = EH_LEAD_MAYBE;
	if (!eh_may_analyse(&walk->lookup.source))
		return EH_OK;
	reason = eh_lookup_mapping(&walk->lookup, walk->frame.ip);
	if (reason)
		return eh_is_transient(reason) ? reason : EH_OK;
	return eh_call_leads(&walk->lookup.source, walk->frame.ip, callee->ip, size, lead);
}

/*
 * A function that realigns its stack keeps a copy of the stack pointer, in a register or in
 * its frame. One that switches stacks returns in just the same way, but to somewhere far off.
 */
static bool is_realigned(struct eh_walk *walk, struct eh_frame *callee)
{
	const struct eh_rule *slot = &walk->row.rules[EH_COLUMN_CFA];
	u64 from = eh_frame_sp(walk->abi, callee), most = EH_MAX_REALIGNED_FRAME;

	if (walk->row.mask & BIT_ULL(EH_COLUMN_CFA)) {
		if (eh_reg_get(walk->abi, &walk->reader, &callee->regs, slot->base, &from))
			return false;
		from = untagged_addr(from + slot->value);
	} else if (walk->abi->decoder->callee_saved & BIT_ULL(walk->row.head.cfa_reg)) {
		most = EH_MAX_KEPT_FRAME;
	}
	return eh_frame_sp(walk->abi, &walk->frame) - from <= most;
}

/* A row of EH_ROW_LIKELY or EH_ROW_DOUBTFUL needs the call before its caller to agree. */
static enum eh_reason check_unsure_row(struct eh_walk *walk, struct eh_frame *callee)
{
	const struct eh_abi *abi = walk->abi;
	const u64 sp = eh_frame_sp(abi, callee), cfa = eh_frame_sp(abi, &walk->frame);
	const struct eh_regs *caller = &walk->frame.regs;
	bool is_likely = walk->row.head.kind != EH_ROW_DOUBTFUL;
	enum eh_reason reason;
	enum eh_lead lead;
	u64 fp = 0;

	if (eh_has_foreign_base(abi, &walk->row))
		is_likely = is_realigned(walk, callee);
	else if (!eh_reg_get(abi, &walk->reader, &callee->regs, abi->fp, &fp) &&
		 untagged_addr(fp) + abi->record_end == cfa)
		return EH_OK;

	/* A frame that ends on another stack has no size that the code could show. */
	reason = follow_call(walk, callee, walk->row.lost & BIT_ULL(abi->sp) ? EH_ANY_SIZE :
					   min_t(u64, cfa - sp, EH_MAX_RISE), &lead);
	if (reason || lead == EH_LEAD_SHOWN)
		return reason;
	/* A floating record is where any row puts it, so it would hide a wrong stack pointer. */
	if (abi->record_floats && caller->saved & BIT_ULL(abi->fp) && caller->val[abi->fp] == fp)
		return EH_NO_TABLE;
	return lead == EH_LEAD_MAYBE && is_likely ? EH_OK : EH_NO_TABLE;
}

static bool is_return_address(struct eh_walk *walk, u64 addr)
{
	struct eh_mapping map __uninitialized;

	return addr >= PAGE_SIZE && !eh_find_mapping(&walk->reader, addr, EH_AT, &map) &&
	       map.flags & EH_MAP_EXEC && !eh_check_call(&walk->lookup.source, &map, addr);
}

static enum eh_reason check_frame_record(struct eh_walk *walk, const struct eh_frame *callee)
{
	const struct eh_abi *abi = walk->abi;
	const struct eh_region *stack = &walk->reader.stack;
	const u64 sp = eh_frame_sp(abi, callee), end = eh_frame_sp(abi, &walk->frame);
	const u64 fp = callee->regs.val[abi->fp], last = sp - abi->record_end;
	const u64 next = eh_walk_fp(walk);
	const bool same_mapping = eh_region_holds(stack, sp);
	enum eh_lead lead;

	/* A new stack's first function can inherit the frame pointer of the stack's maker. */
	if (walk->returns_to_zero && !(same_mapping && end > sp))
		return EH_BAD_FRAME_POINTER;
	/*
	 * On one stack the records rise, and what is under the stack pointer is left over
	 * from calls that have returned. They can fall to another stack. Go has many stacks
	 * in one mapping, so a fall in the middle of a chain is believed too.
	 */
	if (same_mapping && !callee->by_record && !(callee->guessed && !callee->exact) &&
	    end + abi->record_slack <= sp)
		return EH_BAD_FRAME_POINTER;

	/* A record that is linked to another, on either side, is no accident. */
	if ((callee->by_record && eh_region_holds(stack, last) &&
	     eh_records_link(stack, last, fp)) || eh_records_link(stack, fp, next))
		return EH_OK;
	/* Old return addresses lie side by side, as the two words of a record never do. */
	if (is_return_address(walk, next & walk->frame.regs.code_mask))
		return EH_BAD_FRAME_POINTER;
	/* If the code cannot be read, a true record must still be followed. */
	follow_call(walk, callee, EH_ANY_SIZE, &lead);
	return lead == EH_LEAD_NEVER ? EH_BAD_FRAME_POINTER : EH_OK;
}

/*
 * A JIT may make its code writable, and so not executable, while it calls its
 * compiler. An address in such code looks like any pointer to data, so it is
 * reported only if the walk gets from there to code that is executable.
 */
static enum eh_reason check_writable_code(struct eh_walk *walk)
{
	const struct eh_mapping *map = &walk->lookup.slot->object.image.text;

	if (!(map->flags & EH_MAP_MEMORY) || eh_region_holds(&walk->reader.stack, walk->frame.ip) ||
	    eh_check_call(&walk->lookup.source, map, walk->frame.ip))
		return EH_NOT_CODE;

	eh_lookup_writable_row(&walk->lookup, walk->frame.ip, &walk->row);
	walk->unconfirmed++;
	return EH_OK;
}

/* Compiled code returns to its runtime's interpreter, which is generated too and has records. */
static bool returns_to_interpreter(struct eh_walk *walk, const struct eh_frame *callee)
{
	const struct eh_slot *slot = eh_view_find(&walk->lookup.view, &walk->reader, callee->ip);

	return slot && slot->object.image.text.flags & walk->lookup.slot->object.image.text.flags &
		       EH_MAP_MEMORY && eh_walk_has_chain(walk);
}

/* A return address that was guessed is code, but so is any pointer to a function. */
static enum eh_reason check_guess(struct eh_walk *walk, const struct eh_frame *callee,
				  enum eh_method method)
{
	const struct eh_region *stack = &walk->reader.stack;
	const u64 sp = eh_frame_sp(walk->abi, callee);
	const u8 kind = walk->row.head.kind;
	u64 fp = 0;

	/* No call leads to the first three. */
	if (kind == EH_ROW_SIGNAL || kind == EH_ROW_OUTERMOST || kind == EH_ROW_BASE ||
	    walk->row.head.follows_call) {
		walk->unconfirmed = 0;
		return EH_OK;
	}

	/*
	 * Runtimes push return addresses of their own: Java's interpreter does, and
	 * Go when it preempts. They are known by having no tables, and a chain of
	 * frame records that goes on from there to more code.
	 */
	if (kind != EH_ROW_NONE || !eh_region_holds(stack, sp) ||
	    eh_frame_sp(walk->abi, &walk->frame) < sp || eh_region_holds(stack, walk->frame.ip))
		return EH_BAD_FRAME_POINTER;
	if (method == EH_BY_ANALYSIS && !returns_to_interpreter(walk, callee))
		return EH_BAD_FRAME_POINTER;

	/* Or the chain ends there, with a record of the runtime's making whose link is zero. */
	walk->unconfirmed = !walk->frame.by_record ||
			    !(callee->guessed ||
			      walk->lookup.slot->object.image.text.flags & EH_MAP_MEMORY) ||
			    eh_reg_get(walk->abi, &walk->reader, &walk->frame.regs, walk->abi->fp,
				       &fp) || fp;
	return EH_OK;
}

static enum eh_reason check_return_address(struct eh_walk *walk, const struct eh_frame *callee,
					   enum eh_method method, bool guess)
{
	enum eh_reason reason;

	/*
	 * Some stacks end with a return address of zero. But zeros are common, so
	 * one means nothing after a guess, and a wrong table can lead to one too.
	 */
	if (!walk->frame.ip) {
		walk->returns_to_zero |= !walk->frame.guessed;
		return guess ? EH_BAD_FRAME_POINTER : EH_NOT_CODE;
	}

	reason = eh_lookup_row(&walk->lookup, walk->frame.ip, false, &walk->row);
	if (reason == EH_NOT_CODE)
		return check_writable_code(walk);
	/* A record gives a wrong stack pointer if its function has realigned the stack. */
	return reason ?: guess || callee->by_record ? check_guess(walk, callee, method) : EH_OK;
}

enum eh_reason eh_believe(struct eh_walk *walk, struct eh_frame *callee, enum eh_method method,
			  bool guess)
{
	const struct eh_abi *abi = walk->abi;
	const u64 from_sp = eh_frame_sp(abi, callee);
	const bool is_likely = walk->row.head.is_likely;
	const u8 kind = walk->row.head.kind;
	struct eh_frame *frame = &walk->frame;
	enum eh_reason reason = EH_OK;

	if (method == EH_BY_FRAME_POINTER && frame->by_record)
		reason = check_frame_record(walk, callee);
	else if ((kind == EH_ROW_LIKELY || kind == EH_ROW_DOUBTFUL || is_likely) &&
		 callee->regs.known & BIT_ULL(abi->sp))
		reason = check_unsure_row(walk, callee);
	reason = reason ?: eh_leave_uprobes(walk);
	if (!reason && !eh_history_allows(&walk->history, from_sp, callee->ip,
					  eh_frame_sp(abi, frame), frame->ip))
		reason = EH_NO_PROGRESS;
	if (reason)
		return eh_spend(&walk->reader, EH_COST_STEP, 0) ?: reason;

	frame->guessed |= guess;
	walk->reader.blind &= guess;
	reason = eh_spend(&walk->reader, EH_COST_STEP, 0);
	if (!reason && frame->exact)
		eh_walk_find_interrupted_row(walk);
	else if (!reason)
		reason = check_return_address(walk, callee, method, guess);

	/*
	 * A table's caller stands even if its mapping cannot be looked up just now. The callee's
	 * frame pointer would skip it, so the unchecked walk has to go on from the caller's.
	 */
	if (reason && !guess && !frame->exact && walk->reader.blind &&
	    eh_walk_may_follow_call(walk, frame->ip)) {
		walk->stopped = true;
		walk->unreported = true;
	}
	if (!reason && is_likely)
		eh_lookup_confirm(&walk->lookup, callee->ip, callee->exact);
	if (!reason || walk->stopped)
		eh_history_add(&walk->history, from_sp, callee->ip, eh_frame_sp(abi, frame));
	return reason;
}
