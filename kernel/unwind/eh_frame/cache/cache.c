// SPDX-License-Identifier: GPL-2.0
/*
 * A process's places: keeping them, and seeing that they are still in place.
 */
#include <linux/build_bug.h>
#include <linux/limits.h>
#include <linux/log2.h>
#include <linux/minmax.h>

#include "cache.h"

static_assert(sizeof(struct eh_cache) <= EH_OWNER_SIZE);

atomic_long_t eh_cache_count;

static struct eh_map *locked_map(struct eh_cache *cache)
{
	return rcu_dereference_protected(cache->map, lockdep_is_held(&cache->lock));
}

bool eh_cache_lock(struct eh_cache *cache, const struct eh_reader *reader)
{
	if (eh_is_immediate(reader))
		return raw_spin_trylock(&cache->lock);
	raw_spin_lock(&cache->lock);
	return true;
}

static enum eh_reclaimed empty(struct eh_owner *owner)
{
	struct eh_cache *cache = container_of(owner, struct eh_cache, owner);
	struct eh_map *map;

	raw_spin_lock(&cache->lock);
	map = locked_map(cache);
	RCU_INIT_POINTER(cache->map, NULL);
	raw_spin_unlock(&cache->lock);
	if (map)
		eh_map_free(map);
	eh_index_empty(&cache->index);
	return EH_RECLAIM_EMPTIED;
}

struct eh_cache *eh_cache_new(struct eh_reader *reader, const struct eh_abi *abi)
{
	struct eh_cache *cache = eh_owner_new(reader, empty);

	if (!cache)
		return NULL;
	cache->abi = abi;
	cache->last_id = 0;
	cache->code_seq = 0;
	RCU_INIT_POINTER(cache->map, NULL);
	raw_spin_lock_init(&cache->lock);
	eh_index_init(&cache->index);
	atomic_long_inc(&eh_cache_count);
	return cache;
}

void eh_cache_free(struct eh_cache *cache)
{
	empty(&cache->owner);
	eh_owner_free(&cache->owner);
	atomic_long_dec(&eh_cache_count);
}

/* A kernel that does not count changes to an address space has to look every time. */
static u32 stamp(const struct eh_cache_view *view)
{
	return view->seq == EH_NO_SEQ ? U32_MAX : view->seq;
}

/* Have all the changes since @place was seen left its kind of mapping alone? */
static bool is_untouched(const struct eh_cache *cache, const struct eh_place *place)
{
	const struct eh_image *image = &place->object.image;
	u32 code_seq = READ_ONCE(cache->code_seq), seq = READ_ONCE(place->seq);

	return code_seq && !(seq & 1) && (s32)(seq - code_seq) > 0 && image->id &&
	       READ_ONCE(image->text.version) != EH_NO_VERSION &&
	       (!image->home.end || image->home.file.inode || image->home.flags & EH_MAP_EXEC);
}

bool eh_place_check(struct eh_cache_view *view, struct eh_reader *reader, struct eh_place *place)
{
	const struct eh_image *image = &place->object.image;

	if (!(view->cache && is_untouched(view->cache, place)) &&
	    !eh_still_mapped(reader, &image->text, &image->home))
		return false;
	WRITE_ONCE(place->seq, stamp(view));
	return true;
}

/* Is there a mapping just like @was? If so, @was becomes that one. */
static bool find_again(struct eh_reader *reader, struct eh_mapping *was)
{
	struct eh_mapping map __uninitialized;

	if (eh_find_mapping(reader, was->start, EH_AT, &map) || map.flags != was->flags ||
	    !eh_same_mapping(was, &map))
		return false;
	*was = map;
	return true;
}

/*
 * The mappings of @image have been touched, as fork() touches all of them. Is the
 * same thing still there? The same file can be mapped afresh at the same address
 * and its private copy of the tables rewritten, so this looks at those too.
 */
static bool is_in_place(struct eh_reader *reader, struct eh_image *image)
{
	return !((image->text.flags | image->tables.flags) & EH_MAP_UNSTABLE) &&
	       find_again(reader, &image->text) &&
	       (!image->home.end || find_again(reader, &image->home));
}

