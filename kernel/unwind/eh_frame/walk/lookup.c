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
		eh_index_destroy(&lookup->own_index);
}

enum eh_reason eh_lookup_object(struct eh_lookup *lookup, u64 addr)
{
	struct eh_source *source = &lookup->source;
	struct eh_mapping *text = &source->object.image.text;
	enum eh_reason reason;

	if (text->flags & EH_MAP_EXEC && eh_mapping_holds(text, addr))
		return EH_OK;
	if (eh_cache_find_object(&lookup->view, source->reader, addr, &source->object))
		return EH_OK;

	text->flags = 0;
	reason = eh_find_mapping(source->reader, addr, EH_AT, text);
	if (reason || !(text->flags & EH_MAP_EXEC))
		return reason ?: EH_NOT_CODE;

	source->object.image.id = 0;
	eh_source_open(source);
	if (!eh_may_pass(source->object.table.failed))
		eh_cache_add_object(&lookup->view, source->reader, &source->object);
	return EH_OK;
}

/* Ask the sources for a row. Returns whether they would give the same one another time. */
static bool make_row(struct eh_source *source, u64 ip, bool exact, struct eh_row *row)
{
	/* A JIT rewrites its code, and no address is interrupted often enough to risk that. */
	bool code_lasts = !exact || !(source->object.image.text.flags & EH_MAP_UNSTABLE);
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
	return code_lasts && !eh_may_pass(tables) && !eh_may_pass(stub);
}

static bool find_cached_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	u32 id = eh_cache_find_row(&lookup->view, ip, exact, &row->head);

	/* An object that has kept its id is still in place, and so are its rows. */
	if (id != EH_CACHE_CURRENT &&
	    (!id || eh_lookup_object(lookup, ip) || id != lookup->source.object.image.id))
		return false;

	row->lost = 0;
	row->mask = 0;
	lookup->view.hits++;
	return true;
}

enum eh_reason eh_lookup_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	struct eh_source *source = &lookup->source;
	enum eh_reason reason = eh_spend(source->reader, EH_COST_LOOKUP, 0);
	bool lasts;
	int budget;

	if (reason)
		return reason;
	if (find_cached_row(lookup, ip, exact, row))
		return EH_OK;
	reason = eh_lookup_object(lookup, ip);
	if (reason)
		return reason;

	lookup->view.misses++;
	budget = source->reader->budget;
	lasts = make_row(source, ip, exact, row);
	if (lasts && eh_row_pack(source->abi, row))
		eh_cache_add_row(&lookup->view, source->reader, &source->object, ip, exact, row,
				 budget - source->reader->budget);
	return EH_OK;
}
