// SPDX-License-Identifier: GPL-2.0
/*
 * Adding files to the cache, making room for their rows, and dropping them.
 */
#include <linux/build_bug.h>
#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "cache.h"

#define MAX_CHECKPOINTS	(EH_MAX_FDE_SIZE / EH_CHECKPOINT_STRIDE + 1)
#define MAX_AGE		16

struct eh_cache eh_cache;

/* This covers changes to eh_cache, to its files' sizes, and to @last_id. */
static DEFINE_SPINLOCK(lock);
static u64 last_id;

#define locked(link)	rcu_dereference_protected(link, lockdep_is_held(&lock))

static unsigned int bucket_of(u64 file)
{
	return hash_64(file, 32) % EH_CACHE_BUCKETS;
}

static bool is_same_version(const struct eh_cached *cached, const struct eh_mapping *map)
{
	const struct eh_mapping *its = &cached->object.image.text;

	return its->ctime == map->ctime && its->size == map->size;
}

struct eh_cached *eh_cache_by_file(const struct eh_source *src, const struct eh_mapping *map)
{
	struct eh_cached *cached = rcu_dereference(eh_cache.buckets[bucket_of(map->file)]);

	for (; cached; cached = rcu_dereference(cached->next)) {
		/* This pairs with the release in eh_cache_grow(). */
		if (cached->layout.file == map->file && smp_load_acquire(&cached->rows) &&
		    is_same_version(cached, map) && cached->abi == src->abi &&
		    cached->methods == src->methods)
			break;
	}
	return cached;
}

const struct eh_layout *eh_cache_layout(u64 id)
{
	const struct eh_cached *cached = eh_cache_by_id(id);

	return cached ? &cached->layout : NULL;
}

bool eh_cache_add_row(u64 id, struct eh_reader *reader, u64 addr, bool exact,
		      const struct eh_row *row)
{
	struct eh_cached *cached;
	struct eh_rows *rows;
	int err;

	eh_debit(reader, EH_COST_LOOKUP);
	rcu_read_lock();
	cached = eh_cache_by_id(id);
	rows = cached ? rcu_dereference(cached->rows) : NULL;
	err = rows ? eh_rows_add(rows, reader, addr, exact, false, row) : -ENOSPC;
	if (!err && row->head.method >= EH_BY_ANALYSIS && !eh_is_unread(&row->head))
		err = eh_rows_add(rows, reader, addr, exact, true, row);
	if (err == -ENOSPC || eh_rows_are_crowded(rows))
		reader->lacked |= EH_LACKED_CACHE;
	rcu_read_unlock();
	return !err;
}

/* A checkpoint is kept as the row of a return address that no file is linked at. */
static u64 checkpoint_address(u64 fde, unsigned int n)
{
	BUILD_BUG_ON(EH_MAX_LINKED * MAX_CHECKPOINTS > EH_KEY_CHECKPOINT);
	return EH_KEY_CHECKPOINT + fde * MAX_CHECKPOINTS + n;
}

static bool find_checkpoint(struct eh_source *src, u64 fde, unsigned int n, struct eh_row *row)
{
	const struct eh_cached *cached;
	bool found;

	eh_debit(src->reader, EH_COST_LOOKUP);
	rcu_read_lock();
	cached = eh_cache_by_id(src->reader->layout);
	found = cached && eh_rows_find(rcu_dereference(cached->rows), src->reader,
				       checkpoint_address(fde, n), false, row);
	rcu_read_unlock();
	return found;
}

static void keep_checkpoint(struct eh_source *src, u64 fde, unsigned int n,
			    const struct eh_row *row)
{
	eh_cache_add_row(src->reader->layout, src->reader, checkpoint_address(fde, n), false, row);
}

static void descend(struct eh_source *src, struct eh_bisection *search)
{
	const struct eh_cached *cached;

	rcu_read_lock();
	cached = eh_cache_by_id(src->reader->layout);
	if (cached && eh_guide_of(cached))
		eh_guide_descend(&cached->guide, search);
	rcu_read_unlock();
}

