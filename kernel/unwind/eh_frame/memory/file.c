// SPDX-License-Identifier: GPL-2.0
/*
 * A file and its page cache, with no regard to who maps it.
 */
#include <linux/mm_inspect.h>

#include "describe.h"
#include "pages.h"

static_assert(EH_MAX_NESTING * (EH_PEEK_PAGES + 1) + 1 <= INSPECT_MAX_FOLIOS);

void eh_file_describe(struct file *file, struct eh_mapping *map)
{
	*map = (struct eh_mapping){ .flags = EH_MAP_READ };
	eh_describe_file(file, map);
	eh_describe_inode(NULL, NULL, map);
	map->end = map->size;
}

bool eh_file_is_unchanged(const struct eh_mapping *map)
{
	const struct inode *inode = eh_inode_of(map);

	return !inode_is_open_for_write(inode) && eh_ctime_of(inode) == map->ctime &&
	       i_size_read(inode) == map->size;
}

bool eh_page_get(struct eh_page *page, u64 file, u64 pos)
{
	page->folio = inspect_folio_get((void *)(unsigned long)file, pos >> PAGE_SHIFT);
	if (page->folio)
		page->bytes = folio_address(page->folio) + (pos - folio_pos(page->folio));
	return page->folio;
}

void eh_page_put(struct eh_page *page, enum eh_mode mode)
{
	if (page->folio && mode == EH_IMMEDIATE)
		inspect_folio_put(page->folio);
	else if (page->folio)
		folio_put(page->folio);
}
