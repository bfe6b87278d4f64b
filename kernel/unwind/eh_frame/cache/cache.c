// SPDX-License-Identifier: GPL-2.0
/*
 * Filling the cache, and the lookups that the fast loop does not make.
 */
#include <linux/build_bug.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/slab.h>

#include "cache.h"

static_assert(sizeof(struct eh_cache) - 2 * sizeof(spinlock_t) <= EH_CACHE_SIZE);
static_assert(sizeof(union eh_cache_data) == sizeof(u64[3]));

static void clear_entries(struct eh_cache_entry *entry, unsigned int count)
{
	for (; count; count--, entry++) {
		entry->key = 0;
		entry->version = 0;
		entry->id = 0;
	}
}

struct eh_cache *eh_cache_new(struct eh_reader *reader, const struct eh_abi *abi)
{
	struct eh_cache *cache = eh_alloc(reader, sizeof(*cache));

	if (!cache)
		return NULL;

	/* Clearing all of it would be most of the cost of a first sample. */
	clear_entries(cache->rows, EH_CACHE_ROWS);
	clear_entries(cache->stacks, EH_CACHE_STACKS);
	for (int i = 0; i < EH_CACHE_OBJECTS; i++)
		cache->stamps[i] = 0;

	cache->abi = abi;
	cache->last_id = 0;
	cache->clock = 0;
	cache->nr_objects = 0;
	raw_spin_lock_init(&cache->lock);
	eh_index_init(&cache->index);
	return cache;
}

void eh_cache_free(struct eh_cache *cache)
{
	eh_index_destroy(&cache->index);
	kvfree(cache);
}

static bool lock_cache(struct eh_cache *cache, const struct eh_reader *reader)
{
	if (eh_is_immediate(reader))
		return raw_spin_trylock(&cache->lock);
	raw_spin_lock(&cache->lock);
	return true;
}

/* Pay for a pass over the objects. If that is refused, so is the walk's next step. */
static void pay_for_objects(struct eh_reader *reader, unsigned int count)
{
	eh_spend(reader, EH_COST_LOOKUP + count / 3 * EH_COST_OP, 0);
}

/* Is the object with @id still cached? If not, it never will be again. */
static bool is_live(const struct eh_cache *cache, u32 id)
{
	return id && READ_ONCE(cache->stamps[id % EH_CACHE_OBJECTS]) >> 32 == id;
}

/* Write back @object. What was seen while the address space was changing matches no walk. */
static void store(struct eh_cache_view *view, const struct eh_object *object)
{
	u32 id = object->image.id, seq = view->seq == EH_NO_SEQ ? U32_MAX : view->seq;

	view->cache->objects[id % EH_CACHE_OBJECTS] = *object;
	WRITE_ONCE(view->cache->stamps[id % EH_CACHE_OBJECTS], eh_stamp(id, seq));
}

/*
 * The address space has changed since @object was cached. Is the same thing
 * still there? The same file can be mapped afresh at the same address and its
 * private copy of the tables rewritten, so this looks at those too.
 */
static bool is_in_place(struct eh_reader *reader, struct eh_object *object)
{
	struct eh_image *image = &object->image;
	struct eh_mapping map __uninitialized;

	if ((image->text.flags | image->tables.flags) & EH_MAP_UNSTABLE ||
	    eh_find_mapping(reader, image->text.start, EH_AT, &map) ||
	    image->text.flags != map.flags || !eh_same_mapping(&image->text, &map))
		return false;

	image->tables.span = 0;
	if (object->table.failed)
		return true;
	if (!eh_mapping_holds(&map, object->table.hdr) &&
	    (eh_find_mapping(reader, object->table.hdr, EH_AT, &map) ||
	     map.flags & EH_MAP_UNSTABLE || !eh_same_file(&map.file, &image->tables.file)))
		return false;
	eh_region_enter(&image->tables, &map);
	return true;
}

static bool find_spare(struct eh_cache_view *view, u64 addr, struct eh_object *object)
{
	for (unsigned int i = 0; i < view->nr_spare_objects && i < EH_CACHE_SPARE_OBJECTS; i++) {
		if (eh_mapping_holds(&view->spare_objects[i].image.text, addr)) {
			*object = view->spare_objects[i];
			return true;
		}
	}
	return false;
}

bool eh_cache_find_object(struct eh_cache_view *view, struct eh_reader *reader, u64 addr,
			  struct eh_object *object)
{
	struct eh_cache *cache = view->cache;
	bool found = false, is_current = false;
	unsigned int slot;

