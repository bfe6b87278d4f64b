// SPDX-License-Identifier: GPL-2.0
/*
 * Filling the cache, and the lookups that are off the straight path.
 */
#include <linux/build_bug.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/slab.h>

#include "cache.h"
#include "index.h"
#include "reader.h"

static_assert(sizeof(struct eh_cache) <= EH_CACHE_SIZE);

static void clear_entries(struct eh_cached_row *entry, unsigned int count)
{
	for (; count; count--, entry++) {
		entry->key = 0;
		entry->version = 0;
		entry->id = 0;
	}
}

struct eh_cache *eh_cache_new(const struct eh_abi *abi)
{
	struct eh_cache *cache = kvmalloc(sizeof(*cache), EH_GFP);
	int i;

	if (!cache)
		return NULL;

	/* Clearing all of it would be most of the cost of a first sample. */
	clear_entries(cache->rows, EH_CACHE_ROWS);
	clear_entries(cache->stacks, EH_CACHE_STACKS);
	for (i = 0; i < EH_CACHE_OBJECTS; i++)
		cache->stamps[i] = 0;

	cache->abi = abi;
	cache->last_id = 0;
	cache->clock = 0;
	cache->nr_objects = 0;
	cache->index = NULL;
	spin_lock_init(&cache->lock);
	mutex_init(&cache->index_lock);
	return cache;
}

void eh_cache_free(struct eh_cache *cache)
{
	eh_index_free(&cache->index);
	mutex_destroy(&cache->index_lock);
	kvfree(cache);
}

/* What was seen while the address space was changing matches no later walk. */
static void stamp(struct eh_walk *walk)
{
	u32 id = walk->object.id, seq = walk->seq == EH_NO_SEQ ? U32_MAX : walk->seq;

	WRITE_ONCE(walk->cache->stamps[id % EH_CACHE_OBJECTS], eh_stamp(id, seq));
}

enum eh_cache_answer eh_cache_find_object(struct eh_walk *walk, u64 addr)
{
	enum eh_cache_answer answer = EH_CACHE_NONE;
	struct eh_cache *cache = walk->cache;
	unsigned int slot;

	if (!cache)
		return answer;

	spin_lock(&cache->lock);
	for (slot = 0; slot < cache->nr_objects; slot++) {
		if (eh_object_holds(&cache->objects[slot], addr)) {
			walk->object = cache->objects[slot];
			answer = (u32)cache->stamps[slot] == walk->seq ? EH_CACHE_CURRENT :
									 EH_CACHE_OLD;
			break;
		}
	}
	spin_unlock(&cache->lock);
	return answer;
}

void eh_cache_renew_object(struct eh_walk *walk)
{
	const struct eh_object *object = &walk->object;
	struct eh_cache *cache = walk->cache;

	spin_lock(&cache->lock);
	if (eh_cache_is_live(cache, object->id)) {
		cache->objects[object->id % EH_CACHE_OBJECTS].window = object->window;
		stamp(walk);
	}
	spin_unlock(&cache->lock);
}

/* Drop the objects that @map overlaps, and return a slot that can be used. */
static unsigned int make_room(struct eh_cache *cache, const struct eh_mapping *map)
{
	unsigned int slot, free = cache->nr_objects;

	for (slot = 0; slot < cache->nr_objects; slot++) {
		struct eh_mapping *old = &cache->objects[slot].map;

		if (old->start < map->end && map->start < old->end) {
			WRITE_ONCE(cache->stamps[slot], 0);
			old->end = 0;
		}
		if (!old->end)
			free = slot;
	}

	if (free == EH_CACHE_OBJECTS)
		return hash_32(cache->clock++, 16) % EH_CACHE_OBJECTS;
	if (free == cache->nr_objects)
		cache->nr_objects++;
	return free;
}

void eh_cache_add_object(struct eh_walk *walk)
{
	struct eh_cache *cache = walk->cache;
	unsigned int slot;

	if (!cache)
		return;

	spin_lock(&cache->lock);
	slot = make_room(cache, &walk->object.map);
	cache->last_id = (cache->last_id + EH_CACHE_OBJECTS) ?: EH_CACHE_OBJECTS;
	walk->object.id = cache->last_id + slot;
	cache->objects[slot] = walk->object;
	stamp(walk);
	spin_unlock(&cache->lock);
}

static struct eh_cached_row *range_bucket(struct eh_cache *cache, u64 ip)
{
	return eh_cache_bucket(cache, ip / EH_GRANULE);
}

