// SPDX-License-Identifier: GPL-2.0
/*
 * What only a walk at the event needs.
 */
#include <linux/limits.h>

#include "immediate.h"
#include "uprobes.h"

void eh_immediate_open(struct eh_immediate *room, struct eh_cache *cache)
{
	struct eh_walk *walk = &room->walk;

	eh_reader_open_immediate(&walk->reader, &room->peek);
	eh_lookup_open(&walk->lookup, walk->abi, &walk->reader);
	eh_lookup_use_cache(&walk->lookup, cache);
	walk->lookup.view.spare_objects = room->objects;
	walk->lookup.source.machine = &room->machine;
}

bool eh_walk_is_immediate(const struct eh_walk *walk)
{
	return eh_is_immediate(&walk->reader);
}

bool eh_walk_in_leaf(const struct eh_walk *walk)
{
	const struct eh_row *row = &walk->row;
	unsigned int lr = walk->abi->lr;

	return lr != EH_REG_NONE && row->head.kind != EH_ROW_FAST &&
	       !((row->mask | row->head.slots_mask) & BIT_ULL(lr));
}

/* A frame record is the caller's frame pointer, and then the return address. */
static __always_inline bool load_record(u64 end, unsigned int word, u64 *record)
{
	if (word == 8)
		return eh_load(end - 16, record, 16);
	if (!eh_load((u32)end - 8, record, 8))
		return false;
	record[1] = record[0] >> 32;
	record[0] = (u32)record[0];
	return true;
}

/*
 * The budget has gone by now, so what this costs comes on top. A step up the same
 * stack is as cheap as in the stock walk, and the number of others is bounded.
 */
unsigned int eh_walk_unchecked(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	const struct eh_abi *abi = walk->abi;
	const unsigned int word = abi->word_size;
	const u64 record_end = abi->record_end, code_mask = walk->frame.regs.code_mask;
	const bool probed = eh_has_uprobes();
	u64 sp = eh_frame_sp(abi, &walk->frame), ceiling = 0, fp = 0;
	unsigned int count, switches = EH_MAX_UNCHECKED_SWITCHES;

	walk->reader.stack.start = 0;
	walk->reader.stack.span = U64_MAX;
	if (eh_reg_get(abi, &walk->reader, &walk->frame.regs, abi->fp, &fp))
		return 0;

	for (count = 0; count < room && fp && !(fp & (word - 1)); count++) {
		u64 end = untagged_addr(fp + record_end), record[2] __uninitialized, ra;

		if (!load_record(fp + record_end, word, record))
			break;
		fp = record[0];
		ra = record[1] & code_mask;
		if (probed)
			ra = eh_see_through_uretprobe(abi, ra, end) & code_mask;
		if (!ra)
			break;

		if (unlikely(end <= sp || end >= ceiling)) {
			u64 ip = count ? ips[count - 1] : walk->frame.ip;

			if (!switches-- || !eh_history_allows(&walk->history, sp, ip, end, ra))
				break;
			eh_history_add(&walk->history, sp, ip, end);
			ceiling = eh_history_ceiling(&walk->history, end, end + EH_MAX_RISE);
		}
		ips[count] = ra;
		sp = end;
	}
	return count;
}
