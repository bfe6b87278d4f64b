// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to its row: the cache, and then each source in turn.
 */
#include <linux/minmax.h>

#include "../memory/registry.h"
#include "../sources/analysis.h"
#include "../sources/sframe.h"
#include "../sources/stub.h"
#include "lookup.h"

void eh_lookup_open(struct eh_lookup *lookup, const struct eh_abi *abi, struct eh_reader *reader)
{
	struct eh_source *source = &lookup->source;

	source->abi = abi;
	source->reader = reader;
	source->object.image.text.flags = 0;
	source->machine = NULL;
	source->search = NULL;
	source->analyses = false;
	source->index = NULL;
	source->after_guess = false;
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

static enum eh_reason registered_row(struct eh_source *source, u64 ip, bool exact,
				     struct eh_row *row)
{
	const u64 pc = exact ? ip : ip - 1;
	struct unwind_table table;
	enum eh_reason reason;

	if (!eh_registry_find(source->reader->mm, pc, pc + 1, &table))
		return EH_NO_TABLE;

	/* The row depends on the process, and on memory that it can write to. */
	source->object.image.tables.flags |= EH_MAP_VOLATILE;
	if (IS_ENABLED(CONFIG_UNWIND_USER_SFRAME) && table.format == UNWIND_TABLE_SFRAME)
		reason = eh_sframe_row_from(source, table.table_start, table.table_size, ip, exact,
					    row);
	else
		reason = eh_records_row(source, table.table_start, table.table_size, ip, exact,
					row);
	if (!reason) {
		row->start = max(row->start, table.code_start);
		row->end = min(row->end, table.code_start + table.code_size);
	}
	return reason;
}

static enum eh_reason table_row(struct eh_source *source, u64 ip, bool exact, struct eh_row *row)
{
	enum eh_reason reason = eh_table_row(source, ip, exact, row);

	if (!reason && source->abi->stubs)
		reason = eh_check_row(source, ip, exact, row);
	if (reason == EH_NO_TABLE)
		reason = eh_sframe_row(source, ip, exact, row);
	if (reason == EH_NO_TABLE)
		reason = registered_row(source, ip, exact, row);
	return reason;
}

/*
 * A JIT rewrites its code in place, and nothing tells the kernel. So no row that was
 * read from such code is kept. What is kept is when the frame pointer gives the same
 * step, so that the worst that a stale entry can do is what frame pointers do.
 */
static void reduce_to_hint(struct eh_source *source, u64 ip, struct eh_row *row)
{
	const struct eh_abi *abi = source->abi;
	const struct eh_row_head *head = &row->head;
	s64 hint = head->kind == EH_ROW_NONE ? 0 : EH_ALWAYS_ASK;

	if (eh_has_rule(row, head->ra, EH_RULE_OFFSET) && !(row->mask & BIT_ULL(EH_COLUMN_CFA))) {
		s64 end = (s64)head->cfa_offset + row->rules[head->ra].value + abi->word_size;

		if (head->cfa_reg == abi->fp && end == abi->record_end)
			hint = 0;
		else if (head->cfa_reg == abi->sp && end > 0 && end <= EH_MAX_RISE)
			hint = end;
	}
	eh_row_none(row, EH_NO_TABLE);
	row->head.ask_unless = hint;
	row->head.rewritable = source->object.image.text.end - ip >= sizeof(head->code) &&
			       source->object.image.text.flags & EH_MAP_READ &&
			       !eh_stub_read(source, ip, &row->head.code);
}

/* Unless @exact, @ip follows a call. Returns whether the row would be the same another time. */
static bool analyse(struct eh_source *source, u64 ip, bool exact, struct eh_row *row)
{
	enum eh_reason reason = eh_analysis_row(source, ip, exact, row);

	if (reason)
		eh_row_none(row, reason);
	if (!eh_may_pass(reason) && source->object.image.text.flags & EH_MAP_VOLATILE && !exact)
		reduce_to_hint(source, ip, row);
	row->head.follows_call = !exact;
	return !eh_may_pass(reason);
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

	tables = eh_charge(source->reader, EH_COST_MISS) ?: table_row(source, ip, exact, row);
	if (!tables)
		return !eh_may_pass(override);

	stub = eh_stub_row(source, ip, exact, row);
	if (stub)
		eh_row_undecided(row, tables == EH_NO_TABLE ? stub : tables);
	row->start = ip;
	row->end = ip + 1;
	/* A frame record is what leads to such an address, and then the walk will ask this. */
	if (stub && !exact)
		row->head.follows_call = !eh_stub_follows_call(source, text, ip);
	/* A runtime that makes up return addresses has frames that its code does not show. */
	if (stub && !exact && !row->head.follows_call)
		row->head.ask_unless = 0;
	else if (IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) && source->analyses &&
		 tables == EH_NO_TABLE && stub == EH_NO_TABLE)
		return analyse(source, ip, exact, row) && code_lasts;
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
	const bool lasts = make_row(source, ip, exact, row);

	lookup->view.misses++;
	/* The fast loop takes a guess only to a row that is known to follow a call. */
	if (source->after_guess && row->head.kind != EH_ROW_NONE && !row->head.follows_call)
		row->head.follows_call = !eh_stub_follows_call(source, &source->object.image.text,
							       ip);
	/* A source can make do without a read that fails, but then its row is second best. */
	if (!lasts || source->reader->failed_reads != failed_reads)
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
