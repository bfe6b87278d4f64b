// SPDX-License-Identifier: GPL-2.0
/*
 * Filling the slots of a view, and checking them at a later walk.
 */
#include <linux/build_bug.h>

#include "view.h"

/* This is set in the ids of walks and slots, which tells them from those of processes. */
#define ID_LOCAL	BIT_ULL(63)

static_assert(EH_RECENT_MAPPINGS <= 64);

static u64 new_id(struct eh_view *view)
{
	return ID_LOCAL | ++view->last_id;
}

void eh_view_open(struct eh_view *view, const struct eh_source *src, bool use_cache)
{
	u64 process = 0;
	u32 seq = 0;

	view->walk = new_id(view);
	view->use_cache = IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && use_cache;
	view->wants = false;
	if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && likely(use_cache && !src->reader->remote))
		process = eh_mapping_version(&seq);
	/* An x86 process can change its word size as it runs. */
	process = process ? process << 2 | eh_may_analyse(src) << 1 | (src->abi->word_size == 8) :
			    view->walk;
	if (unlikely(process != view->process)) {
		view->count = 0;
		view->free = 0;
	}
	view->version += seq != view->seq;
	view->process = process;
	view->seq = seq;
}

static void free_slot(struct eh_view *view, struct eh_slot *slot)
{
	slot->size = 0;
	view->free |= BIT_ULL(slot - view->slots);
}

/*
 * The mappings have changed, but as a rule not this one. The slot cannot be kept if
 * what is known of it has come from other mappings too.
 */
static noinline bool survives_change(struct eh_reader *reader, struct eh_slot *slot)
{
	const struct eh_mapping *map = &slot->object.image.text;

	if (slot->is_open || (map->file && !slot->cached))
		return false;
	/* A row's expression is read from the tables, which are as a rule another VMA. */
	eh_region_leave(&slot->object.image.tables);
	eh_debit(reader, EH_COST_MAPPING);
	return eh_mapping_is_unchanged(map);
}

/* Set the entries of @slot, which an earlier walk may have filled. Returns whether it is valid. */
static bool renew(struct eh_view *view, struct eh_reader *reader, struct eh_slot *slot)
{
	static const struct eh_entry no_rows = { .key = EH_KEY_FREE };
	struct eh_cached *cached = slot->cached ? eh_cache_by_id(slot->cached) : NULL;

	if (slot->walk != view->walk) {
		/* An inode that is evicted leaves the cache, and is freed a grace period later. */
		if (!slot->lasts ||
		    (slot->cached && !(cached && eh_file_is_unchanged(&slot->object.image.text))) ||
		    (unlikely(slot->version != view->version) && !survives_change(reader, slot)))
			return false;
		if (cached)
			eh_cache_touch(cached);
		slot->version = view->version;
		slot->walk = view->walk;
		slot->wanted = 0;
	}

	slot->section = view->section;
	if (cached && slot->is_linked) {
		const struct eh_rows *rows = rcu_dereference(cached->rows);

		slot->entries = rows->entries;
		slot->capacity = rows->capacity;
	} else {
		slot->entries = &no_rows;
		slot->capacity = 1;
	}
	return true;
}

struct eh_slot *eh_view_search(struct eh_view *view, struct eh_reader *reader, u64 addr)
{
	u8 *hint = eh_view_hint(view, addr);
	struct eh_slot *slot = &view->slots[*hint];
	bool valid;

	if (unlikely(*hint >= view->count || addr - slot->start >= slot->size)) {
		const struct eh_slot *end = view->slots + view->count;

		slot = view->slots;
		while (slot != end && addr - slot->start >= slot->size)
			slot++;
		eh_debit(reader, (slot - view->slots) / 4 * EH_COST_OP);
		if (slot == end)
			return NULL;
		*hint = slot - view->slots;
	}
	/* With no cache, each walk starts with no slots. */
	if (!IS_ENABLED(CONFIG_UNWIND_USER_CACHE))
		return slot;

	rcu_read_lock();
	valid = renew(view, reader, slot);
	rcu_read_unlock();
	if (likely(valid))
		return slot;
	free_slot(view, slot);
	return NULL;
}

/* The file's rows hold only if the mapping shows one of its segments of code. */
static void link_slot(struct eh_slot *slot, const struct eh_cached *cached)
{
	const struct eh_mapping *map = &slot->object.image.text;
	/* A uprobe's breakpoint leaves the code's meaning as it was. */
	const bool edited = (map->flags & (EH_MAP_EDITED | EH_MAP_PROBED)) == EH_MAP_EDITED;

	if (map->flags & EH_MAP_VOLATILE)
		return;
	for (unsigned int i = 0; i < cached->layout.count; i++) {
		const struct eh_segment *segment = &cached->layout.segments[i];
		const u64 before = map->offset - segment->offset;
		const u64 size = segment->end - segment->start;

		if (segment->is_code && before < size && slot->size <= size - before) {
			slot->is_linked = !edited;
			slot->is_edited = edited;
			slot->bias = slot->start - (segment->start + before);
			slot->object.image.entry = slot->bias + cached->object.image.entry;
			return;
		}
	}
}

static void find_file(struct eh_slot *slot, const struct eh_source *src)
{
	struct eh_cached *cached;

	eh_debit(src->reader, EH_COST_LOOKUP);
	rcu_read_lock();
	cached = eh_cache_by_file(src, &slot->object.image.text);
	if (cached) {
		slot->cached = cached->id;
		eh_cache_touch(cached);
		link_slot(slot, cached);
	}
	rcu_read_unlock();
	/* Until the file is in the cache, nothing would tell of a write to it. */
	slot->lasts = cached;
}

/* With no free slot, only half take turns, so that a stack with too many still hits the rest. */
static struct eh_slot *choose_slot(struct eh_view *view)
{
	const u64 free = view->free;

	view->free &= free - 1;
	if (free)
		return &view->slots[__ffs64(free)];
	if (view->count < EH_RECENT_MAPPINGS)
		return &view->slots[view->count++];
	return &view->slots[EH_RECENT_MAPPINGS / 2 + view->last_id % (EH_RECENT_MAPPINGS / 2)];
}

enum eh_reason eh_view_add(struct eh_view *view, const struct eh_source *src, u64 addr,
			   struct eh_slot **result)
{
	const u32 cacheable = EH_MAP_EXEC | EH_MAP_WATCHABLE;
	struct eh_mapping map __uninitialized;
	enum eh_reason reason = eh_find_mapping(src->reader, addr, EH_AT, &map);
	struct eh_slot *slot;

	if (reason)
		return reason;

	slot = choose_slot(view);
	eh_debit(src->reader, 2 * EH_COST_LOOKUP);
	*slot = (struct eh_slot){
		.start = map.start, .size = map.end - map.start, .walk = view->walk,
		.version = view->version, .lasts = true, .id = new_id(view),
		.object.image.text = map,
		.object.image.tables = { .file = map.file, .kind = EH_REGION_TABLES },
	};
	if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && view->use_cache &&
	    (map.flags & cacheable) == cacheable)
		find_file(slot, src);
	if (!slot->size)
		free_slot(view, slot);
	*eh_view_hint(view, addr) = slot - view->slots;
	*result = slot;
	return EH_OK;
}
