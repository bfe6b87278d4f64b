// SPDX-License-Identifier: GPL-2.0
/*
 * Finding an FDE in an object that has no search table, such as a static program.
 *
 * A cached file gets a sorted index from the worker. Until then, and for any other
 * object, a walk reads the FDEs in order. If it may allocate, it lists those that it
 * has passed, so that it reads none twice.
 */
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "fde.h"
#include "index.h"

/* No FDE that covers any code is smaller. */
#define MIN_FDE_SIZE	12

/* No scan is for this address, as no FDE can cover it. */
#define NO_ADDRESS	U64_MAX

static bool covers(const struct eh_index *index, const struct eh_index_entry *entry, u64 pc)
{
	return pc - index->base - entry->start < entry->size;
}

static struct eh_index *new_index(struct eh_source *src, u32 most)
{
	const struct eh_table *table = &src->object->table;
	/* A scan notes its progress only while there is room, so one entry must be left over. */
	const u32 room = min(table->frames_size / MIN_FDE_SIZE + 1, most);
	struct eh_index *index = kvmalloc(eh_index_bytes(room), GFP_KERNEL | __GFP_NORETRY |
								__GFP_NOWARN);

	eh_debit(src->reader, EH_COST_ALLOC + eh_index_bytes(room) / PAGE_SIZE * EH_COST_ALLOC);
	if (index)
		*index = (struct eh_index){
			.base = table->hdr + table->frames, .layout = src->reader->layout,
			.size = table->frames_size, .room = room,
		};
	return index;
}

/* Read on from where @index ends, up to the FDE that covers @pc. @index may have no room. */
static enum eh_reason scan(struct eh_source *src, struct eh_index *index, u64 pc,
			   struct eh_fde *fde)
{
	for (u32 offset = index->done, next; offset < index->size; offset = next) {
		enum eh_reason reason = eh_fde_read(src, index->base + offset, 0, fde);
		const s64 start = fde->bases.func - index->base;
		/* A CIE fails too. Going on means that a bad FDE spoils no other. */
		const bool valid = !reason && fde->size && fde->size <= U32_MAX &&
				   start == (s32)start;

		if (eh_is_transient(reason))
			return reason;
		next = fde->next ? min_t(u64, fde->next - index->base, index->size) : index->size;
		if (index->count < index->room) {
			index->entries[index->count] =
				(struct eh_index_entry){ start, fde->size, offset };
			index->count += valid;
			index->done = next;
		}
		if (valid && eh_fde_covers(fde, pc))
			return EH_OK;
	}
	return EH_NO_TABLE;
}

enum eh_reason eh_index_find(struct eh_source *src, u64 pc, struct eh_fde *fde)
{
	const struct eh_table *table = &src->object->table;
	struct eh_index none = { .base = table->hdr + table->frames, .size = table->frames_size };
	const u64 bias = src->original ? src->bias : 0;
	struct eh_index *index = src->index;
	enum eh_reason reason;
	u64 addr;

	fde->bases.func = 0;
	fde->size = 0;
	reason = src->store ? src->store->search_index(src, pc - bias, &addr) : EH_UNREADABLE;
	if (!reason) {
		reason = eh_fde_read(src, addr + bias, 0, fde);
		if (!src->original || (!reason && eh_fde_covers(fde, pc)))
			return reason;
	} else if (reason == EH_NO_TABLE || (!src->original && reason != EH_UNREADABLE)) {
		/* Searching an edited copy for what the file lacks would use up the budget. */
		return reason;
	}

	if (!index || index->base != none.base || index->layout != src->reader->layout) {
		if (src->reader->mode != EH_MAY_FAULT || eh_charge(src->reader, 0))
			return scan(src, &none, pc, fde);
		kvfree(index);
		index = new_index(src, EH_MAX_WALK_INDEX);
		src->index = index;
	}
	if (!index)
		return scan(src, &none, pc, fde);

	reason = eh_charge(src->reader, index->count / 3 * EH_COST_OP);
	for (u32 i = 0; !reason && i < index->count; i++) {
		if (covers(index, &index->entries[i], pc))
			return eh_fde_read(src, index->base + index->entries[i].fde, 0, fde);
	}
	return reason ?: scan(src, index, pc, fde);
}

static int compare_starts(const void *a, const void *b)
{
	return cmp_int(((const struct eh_index_entry *)a)->start,
		       ((const struct eh_index_entry *)b)->start);
}

noinline_for_stack struct eh_index *eh_index_build(struct eh_source *src, u64 *cost)
{
	struct eh_index *index = new_index(src, EH_MAX_FILE_INDEX), *whole = NULL;
	enum eh_reason reason = EH_OVER_BUDGET;
	struct eh_reader *reader = src->reader;
	struct eh_fde fde = {};

	/* A large object takes many budgets. What lies past the last is left out. */
	for (int left = EH_MAX_INDEX_BUDGETS;
	     index && left && reason == EH_OVER_BUDGET && index->count < index->room; left--) {
		reason = scan(src, index, NO_ADDRESS, &fde);
		*cost += EH_BUDGET - reader->budget;
		reader->budget = EH_BUDGET;
		if (!reader->waits)
			reason = EH_UNREADABLE;
	}
	if (index && reason != EH_UNREADABLE) {
		sort_nonatomic(index->entries, index->count, sizeof(*index->entries),
			       compare_starts, NULL);
		*cost += index->count * EH_COST_SORT;
		whole = kvmemdup(index, eh_index_bytes(index->count), GFP_KERNEL | __GFP_NORETRY |
								      __GFP_NOWARN);
	}
	kvfree(index);
	return whole;
}

enum eh_reason eh_index_search(const struct eh_index *index, u64 pc, u64 *fde)
{
	u32 low = 0, high = index->count;

	while (low < high) {
		const u32 middle = (low + high) / 2;

		if (index->entries[middle].start <= (s64)(pc - index->base))
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || !covers(index, &index->entries[low - 1], pc))
		return index->done < index->size ? EH_LIMIT : EH_NO_TABLE;
	*fde = index->base + index->entries[low - 1].fde;
	return EH_OK;
}
