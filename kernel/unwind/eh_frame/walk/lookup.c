// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a row in the cache, or making it and deciding how long it is kept.
 */
#include <linux/slab.h>

#include "../sources/stub.h"
#include "lookup.h"

#define HAS_CACHE	IS_ENABLED(CONFIG_UNWIND_USER_CACHE)
#define TABLES		(BIT(EH_BY_EH_FRAME) | BIT(EH_BY_SFRAME))

void eh_lookup_open(struct eh_lookup *lookup, const struct eh_abi *abi, struct eh_reader *reader,
		    unsigned int methods)
{
	lookup->source = (struct eh_source){
		.abi = abi, .reader = reader, .methods = methods,
		.machine = &lookup->machine, .search = &lookup->search,
	};
	lookup->hits = 0;
	lookup->misses = 0;
	lookup->file_id = 0;
}

void eh_lookup_close(struct eh_lookup *lookup)
{
	if (unlikely(lookup->source.index))
		kvfree(lookup->source.index);
}

static __always_inline enum eh_reason find_mapping(struct eh_lookup *lookup, u64 addr)
{
	struct eh_slot *slot = eh_view_find(&lookup->view, lookup->source.reader, addr);
	enum eh_reason reason = slot ? EH_OK :
				eh_view_add(&lookup->view, &lookup->source, addr, &slot);

	if (reason)
		return reason;
	lookup->slot = slot;
	lookup->source.object = &slot->object;
	return slot->object.image.text.flags & EH_MAP_EXEC ? EH_OK : EH_NOT_CODE;
}

enum eh_reason eh_lookup_mapping(struct eh_lookup *lookup, u64 addr)
{
	return find_mapping(lookup, addr);
}

void eh_lookup_headers(struct eh_lookup *lookup)
{
	struct eh_slot *slot = lookup->slot;
	const struct eh_image *image = &slot->object.image;

	if (slot->is_open || !(lookup->source.methods & TABLES))
		return;
	slot->is_open = true;
	eh_source_open(&lookup->source, NULL);
	/* A memfd, or a file that is open for writing, can have other tables at the next walk. */
	if (eh_is_transient(slot->object.table.failed) ||
	    (image->has_header && image->text.file && image->text.flags & EH_MAP_VOLATILE &&
	     !slot->cached))
		slot->lasts = false;
}

/* Ask the sources. Returns true unless a transient failure may have made the row second best. */
static bool make_row(struct eh_source *src, u64 ip, bool exact, unsigned int methods,
		     struct eh_row *row)
{
	const struct eh_mapping *text = &src->object->image.text;
	const unsigned int failed_reads = src->reader->failed_reads;
	const bool follows_call = !exact && eh_check_call(src, text, ip) != EH_NOT_CODE;
	bool is_final = methods & BIT(EH_BY_ANALYSIS) || !eh_may_analyse(src);

	eh_debit(src->reader, exact ? 0 : EH_COST_LOAD);
	/* A runtime that makes up return addresses has frames that its code does not show. */
	if (!exact && !follows_call) {
		methods &= TABLES;
		is_final = true;
	}
	eh_source_row(src, ip, exact, methods & src->methods, row);
	row->head.follows_call = follows_call;
	if (row->head.kind != EH_ROW_NONE)
		return src->reader->failed_reads == failed_reads;

	if (row->head.reason == EH_NO_TABLE && is_final)
		row->head.method = EH_BY_FRAME_POINTER;
	else if (row->head.reason == EH_NO_TABLE || eh_is_transient(row->head.reason))
		return false;
	return src->reader->failed_reads == failed_reads;
}

