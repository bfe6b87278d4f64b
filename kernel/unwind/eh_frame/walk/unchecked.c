// SPDX-License-Identifier: GPL-2.0
/*
 * The last resort, for a walk that cannot look up a mapping or cannot afford to. It follows
 * frame records as the stock kernel does, with only the checks that need no mapping.
 */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "../sources/stub.h"
#include "uprobes.h"
#include "walk.h"

/* eh_check_call(), on credit, and with no mapping if that cannot be had. */
static enum eh_reason check_call(struct eh_walk *walk, u64 ip)
{
	struct eh_mapping map __uninitialized;
	u64 code;

	eh_debit(&walk->reader, EH_COST_MAPPING + EH_COST_LOAD);
	if (ip < PAGE_SIZE ||
	    (eh_mapping_find(walk->reader.mm, walk->reader.mode, ip, EH_AT, &map) &&
	     !(map.flags & EH_MAP_EXEC)))
		return EH_NOT_CODE;
	if (!walk->abi->stubs || !eh_load(ip - sizeof(code), &code, sizeof(code)))
		return EH_UNREADABLE;
	return eh_ends_with_call(walk->abi, code) ? EH_OK : EH_NOT_CODE;
}

/* A new process may have yet to map its caller's page. */
bool eh_walk_may_follow_call(struct eh_walk *walk, u64 ip)
{
	return check_call(walk, ip) != EH_NOT_CODE;
}

/* Does the code at @ip go on as a stub does, from an instruction with this &enum eh_insn_frame? */
static bool is_at(struct eh_walk *walk, u64 ip, unsigned int frame)
{
	const struct eh_abi *abi = walk->abi;
	u64 code;

	eh_debit(&walk->reader, EH_COST_STUBS);
	if (!abi->stubs || !eh_load(ip, &code, sizeof(code)))
		return false;
	for (const struct eh_insn *const *stub = abi->stubs->roots; *stub; stub++) {
		const struct eh_insn *insn = *stub;
		u64 addr = ip;

		while (insn->size && insn->frame != frame)
			insn++;
		while (insn->size && eh_load(addr, &code, sizeof(code)) &&
		       (code & insn->mask) == insn->value)
			addr += insn++->size;
		if (!insn->size && addr != ip)
			return true;
	}
	return false;
}

/* Has a runtime made up @ip, for the first record of a stack? That holds the frame pointer @fp. */
static bool starts_stack(struct eh_walk *walk, u64 ip, u64 fp)
{
	struct eh_mapping map __uninitialized;

	if (is_at(walk, ip, EH_AT_BASE))
		return true;
	eh_debit(&walk->reader, EH_COST_MAPPING);
	return !fp && eh_mapping_find(walk->reader.mm, walk->reader.mode, ip, EH_AT, &map) &&
	       map.flags & EH_MAP_EXEC && map.flags & EH_MAP_MEMORY;
}

/*
 * Where a chain of records ends, the frame pointer can be anything. So drop the last of
 * @count addresses until one follows a call, which vouches for the records that led to it.
 * An address that cannot be read needs a record after it.
 */
static unsigned int drop_false_end(struct eh_walk *walk, const unsigned long *ips,
				   unsigned int count)
{
	for (unsigned int dropped = 0; dropped < min(count, EH_MAX_FALSE_RECORDS); dropped++) {
		enum eh_reason reason = check_call(walk, ips[count - dropped - 1]);

		if (!reason || (reason == EH_UNREADABLE && dropped))
			return count - dropped;
	}
	return 0;
}

/*
 * The budget may have gone by now, so what this costs comes on top. A step up the same
 * stack is as cheap as in the stock walk, and the number of others is bounded.
 */
static unsigned int follow_records(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	const struct eh_abi *abi = walk->abi;
	const unsigned int word = abi->word_size;
	const u64 record_end = abi->record_end, code_mask = walk->frame.regs.code_mask;
	const bool probed = eh_has_uprobes();
	u64 sp = eh_frame_sp(abi, &walk->frame), ip = walk->frame.ip, ceiling = 0, fp = 0;
	u64 last_fp = 0;
	unsigned int count, switches = EH_MAX_UNCHECKED_SWITCHES, roots = EH_MAX_UNCHECKED_ROOTS;

	walk->reader.stack.start = 0;
	walk->reader.stack.size = U64_MAX;
	walk->reader.stack.span = U64_MAX;
	if (eh_reg_get(abi, &walk->reader, &walk->frame.regs, abi->fp, &fp))
		return 0;
	/* What is just under the stack pointer is left over from calls that have returned. */
	if (!walk->frame.guessed &&
	    sp - untagged_addr(fp + record_end + abi->record_slack) < EH_MAX_RISE)
		return 0;

	for (count = 0; count < room && fp && !(fp & (word - 1)); count++) {
		u64 end = untagged_addr(fp + record_end), record[2] __uninitialized, ra;

		if (!eh_load_record(fp + record_end, word, record))
			break;
		fp = record[0];
		ra = record[1] & code_mask;
		if (probed)
			ra = eh_see_through_uretprobe(abi, ra, end) & code_mask;
		/* Old return addresses lie side by side, as the two words of a record never do. */
		if (ra < PAGE_SIZE ||
		    (!count && fp - end >= EH_MAX_RISE && !check_call(walk, fp & code_mask)))
			break;

		/* A thread's first record can lead to the stack of the thread that made it. */
		if (unlikely(end - sp > EH_LONG_STEP) && roots) {
			roots--;
			if (is_at(walk, ip, EH_AT_ROOT))
				break;
		}
		if (unlikely(end <= sp || end >= ceiling)) {
			if (!switches-- || !eh_history_allows(&walk->history, sp, ip, end, ra))
				break;
			eh_history_add(&walk->history, sp, ip, end);
			ceiling = eh_history_ceiling(&walk->history, end, end + EH_MAX_RISE);
		}
		ips[count] = ra;
		ip = ra;
		last_fp = fp;
		sp = end;
	}
	if (count && starts_stack(walk, ip, last_fp))
		return count;
	return drop_false_end(walk, ips, count);
}

unsigned int eh_walk_unchecked(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	unsigned int count = 0;

	if (walk->unreported)
		ips[count++] = walk->frame.ip;
	count += follow_records(walk, ips + count, room - count);
	walk->steps[EH_BY_FRAME_POINTER] += count;
	if (count)
		walk->unconfirmed = 0;
	return count;
}
