// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the page-cache page for an address, and holding it for the rest of the walk.
 */
#include <linux/rcupdate.h>

#include "reader.h"

/* By the cached file's own program headers, whatever the process has mapped. */
static enum eh_reason get_by_layout(struct eh_reader *r, u64 addr, struct eh_page *page, u64 *pos)
{
	const struct eh_segment *segment = NULL;
	const struct eh_layout *layout;
	bool found = false, gone = true;

	rcu_read_lock();
	layout = r->find_layout(r->layout);
	if (layout) {
		segment = eh_segment_at(layout, addr);
		*pos = segment ? addr - segment->start + segment->offset : 0;
		found = segment && eh_page_get(page, layout->file, *pos);
		/* An inode that is reused was first marked as gone. Taking a folio is a barrier. */
		gone = READ_ONCE(layout->gone);
	}
	rcu_read_unlock();

	if (found && gone)
		eh_page_put(page, r->mode);
	if (gone)
		return EH_UNREADABLE;
	return found ? EH_OK : segment ? eh_lack(r, EH_LACKED_PAGE) : EH_BAD_TABLE;
}

/* A fetch holds the file, so it can wait for the page to be read. */
static enum eh_reason get_linked(struct eh_reader *r, u64 addr, struct eh_page *page)
{
	u64 pos = 0;
	enum eh_reason reason = get_by_layout(r, addr, page, &pos);
	u8 byte;

	if (reason != EH_UNREADABLE || !r->file || r->mode != EH_MAY_FAULT)
		return reason;
	return eh_charge(r, EH_COST_FAULT) ?:
	       eh_count_wait(r, eh_file_read(r->file, pos, &byte, 1)) ?:
	       get_by_layout(r, addr, page, &pos);
}

static enum eh_reason find_backing(struct eh_reader *r, struct eh_region *region, u64 addr,
				   struct eh_backing *backing)
{
	enum eh_reason reason;

	if (eh_mapping_holds(&backing->map, addr))
		return EH_OK;
	reason = eh_pay(r, region, EH_COST_MAPPING);
	if (reason || eh_backing_find(addr, backing))
		return reason;
	backing->map.end = 0;
	return eh_lack(r, EH_LACKED_MAPPINGS);
}

/*
 * A page that is not mapped can be the process's own copy, in swap. But where tables share a
 * VMA with code, as on arm64, one breakpoint must not hide all those that it has yet to touch.
 */
static bool shows_file(const struct eh_reader *r, const struct eh_region *region,
		       const struct eh_mapping *map, u64 addr)
{
	return !(map->flags & EH_MAP_EDITED) ||
	       (addr == r->pages.absent && region->kind == EH_REGION_TABLES &&
		(map->flags & (EH_MAP_EXEC | EH_MAP_VOLATILE | EH_MAP_GUARDED)) == EH_MAP_EXEC);
}

/* By the task's mapping. For EH_REGION_FILE, @addr is an offset in that mapping's file. */
static enum eh_reason get_mapped(struct eh_reader *r, struct eh_region *region, u64 addr,
				 struct eh_page *page)
{
	struct eh_backing *backing = &r->pages.backing[region->kind == EH_REGION_CODE];
	const struct eh_mapping *map = &backing->map;
	const bool by_offset = region->kind == EH_REGION_FILE;
	enum eh_reason reason = find_backing(r, region, by_offset ? region->start : addr, backing);

	if (!reason && by_offset) {
		eh_debit(r, EH_COST_PEEK);
		if (map->file != region->file)
			return EH_UNREADABLE;
		if (addr >= map->size)
			return EH_BAD_TABLE;
		return eh_backing_get_page(page, backing, addr) ? EH_OK :
		       eh_lack(r, EH_LACKED_PAGE);
	}

	if (!reason && !shows_file(r, region, map, addr))
		return EH_UNREADABLE;
	reason = reason ?: eh_admit(r, region, map);
	if (reason)
		return reason;
	/* An inline read would fault, so the next one must come this way too. */
	eh_region_leave(region);
	return eh_backing_get_page(page, backing, addr - map->start + map->offset) ? EH_OK :
										     EH_UNREADABLE;
}

enum eh_reason eh_peek(struct eh_reader *r, struct eh_region *region, u64 addr, void *buf,
		       unsigned int size)
{
	const unsigned int index = eh_page_index(addr);
	struct eh_page page __uninitialized;
	struct eh_pages *pages = &r->pages;
	enum eh_reason reason;

	if (region->kind == EH_REGION_STACK)
		return EH_UNREADABLE;
	reason = eh_pay(r, region, EH_COST_PEEK) ?:
		 r->layout ? get_linked(r, addr & PAGE_MASK, &page) :
			     get_mapped(r, region, addr & PAGE_MASK, &page);
	if (reason)
		return reason;

	if (pages->held & BIT(index))
		eh_page_put(&pages->pages[index], r->mode);
	pages->held |= BIT(index);
	page.addr = addr & PAGE_MASK;
	/* An offset must not be taken for an address in the mapping. */
	page.region = region->kind == EH_REGION_FILE ? U64_MAX : region->start;
	pages->pages[index] = page;
	eh_copy(buf, page.bytes + addr % PAGE_SIZE, size);
	return EH_OK;
}