/* Point the sources at the segment of the cached file @id that holds @addr. */
static bool enter_file(struct eh_lookup *lookup, u64 id, u64 addr)
{
	const struct eh_segment *segment = NULL;
	const struct eh_cached *cached;

	rcu_read_lock();
	cached = eh_cache_by_id(id);
	if (cached)
		segment = eh_segment_at(&cached->layout, addr);
	/* The copy keeps the CIE that was last used. */
	if (segment && lookup->file_id != id) {
		lookup->file_id = id;
		lookup->file = cached->object;
		lookup->file.image.text.flags = EH_MAP_READ | EH_MAP_EXEC;
		if (eh_guide_of(cached))
			lookup->file.table.cached_cie = cached->guide.cie;
	}
	if (segment) {
		lookup->file.image.text.start = segment->start;
		lookup->file.image.text.end = segment->end;
	}
	rcu_read_unlock();
	return segment;
}

bool eh_lookup_file_row(struct eh_lookup *lookup, u64 id, u64 addr, bool exact,
			unsigned int methods, struct eh_row *row)
{
	struct eh_source *src = &lookup->source;
	struct eh_object *object = src->object;
	bool cacheable;

	if (!HAS_CACHE || !enter_file(lookup, id, addr)) {
		eh_row_none(row, EH_BY_EH_FRAME, EH_UNREADABLE);
		return false;
	}
	src->object = &lookup->file;
	src->store = &eh_cache_store;
	src->reader->layout = id;
	src->reader->find_layout = eh_cache_layout;
	cacheable = make_row(src, addr, exact, methods, row);
	if (cacheable && !eh_row_pack(src->abi, row))
		eh_fold_expressions(src, row);
	src->reader->layout = 0;
	src->store = NULL;
	src->object = object;
	return cacheable;
}

/* Ask the worker for one row of this mapping: the first that has failed, or else any. */
static void want(struct eh_lookup *lookup, u64 ip, bool exact, bool failed)
{
	struct eh_slot *slot = lookup->slot;

	if (slot->wanted && (slot->wanted_failed || !failed))
		return;
	slot->wanted = ip;
	slot->wanted_exact = exact;
	slot->wanted_failed = failed;
	lookup->view.wants = true;
}

static void keep_recent(struct eh_lookup *lookup, u64 ip, bool exact, u64 owner, struct eh_row *row)
{
	if (HAS_CACHE && eh_row_pack(lookup->source.abi, row))
		eh_recent_add(&lookup->view, lookup->source.reader, lookup->slot, ip, exact, owner,
			      row);
}

/* Make a row that every process can use. Returns false if the task's memory must be tried. */
static bool make_shared_row(struct eh_lookup *lookup, u64 ip, bool exact, unsigned int methods,
			    struct eh_row *row)
{
	const struct eh_slot *slot = lookup->slot;
	struct eh_reader *reader = lookup->source.reader;
	const unsigned int failed_reads = reader->failed_reads, lacked = reader->lacked;
	const u64 addr = ip - slot->bias;
	bool failed;

	reader->lacked = 0;
	if (eh_lookup_file_row(lookup, slot->cached, addr, exact, methods, row) &&
	    !eh_cache_add_row(slot->cached, reader, addr, exact, row) && !exact)
		keep_recent(lookup, ip, false, lookup->view.walk, row);
	row->origin += slot->bias;

	failed = reader->failed_reads != failed_reads ||
		 (row->head.kind == EH_ROW_NONE && eh_is_transient(row->head.reason));
	if (failed || reader->lacked & (EH_LACKED_CACHE | EH_LACKED_INDEX))
		want(lookup, ip, exact, failed);
	/* The task can fault in what the page cache lacks, and has it if the file has gone. */
	failed &= !(reader->lacked & EH_LACKED_BUDGET) &&
		  !(reader->lacked & EH_LACKED_PAGE && eh_is_immediate(reader));
	reader->lacked |= lacked;
	return !failed;
}

/* Make a row from the task's memory. Returns whether it may be kept, for this process. */
static bool make_own_row(struct eh_lookup *lookup, u64 ip, bool exact, unsigned int methods,
			 struct eh_row *row)
{
	const struct eh_slot *slot = lookup->slot;
	struct eh_source *src = &lookup->source;
	struct eh_reader *reader = src->reader;
	bool cacheable;

