// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to its row: the cache, and then each source in turn.
 */
#include <linux/container_of.h>
#include <linux/limits.h>
#include <linux/minmax.h>

#include "../memory/registry.h"
#include "../sources/analysis.h"
#include "../sources/checkpoint.h"
#include "../sources/sframe.h"
#include "../sources/stub.h"
#include "lookup.h"
#include "own_record.h"

static bool find_checkpoint(struct eh_source *source, u64 fde, unsigned int n, struct eh_row *row)
{
	struct eh_lookup *lookup = container_of(source, struct eh_lookup, source);

	return eh_cache_find_checkpoint(&lookup->view, source, fde, n, row);
}

static void keep_checkpoint(struct eh_source *source, u64 fde, unsigned int n,
			    const struct eh_row *row)
{
	struct eh_lookup *lookup = container_of(source, struct eh_lookup, source);

	eh_cache_add_checkpoint(&lookup->view, source, fde, n, row);
}

static const struct eh_checkpoints checkpoints = {
	.find = find_checkpoint,
	.keep = keep_checkpoint,
};

void eh_lookup_open(struct eh_lookup *lookup, const struct eh_abi *abi, struct eh_reader *reader)
{
	struct eh_source *source = &lookup->source;

	source->abi = abi;
	source->reader = reader;
	source->object.image.text.flags = 0;
	source->checkpoints = &checkpoints;
	source->machine = NULL;
	source->search = NULL;
	source->analyses = false;
	source->index = NULL;
	source->after_guess = false;
	source->has_chain = false;
	source->records_only = false;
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

	if (unlikely(source->records_only))
		source->object.image = (struct eh_image){ .text = *text, .entry = U32_MAX };
	else
		eh_cache_open_object(&lookup->view, source);
	return EH_OK;
}

static enum eh_reason registered_row(struct eh_source *source, u64 ip, bool exact,
				     struct eh_row *row)
{
	const u64 pc = exact ? ip : ip - 1;
	struct unwind_table table;
	enum eh_reason reason = eh_registry_find(source->reader->mm, pc, pc + 1, &table);

	if (reason)
		return reason;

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
static void make_hint(struct eh_source *source, u64 ip, s32 hint, struct eh_row *row)
{
	eh_row_none(row, EH_NO_TABLE);
	row->head.ask_unless = hint;
	row->head.rewritable = source->object.image.text.end - ip >= sizeof(row->head.code) &&
			       source->object.image.text.flags & EH_MAP_READ &&
			       !eh_stub_read(source, ip, &row->head.code);
}

/* The &eh_row_head.ask_unless that stands for @row. */
static s32 hint_for(const struct eh_abi *abi, const struct eh_row *row)
{
	const struct eh_row_head *head = &row->head;
	s64 end;

	if (head->kind == EH_ROW_NONE)
		return 0;
	if (!eh_has_rule(row, head->ra, EH_RULE_OFFSET) || row->mask & BIT_ULL(EH_COLUMN_CFA))
		return EH_ALWAYS_ASK;
	/* A record that is not at the top of its frame says nothing of the caller's sp. */
	if (abi->record_floats && row->rules[head->ra].value != -abi->word_size)
		return EH_ALWAYS_ASK;

	end = (s64)head->cfa_offset + row->rules[head->ra].value + abi->word_size;
	if (head->cfa_reg == abi->fp && end == abi->record_end)
		return 0;
	return head->cfa_reg == abi->sp && end > 0 && end <= EH_MAX_RISE ? end : EH_ALWAYS_ASK;
}

/* Unless @exact, @ip follows a call. Returns whether the row would be the same another time. */
static bool analyse(struct eh_source *source, u64 ip, bool exact, struct eh_row *row,
		    struct eh_frame *frame)
{
	const bool generated = source->object.image.text.flags & EH_MAP_VOLATILE;
	enum eh_reason reason;
	unsigned int record = 0;

