// SPDX-License-Identifier: GPL-2.0
/*
 * A walk's way to the tables of rows: finding one, adding one, and making room.
 */
#include <linux/build_bug.h>
#include <linux/minmax.h>

#include "cache.h"

/* A table is copied this many entries at a time, and the walk can reschedule in between. */
#define COPY_BATCH	512

#define MAX_CHECKPOINTS	(EH_MAX_FDE_SIZE / EH_CHECKPOINT_STRIDE + 1)

static struct eh_place *place_of(struct eh_cache_view *view, const struct eh_image *image)
{
	struct eh_place *place = eh_cache_place(view, image->text.start);

	return place && place->object.image.id == image->id ? place : NULL;
}

/* The rows of the object that the walk is in. The caller holds the RCU read lock. */
static struct eh_rows *rows_of(struct eh_cache_view *view, const struct eh_image *image)
{
	const struct eh_place *place;

	if (likely(image->id & EH_ID_SHARED))
		return eh_shared_rows(image->id);
	place = place_of(view, image);
	return place ? rcu_dereference(place->rows) : NULL;
}

bool eh_cache_find_recent(struct eh_cache_view *view, u64 key, struct eh_row *row)
{
	for (unsigned int i = 0; i < view->nr_recent && i < EH_CACHE_RECENT_ROWS; i++) {
		if (view->recent[i].key == key) {
			row->head = view->recent[i].head;
			row->mask = 0;
			row->lost = 0;
			return true;
		}
	}
	return false;
}

void eh_cache_add_recent(struct eh_cache_view *view, u64 key, const struct eh_row *row)
{
	if (!row->mask && !row->lost)
		view->recent[view->nr_recent++ % EH_CACHE_RECENT_ROWS] =
			(struct eh_entry){ key, row->head };
}

enum eh_found eh_cache_find_row(struct eh_cache_view *view, struct eh_source *src, u64 ip,
				bool exact, struct eh_row *row)
{
	const struct eh_image *image = &src->object.image;
	enum eh_found found = EH_FOUND_NO_ROW;
	const struct eh_rows *rows = NULL;
	const struct eh_place *place;

	rcu_read_lock();
	if (image->text.flags & EH_MAP_EXEC && eh_mapping_holds(&image->text, ip)) {
		rows = rows_of(view, image);
	} else {
		place = eh_cache_current_place(view, src->reader, ip);
		if (likely(place)) {
			image = &place->object.image;
			rows = eh_place_rows(place);
		}
		found = rows ? found : EH_FOUND_NOTHING;
	}
	if (rows && eh_rows_find(rows, src->reader, image->text.start, ip, exact, row))
		found = EH_FOUND_ROW;
	rcu_read_unlock();

	if (found != EH_FOUND_ROW && view->nr_recent && !exact &&
	    eh_cache_find_recent(view, ip, row))
		return EH_FOUND_ROW;
	return found;
}

/* Put @rows in place of the process's own rows for @image, if those are of @old_size bytes. */
static bool replace_own(struct eh_cache_view *view, const struct eh_image *image, size_t old_size,
			struct eh_rows *rows)
{
	struct eh_rows *old = NULL;
	struct eh_place *place;
	bool fits;

	raw_spin_lock(&view->cache->lock);
	place = place_of(view, image);
	if (place)
		old = rcu_dereference_protected(place->rows, lockdep_is_held(&view->cache->lock));
	fits = place && old_size == (old ? old->block.size : 0);
	if (fits)
		rcu_assign_pointer(place->rows, rows);
	raw_spin_unlock(&view->cache->lock);
	if (fits && old)
		eh_free(&old->block);
	return fits;
}

static bool copy_rows(struct eh_cache_view *view, struct eh_source *src, struct eh_rows *to)
{
	unsigned int done = 0, count;

	do {
		const struct eh_rows *from;

		rcu_read_lock();
		from = rows_of(view, &src->object.image);
		count = from && done < from->capacity ? min(from->capacity - done, COPY_BATCH) : 0;
		if (count)
			eh_rows_copy(to, src->reader, from, done, count);
		rcu_read_unlock();
		done += count;
		if (eh_charge(src->reader, count * EH_COST_COPY))
			return false;
	} while (count == COPY_BATCH);
	return true;
}

/* Replace the object's table, which is full at @old_size bytes, or which it does not have yet. */
static noinline bool grow(struct eh_cache_view *view, struct eh_source *src, size_t old_size)
{
	size_t size = old_size * (old_size < EH_CACHE_MAX_ROWS / 128 ? 4 : 2);
	const struct eh_image *image = &src->object.image;
	struct eh_reader *reader = src->reader;
	struct eh_rows *rows;
	bool done;

	/* A table that kept its rows at the bound could be left full of useless ones for good. */
	if (!size || size > EH_CACHE_MAX_ROWS)
		size = EH_CACHE_MIN_ROWS;
	/* The stack comes first. A walk that has more to spare will do this. */
	if (!eh_is_immediate(reader) && reader->budget - reader->reserve <
	    EH_BUDGET / 8 + (int)(size / sizeof(struct eh_entry)) * EH_COST_COPY)
		return false;
	rows = eh_rows_new(reader, size);
	if (!rows)
		return false;

	eh_debit(reader, EH_COST_ALLOC);
	done = size < old_size || copy_rows(view, src, rows);
	if (done && image->id & EH_ID_SHARED)
		done = eh_shared_replace(reader, image->id, old_size, rows);
	else if (done)
		done = replace_own(view, image, old_size, rows);
	if (!done)
		eh_free(&rows->block);
	return done;
}