	if (methods & TABLES)
		eh_lookup_headers(lookup);
	/* A debugger's breakpoint must not cost a large program its index. */
	if (HAS_CACHE && slot->is_edited) {
		src->store = &eh_cache_store;
		src->original = slot->cached;
		src->bias = slot->bias;
	}
	cacheable = make_row(src, ip, exact, methods, row);
	src->store = NULL;
	src->original = 0;
	if (lookup->view.use_cache && slot->object.image.text.flags & EH_MAP_WATCHABLE &&
	    !slot->cached) {
		reader->lacked |= EH_LACKED_CACHE;
		want(lookup, ip, exact, !cacheable);
	}
	/* An interrupted address is seldom met twice, so only a costly row is worth an entry. */
	return cacheable && (!exact || row->head.method >= EH_BY_ANALYSIS);
}

static __always_inline bool find_file_row(struct eh_lookup *lookup, u64 ip, bool exact,
					  struct eh_row *row)
{
	const struct eh_slot *slot = lookup->slot;
	const struct eh_cached *cached;
	bool found;

	rcu_read_lock();
	cached = eh_cache_by_id(slot->cached);
	found = cached && eh_rows_find(rcu_dereference(cached->rows), lookup->source.reader,
				       ip - slot->bias, exact, row);
	rcu_read_unlock();
	row->origin += slot->bias;
	return found;
}

static bool find_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	const struct eh_row_head *head;

	if (likely(lookup->slot->is_linked) && find_file_row(lookup, ip, exact, row))
		return true;
	head = eh_recent_find(&lookup->view, lookup->source.reader, lookup->slot, ip, exact);
	if (head) {
		row->head = *head;
		row->mask = 0;
		row->lost = 0;
	}
	return head;
}

/*
 * If a walk at the event has failed to make @row for edited code, the worker can make only
 * the file's. A breakpoint leaves the tables true, so that is better than the frame pointer.
 */
static bool borrow_file_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	const struct eh_row_head failure = row->head;

	if (!lookup->slot->is_edited || !eh_is_immediate(lookup->source.reader) ||
	    lookup->slot->object.image.text.flags & EH_MAP_GUARDED ||
	    failure.kind != EH_ROW_NONE || !eh_is_transient(failure.reason))
		return false;
	if (!find_file_row(lookup, ip, exact, row))
		want(lookup, ip, exact, true);
	else if (row->head.kind != EH_ROW_NONE && row->head.method == EH_BY_EH_FRAME)
		return true;
	eh_row_none(row, failure.method, failure.reason);
	row->head = failure;
	return false;
}

/* Ask the sources for @methods, and keep their row in the way that suits the mapping. */
static noinline void miss(struct eh_lookup *lookup, u64 ip, bool exact, unsigned int methods,
			  struct eh_row *row)
{
	const struct eh_slot *slot = lookup->slot;
	const struct eh_image *image = &slot->object.image;
	u64 owner = slot->id;

	lookup->misses += !!(methods & lookup->source.methods);
	if (HAS_CACHE && slot->is_linked && make_shared_row(lookup, ip, exact, methods, row))
		return;
	if (!make_own_row(lookup, ip, exact, methods, row) &&
	    !(HAS_CACHE && methods & TABLES && borrow_file_row(lookup, ip, exact, row) && !exact))
		return;

	/* A JIT's rows are known by their stamps, and so outlast any change to its mappings. */
	if (image->text.flags & EH_MAP_VOLATILE && !image->has_header)
		owner = lookup->view.process;
	/* Read-only code has no stamp, and ptrace can edit it. */
	if (slot->is_linked || (row->head.method == EH_BY_ANALYSIS &&
				(image->text.flags & (EH_MAP_VOLATILE | EH_MAP_EDITED)) ==
				EH_MAP_EDITED))
		owner = lookup->view.walk;
	keep_recent(lookup, ip, exact, owner, row);
}

struct eh_score *eh_lookup_score(struct eh_lookup *lookup, u64 ip, bool add)
{
	return HAS_CACHE ? eh_score_of(&lookup->view, lookup->slot, ip, add) : NULL;
}

