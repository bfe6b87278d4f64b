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

static bool load_word(u64 addr, u64 *val, unsigned int size)
{
	return size == 4 ? eh_load((u32)addr, val, 4) : eh_load(addr, val, 8);
}

unsigned int eh_walk_unchecked(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	const struct eh_abi *abi = walk->abi;
	const unsigned int word = abi->word_size;
	u64 sp = eh_frame_sp(abi, &walk->frame), ip = walk->frame.ip, fp = 0, ra;
	unsigned int count = 0;

	walk->reader.stack.start = 0;
	walk->reader.stack.span = U64_MAX;
	if (eh_reg_get(abi, &walk->reader, &walk->frame.regs, abi->fp, &fp))
		return 0;

	while (count < room && fp && !(fp & (word - 1))) {
		u64 end = fp + abi->record_end;

		if (!load_word(end - word, &ra, word) || !load_word(end - 2 * word, &fp, word))
			break;
		end = untagged_addr(end);
		ra = eh_see_through_uretprobe(abi, ra & walk->frame.regs.code_mask, end) &
		     walk->frame.regs.code_mask;
		if (!ra || !eh_history_allows(&walk->history, sp, ip, end, ra))
			break;

		eh_history_add(&walk->history, sp, ip, end);
		ips[count++] = ra;
		sp = end;
		ip = ra;
	}
	return count;
}
