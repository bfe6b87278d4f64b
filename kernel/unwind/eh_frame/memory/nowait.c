// SPDX-License-Identifier: GPL-2.0
/*
 * The mappings and the page cache, for a walk at the event. That can be in an
 * NMI, or inside the memory manager itself, so nothing here takes a lock or
 * tries twice. The whole walk is one RCU read-side section.
 */
#include <linux/mm_inspect.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/userfaultfd_k.h>
#include <asm/mmu_context.h>

#include "describe.h"
#include "peek.h"

static_assert(EH_MAX_NESTING * (EH_PEEK_PAGES + 1) <= INSPECT_MAX_FOLIOS);

static bool find(u64 addr, enum eh_side side, struct eh_mapping *map, struct eh_backing *backing)
{
	struct eh_file_links links = {};
	struct inspect_vma found;
	struct file *file;
	bool permitted;

	if (!inspect_vma_find(&found, addr, side == EH_BELOW))
		return false;
	if (!found.vma) {
		*map = (struct eh_mapping){};
		return true;
	}

	/*
	 * The page cache must not be a way round a protection key. And under
	 * userfaultfd a handler may still change a page before the task gets it.
	 */
	permitted = backing && !userfaultfd_armed(found.vma) &&
		    arch_vma_access_permitted(found.vma, false, false, false);
	file = eh_describe_vma(found.vma, map);
	if (!inspect_vma_unchanged(&found))
		return false;
	if (!file)
		return true;

	eh_describe_file(file, &links);
	if (!inspect_vma_unchanged(&found))
		return false;
	eh_describe_inode(&links, false, map);

	/* A wrong description gives only a short stack, but a wrong file would leak. */
	if (permitted && found.certain && S_ISREG(links.inode->i_mode)) {
		backing->pages = links.pages;
		backing->seq = found.seq;
	}
	return inspect_vma_unchanged(&found);
}

bool eh_mapping_find_nowait(u64 addr, enum eh_side side, struct eh_mapping *map)
{
	return find(addr, side, map, NULL);
}

bool eh_backing_find(u64 addr, struct eh_backing *backing)
{
	backing->pages = NULL;
	return find(addr, EH_AT, &backing->map, backing);
}

void eh_page_put(struct eh_page *page)
{
	if (page->folio)
		inspect_folio_put(page->folio);
}

bool eh_page_at_offset(struct eh_page *page, const struct eh_backing *backing, u64 pos)
{
	pos &= PAGE_MASK;
	if (!backing->pages || pos >= backing->map.size)
		return false;
	page->folio = inspect_folio_get(backing->pages, pos >> PAGE_SHIFT, backing->seq);
	if (page->folio)
		page->bytes = folio_address(page->folio) + (pos - folio_pos(page->folio));
	return page->folio;
}

bool eh_page_at_address(struct eh_page *page, const struct eh_backing *backing, u64 addr)
{
	const struct eh_mapping *map = &backing->map;
	u64 pos = (addr & PAGE_MASK) - map->start + map->offset, size;
	const u8 *vdso;

	if (unlikely(map->flags & EH_MAP_EDITED) && inspect_page_is_private(addr))
		return false;
	if (likely(map->file.ino) || map->flags & EH_MAP_MEMORY)
		return eh_page_at_offset(page, backing, pos);

	vdso = eh_arch_vdso(map->start - map->offset, &size);
	*page = (struct eh_page){ .bytes = vdso + pos };
	return pos < size;
}
