// SPDX-License-Identifier: GPL-2.0
/*
 * Looking for return addresses among the words of a frame, and finding the caller of
 * generated code that has no frame of its own.
 *
 * A tracing JIT's code is jumped to by its interpreter, runs in that one's frame, and jumps
 * back. No path from it reaches a return. The frame ends at the first return address that is
 * live, and an old one is told from that by its callers: their frames have been overwritten.
 */
#include "../sources/callee.h"
#include "../sources/stub.h"
#include "walk.h"

enum eh_reason eh_scan_word(struct eh_walk *walk, struct eh_scan *scan, u64 addr)
{
	struct eh_reader *reader = &walk->reader;
	const struct eh_slot *slot;
	enum eh_reason reason;

	reason = eh_charge(reader, EH_COST_LOAD) ?:
		 eh_read_word(walk->abi, reader, addr, &scan->word);
	if (reason || scan->word < PAGE_SIZE)
		return reason ?: EH_NOT_CODE;

	/* Data must not take slots from code. */
	slot = eh_view_find(&walk->lookup.view, reader, scan->word);
	scan->map = slot ? &slot->object.image.text : &scan->found;
	if (!eh_mapping_holds(scan->map, scan->word) && !scan->only_known)
		reason = eh_find_mapping(reader, scan->word, EH_AT, &scan->found);
	return reason ?: scan->map->flags & EH_MAP_EXEC ? EH_OK : EH_NOT_CODE;
}

static enum eh_reason scan_return_address(struct eh_walk *walk, struct eh_scan *scan, u64 addr)
{
	return eh_scan_word(walk, scan, addr) ?:
	       eh_check_call(&walk->lookup.source, scan->map, scan->word);
}

/* Can @fp be the frame pointer of a frame above @addr, which has @walk->row? */
static bool may_be_base(struct eh_walk *walk, u64 fp, u64 addr)
{
	const u64 slot = fp + walk->row.head.cfa_offset - walk->abi->word_size;
	struct eh_scan scan = {};

	return slot > addr && eh_region_holds(&walk->reader.stack, slot) &&
	       scan_return_address(walk, &scan, slot) != EH_NOT_CODE;
}

/* A live caller's frame pointer is still in the register, or saved under its return address. */
static bool has_lost_base(struct eh_walk *walk, u64 addr)
{
	const struct eh_abi *abi = walk->abi;
	u64 fp;

	if (eh_reg_get(abi, &walk->reader, &walk->frame.regs, abi->fp, &fp) ||
	    may_be_base(walk, fp, addr))
		return false;
	for (u64 at = eh_frame_sp(abi, &walk->frame); at < addr; at += abi->word_size) {
		if (eh_charge(&walk->reader, EH_COST_LOAD) ||
		    eh_read_word(abi, &walk->reader, at, &fp) || may_be_base(walk, fp, addr))
			return false;
	}
	return true;
}

/*
 * Is @ra, which is at @addr, live? An old one's chain of callers meets a live return address
 * by @end at the latest, and that follows a call of some other function.
 */
static enum eh_lead is_live(struct eh_walk *walk, u64 addr, u64 ra, u64 end)
{
	const struct eh_row_head *head = &walk->row.head;
	enum eh_lead lead = EH_LEAD_SHOWN;
	struct eh_scan scan = {};

	for (; addr < end && lead == EH_LEAD_SHOWN; ra = scan.word) {
		enum eh_reason reason;

		if (eh_lookup_row(&walk->lookup, ra, false, &walk->row) ||
		    head->kind > EH_ROW_CALL || eh_row_is_guess(head) ||
		    eh_has_foreign_base(walk->abi, &walk->row) || head->cfa_offset <= 0)
			return EH_LEAD_MAYBE;
		if (head->cfa_reg != walk->abi->sp)
			return has_lost_base(walk, addr) ? EH_LEAD_NEVER : EH_LEAD_MAYBE;
		addr += head->cfa_offset;
		reason = scan_return_address(walk, &scan, addr);
		if (reason == EH_NOT_CODE)
			return EH_LEAD_NEVER;
		if (reason || eh_lookup_mapping(&walk->lookup, scan.word) ||
		    eh_call_leads(&walk->lookup.source, scan.word, ra, head->cfa_offset, &lead))
			return EH_LEAD_MAYBE;
	}
	return lead;
}

/* Where the first live return address is, from @sp up to @end; or 0 if that is not certain. */
static u64 search(struct eh_walk *walk, struct eh_score *score, u64 sp, u64 end)
{
	struct eh_scan scan = {};
	u64 host;

	/* The mappings of the last stack are those in which a new caller would most likely be. */
	scan.only_known = score->host_at - sp < end - sp &&
			  !eh_read_word(walk->abi, &walk->reader, score->host_at, &host) &&
			  host == score->host;

	for (u64 addr = sp; addr < end; addr += walk->abi->word_size) {
		enum eh_reason reason;
		enum eh_lead lead;

		if (scan.only_known && addr == score->host_at)
			return addr;
		reason = scan_return_address(walk, &scan, addr);
		if (reason == EH_NOT_CODE)
			continue;
		lead = reason ? EH_LEAD_MAYBE : is_live(walk, addr, scan.word, end);
		if (lead == EH_LEAD_NEVER)
			continue;
		if (lead == EH_LEAD_MAYBE)
			break;
		score->host = scan.word;
		score->host_at = addr;
		score->reading = min(score->reading, EH_READING_HOPELESS - 1);
		return addr;
	}
	return 0;
}

bool eh_walk_find_host(struct eh_walk *walk)
{
	const struct eh_abi *abi = walk->abi;
	const u64 sp = eh_frame_sp(abi, &walk->frame);
	const u32 generated = EH_MAP_MEMORY | EH_MAP_VOLATILE;
	struct eh_lookup *lookup = &walk->lookup;
	struct eh_score *score;
	u64 addr;

	if (abi->lr != EH_REG_NONE || !(walk->frame.regs.known & BIT_ULL(abi->sp)) ||
	    eh_lookup_mapping(lookup, walk->frame.ip) ||
	    (lookup->slot->object.image.text.flags & generated) != generated)
		return false;
	score = eh_lookup_score(lookup, walk->frame.ip, false);
	if (!score || score->reading >= 0)
		return false;

	addr = search(walk, score, sp, sp + EH_MAX_HOST_WORDS * abi->word_size);
	eh_entry_row(abi, addr - sp, &walk->row);
	walk->row.lost = eh_lost_by_record(abi);
	return addr;
}