static u32 find_range(struct eh_cache *cache, u64 ip, union eh_payload *data)
{
	const struct eh_cached_row *entry = range_bucket(cache, ip);
	u32 id;
	int i;

	for (i = 0; i < EH_CACHE_PROBES; i++, entry++) {
		u64 key = READ_ONCE(entry->key);

		if (!key)
			break;
		/* The rows of an object that has gone can overlap those of its successor. */
		if (key & EH_KEY_RANGE &&
		    ip - key % EH_KEY_LIMIT <= (key >> EH_KEY_SHIFT) % EH_GRANULE &&
		    eh_cache_read(entry, key, data, &id) && eh_cache_is_live(cache, id))
			return id;
	}
	return 0;
}

u32 eh_cache_find_row(struct eh_walk *walk)
{
	union eh_payload data __uninitialized;
	u32 id = 0;

	if (!walk->cache)
		return 0;
	if (walk->exact)
		id = find_range(walk->cache, walk->ip, &data);
	else if (!eh_cache_read_call(walk->cache, walk->ip, &data, &id))
		return 0;

	if (id)
		walk->packed = data.row;
	return id;
}

/* A lookup stops at the first entry with its key, so never go past that one. */
static struct eh_cached_row *pick_entry(struct eh_cache *cache, struct eh_cached_row *bucket,
					u64 key)
{
	int i;

	for (i = 0; i < EH_CACHE_PROBES; i++) {
		if (bucket[i].key == key || !eh_cache_is_live(cache, bucket[i].id))
			return &bucket[i];
	}
	return &bucket[hash_32(cache->clock++, 16) % EH_CACHE_PROBES];
}

static void write_entry(struct eh_cached_row *entry, u64 key, u32 id, const union eh_payload *data)
{
	WRITE_ONCE(entry->version, entry->version + 1);
	/* A reader that sees any of what follows must see the odd version. */
	smp_wmb();
	WRITE_ONCE(entry->key, key);
	WRITE_ONCE(entry->id, id);
	entry->data = *data;
	/* And one that sees the even version must see all of it. */
	smp_store_release(&entry->version, entry->version + 1);
}

/* Another thread may have mapped something else there while the row was read. */
static bool still_mapped(struct eh_walk *walk)
{
	const struct eh_mapping *was = &walk->object.map;
	struct eh_mapping now __uninitialized;

	/* The tables were read before the number is. */
	smp_rmb();
	if (walk->seq != EH_NO_SEQ && walk->seq == eh_mapping_seq())
		return true;
	return !eh_find_mapping(walk, was->start, EH_AT, &now) && eh_same_mapping(was, &now);
}

void eh_cache_add_row(struct eh_walk *walk, u64 start, u64 end)
{
	const struct eh_object *object = &walk->object;
	struct eh_cache *cache = walk->cache;
	struct eh_cached_row *bucket;
	u64 key = walk->ip;

	if (!cache || !object->id || !still_mapped(walk))
		return;

	if (walk->exact) {
		u64 granule = walk->ip - walk->ip % EH_GRANULE;

		start = max(start, granule);
		end = min(end, granule + EH_GRANULE);
		key = EH_KEY_RANGE | (end - start - 1) << EH_KEY_SHIFT | start;
		bucket = range_bucket(cache, walk->ip);
	} else {
		bucket = eh_cache_bucket(cache, key);
	}

	spin_lock(&cache->lock);
	if (eh_cache_is_live(cache, object->id)) {
		struct eh_object *kept = &cache->objects[object->id % EH_CACHE_OBJECTS];

		/* Reading the row may have shown that the tables are unstable. */
		kept->map.flags |= object->map.flags;
		kept->digest = object->digest;
		write_entry(pick_entry(cache, bucket, key), key, object->id,
			    &(union eh_payload){ .row = walk->packed });
	}
	spin_unlock(&cache->lock);
}

void eh_cache_open_stack(struct eh_walk *walk, u64 sp)
{
	struct eh_mapping map __uninitialized;
	struct eh_cache *cache = walk->cache;
	u64 key = sp / EH_STACK_GRANULE + 1;
	struct eh_cached_row *entry;
	union eh_payload data;
	u32 seq;

	if (!cache || walk->seq == EH_NO_SEQ)
		return;

	entry = &cache->stacks[hash_64(key, 16) % EH_CACHE_STACKS];
	if (eh_cache_read(entry, key, &data, &seq) && seq == walk->seq &&
	    eh_in_window(&data.stack, sp)) {
		walk->stack = data.stack;
		return;
	}

	if (eh_find_mapping(walk, sp, EH_AT, &map) || !(map.flags & EH_MAP_READ))
		return;
	eh_open_window(&walk->stack, &map);

	/* With many threads this is common, and not worth waiting for. */
	if (spin_trylock(&cache->lock)) {
		data.stack = walk->stack;
		write_entry(entry, key, walk->seq, &data);
		spin_unlock(&cache->lock);
	}
}
