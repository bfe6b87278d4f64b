// SPDX-License-Identifier: GPL-2.0
/*
 * A search table of our own, for objects that come without one.
 *
 * A large object cannot be indexed within one walk's budget. So the index is
 * a list of chunks, each a sorted run of consecutive FDEs. A chunk is built
 * only when those before it have no answer, with no lock held, and is kept
 * even if the walk then runs out.
 */
#include <linux/bsearch.h>
#include <linux/build_bug.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/rcupdate.h>
#include <linux/sort.h>

#include "../memory/pool.h"
#include "index.h"
#include "record.h"

/* Addresses are relative to the start of .eh_frame. */
struct entry {
	s32 start;
	u32 size;
	u32 fde;
};

/*
 * A chunk belongs to one version of a file, at one address. It only suggests an
 * FDE, which is then read afresh, so it can outlive the private copies of pages
 * that a debugger or a uprobe makes. Where the file says nothing about the
 * contents, the version is the id of the image.
 */
struct key {
	u64 base;
	struct eh_file file;
	u64 version;
	u64 size;
};

/**
 * struct eh_index_chunk - the index of one run of records
 * @block: its memory
 * @next: the next chunk, of any object
 * @key: its object
 * @end: the offset in .eh_frame of the record after the run
 * @count: how many @entries there are; one more marks the end
 * @entries: sorted by start
 */
struct eh_index_chunk {
	struct eh_block block;
	struct eh_index_chunk __rcu *next;
	struct key key;
	u32 end;
	u32 count;
	struct entry entries[EH_INDEX_CHUNK_FDES + 1];
};

static_assert(sizeof(struct eh_index_chunk) <= 16 * 1024);

/**
 * struct query - a search in progress
 * @key: the object
 * @pc: the address wanted
 * @fde: where its FDE is, or 0
 * @done: how many bytes of .eh_frame have been searched
 * @chunks: how many chunks that took
 */
struct query {
	struct key key;
	u64 pc;
	u64 fde;
	u32 done;
	unsigned int chunks;
};

/* Follow a link in a list that no one else can be changing. */
static struct eh_index_chunk *follow(struct eh_index_chunk __rcu **link)
{
	return rcu_dereference_protected(*link, true);
}

static void drop(struct eh_index_chunk __rcu **link)
{
	struct eh_index_chunk *chunk = follow(link);

	rcu_assign_pointer(*link, follow(&chunk->next));
	eh_free(&chunk->block);
}

struct eh_index *eh_index_init(struct eh_index *index)
{
	spin_lock_init(&index->lock);
	RCU_INIT_POINTER(index->chunks, NULL);
	return index;
}

void eh_index_empty(struct eh_index *index)
{
	spin_lock(&index->lock);
	while (follow(&index->chunks))
		drop(&index->chunks);
	spin_unlock(&index->lock);
}

static int compare_starts(const void *a, const void *b)
{
	return cmp_int(((const struct entry *)a)->start, ((const struct entry *)b)->start);
}

/* This matches the last entry that starts at or before the offset. */
static int compare_offset(const void *key, const void *element)
{
	const struct entry *entry = element;
	s64 offset = *(const s64 *)key;

	return offset < entry->start ? -1 : offset >= entry[1].start;
}

static void search_chunk(const struct eh_index_chunk *chunk, struct query *q)
{
	s64 offset = q->pc - q->key.base;
	const struct entry *entry = bsearch(&offset, chunk->entries, chunk->count, sizeof(*entry),
					    compare_offset);

	if (entry && offset - entry->start < entry->size)
		q->fde = q->key.base + entry->fde;
}

static enum eh_reason search_chunks(struct eh_source *src, struct query *q)
{
	const struct eh_index_chunk *chunk;
	int cost = 0;

	rcu_read_lock();
	/* Paying can reschedule, so that comes last. The loop only sees that it could. */
	for (chunk = rcu_dereference(src->index->chunks);
	     chunk && !q->fde && cost <= src->reader->budget - src->reader->reserve;
	     chunk = rcu_dereference(chunk->next)) {
		cost += 2 * EH_COST_OP;
		if (memcmp(&chunk->key, &q->key, sizeof(q->key)))
			continue;
		search_chunk(chunk, q);
		q->done = max(q->done, chunk->end);
		q->chunks++;
		cost += 2 * EH_COST_RECORD;
	}
	rcu_read_unlock();
	return eh_charge(src->reader, cost);
}

