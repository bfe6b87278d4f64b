// SPDX-License-Identifier: GPL-2.0
/*
 * The worker's side of the cache. It has a file and an offset, and no process.
 */
#include <linux/minmax.h>

#include "lookup.h"

/* True if all the tables lie in read-only segments, so that no loader has relocated them. */
static bool has_plain_tables(const struct eh_cached *cached)
{
	const struct eh_table *table = &cached->object.table;

	if (!cached->object.image.has_header ||
	    (table->sframe_size && !eh_segment_at(&cached->layout, table->sframe)))
		return false;
	if (table->failed)
		return table->failed == EH_NO_TABLE;
	return !table->frames_size || eh_segment_at(&cached->layout, table->hdr + table->frames);
}

static bool open_file(struct eh_source *src, struct eh_cached *cached)
{
	cached->object.image.tables = (struct eh_region){
		.start = cached->id, .kind = EH_REGION_TABLES,
	};
	src->object = &cached->object;
	src->reader->layout = cached->id;
	src->reader->find_layout = eh_cache_layout;
	eh_source_open(src, &cached->layout);
	if (eh_is_transient(cached->object.table.failed))
		return false;
	if (!has_plain_tables(cached))
		cached->layout.count = 0;
	return eh_cache_grow(cached, src->reader);
}

/*
 * Each page that a later walk at the event lacks would cut its stack. The tables
 * as a rule end their segment, and gold puts .eh_frame_hdr at the end of them.
 */
static void read_ahead(struct eh_reader *reader, const struct eh_cached *cached)
{
	const struct eh_table *table = &cached->object.table;
	const u64 start = table->failed ? table->sframe : table->hdr + min(table->frames, 0);
	const struct eh_segment *segment = eh_segment_at(&cached->layout, start);
	const u64 end = segment ? min(segment->end, start + EH_MAX_READ_AHEAD) : 0;
	u8 byte;

	if (table->failed && !table->sframe_size)
		return;
	for (u64 addr = start; addr < end; addr += PAGE_SIZE) {
		eh_debit(reader, EH_COST_PEEK);
		if (eh_count_wait(reader, eh_file_read(reader->file, addr - segment->start +
						       segment->offset, &byte, 1)) ||
		    reader->mode != EH_MAY_FAULT)
			break;
	}
}

/* Point the sources at a copy of @cached's object, which they may change. */
static struct eh_source *source_for(struct eh_lookup *lookup, const struct eh_cached *cached)
{
	struct eh_source *src = &lookup->source;

	lookup->file = cached->object;
	lookup->file_id = 0;
	src->object = &lookup->file;
	src->reader->layout = cached->id;
	src->reader->find_layout = eh_cache_layout;
	return src;
}

static void add_guide(struct eh_lookup *lookup, struct eh_cached *cached)
{
	if (!cached->layout.count || !eh_guide_build(source_for(lookup, cached), &cached->guide))
		return;
	/* A walk that sees the flag must see the guide. */
	smp_store_release(&cached->has_guide, true);
}

static bool add_index(struct eh_lookup *lookup, struct eh_cached *cached, u64 *cost)
{
	return rcu_access_pointer(cached->index) ||
	       eh_cache_set_index(cached, eh_index_build(source_for(lookup, cached), cost));
}

static u64 address_of(const struct eh_layout *layout, u64 pos)
{
	for (unsigned int i = 0; i < layout->count; i++) {
		const struct eh_segment *segment = &layout->segments[i];

		if (segment->is_code && pos - segment->offset < segment->end - segment->start)
			return segment->start + pos - segment->offset;
	}
	return U64_MAX;
}

/* Give the reader a whole budget again, and add what it has spent to @cost. */
static void settle(struct eh_reader *reader, u64 *cost)
{
	*cost += EH_BUDGET - reader->budget;
	reader->budget = EH_BUDGET;
	reader->waits = EH_MAX_WAITS;
	reader->mode = EH_MAY_FAULT;
	reader->lacked = 0;
}

/* Samples that have reached one part of a long function will soon reach its other parts. */
static void add_checkpoints(struct eh_lookup *lookup, struct eh_cached *cached, u64 pc, u64 *cost)
{
	struct eh_source *src = source_for(lookup, cached);

	src->store = &eh_cache_store;
	for (int tries = 0; tries < EH_MAX_FETCH_TRIES; tries++) {
		bool lacked_room;

		eh_checkpoints_build(src, pc);
		lacked_room = src->reader->lacked & EH_LACKED_CACHE;
		settle(src->reader, cost);
		if (!lacked_room || !eh_cache_grow(cached, src->reader))
			break;
	}
	src->store = NULL;
}

static bool add_row(struct eh_lookup *lookup, struct eh_cached *cached, u64 addr, bool exact,
		    u64 *cost)
{
	struct eh_reader *reader = lookup->source.reader;
	struct eh_row row __uninitialized;
	bool cacheable = false;

	for (int tries = 0; tries < EH_MAX_FETCH_TRIES; tries++) {
		unsigned int lacked;

		cacheable = eh_lookup_file_row(lookup, cached->id, addr, exact, U8_MAX, &row);
		if (cacheable && !(reader->lacked & EH_LACKED_CACHE))
			eh_cache_add_row(cached->id, reader, addr, exact, &row);
		lacked = reader->lacked;
		if (lacked & EH_LACKED_PAGE)
			read_ahead(reader, cached);
		settle(reader, cost);

		if (!(lacked & (EH_LACKED_CACHE | EH_LACKED_INDEX)))
			break;
		if ((lacked & EH_LACKED_CACHE && !eh_cache_grow(cached, reader)) ||
		    (lacked & EH_LACKED_INDEX && !add_index(lookup, cached, cost)))
			return false;
	}
	return cacheable;
}

bool eh_fetch(struct eh_lookup *lookup, u64 pos, bool exact, u64 *cost)
{
	struct eh_source *src = &lookup->source;
	struct eh_cached *cached = eh_cache_get(src);
	bool helped = true;
	u64 addr;

	*cost = EH_COST_FETCH;
	if (!cached)
		return false;
	if (!rcu_access_pointer(cached->rows)) {
		if (!open_file(src, cached)) {
			eh_cache_drop(cached);
			return false;
		}
		read_ahead(src->reader, cached);
		settle(src->reader, cost);
		add_guide(lookup, cached);
		settle(src->reader, cost);
	}

	addr = address_of(&cached->layout, pos);
	if (addr != U64_MAX && !cached->object.table.failed && !cached->object.table.first)
		helped = add_index(lookup, cached, cost);
	if (addr != U64_MAX && helped) {
		add_checkpoints(lookup, cached, addr - !exact, cost);
		helped = add_row(lookup, cached, addr, exact, cost);
	}
	settle(src->reader, cost);
	eh_watch_put(cached);
	return helped;
}
