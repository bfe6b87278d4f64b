// SPDX-License-Identifier: GPL-2.0
/*
 * The rows of code that is in no cached file: generated code above all.
 *
 * A JIT rewrites its code in place, and nothing tells the kernel. So each row carries a
 * stamp, which must still be that of its address when the row is used.
 */
#include "../memory/registry.h"
#include "view.h"

/* A range of interrupted addresses is cut to one granule, which picks its set. */
#define GRANULE	64

/* Add the @size bytes at @addr to @hash. Those outside the mapping are moved into it. */
static __always_inline u64 hash_code(struct eh_reader *reader, const struct eh_region *code,
				     u64 hash, u64 addr, unsigned int size)
{
	u64 words[EH_WITNESS_SIZE / sizeof(u64)] __uninitialized;

	addr = clamp(addr, code->start, code->start + code->span - size);
	if (!eh_load(addr, words, size)) {
		eh_debit(reader, EH_COST_TRAP);
		return hash;
	}
	for (unsigned int i = 0; i < size / sizeof(u64); i++)
		hash = (hash ^ hash >> 32 ^ words[i]) * GOLDEN_RATIO_64;
	return hash;
}

/* The registration that covers @row; or else the code that it is from, if that can change. */
static __always_inline u32 stamp_of(struct eh_reader *reader, const struct eh_slot *slot,
				    const struct eh_recent_row *row)
{
	const struct eh_mapping *map = &slot->object.image.text;
	const u64 pc = row->ip - !row->size;
	struct eh_registration found __uninitialized;
	struct eh_region code __uninitialized;
	u64 hash;

	if (!(map->flags & EH_MAP_VOLATILE))
		return 0;
	if (!eh_registry_find(reader->mm, pc, pc + 1, &found)) {
		eh_debit(reader, EH_COST_REGISTRY);
		return found.id;
	}
	eh_region_enter(reader, &code, map);
	if (!code.span || (reader->pages.unmapped && map->file))
		return 0;
	code.span = slot->size;
	hash = hash_code(reader, &code, 0, row->ip - sizeof(u64), 2 * sizeof(u64));
	if (row->witness != EH_NO_WITNESS) {
		eh_debit(reader, 2 * EH_COST_PROBE);
		hash = hash_code(reader, &code, hash, row->ip + row->witness, EH_WITNESS_SIZE);
	}
	return hash >> 32;
}

static unsigned int set_of(u64 ip, bool exact)
{
	return reciprocal_scale(hash_64(exact ? ip / GRANULE : ip, 32),
				EH_RECENT_ROWS / EH_RECENT_WAYS);
}

static bool covers(const struct eh_recent_row *row, u64 ip, bool exact)
{
	return exact ? ip - row->ip < row->size : row->ip == ip && !row->size;
}

static bool is_owned(const struct eh_recent_row *row, const struct eh_view *view,
		     const struct eh_slot *slot)
{
	return (row->owner == view->process && slot->object.image.text.flags & EH_MAP_VOLATILE) ||
	       row->owner == view->walk || row->owner == slot->id;
}

static __always_inline struct eh_row_head *find(struct eh_view *view, struct eh_reader *reader,
						const struct eh_slot *slot, u64 ip, bool exact)
{
	struct eh_recent_row *row;

	if (!view->recent)
		return NULL;
	eh_debit(reader, 2 * EH_COST_PROBE);
	row = &view->recent->rows[set_of(ip, exact) * EH_RECENT_WAYS];
	for (int left = EH_RECENT_WAYS; left; left--, row++) {
		if (!covers(row, ip, exact) || !is_owned(row, view, slot))
			continue;
		/* While code is writable it gets a row that says only that it follows a call. */
		if (row->head.kind == EH_ROW_NONE && row->head.reason == EH_NOT_CODE &&
		    slot->object.image.text.flags & EH_MAP_EXEC)
			break;
		return row->owner == view->walk || row->stamp == stamp_of(reader, slot, row) ?
		       &row->head : NULL;
	}
	return NULL;
}

struct eh_row_head *eh_recent_find(struct eh_view *view, struct eh_reader *reader,
				   const struct eh_slot *slot, u64 ip, bool exact)
{
	/* The fast loop comes here at each frame, and this gives it a copy of its own. */
	return exact ? find(view, reader, slot, ip, true) : find(view, reader, slot, ip, false);
}

void eh_recent_add(struct eh_view *view, struct eh_reader *reader, const struct eh_slot *slot,
		   u64 ip, bool exact, u64 owner, const struct eh_row *row)
{
	struct eh_recent_row new = { ip, owner, .witness = EH_NO_WITNESS, .head = row->head };
	const unsigned int index = set_of(ip, exact);
	struct eh_recent_row *set, *victim;

	if (!view->recent || row->mask || row->lost)
		return;
	if (exact)
		new.size = min(row->end - ip, GRANULE - ip % GRANULE);
	if (row->head.method == EH_BY_ANALYSIS && row->head.kind != EH_ROW_NONE) {
		new.witness = row->witness - ip;
		if (new.witness == EH_NO_WITNESS || ip + new.witness != row->witness) {
			new.witness = EH_NO_WITNESS;
			new.owner = view->walk;
		}
	}
	if (new.owner != view->walk)
		new.stamp = stamp_of(reader, slot, &new);

	eh_debit(reader, EH_COST_LOOKUP);
	set = &view->recent->rows[index * EH_RECENT_WAYS];
	for (victim = set; victim != set + EH_RECENT_WAYS; victim++) {
		if (covers(victim, ip, exact) || covers(&new, victim->ip, victim->size))
			break;
	}
	if (victim == set + EH_RECENT_WAYS)
		victim = set + view->recent->next[index]++ % EH_RECENT_WAYS;
	*victim = new;
}

struct eh_score *eh_score_of(struct eh_view *view, const struct eh_slot *slot, u64 ip, bool add)
{
	const struct eh_mapping *map = &slot->object.image.text;
	const u64 region = map->flags & EH_MAP_VOLATILE ? ip / EH_SCORE_REGION : map->file;
	struct eh_recent *recent = view->recent;
	struct eh_score *score;

	if (!recent || view->process == view->walk)
		return NULL;
	for (score = recent->scores; score != recent->scores + EH_SCORES; score++) {
		if (score->region == region && score->process == view->process)
			return score;
	}
	if (!add)
		return NULL;
	score = &recent->scores[recent->next_score++ % EH_SCORES];
	*score = (struct eh_score){ view->process, region };
	return score;
}