/*
 * Add @new, the run from offset @from, and return whether that was done. An
 * object's chunks must have no gap, which another thread or a failed allocation
 * could leave. For the same reason it is another object's newest chunk that
 * goes when the list is full.
 */
static bool publish(struct eh_index *index, struct eh_index_chunk *new, u32 from)
{
	struct eh_index_chunk __rcu **link = &index->chunks, **victim = NULL;
	struct eh_index_chunk *chunk;
	unsigned int count = 0;
	u32 have = 0;
	bool fits;

	spin_lock(&index->lock);
	while ((chunk = follow(link))) {
		if (!memcmp(&chunk->key, &new->key, sizeof(new->key))) {
			have = max(have, chunk->end);
		} else if (chunk->key.base == new->key.base) {
			drop(link);
			continue;
		} else if (!victim) {
			victim = link;
		}
		link = &chunk->next;
		count++;
	}

	fits = have == from && (count < EH_INDEX_MAX_CHUNKS || victim);
	if (fits && count == EH_INDEX_MAX_CHUNKS)
		drop(victim);
	if (fits) {
		RCU_INIT_POINTER(new->next, follow(&index->chunks));
		rcu_assign_pointer(index->chunks, new);
	}
	spin_unlock(&index->lock);
	return fits;
}

/* List the next run of records in @chunk or, if there is none, search them. */
static enum eh_reason scan(struct eh_source *src, struct query *q, struct eh_index_chunk *chunk,
			   struct eh_fde *fde)
{
	u64 base = q->key.base, size = src->object.table.frames_size;

	for (int i = 0; i < EH_INDEX_CHUNK_FDES && q->done < size && !q->fde; i++) {
		u32 offset = q->done;
		enum eh_reason reason = eh_fde_read(src, base + offset, 0, fde);
		s64 start = fde->bases.func - base;

		if (eh_may_pass(reason))
			return reason;
		q->done = fde->next ? min(fde->next - base, size) : size;
		/* A CIE fails too. Going on means that a bad FDE spoils no other. */
		if (reason || !fde->size || fde->size > U32_MAX || start != (s32)start)
			continue;

		if (chunk)
			chunk->entries[chunk->count++] = (struct entry){ start, fde->size, offset };
		else if (eh_fde_covers(fde, q->pc))
			q->fde = fde->addr;
	}
	return EH_OK;
}

static enum eh_reason extend(struct eh_source *src, struct query *q, struct eh_fde *fde)
{
	struct eh_index_chunk *chunk = src->index ? eh_alloc(src->reader, sizeof(*chunk)) : NULL;
	enum eh_reason reason;
	const int budget = src->reader->budget;
	u32 from = q->done;

	if (!chunk)
		return scan(src, q, NULL, fde);

	chunk->count = 0;
	reason = scan(src, q, chunk, fde) ?:
		 eh_charge(src->reader, EH_COST_FAULT + EH_COST_SORT * chunk->count);
	if (reason) {
		eh_free(&chunk->block);
		return reason;
	}

	sort(chunk->entries, chunk->count, sizeof(struct entry), compare_starts, NULL);
	chunk->entries[chunk->count].start = S32_MAX;
	chunk->key = q->key;
	chunk->end = q->done;
	search_chunk(chunk, q);
	if (publish(src->index, chunk, from))
		src->reader->invested += budget - src->reader->budget;
	else
		eh_free(&chunk->block);
	return EH_OK;
}

enum eh_reason eh_index_find(struct eh_source *src, u64 pc, struct eh_fde *fde)
{
	const struct eh_image *image = &src->object.image;
	const struct eh_table *table = &src->object.table;
	struct query q = {
		{ table->hdr + table->frames, image->tables.file, image->text.ctime,
		  image->text.size }, pc,
	};
	enum eh_reason reason;

	if ((image->text.flags | image->tables.flags) & EH_MAP_VOLATILE)
		q.key.version = image->id;

	/* The index is the process's own, and may have been made from its private copies. */
	src->object.image.tables.flags |= EH_REGION_LOCAL;
	fde->bases.func = 0;
	reason = src->index ? search_chunks(src, &q) : EH_OK;
	while (!reason && !q.fde) {
		if (q.done >= table->frames_size)
			return EH_NO_TABLE;
		reason = q.chunks++ < EH_INDEX_MAX_CHUNKS ? extend(src, &q, fde) : EH_LIMIT;
	}
	return reason ?: eh_fde_read(src, q.fde, 0, fde);
}