	if (view->nr_spare_objects && find_spare(view, addr, object)) {
		pay_for_objects(reader, EH_CACHE_SPARE_OBJECTS);
		return true;
	}
	if (!cache || !lock_cache(cache, reader))
		return false;

	for (slot = 0; slot < cache->nr_objects; slot++) {
		found = eh_mapping_holds(&cache->objects[slot].image.text, addr);
		if (found) {
			*object = cache->objects[slot];
			is_current = (u32)cache->stamps[slot] == view->seq;
			break;
		}
	}
	raw_spin_unlock(&cache->lock);
	pay_for_objects(reader, slot);
	if (!found || is_current)
		return found;
	if (!is_in_place(reader, object))
		return false;
	if (!lock_cache(cache, reader))
		return true;

	if (is_live(cache, object->image.id)) {
		/* Another thread may have found out meanwhile that the tables can change. */
		object->image.tables.flags |=
			cache->objects[object->image.id % EH_CACHE_OBJECTS].image.tables.flags;
		store(view, object);
	}
	raw_spin_unlock(&cache->lock);
	return true;
}

/* Drop the objects that @map overlaps, and return a slot that can be used. */
static unsigned int make_room(struct eh_cache *cache, const struct eh_mapping *map)
{
	unsigned int slot, free = cache->nr_objects;

	for (slot = 0; slot < cache->nr_objects; slot++) {
		struct eh_mapping *old = &cache->objects[slot].image.text;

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

void eh_cache_add_object(struct eh_cache_view *view, struct eh_reader *reader,
			 struct eh_object *object)
{
	struct eh_cache *cache = view->cache;
	unsigned int passed;

	if (!cache && view->spare_objects)
		view->spare_objects[view->nr_spare_objects++ % EH_CACHE_SPARE_OBJECTS] = *object;
	if (!cache || !lock_cache(cache, reader))
		return;

	passed = cache->nr_objects;
	cache->last_id = (cache->last_id + EH_CACHE_OBJECTS) ?: EH_CACHE_OBJECTS;
	object->image.id = cache->last_id + make_room(cache, &object->image.text);
	store(view, object);
	raw_spin_unlock(&cache->lock);
	pay_for_objects(reader, 2 * passed);
}

static u32 find_range(struct eh_cache *cache, u64 ip, union eh_cache_data *data)
{
	const struct eh_cache_entry *entry = eh_cache_bucket(cache, ip / EH_GRANULE);
	u32 id;

	for (int i = 0; i < EH_CACHE_PROBES; i++, entry++) {
		u32 version;
		u64 key = eh_cache_begin(entry, &version);

		if (!key)
			break;
		/* The rows of an object that has gone can overlap those of its successor. */
		if (key & EH_KEY_RANGE &&
		    ip - key % EH_KEY_LIMIT <= (key >> EH_KEY_SHIFT) % EH_GRANULE &&
		    eh_cache_copy(entry, version, data->words, &id) && is_live(cache, id))
			return id;
	}
	return 0;
}

static u32 find_recent(struct eh_cache_view *view, u64 ip, struct eh_row_head *head)
{
	for (unsigned int i = 0; i < view->nr_recent && i < EH_CACHE_RECENT_ROWS; i++) {
		if (view->recent[i].ip == ip) {
			*head = view->recent[i].head;
			return EH_CACHE_CURRENT;
		}
	}
	return 0;
}

u32 eh_cache_find_row(struct eh_cache_view *view, u64 ip, bool exact, struct eh_row_head *head)
{
	union eh_cache_data data __uninitialized;
	u32 id = 0;

	if (!view->cache)
		return exact ? 0 : find_recent(view, ip, head);
	if (exact)
		id = find_range(view->cache, ip, &data);
	else if (ip >= EH_KEY_LIMIT || !eh_cache_read_call(view->cache, ip, data.words, &id))
		return 0;

	if (id)
		*head = data.head;
	return eh_cache_is_current(view, id) ? EH_CACHE_CURRENT : id;
}

/* A lookup stops at the first entry with its key, so this must never go past that one. */
static struct eh_cache_entry *pick_entry(struct eh_cache *cache, struct eh_cache_entry *bucket,
					 u64 key)
{
	for (int i = 0; i < EH_CACHE_PROBES; i++) {
		if (bucket[i].key == key || !is_live(cache, bucket[i].id))
			return &bucket[i];
	}
	return &bucket[hash_32(cache->clock++, 16) % EH_CACHE_PROBES];
}

static void write_entry(struct eh_cache_entry *entry, u64 key, u32 id, union eh_cache_data data)
{
	WRITE_ONCE(entry->version, entry->version + 1);
	/* A reader that sees any of what follows must see the odd version. */
	smp_wmb();
	WRITE_ONCE(entry->key, key);
	WRITE_ONCE(entry->id, id);
	for (size_t i = 0; i < ARRAY_SIZE(data.words); i++)
		WRITE_ONCE(entry->data.words[i], data.words[i]);
	/* And one that sees the even version must see all of it. */
	smp_store_release(&entry->version, entry->version + 1);
}

/* Another thread may have mapped something else there while the row was made. */
static bool still_mapped(struct eh_cache_view *view, struct eh_reader *reader,
			 const struct eh_mapping *was)
{
	struct eh_mapping now __uninitialized;

	/* The tables must have been read before the number is. */
	smp_rmb();
	if (view->seq != EH_NO_SEQ && view->seq == eh_mapping_seq())
		return true;
	return !eh_find_mapping(reader, was->start, EH_AT, &now) && eh_same_mapping(was, &now);
}

void eh_cache_add_row(struct eh_cache_view *view, struct eh_reader *reader,
		      const struct eh_object *object, u64 ip, bool exact, const struct eh_row *row,
		      int cost)
{
	struct eh_cache *cache = view->cache;
	u32 id = object->image.id;
	u64 key = ip;

	/* An immediate walk has so small a budget that any row is worth keeping. */
	if (eh_is_immediate(reader))
		cost = EH_CACHE_RECENT_COST;
	if (!cache && !exact && cost >= EH_CACHE_RECENT_COST) {
		view->recent[view->nr_recent % EH_CACHE_RECENT_ROWS].ip = ip;
		view->recent[view->nr_recent++ % EH_CACHE_RECENT_ROWS].head = row->head;
	}
	if (!id || ip >= EH_KEY_LIMIT || !still_mapped(view, reader, &object->image.text))
		return;

	if (exact) {
		u64 granule = ip - ip % EH_GRANULE, start = max(row->start, granule);
		u64 length = min(row->end, granule + EH_GRANULE) - start;

		key = EH_KEY_RANGE | (length - 1) << EH_KEY_SHIFT | start;
		ip /= EH_GRANULE;
	}

	if (!lock_cache(cache, reader))
		return;
	if (is_live(cache, id)) {
		struct eh_cache_entry *bucket = eh_cache_bucket(cache, ip);
		struct eh_object *kept = &cache->objects[id % EH_CACHE_OBJECTS];

		/* Making the row may have shown that the tables can change. */
		kept->image.tables.flags |= object->image.tables.flags;
		kept->table.cached_cie = object->table.cached_cie;
		write_entry(pick_entry(cache, bucket, key), key, id,
			    (union eh_cache_data){ .head = row->head });
	}
	raw_spin_unlock(&cache->lock);
}

static struct eh_cache_entry *stack_entry(const struct eh_cache_view *view, u64 key)
{
	if (!view->cache || view->seq == EH_NO_SEQ)
		return NULL;
	return &view->cache->stacks[hash_64(key, 16) % EH_CACHE_STACKS];
}

bool eh_cache_find_stack(struct eh_cache_view *view, u64 sp, struct eh_region *stack)
{
	u64 key = sp / EH_STACK_GRANULE + 1;
	const struct eh_cache_entry *entry = stack_entry(view, key);
	union eh_cache_data data __uninitialized;
	u32 version, seq;

	if (!entry || eh_cache_begin(entry, &version) != key ||
	    !eh_cache_copy(entry, version, data.words, &seq) || seq != view->seq)
		return false;
	stack->start = data.stack.start;
	stack->span = data.stack.span;
	return eh_region_holds(stack, sp);
}

void eh_cache_add_stack(struct eh_cache_view *view, u64 sp, const struct eh_region *stack)
{
	u64 key = sp / EH_STACK_GRANULE + 1;
	struct eh_cache_entry *entry = stack_entry(view, key);

	/* With many threads this is common, and not worth waiting for. */
	if (entry && raw_spin_trylock(&view->cache->lock)) {
		write_entry(entry, key, view->seq,
			    (union eh_cache_data){ .stack = { stack->start, stack->span } });
		raw_spin_unlock(&view->cache->lock);
	}
}
