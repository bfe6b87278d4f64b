// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a guessed return address from an old one. Stacks are full of those, and each
 * follows a call. But it is a call of some other function, or with another frame.
 */
#include <linux/minmax.h>

#include "../sources/callee.h"
#include "../sources/stub.h"
#include "walk.h"

/* Can the call before @walk->frame have led to @callee, with a frame of @size bytes? */
static enum eh_reason follow_call(struct eh_walk *walk, const struct eh_frame *callee, s64 size,
				  enum eh_lead *lead)
{
	enum eh_reason reason;

	*lead = EH_LEAD_MAYBE;
	if (!IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) || !walk->lookup.source.analyses)
		return EH_OK;
	reason = eh_lookup_object(&walk->lookup, walk->frame.ip);
	if (reason)
		return eh_may_pass(reason) ? reason : EH_OK;
	return eh_call_leads(&walk->lookup.source, walk->frame.ip, callee->ip, size, lead);
}

/*
 * A function that realigns its stack keeps a copy of the stack pointer, in a register or in
 * its frame. One that switches stacks returns in just the same way, but to somewhere far off.
 */
static bool is_realigned(struct eh_walk *walk, struct eh_frame *callee)
{
	const struct eh_rule *slot = &walk->row.rules[EH_COLUMN_CFA];
	u64 from = eh_frame_sp(walk->abi, callee);

	if (walk->row.mask & BIT_ULL(EH_COLUMN_CFA)) {
		if (eh_reg_get(walk->abi, &walk->reader, &callee->regs, slot->base, &from))
			return false;
		from = untagged_addr(from + slot->value);
	}
	return eh_frame_sp(walk->abi, &walk->frame) - from <= EH_MAX_REALIGNED_FRAME;
}

enum eh_reason eh_check_unsure_row(struct eh_walk *walk, struct eh_frame *callee)
{
	const struct eh_abi *abi = walk->abi;
	const u64 sp = eh_frame_sp(abi, callee), cfa = eh_frame_sp(abi, &walk->frame);
	const struct eh_regs *caller = &walk->frame.regs;
	bool is_likely = walk->row.head.kind == EH_ROW_LIKELY;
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
	       map.flags & EH_MAP_EXEC && !eh_stub_follows_call(&walk->lookup.source, &map, addr);
}

enum eh_reason eh_check_lone_record(struct eh_walk *walk, const struct eh_frame *callee, u64 next)
{
	enum eh_lead lead;

	if (is_return_address(walk, next & walk->frame.regs.code_mask))
		return EH_BAD_FRAME_POINTER;
	/* If the code cannot be read, a true record must still be followed. */
	follow_call(walk, callee, EH_ANY_SIZE, &lead);
	return lead == EH_LEAD_NEVER ? EH_BAD_FRAME_POINTER : EH_OK;
}
