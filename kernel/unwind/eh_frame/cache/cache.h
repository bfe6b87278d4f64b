/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process's cache. Its map leads from an address to a place, and a place to a
 * table of rows, which is either the process's own or shared with all others
 * that map the same file.
 *
 * A place carries the eh_mapping_seq() at which it was last seen, so a hit is
 * one comparison, takes no lock and writes nothing that is shared. Most changes
 * to an address space are an allocator's, and touch no code. After any other, a
 * look at a place's mappings brings all its rows back.
 */
#ifndef _EH_FRAME_CACHE_H
#define _EH_FRAME_CACHE_H

#include <linux/spinlock.h>

#include "../sources/index.h"
#include "map.h"
#include "reclaim.h"
#include "shared.h"

/**
 * struct eh_cache - what is held for one address space
 * @owner: for the shrinker, which leaves this structure and takes the rest
 * @abi: the ABI that its rows are for
 * @map: its places, or NULL
 * @code_seq: the number of the last change that touched a mapping of code or of a
 *            file. Such numbers are odd; 0 means that there is no telling yet
 * @lock: covers changes to @map and @last_id, and copies of a place's object. An
 *        immediate walk only tries it, and otherwise does without
 * @last_id: the last id that was given to an object with rows of its own
 * @index: kept here for the sources, which lock it themselves
 */
struct eh_cache {
	struct eh_owner owner;
	const struct eh_abi *abi;
	struct eh_map __rcu *map;
	u32 code_seq;
	raw_spinlock_t lock;		/* see above */
	u64 last_id;
	struct eh_index index;
};

/**
 * struct eh_cache_view - one walk's use of the caches
 * @cache: the process's cache, or NULL if none could be had
 * @seq: eh_mapping_seq() when the walk began
 * @shares: it may use shared rows
 * @hits: how many rows were found
 * @misses: how many had to be made
 * @spare_room: EH_SPARE_MAP_SIZE bytes, or NULL
 * @spare: a map in those, once there has been a place that @cache could not take
 * @nr_recent: how many rows have been put in @recent
 * @recent: the last costly rows that no table could take. Without them, deep
 *          recursion through one huge FDE would use up the budget
 */
struct eh_cache_view {
	struct eh_cache *cache;
	u32 seq;
	bool shares;
	unsigned int hits;
	unsigned int misses;
	void *spare_room;
	struct eh_map *spare;
	unsigned int nr_recent;
	struct eh_entry recent[EH_CACHE_RECENT_ROWS];
};

/* The id of an object in the spare map that has no shared rows. It gets none of its own. */
#define EH_ID_SPARE		(EH_ID_SHARED - 1)

#define EH_SPARE_MAP_SIZE	EH_MAP_SIZE(EH_CACHE_SPARE_PLACES)

/**
 * struct eh_window - where the rows for a range of addresses are
 * @start: the first address, which is at offset zero
 * @span: how many addresses
 * @entries: those of the table, which are good for as long as the RCU read lock is held
 * @capacity: how many there are
 */
struct eh_window {
	u64 start;
	u64 span;
	const struct eh_entry *entries;
	u32 capacity;
};

/* An empty cache, or NULL. */
struct eh_cache *eh_cache_new(struct eh_reader *reader, const struct eh_abi *abi);
void eh_cache_free(struct eh_cache *cache);

/* How many there are. */
extern atomic_long_t eh_cache_count;

static inline void eh_cache_open(struct eh_cache_view *view, struct eh_cache *cache)
{
	view->cache = cache;
	view->seq = eh_mapping_seq();
	view->shares = false;
	view->hits = 0;
	view->misses = 0;
	view->spare_room = NULL;
	view->spare = NULL;
	view->nr_recent = 0;
	if (likely(cache))
		eh_owner_use(&cache->owner);
}

/* Copy the object at @addr to @src, if it is cached and still in place. */
bool eh_cache_find_object(struct eh_cache_view *view, struct eh_source *src, u64 addr);

/* Fill in @src->object, whose &eh_image.text is set, and keep it in place of any it overlaps. */
void eh_cache_open_object(struct eh_cache_view *view, struct eh_source *src);