static enum eh_reason search_index(struct eh_source *src, u64 pc, u64 *fde)
{
	const struct eh_cached *cached;
	const struct eh_index *index;
	enum eh_reason reason;

	eh_debit(src->reader, EH_COST_LOOKUP + 2 * EH_COST_ENTRY);
	rcu_read_lock();
	cached = eh_cache_by_id(src->original ?: src->reader->layout);
	index = cached ? rcu_dereference(cached->index) : NULL;
	reason = index ? eh_index_search(index, pc, fde) : eh_lack(src->reader, EH_LACKED_INDEX);
	rcu_read_unlock();
	return reason;
}

const struct eh_store eh_cache_store = { find_checkpoint, keep_checkpoint, descend, search_index };

void eh_cache_unlink(struct eh_cached *cached)
{
	struct eh_cached __rcu **link;

	spin_lock(&lock);
	if (cached->id && !cached->layout.gone) {
		link = &eh_cache.buckets[cached->id % EH_CACHE_BUCKETS];
		while (locked(*link) != cached)
			link = &locked(*link)->next;
		rcu_assign_pointer(*link, locked(cached->next));
		WRITE_ONCE(eh_cache.bytes, eh_cache.bytes - cached->bytes);
		WRITE_ONCE(eh_cache.files, eh_cache.files - 1);
	}
	WRITE_ONCE(cached->layout.gone, true);
	spin_unlock(&lock);
}

void eh_cache_release(struct eh_cached *cached)
{
	kvfree(rcu_dereference_protected(cached->rows, true));
	kvfree(rcu_dereference_protected(cached->index, true));
}

void eh_cache_drop(struct eh_cached *cached)
{
	/* Once the watch has stopped, nothing tells of the inode's eviction. */
	eh_cache_unlink(cached);
	eh_watch_stop(cached);
	eh_watch_put(cached);
}

static u64 weight(const struct eh_cached *cached)
{
	return (u64)cached->bytes << READ_ONCE(cached->age);
}

/* Drop the files in @bucket that weigh at least @least. Returns the weight of the heaviest left. */
static u64 reclaim_bucket(unsigned int bucket, u64 least, unsigned long goal)
{
	struct eh_cached *cached;
	u64 most;

	do {
		most = 0;
		spin_lock(&lock);
		cached = locked(eh_cache.buckets[bucket]);
		for (; cached && weight(cached) < least; cached = locked(cached->next)) {
			/* The first pass drops nothing, and is the one that counts as a round. */
			if (least == U64_MAX && READ_ONCE(cached->age) < MAX_AGE)
				WRITE_ONCE(cached->age, READ_ONCE(cached->age) + 1);
			most = max(most, weight(cached));
		}
		if (cached) {
			eh_watch_get(cached);
			WRITE_ONCE(eh_cache.reclaimed, eh_cache.reclaimed + 1);
		}
		spin_unlock(&lock);
		if (cached)
			eh_cache_drop(cached);
	} while (cached && READ_ONCE(eh_cache.bytes) > goal);
	return most;
}

/* Each pass takes the files that weigh as much as the heaviest did in the pass before. */
void eh_cache_reclaim(unsigned long bytes)
{
	u64 least = U64_MAX;

	for (int passes = 0; passes < 64 && least && READ_ONCE(eh_cache.bytes) > bytes; passes++) {
		u64 most = 0;

		for (unsigned int i = 0; i < EH_CACHE_BUCKETS; i++) {
			if (rcu_access_pointer(eh_cache.buckets[i]) &&
			    READ_ONCE(eh_cache.bytes) > bytes)
				most = max(most, reclaim_bucket(i, least, bytes));
		}
		least = most ? rounddown_pow_of_two(most) : 0;
		cond_resched();
	}
}

