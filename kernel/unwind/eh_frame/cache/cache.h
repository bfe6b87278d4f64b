/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache: for each file, its layout and the rows that have been made from it.
 *
 * Those are read from the page cache by the file's own program headers. So they are the
 * same for every process that maps the file, and none can change them for another.
 *
 * Walks find and add rows under RCU, with no lock. Only the worker allocates, and only
 * one worker at a time serves an inode. Nothing here holds the inode: an fsnotify mark
 * tells when it is written or evicted. An id is never used again, so a walk that has
 * kept one finds that the file has gone when it next looks.
 */
#ifndef _EH_FRAME_CACHE_H
#define _EH_FRAME_CACHE_H

#include <linux/rcupdate.h>

#include "../sources/index.h"
#include "rows.h"

/* This is set in each id, which tells it from any address. The low bits give its bucket. */
#define EH_ID_CACHED	BIT_ULL(63)

/**
 * struct eh_cached - one file
 * @next: the next in its bucket
 * @id: its id
 * @rows: its rows. This is NULL while it is being opened
 * @age: how many rounds of reclaim have passed since a walk last used it
 * @methods: as in &struct eh_source. Its rows depend on these, and on @abi
 * @abi: the ABI that they are for
 * @object: its tables. &eh_image.text is the whole file, with its ctime and size
 * @layout: its segments. With none, the file has to be read through the task's memory
 * @index: if it has needed one; or NULL
 * @bytes: what all this takes
 * @has_guide: is set, with release ordering, once @guide is complete
 * @guide: for its search table
 */
struct eh_cached {
	struct eh_cached __rcu *next;
	u64 id;
	struct eh_rows __rcu *rows;
	u8 age;
	u8 methods;
	const struct eh_abi *abi;
	struct eh_object object;
	struct eh_layout layout;
	struct eh_index __rcu *index;
	size_t bytes;
	bool has_guide;
	struct eh_guide guide;
};

static inline const struct eh_guide *eh_guide_of(const struct eh_cached *cached)
{
	/* This pairs with the release in add_guide(). */
	return smp_load_acquire(&cached->has_guide) ? &cached->guide : NULL;
}

/**
 * struct eh_cache - all of them
 * @limit: the most bytes that they may take
 * @bytes: what they take
 * @files: how many there are
 * @reclaimed: how many have been dropped for their memory
 * @buckets: a hash table, by inode
 */
struct eh_cache {
	unsigned long limit;
	unsigned long bytes;
	unsigned long files;
	unsigned long reclaimed;
	struct eh_cached __rcu *buckets[EH_CACHE_BUCKETS] ____cacheline_aligned;
};

extern struct eh_cache eh_cache;
extern const struct eh_store eh_cache_store;

/* The caller of the next four holds the RCU read lock. */
static __always_inline struct eh_cached *eh_cache_by_id(u64 id)
{
	struct eh_cached *cached = rcu_dereference(eh_cache.buckets[id % EH_CACHE_BUCKETS]);

	while (likely(cached) && unlikely(cached->id != id))
		cached = rcu_dereference(cached->next);
	return cached;
}

/* The file of @map as it is now, with rows for @src's ABI and methods; or NULL. */
struct eh_cached *eh_cache_by_file(const struct eh_source *src, const struct eh_mapping *map);

/* For &eh_reader.find_layout. */
const struct eh_layout *eh_cache_layout(u64 id);

/* Most walks find the age at zero, and so leave the cache line shared. */
static __always_inline void eh_cache_touch(struct eh_cached *cached)
{
	if (unlikely(READ_ONCE(cached->age)))
		WRITE_ONCE(cached->age, 0);
}

/* Add a row to the file with @id. If there is little or no room, the reader notes that. */
bool eh_cache_add_row(u64 id, struct eh_reader *reader, u64 addr, bool exact,
		      const struct eh_row *row);

/* The rest may sleep. These four are the worker's, and take or give a reference. */

/* Find the file that @src->reader holds, or add it with no rows. Returns NULL on failure. */
struct eh_cached *eh_cache_get(const struct eh_source *src);
bool eh_cache_grow(struct eh_cached *cached, struct eh_reader *reader);
bool eh_cache_set_index(struct eh_cached *cached, struct eh_index *index);
void eh_cache_drop(struct eh_cached *cached);

/* Drop files, the large and unused first, until the rest take at most @bytes. */
void eh_cache_reclaim(unsigned long bytes);

/* For the watch: no walk may find @cached from now on; and it has no more references. */
void eh_cache_unlink(struct eh_cached *cached);
void eh_cache_release(struct eh_cached *cached);

/* Set up the watch and the shrinker; and drop every file, once no worker is left. */
int eh_cache_start(void);
void eh_cache_stop(void);

/* The watch itself. It gives a zeroed structure with one reference, or NULL. */
struct eh_cached *eh_watch_start(struct file *file);
void eh_watch_stop(struct eh_cached *cached);
void eh_watch_get(struct eh_cached *cached);
void eh_watch_put(struct eh_cached *cached);

#endif /* _EH_FRAME_CACHE_H */
