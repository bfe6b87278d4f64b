/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process's cache of objects and packed rows.
 *
 * A row names its object by an id that is not used again. An object's stamp
 * holds its id and the eh_mapping_seq() at which it was last seen in place.
 * So one comparison shows that a row's object is still cached and still
 * mapped, and a hit takes no lock and writes nothing that is shared. When the
 * address space changes, checking one object brings all its rows back.
 */
#ifndef _EH_FRAME_CACHE_H
#define _EH_FRAME_CACHE_H

#include <linux/gfp_types.h>
#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <asm/barrier.h>

#include "walk.h"

/* Charged to the process, and never worth an OOM kill. */
#define EH_GFP		(GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN)

/*
 * A return address is its own key. An interrupted address can be anywhere in
 * a row, so its key is a range, within one granule: a flag, the length less
 * one, and the start. No user address reaches EH_KEY_LIMIT.
 */
#define EH_KEY_RANGE	BIT_ULL(63)
#define EH_KEY_SHIFT	56
#define EH_KEY_LIMIT	BIT_ULL(EH_KEY_SHIFT)
#define EH_GRANULE	128

/* A stack's key is the part of this size that the stack pointer is in. */
#define EH_STACK_GRANULE	(1024 * 1024)

union eh_payload {
	struct eh_packed_row row;
	struct eh_window stack;
};

/**
 * struct eh_cached_row - one entry
 * @key: what it is for; 0 if it has never been used, which ends a search
 * @version: odd while it is being written; not a seqcount_t, which lockdep
 *           would make larger than the rest of the entry
 * @id: a row's object, or the eh_mapping_seq() at which a stack was seen
 * @data: the row or the stack
 */
struct eh_cached_row {
	u64 key;
	u32 version;
	u32 id;
	union eh_payload data;
};

/**
 * struct eh_cache - what is held for one address space
 * @abi: the ABI that its rows are for
 * @stamps: for each slot, eh_stamp() of the object in it
 * @rows: a row is in one of EH_CACHE_PROBES entries from eh_cache_bucket()
 * @stacks: the mappings that recent walks began in
 * @lock: covers all writes to the above, and all use of the next four
 * @last_id: the last id given out, less its slot
 * @clock: picks victims
 * @nr_objects: how many slots have ever been used
 * @objects: the object with id n is in slot n % EH_CACHE_OBJECTS
 * @index_lock: covers @index
 * @index: the index of unsorted tables
 */
struct eh_cache {
	const struct eh_abi *abi;
	u64 stamps[EH_CACHE_OBJECTS];
	struct eh_cached_row rows[EH_CACHE_ROWS];
	struct eh_cached_row stacks[EH_CACHE_STACKS];
	spinlock_t lock;		/* see above */
	u32 last_id;
	u32 clock;
	u32 nr_objects;
	struct eh_object objects[EH_CACHE_OBJECTS];
	struct mutex index_lock;	/* see above */
	struct eh_index_chunk *index;
};

enum eh_cache_answer {
	EH_CACHE_NONE,
	EH_CACHE_OLD,		/* from before the address space last changed */
	EH_CACHE_CURRENT,
};

/* An empty cache, or NULL. */
struct eh_cache *eh_cache_new(const struct eh_abi *abi);
void eh_cache_free(struct eh_cache *cache);

/* The rest do nothing if @walk has no cache. */

/* Copy the object at @addr, if there is one, to @walk->object. */
enum eh_cache_answer eh_cache_find_object(struct eh_walk *walk, u64 addr);

/* Note that @walk->object, which was EH_CACHE_OLD, is still in place. */
void eh_cache_renew_object(struct eh_walk *walk);

/* Add @walk->object in place of any that it overlaps, and give it an id. */
void eh_cache_add_object(struct eh_walk *walk);

/* Open @walk->stack on the mapping that holds @sp, sparing most walks a lookup. */
void eh_cache_open_stack(struct eh_walk *walk, u64 sp);

/**
 * eh_cache_find_row() - look for the row for @walk->ip
 * @walk: the walk
 *
 * The row goes to @walk->packed. It is good only if its object is still mapped.
 *
 * Return: the id of that object, or 0 if there is no row.
 */
u32 eh_cache_find_row(struct eh_walk *walk);

/**
 * eh_cache_add_row() - keep @walk->packed as the row for @walk->ip
 * @walk: the walk
 * @start: if @walk->exact, the first address that the row holds for
 * @end: and the address after the last
 */
void eh_cache_add_row(struct eh_walk *walk, u64 start, u64 end);

static __always_inline u64 eh_stamp(u32 id, u32 seq)
{
	return (u64)id << 32 | seq;
}

/* Is the object with @id still cached? If not, it never will be again. */
static inline bool eh_cache_is_live(const struct eh_cache *cache, u32 id)
{
	return id && READ_ONCE(cache->stamps[id % EH_CACHE_OBJECTS]) >> 32 == id;
}

static __always_inline struct eh_cached_row *eh_cache_bucket(struct eh_cache *cache, u64 key)
{
	return &cache->rows[(u64)hash_64(key, 32) * (EH_CACHE_ROWS - EH_CACHE_PROBES + 1) >> 32];
}

/* Is the object with @id cached, and was it seen in place as things are now? */
static __always_inline bool eh_cache_is_current(const struct eh_walk *walk, u32 id)
{
	return READ_ONCE(walk->cache->stamps[id % EH_CACHE_OBJECTS]) == eh_stamp(id, walk->seq);
}

/* Copy out @entry. Returns false if that tore, or it is no longer for @key. */
static __always_inline bool eh_cache_read(const struct eh_cached_row *entry, u64 key,
					  union eh_payload *data, u32 *id)
{
	/* Pairs with the release in write_entry(). */
	u32 version = smp_load_acquire(&entry->version);

	if (READ_ONCE(entry->key) != key)
		return false;
	*id = READ_ONCE(entry->id);
	/* If this tears, the version will have changed. */
	*data = data_race(entry->data);
	/* Pairs with the write barrier in write_entry(). */
	smp_rmb();
	return READ_ONCE(entry->version) == (version & ~1);
}

/* eh_cache_read() of the entry for return address @ip, which is below EH_KEY_LIMIT. */
static __always_inline bool eh_cache_read_call(struct eh_cache *cache, u64 ip,
					       union eh_payload *data, u32 *id)
{
	const struct eh_cached_row *entry = eh_cache_bucket(cache, ip);
	int left = EH_CACHE_PROBES;
	u64 key;

	while (unlikely((key = READ_ONCE(entry->key)) != ip)) {
		if (!key || !--left)
			return false;
		entry++;
	}
	return eh_cache_read(entry, ip, data, id);
}

#endif /* _EH_FRAME_CACHE_H */