/* Note that is_in_place() has held for @image. */
static void renew(struct eh_cache_view *view, struct eh_reader *reader, struct eh_image *image)
{
	struct eh_place *place;

	if (!eh_cache_lock(view->cache, reader))
		return;
	place = eh_cache_place(view, image->text.start);
	/* Another thread may have found out meanwhile that the tables can change. */
	if (place && (place->object.image.id != image->id ||
		      place->object.image.tables.flags != image->tables.flags))
		place = NULL;
	if (place && !(image->tables.flags & EH_REGION_LOCAL)) {
		WRITE_ONCE(place->object.image.text.version, image->text.version);
		WRITE_ONCE(place->object.image.home.version, image->home.version);
	}
	if (place)
		WRITE_ONCE(place->seq, stamp(view));
	raw_spin_unlock(&view->cache->lock);
}

/* Copy out the object at @addr. Returns whether there is one, and if so whether it is @fresh. */
static bool copy_object(struct eh_cache_view *view, struct eh_source *src, u64 addr, bool *fresh)
{
	struct eh_place *place = eh_cache_place(view, addr);

	eh_debit(src->reader, 2 * EH_COST_LOOKUP);
	if (!place || !place->object.image.id)
		return false;
	if (place->object.image.id & EH_ID_SHARED && !eh_place_rows(place))
		return false;

	*fresh = READ_ONCE(place->seq) == view->seq;
	if (view->spare && place == eh_map_find(view->spare, addr)) {
		src->object = place->object;
		return *fresh;
	}
	if (!*fresh && eh_place_check(view, src->reader, place))
		*fresh = true;
	if (!eh_cache_lock(view->cache, src->reader))
		return false;
	src->object = place->object;
	raw_spin_unlock(&view->cache->lock);
	return true;
}

bool eh_cache_find_object(struct eh_cache_view *view, struct eh_source *src, u64 addr)
{
	struct eh_image *image = &src->object.image;
	bool found, fresh = false;

	rcu_read_lock();
	found = copy_object(view, src, addr, &fresh);
	rcu_read_unlock();
	if (!found || (!fresh && !is_in_place(src->reader, image)))
		return false;

	if (!fresh)
		renew(view, src->reader, image);
	if (image->home.end)
		eh_region_enter_file(src->reader, &image->tables, &image->home);
	return true;
}

/* Replace the map with one that has room for more than its @count places, or else start again. */
static bool grow(struct eh_cache *cache, struct eh_reader *reader, unsigned int count)
{
	size_t size = roundup_pow_of_two(EH_MAP_SIZE(3 * count / 2));
	struct eh_map *new, *old;

	if (size < EH_CACHE_MIN_MAP || size > EH_CACHE_MAX_MAP)
		size = EH_CACHE_MIN_MAP;
	new = eh_alloc(reader, size);
	if (!new)
		return false;

	eh_map_init(new, size);
	raw_spin_lock(&cache->lock);
	old = locked_map(cache);
	if (old && old->count < new->capacity)
		eh_map_move(new, old);
	rcu_assign_pointer(cache->map, new);
	raw_spin_unlock(&cache->lock);
	if (old)
		eh_map_free(old);
	eh_debit(reader, EH_COST_ALLOC + count * EH_COST_RECORD);
	return true;
}

/* Returns false if the process's map cannot take @object just now. */
static bool add_place(struct eh_cache_view *view, struct eh_reader *reader,
		      struct eh_object *object, bool is_stack)
{
	struct eh_cache *cache = view->cache;

	for (int tries = 0; cache && eh_cache_lock(cache, reader); tries++) {
		struct eh_map *map = locked_map(cache);
		unsigned int count = map ? map->count : 0;
		bool done = false;

		/* At worst every word of the sorted list has to move. */
		if ((int)count * EH_COST_OP > reader->budget - reader->reserve) {
			raw_spin_unlock(&cache->lock);
			break;
		}
		if (map) {
			eh_debit(reader, eh_map_remove(map, &object->image.text));
			/* With more threads than this, the rest look up their stacks every time. */
			done = is_stack && map->stacks == EH_CACHE_STACKS;
		}
		if (map && !done && map->used < map->capacity) {
			if (!is_stack && !object->image.id)
				object->image.id = ++cache->last_id;
			eh_debit(reader, eh_map_add(map, object, stamp(view)));
			done = true;
		}
		raw_spin_unlock(&cache->lock);
		if (done || tries || !grow(cache, reader, count))
			return done;
	}
	return false;
}