enum eh_reason eh_lookup_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	enum eh_reason reason = eh_spend(lookup->source.reader, EH_COST_LOOKUP, 0) ?:
				find_mapping(lookup, ip);
	struct eh_image *image;

	if (reason)
		return reason;
	image = &lookup->slot->object.image;
	row->tables = &image->tables;
	if (HAS_CACHE && find_row(lookup, ip, exact, row)) {
		lookup->hits++;
		return EH_OK;
	}
	miss(lookup, ip, exact, TABLES, row);
	return EH_OK;
}

void eh_lookup_later_row(struct eh_lookup *lookup, u64 ip, bool exact, enum eh_method method,
			 struct eh_row *row)
{
	/* The address itself is the key of the row that has come to nothing. */
	const bool is_kept = HAS_CACHE && !exact && method == EH_BY_ANALYSIS;
	const struct eh_row_head *head = NULL;

	if (is_kept)
		head = eh_recent_find(&lookup->view, lookup->source.reader, lookup->slot, ~ip,
				      false);
	if (head) {
		eh_row_none(row, method, EH_NO_TABLE);
		row->head = *head;
		return;
	}
	if (method == EH_BY_SFRAME)
		eh_lookup_headers(lookup);
	eh_source_row(&lookup->source, ip, exact, BIT(method), row);
	if (is_kept && row->head.kind != EH_ROW_NONE)
		keep_recent(lookup, ~ip, false, lookup->view.walk, row);
}

void eh_lookup_record_row(struct eh_lookup *lookup, u64 ip, bool exact, s32 size,
			  struct eh_row *row)
{
	eh_row_none(row, EH_BY_FRAME_POINTER, EH_NO_TABLE);
	row->head.frame_size = size;
	row->head.follows_call = !exact;
	/* If this goes stale, the worst that it can do is what frame pointers do. */
	if (!exact)
		keep_recent(lookup, ip, false, lookup->slot->object.image.has_header ?
			    lookup->slot->id : lookup->view.process, row);
}

void eh_lookup_writable_row(struct eh_lookup *lookup, u64 ip, struct eh_row *row)
{
	eh_row_none(row, EH_BY_FRAME_POINTER, EH_NOT_CODE);
	row->head.follows_call = true;
	if (HAS_CACHE &&
	    !eh_recent_find(&lookup->view, lookup->source.reader, lookup->slot, ip, false))
		keep_recent(lookup, ip, false, lookup->view.process, row);
}

bool eh_lookup_read_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	return HAS_CACHE && lookup->slot->is_linked &&
	       find_file_row(lookup, EH_KEY_READ + ip, exact, row);
}

static bool find_known(struct eh_source *src, u64 ip, bool exact, struct eh_row *row)
{
	struct eh_lookup *lookup = container_of(src, struct eh_lookup, source);
	const struct eh_row_head *head;
	const struct eh_recent_row *known;

	head = eh_recent_find(&lookup->view, src->reader, lookup->slot, ip, exact);
	if (!head || head->kind != EH_ROW_FAST || head->method != EH_BY_ANALYSIS)
		return false;
	known = container_of(head, struct eh_recent_row, head);
	row->head = *head;
	row->mask = 0;
	row->lost = 0;
	row->witness = known->witness == EH_NO_WITNESS ? 0 : known->ip + known->witness;
	return true;
}

void eh_lookup_code_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row)
{
	if (HAS_CACHE && lookup->slot->object.image.text.flags & EH_MAP_VOLATILE)
		lookup->source.find_known = find_known;
	miss(lookup, ip, exact, BIT(EH_BY_ANALYSIS), row);
	lookup->source.find_known = NULL;
}

void eh_lookup_confirm(struct eh_lookup *lookup, u64 ip, bool exact)
{
	struct eh_reader *reader = lookup->source.reader;
	const struct eh_slot *slot = eh_view_find(&lookup->view, reader, ip);
	struct eh_row_head *head = NULL;

	if (HAS_CACHE && slot && slot->object.image.text.flags & EH_MAP_VOLATILE)
		head = eh_recent_find(&lookup->view, reader, slot, ip, exact);
	if (head)
		head->is_likely = false;
}