/* Count @bytes more for @cached. Room is made in batches, so that this seldom has to. */
static bool charge(struct eh_cached *cached, long bytes)
{
	const unsigned long limit = READ_ONCE(eh_cache.limit), low = limit - limit / 8;
	bool fits;

	if (bytes > 0 && bytes <= low && READ_ONCE(eh_cache.bytes) + bytes > limit)
		eh_cache_reclaim(low - bytes);

	spin_lock(&lock);
	fits = !cached->layout.gone && (bytes <= 0 || eh_cache.bytes + bytes <= limit);
	if (fits) {
		cached->bytes += bytes;
		WRITE_ONCE(eh_cache.bytes, eh_cache.bytes + bytes);
	}
	spin_unlock(&lock);
	return fits;
}

/* Link @new in, and return a file of its bucket that is now to be dropped, if there is one. */
static struct eh_cached *insert(struct eh_cached *new)
{
	const unsigned int bucket = bucket_of(new->layout.file);
	struct eh_cached *cached, *old = NULL;
	unsigned int count = 0;

	spin_lock(&lock);
	cached = locked(eh_cache.buckets[bucket]);
	for (; cached && !old; cached = locked(cached->next)) {
		if (++count == EH_CACHE_PER_BUCKET ||
		    (cached->layout.file == new->layout.file && cached->abi == new->abi))
			old = cached;
	}
	if (old)
		eh_watch_get(old);
	if (!new->layout.gone) {
		new->id = EH_ID_CACHED | ++last_id * EH_CACHE_BUCKETS | bucket;
		RCU_INIT_POINTER(new->next, locked(eh_cache.buckets[bucket]));
		rcu_assign_pointer(eh_cache.buckets[bucket], new);
		WRITE_ONCE(eh_cache.files, eh_cache.files + 1);
	}
	spin_unlock(&lock);
	return old;
}

struct eh_cached *eh_cache_get(const struct eh_source *src)
{
	struct eh_cached *cached, *old;
	struct eh_mapping whole;

	eh_file_describe(src->reader->file, &whole);
	if (!(whole.flags & EH_MAP_WATCHABLE))
		return NULL;

	rcu_read_lock();
	spin_lock(&lock);
	cached = eh_cache_by_file(src, &whole);
	if (cached)
		eh_watch_get(cached);
	spin_unlock(&lock);
	rcu_read_unlock();
	if (cached)
		return cached;

	cached = eh_watch_start(src->reader->file);
	if (!cached)
		return NULL;
	/* From here on, whatever changes the file also drops it from the cache. */
	eh_file_describe(src->reader->file, &cached->object.image.text);
	cached->layout.file = whole.file;
	cached->abi = src->abi;
	cached->methods = src->methods;
	old = insert(cached);
	if (old)
		eh_cache_drop(old);
	if (charge(cached, sizeof(*cached)))
		return cached;
	eh_cache_drop(cached);
	return NULL;
}

bool eh_cache_grow(struct eh_cached *cached, struct eh_reader *reader)
{
	struct eh_rows *old = rcu_dereference_protected(cached->rows, true), *new;
	const long had = old ? old->size : 0;
	long size = had * (had < EH_CACHE_MAX_ROWS / 64 ? 4 : 2);

	/* A table that kept its rows at the bound could be left full of useless ones for good. */
	if (!size || size > EH_CACHE_MAX_ROWS)
		size = EH_CACHE_MIN_ROWS;
	if (!charge(cached, size - had))
		return false;
	new = eh_rows_new(size);
	if (!new) {
		charge(cached, had - size);
		return false;
	}

	if (old && size > had)
		eh_rows_copy(new, reader, old);
	/* A walk that sees the rows must see the layout, and all else about the file. */
	rcu_assign_pointer(cached->rows, new);
	if (old)
		kvfree_rcu(old, rcu);
	return true;
}

bool eh_cache_set_index(struct eh_cached *cached, struct eh_index *index)
{
	if (!index || !charge(cached, eh_index_bytes(index->count))) {
		kvfree(index);
		return false;
	}
	rcu_assign_pointer(cached->index, index);
	return true;
}
