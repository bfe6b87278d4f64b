// SPDX-License-Identifier: GPL-2.0
/*
 * Filling the slots of a view, and checking them at a later walk.
 */
#include "view.h"

/* This is set in the ids of walks and slots, which tells them from those of processes. */
#define ID_LOCAL	BIT_ULL(63)

static u64 new_id(struct eh_view *view)
{
	return ID_LOCAL | ++view->last_id;
}

/*
 * The mappings have changed, but as a rule not those of the last stack. Keep those to be
 * checked, unless what is known of them has come from other mappings too.
 */
static void doubt_slots(struct eh_view *view, u64 last_walk)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < view->count; i++) {
		struct eh_slot *slot = &view->slots[i];

		slot->is_doubted = true;
		/* A row's expression is read from the tables, which are as a rule another VMA. */
		eh_region_leave(&slot->object.image.tables);
		if (slot->walk != last_walk || slot->is_open ||
		    (slot->object.image.text.file && !slot->cached))
			slot->size = 0;
		if (slot->size)
			count = i + 1;
	}
	view->count = count;
}

void eh_view_open(struct eh_view *view, const struct eh_source *src, bool use_cache)
{
	const u64 last_walk = view->walk;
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
	if (unlikely(process != view->process))
		view->count = 0;
	else if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && unlikely(seq != view->seq))
		doubt_slots(view, last_walk);
	view->process = process;
	view->seq = seq;
}

bool eh_view_renew(struct eh_view *view, struct eh_reader *reader, struct eh_slot *slot)
{
	bool valid = slot->lasts;

	if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && valid && (slot->cached || slot->is_doubted)) {
		const struct eh_mapping *map = &slot->object.image.text;

		/* An inode that is evicted leaves the cache, and is freed a grace period later. */
		rcu_read_lock();
		if (slot->cached) {
			struct eh_cached *cached = eh_cache_by_id(slot->cached);

			valid = cached && eh_file_is_unchanged(map);
			if (likely(valid))
				eh_cache_touch(cached);
		}
		if (unlikely(slot->is_doubted) && valid) {
			eh_debit(reader, EH_COST_MAPPING);
			valid = eh_mapping_is_unchanged(map);
		}
		rcu_read_unlock();
	}
	slot->is_doubted = false;
	slot->walk = view->walk;
	slot->wanted = 0;
	if (unlikely(!valid))
		slot->size = 0;
	return valid;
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
	for (unsigned int i = 0; i < view->count; i++) {
		if (!view->slots[i].size)
			return &view->slots[i];
	}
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
	eh_debit(src->reader, EH_COST_LOOKUP + view->count / 2 * EH_COST_OP);
	*slot = (struct eh_slot){
		.start = map.start, .size = map.end - map.start, .walk = view->walk,
		.lasts = true, .id = new_id(view), .object.image.text = map,
		.object.image.tables = { .file = map.file, .kind = EH_REGION_TABLES },
	};
	if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && view->use_cache &&
	    (map.flags & cacheable) == cacheable)
		find_file(slot, src);
	*result = slot;
	return EH_OK;
}
