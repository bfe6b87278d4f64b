// SPDX-License-Identifier: GPL-2.0
/*
 * A search table of our own, for objects that come without one.
 *
 * A large object cannot be indexed within one walk's budget. So the index is
 * a list of chunks, each a sorted run of consecutive FDEs. A chunk is built
 * only when those before it have no answer, with no lock held, and is kept
 * even if the walk then runs out.
 */
#include <linux/build_bug.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "cache.h"
#include "index.h"

/* Addresses are relative to the start of .eh_frame. */
struct entry {
	s32 start;
	u32 size;
	u32 fde;
};

/**
 * struct eh_index_chunk - the index of one run of records
 * @next: the process's next chunk, of any object
 * @base: where .eh_frame is
 * @id: its object; a chunk is as good as that object's cached rows
 * @end: the offset in .eh_frame of the record after the run
 * @count: how many @entries there are
 * @entries: sorted by start
 */
struct eh_index_chunk {
	struct eh_index_chunk *next;
	u64 base;
	u32 id;
	u32 end;
	u32 count;
	struct entry entries[EH_INDEX_CHUNK_FDES];
};

static_assert(sizeof(struct eh_index_chunk) <= 16 * 1024);

/**
 * struct query - a search in progress
 * @pc: the address wanted
 * @fde: where its FDE is, or 0
 * @done: how many bytes of .eh_frame have been searched
 * @chunks: how many chunks that took
 */
struct query {
	u64 pc;
	u64 fde;
	u32 done;
	unsigned int chunks;
};

static void drop(struct eh_index_chunk **link)
{
	struct eh_index_chunk *chunk = *link;

	*link = chunk->next;
	kvfree(chunk);
}

void eh_index_free(struct eh_index_chunk **list)
{
	while (*list)
		drop(list);
}

static struct eh_index_chunk **lock_list(struct eh_walk *walk)
{
	if (!walk->cache)
		return &walk->index;
	mutex_lock(&walk->cache->index_lock);
	return &walk->cache->index;
}

static void unlock_list(struct eh_walk *walk)
{
	if (walk->cache)
		mutex_unlock(&walk->cache->index_lock);
}

static bool belongs(const struct eh_index_chunk *chunk, const struct eh_object *object)
{
	return chunk->base == object->table.base && chunk->id == object->id;
}

static void search_chunk(const struct eh_index_chunk *chunk, struct query *q)
{
	unsigned int low = 0, high = chunk->count;
	s64 pc = q->pc - chunk->base;
	const struct entry *entry;

	while (low < high) {
		unsigned int mid = (low + high) / 2;

		if (chunk->entries[mid].start <= pc)
			low = mid + 1;
		else
			high = mid;
	}
	if (!low)
		return;

	entry = &chunk->entries[low - 1];
	if ((u64)pc - entry->start < entry->size)
		q->fde = chunk->base + entry->fde;
}

static int search_list(struct eh_walk *walk, struct query *q)
{
	const struct eh_index_chunk *chunk;
	int cost = 0;

	for (chunk = *lock_list(walk); chunk && !q->fde; chunk = chunk->next) {
		cost += EH_COST_OP;
		if (!belongs(chunk, &walk->object))
			continue;
		search_chunk(chunk, q);
		q->done = max(q->done, chunk->end);
		q->chunks++;
		cost += EH_COST_RECORD;
	}
	unlock_list(walk);
	return eh_charge(walk, cost);
}

/*
 * Takes over @new, the run from offset @from. An object's chunks must have no
 * gap, which another thread or a failed allocation could leave. For the same
 * reason it is another object's newest chunk that goes when the list is full.
 */
static void publish(struct eh_walk *walk, struct eh_index_chunk *new, u32 from)
{
	struct eh_index_chunk **list = lock_list(walk), **link = list, **victim = NULL;
	unsigned int count = 0;
	u32 have = 0;

	while (*link) {
		if (belongs(*link, &walk->object)) {
			have = max(have, (*link)->end);
		} else if (walk->cache && !eh_cache_is_live(walk->cache, (*link)->id)) {
			drop(link);
			continue;
		} else if (!victim) {
			victim = link;
		}
		link = &(*link)->next;
		count++;
	}

	if (have != from || (count == EH_INDEX_MAX_CHUNKS && !victim)) {
		kvfree(new);
	} else {
		if (count == EH_INDEX_MAX_CHUNKS)
			drop(victim);
		new->next = *list;
		*list = new;
	}
	unlock_list(walk);
}

static int compare_entries(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

/* List the next run of records in @chunk or, if there is none, search them. */
static int scan(struct eh_walk *walk, struct query *q, struct eh_index_chunk *chunk,
		struct eh_fde *fde)
{
	const struct eh_table *table = &walk->object.table;
	int i;

	for (i = 0; i < EH_INDEX_CHUNK_FDES && q->done < table->size; i++) {
		u32 offset = q->done;
		int err = eh_fde_read(walk, table->base + offset, 0, fde);
		s64 start;

		if (!eh_error_lasts(err))
			return err;
		q->done = fde->next ? min_t(u64, fde->next - table->base, table->size) :
				      table->size;
		/* That takes in CIEs, and leaves a bad FDE to spoil no other. */
		if (err || !fde->size)
			continue;

		start = fde->bases.func - table->base;
		if (start != (s32)start || fde->size > U32_MAX)
			continue;
		if (chunk) {
			chunk->entries[chunk->count++] = (struct entry){ start, fde->size, offset };
		} else if (eh_fde_covers(fde, q->pc)) {
			q->fde = fde->addr;
			break;
		}
	}
	return 0;
}

static int extend(struct eh_walk *walk, struct query *q, struct eh_fde *fde)
{
	struct eh_index_chunk *chunk = kvmalloc(sizeof(*chunk), EH_GFP);
	const struct eh_object *object = &walk->object;
	u32 from = q->done;
	int err;

	if (!chunk)
		return scan(walk, q, NULL, fde);

	chunk->count = 0;
	err = scan(walk, q, chunk, fde) ?:
	      eh_charge(walk, EH_COST_FAULT + EH_COST_SORT * chunk->count);
	if (err) {
		kvfree(chunk);
		return err;
	}

	sort(chunk->entries, chunk->count, sizeof(struct entry), compare_entries, NULL);
	chunk->id = object->id;
	chunk->base = object->table.base;
	chunk->end = q->done;
	search_chunk(chunk, q);
	publish(walk, chunk, from);
	return 0;
}

int eh_index_find(struct eh_walk *walk, u64 pc, struct eh_fde *fde)
{
	struct query q = { .pc = pc };
	int err = search_list(walk, &q);

	while (!err && !q.fde) {
		if (q.done >= walk->object.table.size)
			return -ENOENT;
		err = q.chunks++ < EH_INDEX_MAX_CHUNKS ? extend(walk, &q, fde) : -E2BIG;
	}
	return err ?: eh_fde_read(walk, q.fde, 0, fde);
}
