/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mappings that a process's walks have met, by address.
 *
 * A place is written once, before it can be found, and its slot is not used
 * again. The sorted list and the hints that lead to it do change under a reader,
 * but only suggest a place, whose own range decides. So a search takes no lock.
 */
#ifndef _EH_FRAME_MAP_H
#define _EH_FRAME_MAP_H

#include "../sources/source.h"
#include "rows.h"

/**
 * struct eh_place - one mapping
 * @span: the size of the mapping, or 0 once the place has been taken out
 * @seq: the eh_mapping_seq() at which it was last seen in place
 * @rows: its rows, if they are the process's own; or NULL
 * @object: the code there. For a stack, only &eh_image.text is set, and the id is 0
 */
struct eh_place {
	u64 span;
	u32 seq;
	struct eh_rows __rcu *rows;
	struct eh_object object;
};

/* A word of the sorted list is a page number, and under that a slot. */
#define EH_SLOT_MASK	(BIT_ULL(13) - 1)

/**
 * struct eh_map - the places
 * @block: its memory
 * @places: the slots. The first is always empty
 * @capacity: how many slots there are
 * @used: how many have been used
 * @count: how many words of @order are in use, for the first slot too
 * @stacks: how many of those are for stacks
 * @half: the first stride of a binary search
 * @hints: for a hash of a page, the slot that the last search for it led to
 * @nr_hints: how many there are
 * @order: the sorted list. It is padded to a power of two with the highest page
 */
struct eh_map {
	struct eh_block block;
	struct eh_place *places;
	unsigned int capacity;
	unsigned int used;
	unsigned int count;
	unsigned int stacks;
	unsigned long half;
	u16 *hints;
	unsigned int nr_hints;
	u64 order[];
};

/* Each word of the list comes with four hints. */
#define EH_MAP_WORD_SIZE	(sizeof(u64) + 4 * sizeof(u16))

/* The bytes that a map takes, for a capacity that is a power of two. */
#define EH_MAP_SIZE(capacity) \
	(sizeof(struct eh_map) + (capacity) * (EH_MAP_WORD_SIZE + sizeof(struct eh_place)))

/* Make an empty map in @size bytes. */
void eh_map_init(struct eh_map *map, size_t size);

/* Free @map and the rows of its places. */
void eh_map_free(struct eh_map *map);

/* Move the places of @from that can still be found to @to, and their rows with them. */
void eh_map_move(struct eh_map *to, struct eh_map *from);

/* Take out the places that @mapping overlaps. Returns what that has cost. */
int eh_map_remove(struct eh_map *map, const struct eh_mapping *mapping);

/* Add a place that overlaps no other, to a map that has room. Returns what that has cost. */
int eh_map_add(struct eh_map *map, const struct eh_object *object, u32 seq);

static __always_inline u64 eh_map_word(u64 addr, u64 slot)
{
	return addr / PAGE_SIZE * (EH_SLOT_MASK + 1) | slot;
}

/* The last word of the list that is for @addr or an address under it. */
static __always_inline const u64 *eh_map_search(const struct eh_map *map, u64 addr)
{
	const u64 wanted = eh_map_word(addr, EH_SLOT_MASK), *at = map->order;
	unsigned long stride = READ_ONCE(map->half);

	do {
		const u64 *next = at + stride;

		at = READ_ONCE(*next) <= wanted ? next : at;
	} while (stride >>= 1);
	return at;
}

static __always_inline struct eh_place *eh_map_try(const struct eh_map *map, unsigned int slot,
						   u64 addr)
{
	struct eh_place *place = &map->places[slot];

	return addr - place->object.image.text.start < READ_ONCE(place->span) ? place : NULL;
}

/* The place that holds @addr, or NULL. It may be out of date. */
static __always_inline struct eh_place *eh_map_find(const struct eh_map *map, u64 addr)
{
	struct eh_place *place;
	unsigned int slot;
	u16 *hint = NULL;

	/* A short search is no slower, and spares threads a cache line that they all write. */
	if (READ_ONCE(map->half) >= EH_CACHE_HINTS_FROM) {
		hint = &map->hints[reciprocal_scale(hash_32(addr / PAGE_SIZE, 32), map->nr_hints)];
		/* This pairs with the release below. */
		place = eh_map_try(map, smp_load_acquire(hint), addr);
		if (likely(place))
			return place;
	}

	/* This pairs with the release in set_word(). */
	slot = smp_load_acquire(eh_map_search(map, addr)) & EH_SLOT_MASK;
	place = eh_map_try(map, slot, addr);
	if (hint && place)
		smp_store_release(hint, slot);	/* see above */
	return place;
}

#endif /* _EH_FRAME_MAP_H */