/* Keep @object for the rest of this walk. */
static void add_spare_place(struct eh_cache_view *view, struct eh_reader *reader,
			    struct eh_object *object)
{
	if (!view->spare_room)
		return;
	if (!view->spare || view->spare->used == view->spare->capacity) {
		view->spare = view->spare_room;
		eh_map_init(view->spare, EH_SPARE_MAP_SIZE);
	}
	object->image.id = object->image.id ?: EH_ID_SPARE;
	eh_debit(reader, eh_map_remove(view->spare, &object->image.text));
	eh_debit(reader, eh_map_add(view->spare, object, view->seq));
}

void eh_cache_add_object(struct eh_cache_view *view, struct eh_source *src)
{
	struct eh_image *image = &src->object.image;

	/* Its rows depend on more than its two mappings, so a look at those shows too little. */
	if (image->tables.flags & EH_REGION_LOCAL)
		image->text.version = EH_NO_VERSION;
	if (!add_place(view, src->reader, &src->object, false))
		add_spare_place(view, src->reader, &src->object);
}

/* Find the mapping that the tables are in. From here on, a read from any other is noticed. */
static bool find_home(struct eh_cache_view *view, struct eh_source *src)
{
	struct eh_image *image = &src->object.image;
	u64 addr = src->object.table.failed ? image->header : src->object.table.hdr;

	if (src->object.table.failed && src->object.table.sframe_size)
		addr = image->text.start + src->object.table.sframe;
	image->home = (struct eh_mapping){};
	if (!image->header)
		return true;
	if (eh_find_mapping(src->reader, addr, EH_AT, &image->home))
		return false;

	if (image->tables.start != image->header && image->tables.start != image->home.start)
		image->tables.flags |= EH_REGION_LOCAL;
	image->tables.flags |= EH_REGION_MOVED;
	/* What is there now need not be what was read. */
	if (!eh_mapping_seq_is(view->seq))
		image->home.version = EH_NO_VERSION;
	if (!eh_region_admit(src->reader, &image->tables, &image->home)) {
		image->home = (struct eh_mapping){};
		image->tables.flags |= EH_MAP_VOLATILE | EH_REGION_LOCAL;
	}
	return true;
}

void eh_cache_open_object(struct eh_cache_view *view, struct eh_source *src)
{
	if (view->shares && eh_shared_open(src))
		return eh_cache_add_object(view, src);

	src->object.image.id = 0;
	eh_source_open(src);
	if (eh_may_pass(src->object.table.failed) || !find_home(view, src))
		return;

	/* A walk at the event cannot start shared rows, and leaves that to one that can. */
	if (view->shares && eh_may_share(src) && !eh_shared_add(src, view->seq) &&
	    eh_is_immediate(src->reader)) {
		src->reader->wanted_memory = true;
		return add_spare_place(view, src->reader, &src->object);
	}
	eh_cache_add_object(view, src);
}

bool eh_cache_find_stack(struct eh_cache_view *view, struct eh_reader *reader, u64 sp)
{
	const struct eh_place *place;

	rcu_read_lock();
	place = eh_cache_current_place(view, reader, sp);
	if (likely(place))
		eh_region_enter(reader, &reader->stack, &place->object.image.text);
	rcu_read_unlock();
	return place;
}

void eh_cache_add_stack(struct eh_cache_view *view, struct eh_source *src,
			const struct eh_mapping *stack)
{
	if (!stack->end || !view->cache)
		return;
	src->object.image = (struct eh_image){ .text = *stack };
	add_place(view, src->reader, &src->object, true);
	src->object.image.text.flags = 0;
}
