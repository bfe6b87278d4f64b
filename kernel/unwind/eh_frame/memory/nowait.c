// SPDX-License-Identifier: GPL-2.0
/*
 * The mappings and the page cache, for a walk at the event. That can be in an
 * NMI, or inside the memory manager itself, so nothing here takes a lock or
 * tries twice. The whole walk is one RCU read-side section.
 */
#include <linux/mm_inspect.h>
#include <linux/unwind_eh_frame_arch.h>
#include <asm/mmu_context.h>

#include "describe.h"
#include "peek.h"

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

	/* The page cache must not be a way round a protection key. */
	permitted = backing && arch_vma_access_permitted(found.vma, false, false, false);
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

void eh_window_close(struct eh_window *window)
{
	if (window->folio)
		inspect_folio_put(window->folio);
	window->folio = NULL;
	window->size = 0;
}

bool eh_window_at_offset(struct eh_window *window, const struct eh_backing *backing, u64 pos)
{
	eh_window_close(window);
	if (backing->pages && pos < round_up(backing->map.size, PAGE_SIZE))
		window->folio = inspect_folio_get(backing->pages, pos >> PAGE_SHIFT, backing->seq);
	if (!window->folio)
		return false;

	window->start = folio_pos(window->folio);
	window->size = folio_size(window->folio);
	window->bytes = folio_address(window->folio);
	return true;
}

bool eh_window_at_address(struct eh_window *window, const struct eh_backing *backing, u64 addr)
{
	const struct eh_mapping *map = &backing->map;
	u64 bias = map->start - map->offset, start = map->start, end = map->end;

	if (unlikely(map->flags & EH_MAP_EDITED)) {
		if (inspect_page_is_private(addr))
			return false;
		start = addr & PAGE_MASK;
		end = start + PAGE_SIZE;
	}

	if (!eh_window_at_offset(window, backing, addr - bias)) {
		if (map->file.ino || map->flags & EH_MAP_MEMORY)
			return false;
		window->start = 0;
		window->bytes = eh_arch_vdso(bias, &window->size);
		if (addr - bias >= window->size)
			return false;
	}

	/* So far the window is in file offsets, and can reach past the mapping. */
	start = max(start - bias, window->start);
	window->size = min(end - bias, window->start + window->size) - start;
	window->bytes += start - window->start;
	window->start = start + bias;
	return true;
}
