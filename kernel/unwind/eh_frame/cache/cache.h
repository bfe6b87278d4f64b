/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process's cache of objects and rows.
 *
 * A row names its object by an id that is not used again. An object's stamp
 * holds its id and the eh_mapping_seq() at which it was last seen in place.
 * So one comparison shows that a row's object is still cached and still
 * mapped, and a hit takes no lock and writes nothing that is shared. When the
 * address space changes, checking one object brings all its rows back.
 */
#ifndef _EH_FRAME_CACHE_H
#define _EH_FRAME_CACHE_H

#include <linux/hash.h>
#include <linux/spinlock.h>
#include <asm/barrier.h>

#include "../sources/index.h"
#include "../sources/source.h"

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

union eh_cache_data {
	struct eh_row_head head;
	struct {
		u64 start;
		u64 span;
	} stack;
	u64 words[3];
};

/**
 * struct eh_cache_entry - one row or stack
 * @key: what it is for; 0 if it has never been used, which ends a search
 * @version: odd while it is being written. A seqcount_t would do the same, but
 *           lockdep makes that larger than the rest of the entry
 * @id: a row's object, or the eh_mapping_seq() at which a stack was seen
 * @data: the row or the stack
 */
struct eh_cache_entry {
	u64 key;
	u32 version;
	u32 id;
	union eh_cache_data data;
};

/**
 * struct eh_cache - what is held for one address space
 * @abi: the ABI that its rows are for
 * @stamps: for each slot, eh_stamp() of the object in it
 * @rows: a row is in one of EH_CACHE_PROBES entries from eh_cache_bucket()
 * @stacks: the mappings that recent walks began in
 * @lock: covers all writes to the above, and all use of the next four. An
 *        immediate walk only tries it, and otherwise does without
 * @last_id: the last id given out, less its slot
 * @clock: picks what to replace
 * @nr_objects: how many slots have ever been used
 * @objects: the object with id n is in slot n % EH_CACHE_OBJECTS
 * @index: kept here for the sources, which lock it themselves
 */
struct eh_cache {
	const struct eh_abi *abi;
	u64 stamps[EH_CACHE_OBJECTS];
	struct eh_cache_entry rows[EH_CACHE_ROWS];
	struct eh_cache_entry stacks[EH_CACHE_STACKS];
	raw_spinlock_t lock;		/* see above */
	u32 last_id;
	u32 clock;
	u32 nr_objects;
	struct eh_object objects[EH_CACHE_OBJECTS];
	struct eh_index index;
};

/**
 * struct eh_cache_view - one walk's use of a cache
 * @cache: the cache, or NULL if none could be had
 * @seq: eh_mapping_seq() when the walk began
 * @hits: how many rows were found
 * @misses: how many had to be made
 * @nr_spare_objects: how many objects have been put in @spare_objects
 * @spare_objects: with no cache, room for the last objects; or NULL
 * @nr_recent: how many rows have been put in @recent
 * @recent: with no cache, the last rows that were costly to make. Without
 *          them, deep recursion through one huge FDE would use up the budget
 */
struct eh_cache_view {
	struct eh_cache *cache;
	u32 seq;
	unsigned int hits;
	unsigned int misses;
	unsigned int nr_spare_objects;
	struct eh_object *spare_objects;
	unsigned int nr_recent;
	struct {
		u64 ip;
		struct eh_row_head head;
	} recent[EH_CACHE_RECENT_ROWS];
};

/* An empty cache, or NULL. */
struct eh_cache *eh_cache_new(struct eh_reader *reader, const struct eh_abi *abi);
void eh_cache_free(struct eh_cache *cache);

static inline void eh_cache_open(struct eh_cache_view *view, struct eh_cache *cache)
{
	view->cache = cache;
	view->seq = eh_mapping_seq();
	view->hits = 0;
	view->misses = 0;
	view->nr_spare_objects = 0;
	view->spare_objects = NULL;
	view->nr_recent = 0;
}