	/* A file's return address is worth its one analysis. Other rows seldom serve again. */
	if ((exact || generated) && frame)
		record = eh_own_record(source, frame);
	if (record) {
		make_hint(source, ip, record, row);
		row->head.follows_call = !exact;
		/* What a stack has shown must not get into rows that other processes use. */
		return !exact;
	}

	source->has_chain = exact && generated && frame && eh_has_chain(source, frame);
	reason = eh_analysis_row(source, ip, exact, row);
	source->has_chain = false;
	if (reason)
		eh_row_none(row, reason);
	if (!eh_may_pass(reason) && generated && !exact)
		make_hint(source, ip, hint_for(source->abi, row), row);
	row->head.follows_call = !exact;
	return !eh_may_pass(reason);
}

/* A pattern has given a row that loses sp. The rest of the code may show how large the frame is. */
static bool improve_on_pattern(struct eh_source *source, u64 ip, bool exact, struct eh_row *row)
{
	enum eh_reason reason = eh_analysis_row(source, ip, exact, row), again;

	if (!reason)
		return true;
	again = eh_stub_row(source, ip, exact, row);
	if (again)
		eh_row_none(row, again);
	return !again && !eh_may_pass(reason);
}

static __always_inline bool may_analyse(const struct eh_source *source, enum eh_reason tables)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) && source->analyses && tables == EH_NO_TABLE;
}

/* A row for an interrupted address in writable code may go stale, and is rarely hit again. */
static bool code_lasts(const struct eh_source *source, bool exact)
{
	return !exact || !(source->object.image.text.flags & EH_MAP_UNSTABLE);
}

/* Ask the sources for a row. Returns whether they would give the same one another time. */
static bool make_row(struct eh_source *source, u64 ip, bool exact, struct eh_row *row,
		     struct eh_frame *frame)
{
	const struct eh_mapping *text = &source->object.image.text;
	const bool lasts = code_lasts(source, exact);
	enum eh_reason override, tables, stub;

	override = eh_stub_override(source, ip, exact, row);
	if (!override)
		return lasts;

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
	else if (may_analyse(source, tables) && stub == EH_NO_TABLE)
		return analyse(source, ip, exact, row, frame) && lasts;
	else if (may_analyse(source, tables) && !stub && row->lost & BIT_ULL(source->abi->sp))
		return improve_on_pattern(source, ip, exact, row) && lasts;
	return lasts && !eh_may_pass(tables) && !eh_may_pass(stub);
}

/* The cache does not keep a row's expressions, which are read from the object's tables. */
static enum eh_reason use_cached_row(struct eh_lookup *lookup, u64 ip, struct eh_row *row)
{
	lookup->view.hits++;
	row->tables = &lookup->source.object.image.tables;
	return unlikely(row->head.has_rules) ? eh_lookup_object(lookup, ip) : EH_OK;
}

static void make_and_keep_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row,
			      struct eh_frame *frame)
{
	struct eh_source *source = &lookup->source;
	const unsigned int failed_reads = source->reader->failed_reads;
	const int budget = source->reader->budget;
	const bool lasts = make_row(source, ip, exact, row, frame);

	lookup->view.misses++;
	/* The fast loop takes a guess only to a row that is known to follow a call. */
	if (source->after_guess && row->head.kind != EH_ROW_NONE && !row->head.follows_call)
		row->head.follows_call = !eh_stub_follows_call(source, &source->object.image.text,
							       ip);
	/* A source can make do without a read that fails, but then its row is second best. */
	if (!lasts || source->reader->failed_reads != failed_reads) {
		if (source->reader->lacked & EH_LACKED_BUDGET && code_lasts(source, exact))
			source->reader->lacked |= EH_LACKED_ROW;
		return;
	}
	eh_row_pack(source->abi, row);
	eh_cache_add_row(&lookup->view, source, ip, exact, row, budget - source->reader->budget);
}

enum eh_reason eh_lookup_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row,
			     struct eh_frame *frame)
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
	if (!reason && unlikely(source->records_only))
		eh_row_none(row, EH_NO_TABLE);
	else if (!reason)
		make_and_keep_row(lookup, ip, exact, row, frame);
	return reason;
}
