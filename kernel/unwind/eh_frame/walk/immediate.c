// SPDX-License-Identifier: GPL-2.0
/*
 * What only a walk at the event needs.
 */
#include "immediate.h"

void eh_immediate_open(struct eh_immediate *room, struct eh_cache *cache, bool shares)
{
	struct eh_walk *walk = &room->walk;

	eh_reader_open_immediate(&walk->reader, &room->peek);
	eh_lookup_open(&walk->lookup, walk->abi, &walk->reader);
	eh_lookup_use_cache(&walk->lookup, cache);
	walk->lookup.view.shares = shares;
	walk->lookup.view.spare_room = room->spare_map;
	walk->lookup.source.machine = &room->machine;
	walk->lookup.source.search = &room->search;
}

bool eh_walk_in_leaf(const struct eh_walk *walk)
{
	const struct eh_row *row = &walk->row;
	unsigned int lr = walk->abi->lr;

	return lr != EH_REG_NONE && row->head.kind != EH_ROW_FAST &&
	       !((row->mask | row->head.slots_mask) & BIT_ULL(lr));
}