/* Another thread may have mapped something else there while the row was made. */
static bool is_still_mapped(struct eh_cache_view *view, struct eh_source *src)
{
	const struct eh_image *image = &src->object.image;
	struct eh_mapping now __uninitialized;

	/* The tables must have been read before the mappings are. */
	smp_rmb();
	/* A page that the walk holds could be from what was mapped there before. */
	if (image->id & EH_ID_SHARED && eh_is_immediate(src->reader) && src->reader->peek->held &&
	    !eh_mapping_seq_is(view->seq))
		return false;
	/* A debugger's write makes a private copy without changing the address space. */
	if (image->id & EH_ID_SHARED)
		return eh_still_mapped(src->reader, &image->text, &image->home);
	return eh_mapping_seq_is(view->seq) ||
	       (!eh_find_mapping(src->reader, image->text.start, EH_AT, &now) &&
		eh_same_mapping(&image->text, &now));
}

/* Write back what making a row has shown about the object, which may be that it has changed. */
static noinline void update_place(struct eh_cache_view *view, struct eh_source *src, bool changed)
{
	const struct eh_object *object = &src->object;
	struct eh_place *place;

	if (!view->cache || !eh_cache_lock(view->cache, src->reader))
		return;
	place = place_of(view, &object->image);
	if (place && changed) {
		WRITE_ONCE(place->seq, U32_MAX);
	} else if (place) {
		place->object.table.cached_cie = object->table.cached_cie;
		place->object.image.tables.flags |= object->image.tables.flags;
		if (object->image.tables.flags & EH_REGION_LOCAL)
			WRITE_ONCE(place->object.image.text.version, EH_NO_VERSION);
	}
	raw_spin_unlock(&view->cache->lock);
	eh_debit(src->reader, EH_COST_LOOKUP);
}

static bool knows_more(const struct eh_object *object, const struct eh_object *kept)
{
	/* This only says whether the lock is worth taking, so it does without it. */
	return data_race(kept->table.cached_cie.addr != object->table.cached_cie.addr ||
			 kept->image.tables.flags != object->image.tables.flags);
}

static bool add_row(struct eh_cache_view *view, struct eh_source *src, u64 ip, bool exact,
		    const struct eh_row *row)
{
	const struct eh_object *object = &src->object;
	const struct eh_image *image = &object->image;
	bool added, has_place, has_news;
	struct eh_place *place;
	struct eh_rows *rows;
	size_t size;

	eh_debit(src->reader, 2 * EH_COST_LOOKUP);
	if (!is_still_mapped(view, src)) {
		update_place(view, src, true);
		return false;
	}

	/* A small table has to grow more than once before a signal frame's rules fit. */
	for (int tries = 0;; tries++) {
		rcu_read_lock();
		place = place_of(view, image);
		has_place = place;
		has_news = place && knows_more(object, &place->object);
		rows = place ? eh_place_rows(place) : rows_of(view, image);
		size = rows ? rows->block.size : 0;
		added = rows && eh_rows_add(rows, src->reader, image->text.start, ip, exact, row);
		rcu_read_unlock();

		if (has_news)
			update_place(view, src, false);
		if (added || tries == 3 || !(size || has_place) || !grow(view, src, size))
			return added;
	}
}

/* Can the object have a table for what has just been read from it? */
static bool can_have_rows(struct eh_cache_view *view, struct eh_source *src)
{
	struct eh_image *image = &src->object.image;

	/* This row holds only for this process, so from now on it has rows of its own. */
	if (unlikely(image->id & EH_ID_SHARED && !eh_may_share(src))) {
		image->id = 0;
		eh_cache_add_object(view, src);
	}
	return image->id && image->id != EH_ID_SPARE;
}

void eh_cache_add_row(struct eh_cache_view *view, struct eh_source *src, u64 ip, bool exact,
		      const struct eh_row *row, int cost)
{
	if (can_have_rows(view, src) && ip - src->object.image.text.start < EH_KEY_LIMIT &&
	    add_row(view, src, ip, exact, row))
		return;

	/* An immediate walk has so small a budget that any row is worth keeping. */
	if (eh_is_immediate(src->reader))
		cost = EH_CACHE_RECENT_COST;
	if (!exact && cost >= EH_CACHE_RECENT_COST)
		eh_cache_add_recent(view, ip, row);
}

/* A checkpoint is kept as the row of a return address that no mapping is large enough to hold. */
static u64 checkpoint_address(const struct eh_image *image, u64 fde, unsigned int n)
{
	const u64 offset = (fde - image->text.start) % EH_KEY_LIMIT;

	BUILD_BUG_ON(EH_KEY_LIMIT * MAX_CHECKPOINTS > EH_KEY_CHECKPOINT);
	return image->text.start + EH_KEY_CHECKPOINT + offset * MAX_CHECKPOINTS + n;
}

bool eh_cache_find_checkpoint(struct eh_cache_view *view, struct eh_source *src, u64 fde,
			      unsigned int n, struct eh_row *row)
{
	const struct eh_image *image = &src->object.image;
	const struct eh_rows *rows;
	bool found;

	eh_debit(src->reader, EH_COST_LOOKUP);
	rcu_read_lock();
	rows = rows_of(view, image);
	found = rows && eh_rows_find(rows, src->reader, image->text.start,
				     checkpoint_address(image, fde, n), false, row);
	rcu_read_unlock();
	return found;
}

void eh_cache_add_checkpoint(struct eh_cache_view *view, struct eh_source *src, u64 fde,
			     unsigned int n, const struct eh_row *row)
{
	if (can_have_rows(view, src))
		add_row(view, src, checkpoint_address(&src->object.image, fde, n), false, row);
}
