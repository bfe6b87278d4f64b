// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to its row: the cache, and then each source in turn.
 */
#include "../sources/stub.h"
#include "lookup.h"

void eh_lookup_open(struct eh_lookup *lookup, const struct eh_abi *abi, struct eh_reader *reader)
{
	struct eh_source *source = &lookup->source;

	source->abi = abi;
	source->reader = reader;
	source->object.image.text.flags = 0;
	source->machine = NULL;
	source->index = NULL;
}

void eh_lookup_use_cache(struct eh_lookup *lookup, struct eh_cache *cache)
{
	eh_cache_open(&lookup->view, cache);
	if (likely(cache))
		lookup->source.index = &cache->index;
	/* With no index at all, FDEs are searched one by one. */
	if (!cache && lookup->source.reader->mode < EH_MAY_NOT_SLEEP)
		lookup->source.index = eh_index_init(&lookup->own_index);
}

void eh_lookup_close(struct eh_lookup *lookup)
{
	if (lookup->source.index == &lookup->own_index)
		eh_index_empty(&lookup->own_index);
}

enum eh_reason eh_lookup_object(struct eh_lookup *lookup, u64 addr)
{
	struct eh_source *source = &lookup->source;
	struct eh_mapping *text = &source->object.image.text;
	enum eh_reason reason;

	if (text->flags & EH_MAP_EXEC && eh_mapping_holds(text, addr))
		return EH_OK;
	if (eh_cache_find_object(&lookup->view, source, addr))
		return EH_OK;

	text->flags = 0;
	reason = eh_find_mapping(source->reader, addr, EH_AT, text);
	if (reason || !(text->flags & EH_MAP_EXEC))
		return reason ?: EH_NOT_CODE;

	eh_cache_open_object(&lookup->view, source);
	return EH_OK;
}

/* Ask the sources for a row. Returns whether they would give the same one another time. */
static bool make_row(struct eh_source *source, u64 ip, bool exact, struct eh_row *row)
{
	const struct eh_mapping *text = &source->object.image.text;
	/* A JIT rewrites its code, and no address is interrupted often enough to risk that. */
	bool code_lasts = !exact || !(text->flags & EH_MAP_UNSTABLE);
	enum eh_reason override, tables, stub;

	override = eh_stub_override(source, ip, exact, row);
	if (!override)
		return code_lasts;

	tables = eh_charge(source->reader, EH_COST_MISS) ?: eh_table_row(source, ip, exact, row);
	if (!tables && source->abi->stubs)
		tables = eh_check_row(source, ip, exact, row);
	if (!tables)
		return !eh_may_pass(override);

	stub = eh_stub_row(source, ip, exact, row);
	if (stub)
		eh_row_none(row, tables == EH_NO_TABLE ? stub : tables);
	row->start = ip;
	row->end = ip + 1;
	/* A frame record is what leads to such an address, and then the walk will ask this. */
	if (stub && !exact)
		row->head.follows_call = !eh_stub_follows_call(source, text, ip);
	return code_lasts && !eh_may_pass(tables) && !eh_may_pass(stub);
}

/* The cache does not keep a row's expressions, which are read from the object's tables. */
static enum eh_reason use_cached_row(struct eh_lookup *lookup, u64 ip, struct eh_row *row)
{
	lookup->view.hits++;
	row->tables = &lookup->source.object.image.tables;
	return unlikely(row->head.has_rules) ? eh_lookup_object(lookup, ip) : EH_OK;
}

static void make_and_keep_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	struct eh_source *source = &lookup->source;
	const unsigned int failed_reads = source->reader->failed_reads;
	const int budget = source->reader->budget;

	lookup->view.misses++;
	/* A source can make do without a read that fails, but then its row is second best. */
	if (!make_row(source, ip, exact, row) || source->reader->failed_reads != failed_reads)
		return;
	eh_row_pack(source->abi, row);
	eh_cache_add_row(&lookup->view, source, ip, exact, row, budget - source->reader->budget);
}

enum eh_reason eh_lookup_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	struct eh_source *source = &lookup->source;
	enum eh_reason reason = eh_spend(source->reader, EH_COST_LOOKUP, 0);
	enum eh_found found;

	if (reason)
		return reason;
	found = eh_cache_find_row(&lookup->view, source, ip, exact, row);
	if (found != EH_FOUND_ROW)
		reason = eh_lookup_object(lookup, ip);
	if (found == EH_FOUND_NOTHING && !reason)
		found = eh_cache_find_row(&lookup->view, source, ip, exact, row);
	if (found == EH_FOUND_ROW)
		return use_cached_row(lookup, ip, row);
	if (!reason)
		make_and_keep_row(lookup, ip, exact, row);
	return reason;
}