/* Copy out the object at @addr, if it is cached and still in place. */
bool eh_cache_find_object(struct eh_cache_view *view, struct eh_reader *reader, u64 addr,
			  struct eh_object *object);

/* Add @object in place of any that it overlaps, and give it an id. */
void eh_cache_add_object(struct eh_cache_view *view, struct eh_reader *reader,
			 struct eh_object *object);

/* What eh_cache_find_row() returns for a row that needs no more checking. */
#define EH_CACHE_CURRENT	1

/**
 * eh_cache_find_row() - look for the row of a frame
 * @view: the cache
 * @ip: the frame's address
 * @exact: it was interrupted there
 * @head: the result
 *
 * Return: 0 if there is none; EH_CACHE_CURRENT; or the id of the row's object,
 * if the row is good only in case that is still the object at @ip.
 */
u32 eh_cache_find_row(struct eh_cache_view *view, u64 ip, bool exact, struct eh_row_head *head);

/* Keep @row, which is packed, for the frame at @ip in @object. Making it took @cost. */
void eh_cache_add_row(struct eh_cache_view *view, struct eh_reader *reader,
		      const struct eh_object *object, u64 ip, bool exact, const struct eh_row *row,
		      int cost);

/* These two spare most walks the lookup of the mapping that holds @sp. */
bool eh_cache_find_stack(struct eh_cache_view *view, u64 sp, struct eh_region *stack);
void eh_cache_add_stack(struct eh_cache_view *view, u64 sp, const struct eh_region *stack);

/* If all that @row says fits in its head, put it there. The step takes either form. */
bool eh_row_pack(const struct eh_abi *abi, struct eh_row *row);

static __always_inline u64 eh_stamp(u32 id, u32 seq)
{
	return (u64)id << 32 | seq;
}

/* Is the object with @id cached, and was it seen in place as things are now? */
static __always_inline bool eh_cache_is_current(const struct eh_cache_view *view, u32 id)
{
	return id &&
	       READ_ONCE(view->cache->stamps[id % EH_CACHE_OBJECTS]) == eh_stamp(id, view->seq);
}

static __always_inline struct eh_cache_entry *eh_cache_bucket(struct eh_cache *cache, u64 key)
{
	return &cache->rows[hash_64(key, EH_CACHE_BUCKET_BITS)];
}

/* Start to read @entry, and return its key. */
static __always_inline u64 eh_cache_begin(const struct eh_cache_entry *entry, u32 *version)
{
	/* This pairs with the release in write_entry(). */
	*version = smp_load_acquire(&entry->version);
	return READ_ONCE(entry->key);
}

/* Copy out @entry's words. Returns false if a writer has got in the way since its start. */
static __always_inline bool eh_cache_copy(const struct eh_cache_entry *entry, u32 version,
					  u64 words[3], u32 *id)
{
	*id = READ_ONCE(entry->id);
	words[0] = READ_ONCE(entry->data.words[0]);
	words[1] = READ_ONCE(entry->data.words[1]);
	words[2] = READ_ONCE(entry->data.words[2]);
	/* This pairs with the write barrier in write_entry(). */
	smp_rmb();
	return READ_ONCE(entry->version) == (version & ~1);
}

/* Copy out the entry for the return address @ip, which must be under EH_KEY_LIMIT. */
static __always_inline bool eh_cache_read_call(struct eh_cache *cache, u64 ip, u64 words[3],
					       u32 *id)
{
	const struct eh_cache_entry *entry = eh_cache_bucket(cache, ip);
	int left = EH_CACHE_PROBES;
	u32 version;
	u64 key;

	while (unlikely((key = eh_cache_begin(entry, &version)) != ip)) {
		if (!key || !--left)
			return false;
		entry++;
	}
	return eh_cache_copy(entry, version, words, id);
}

#endif /* _EH_FRAME_CACHE_H */