/* These two spare most walks the lookup of the mapping that holds @sp. */
bool eh_cache_find_stack(struct eh_cache_view *view, struct eh_reader *reader, u64 sp);
void eh_cache_add_stack(struct eh_cache_view *view, struct eh_source *src,
			const struct eh_mapping *stack);

enum eh_found {
	EH_FOUND_ROW,
	EH_FOUND_NO_ROW,	/* the object's rows are at hand, and this is not among them */
	EH_FOUND_NOTHING,	/* look up the object, and then try again */
};

/**
 * eh_cache_find_row() - look for the row of a frame
 * @view: the cache
 * @src: the reader, and the object that was last looked up, which may be any
 * @ip: the frame's address
 * @exact: it was interrupted there
 * @row: the result. If it has rules, its &eh_row.tables is left to the caller
 *
 * Return: what was found.
 */
enum eh_found eh_cache_find_row(struct eh_cache_view *view, struct eh_source *src, u64 ip,
				bool exact, struct eh_row *row);

/* Keep @row for the frame at @ip in @src->object. Making it took @cost. */
void eh_cache_add_row(struct eh_cache_view *view, struct eh_source *src, u64 ip, bool exact,
		      const struct eh_row *row, int cost);

/* The same two, for checkpoint @n of the FDE at @fde. */
bool eh_cache_find_checkpoint(struct eh_cache_view *view, struct eh_source *src, u64 fde,
			      unsigned int n, struct eh_row *row);
void eh_cache_add_checkpoint(struct eh_cache_view *view, struct eh_source *src, u64 fde,
			     unsigned int n, const struct eh_row *row);

/* The same two, for this walk alone. Only a row that has been packed is kept. */
bool eh_cache_find_recent(struct eh_cache_view *view, u64 key, struct eh_row *row);
void eh_cache_add_recent(struct eh_cache_view *view, u64 key, const struct eh_row *row);

/* The rest is for this folder, and for the fast loop. */

bool eh_cache_lock(struct eh_cache *cache, const struct eh_reader *reader);

/* Give @src->object an id and a place, with rows of its own. */
void eh_cache_add_object(struct eh_cache_view *view, struct eh_source *src);

/* The address space has changed since @place was seen. Is it shown, quickly, to be as it was? */
bool eh_place_check(struct eh_cache_view *view, struct eh_reader *reader, struct eh_place *place);

/* The caller of these holds the RCU read lock, or the cache's. */
static __always_inline struct eh_place *eh_cache_place(const struct eh_cache_view *view, u64 addr)
{
	struct eh_place *place = NULL;
	const struct eh_map *map;

	if (unlikely(view->spare))
		place = eh_map_find(view->spare, addr);
	if (place || !view->cache)
		return place;
	map = rcu_dereference_check(view->cache->map, lockdep_is_held(&view->cache->lock));
	return likely(map) ? eh_map_find(map, addr) : NULL;
}

/* The same, but only if it is known to be in place. */
static __always_inline struct eh_place *eh_cache_current_place(struct eh_cache_view *view,
							       struct eh_reader *reader, u64 addr)
{
	struct eh_place *place = eh_cache_place(view, addr);

	eh_debit(reader, EH_COST_PLACE);
	if (likely(place && READ_ONCE(place->seq) == view->seq))
		return place;
	if (place && eh_place_check(view, reader, place))
		return place;
	return NULL;
}

static __always_inline struct eh_rows *eh_place_rows(const struct eh_place *place)
{
	if (likely(place->object.image.id & EH_ID_SHARED))
		return eh_shared_rows(place->object.image.id);
	return rcu_dereference(place->rows);
}

/* Move @window to the code at @addr. Returns false if that has no rows, or may not be there. */
static __always_inline bool eh_cache_window(struct eh_cache_view *view, struct eh_reader *reader,
					    u64 addr, struct eh_window *window)
{
	const struct eh_place *place = eh_cache_current_place(view, reader, addr);
	const struct eh_rows *rows = likely(place) ? eh_place_rows(place) : NULL;

	if (unlikely(!rows || reader->budget < 0))
		return false;
	window->start = place->object.image.text.start;
	window->span = place->object.image.text.end - window->start;
	window->entries = rows->entries;
	window->capacity = rows->capacity;
	return true;
}

#endif /* _EH_FRAME_CACHE_H */
