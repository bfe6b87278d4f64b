// SPDX-License-Identifier: GPL-2.0
/*
 * The rows of code that is in no cached file: generated code above all.
 *
 * A JIT rewrites its code in place, and nothing tells the kernel. So each row carries a
 * stamp, which must still be that of its address when the row is used.
 */
#include "../memory/registry.h"
#include "view.h"

/* The registration that covers @ip; or else the code there, if that can be rewritten. */
static u64 stamp_of(struct eh_reader *reader, const struct eh_slot *slot, u64 ip)
{
	const struct eh_mapping *map = &slot->object.image.text;
	struct eh_registration found __uninitialized;
	struct eh_region region __uninitialized;
	u64 code;

	if (!(map->flags & EH_MAP_VOLATILE))
		return 0;
	if (!eh_registry_find(reader->mm, ip - 1, ip, &found)) {
		eh_debit(reader, EH_COST_REGISTRY);
		return found.id;
	}
	eh_region_enter(reader, &region, map);
	if (reader->pages.unmapped && map->file)
		return 0;
	if (eh_try_read(&region, ip, &code, sizeof(code)))
		return code;
	eh_debit(reader, region.span ? EH_COST_TRAP : 0);
	return 0;
}

static unsigned int set_of(u64 ip)
{
	return reciprocal_scale(hash_64(ip, 32), EH_RECENT_ROWS / EH_RECENT_WAYS);
}

static bool is_for(const struct eh_recent_row *row, const struct eh_view *view,
		   const struct eh_slot *slot, u64 ip)
{
	return row->ip == ip &&
	       (row->owner == view->walk || row->owner == slot->id ||
		(row->owner == view->process && slot->object.image.text.flags & EH_MAP_VOLATILE));
}

const struct eh_row_head *eh_recent_find(struct eh_view *view, struct eh_reader *reader,
					 const struct eh_slot *slot, u64 ip)
{
	struct eh_recent_row *row;

	if (!view->recent)
		return NULL;
	eh_debit(reader, 2 * EH_COST_PROBE);
	row = &view->recent->rows[set_of(ip) * EH_RECENT_WAYS];
	for (int left = EH_RECENT_WAYS; left; left--, row++) {
		if (!is_for(row, view, slot, ip))
			continue;
		return row->owner == view->walk || row->stamp == stamp_of(reader, slot, ip) ?
		       &row->head : NULL;
	}
	return NULL;
}

void eh_recent_add(struct eh_view *view, struct eh_reader *reader, const struct eh_slot *slot,
		   u64 ip, u64 owner, const struct eh_row *row)
{
	struct eh_recent_row *set, *victim;

	if (!view->recent || row->mask || row->lost)
		return;
	eh_debit(reader, EH_COST_LOOKUP);
	set = &view->recent->rows[set_of(ip) * EH_RECENT_WAYS];
	for (victim = set; victim != set + EH_RECENT_WAYS && victim->ip != ip;)
		victim++;
	if (victim == set + EH_RECENT_WAYS)
		victim = set + view->recent->next[set_of(ip)]++ % EH_RECENT_WAYS;
	*victim = (struct eh_recent_row){
		ip, owner, owner == view->walk ? 0 : stamp_of(reader, slot, ip), row->head,
	};
}

bool eh_view_window(struct eh_view *view, struct eh_reader *reader, u64 addr,
		    struct eh_window *window)
{
	static const struct eh_entry no_rows = { .key = EH_KEY_FREE };
	const struct eh_slot *slot = eh_view_find(view, reader, addr);
	const struct eh_cached *cached;
	const struct eh_rows *rows;

	if (unlikely(!slot || !(slot->object.image.text.flags & EH_MAP_EXEC) || reader->budget < 0))
		return false;
	eh_debit(reader, EH_COST_LOOKUP + (slot - view->slots) / 4 * EH_COST_OP);
	cached = slot->is_linked ? eh_cache_by_id(slot->cached) : NULL;
	rows = cached ? rcu_dereference(cached->rows) : NULL;
	*window = (struct eh_window){
		slot, slot->start, slot->size, slot->bias, rows ? rows->entries : &no_rows,
		rows ? rows->capacity : 1,
	};
	return true;
}
