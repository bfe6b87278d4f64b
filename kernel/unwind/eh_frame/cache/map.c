// SPDX-License-Identifier: GPL-2.0
/*
 * Changing a map. The caller keeps other writers out.
 */
#include <linux/build_bug.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/rcupdate.h>

#include "map.h"

#define PADDING		(~EH_SLOT_MASK)

static_assert(EH_CACHE_MAX_MAP / sizeof(struct eh_place) <= EH_SLOT_MASK);

void eh_map_init(struct eh_map *map, size_t size)
{
	size_t room = size - sizeof(*map);
	unsigned int words = roundup_pow_of_two(room / (sizeof(*map->places) + EH_MAP_WORD_SIZE));

	map->hints = (u16 *)(map->order + words);
	map->nr_hints = 4 * words;
	if (words > EH_CACHE_HINTS_FROM)
		memset(map->hints, 0, map->nr_hints * sizeof(u16));
	map->places = (struct eh_place *)(map->hints + map->nr_hints);
	room -= words * EH_MAP_WORD_SIZE;
	map->capacity = min_t(size_t, words, room / sizeof(*map->places));
	map->used = 1;
	map->count = 1;
	map->stacks = 0;
	map->half = 1;
	map->places->span = 0;
	map->places->object.image.text.start = 0;
	map->places->object.image.text.end = 0;
	map->order[0] = 0;
	while (--words)
		map->order[words] = PADDING;
}

static struct eh_place *place_of(const struct eh_map *map, unsigned int position)
{
	return &map->places[map->order[position] & EH_SLOT_MASK];
}

static void set_word(struct eh_map *map, unsigned int position, u64 word)
{
	/* A reader that sees the word must see its place. */
	smp_store_release(&map->order[position], word);
}

static void set_count(struct eh_map *map, unsigned int count)
{
	map->count = count;
	WRITE_ONCE(map->half, rounddown_pow_of_two((count - 1) | 1));
}

void eh_map_free(struct eh_map *map)
{
	for (unsigned int slot = 1; slot < map->used; slot++) {
		struct eh_rows *rows = rcu_dereference_protected(map->places[slot].rows, true);

		if (rows)
			eh_free(&rows->block);
	}
	eh_free(&map->block);
}

void eh_map_move(struct eh_map *to, struct eh_map *from)
{
	for (unsigned int position = 1; position < from->count; position++) {
		struct eh_place *old = place_of(from, position), *new = &to->places[position];

		new->span = old->span;
		new->seq = READ_ONCE(old->seq);
		new->object = old->object;
		RCU_INIT_POINTER(new->rows, rcu_dereference_protected(old->rows, true));
		RCU_INIT_POINTER(old->rows, NULL);
		to->order[position] = eh_map_word(new->object.image.text.start, position);
	}
	to->used = from->count;
	to->stacks = from->stacks;
	set_count(to, from->count);
}

int eh_map_remove(struct eh_map *map, const struct eh_mapping *mapping)
{
	unsigned int end = eh_map_search(map, mapping->end - 1) - map->order + 1, first = end;
	unsigned int count = map->count;

	while (place_of(map, first - 1)->object.image.text.end > mapping->start) {
		struct eh_place *place = place_of(map, --first);

		map->stacks -= !place->object.image.id;
		WRITE_ONCE(place->span, 0);
	}
	if (first == end)
		return EH_COST_LOOKUP;

	set_count(map, count - (end - first));
	for (unsigned int position = first; position < count; position++, end++)
		set_word(map, position, end < count ? map->order[end] : PADDING);
	return EH_COST_LOOKUP + (count - first) / 2 * EH_COST_OP;
}

int eh_map_add(struct eh_map *map, const struct eh_object *object, u32 seq)
{
	const u64 word = eh_map_word(object->image.text.start, map->used);
	struct eh_place *place = &map->places[map->used++];
	unsigned int position = map->count;

	place->span = object->image.text.end - object->image.text.start;
	place->seq = seq;
	place->object = *object;
	RCU_INIT_POINTER(place->rows, NULL);
	map->stacks += !object->image.id;

	for (; map->order[position - 1] > word; position--)
		set_word(map, position, map->order[position - 1]);
	set_word(map, position, word);
	set_count(map, map->count + 1);
	return EH_COST_LOOKUP + (map->count - position) / 3 * EH_COST_OP;
}
