/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A new or forked process has no page-table entries for its tables, and a walk
 * at the event cannot make any. It peeks at the page cache instead.
 */
#ifndef _EH_FRAME_PEEK_H
#define _EH_FRAME_PEEK_H

#include <asm/page.h>

#include "../limits.h"
#include "mapping.h"

struct address_space;
struct folio;

/**
 * struct eh_backing - a mapping, and where its pages come from
 * @map: the mapping
 * @pages: its page cache, or NULL. This is not held, and is good for one walk
 * @seq: the version of the address space in which that was so
 */
struct eh_backing {
	struct eh_mapping map;
	struct address_space *pages;
	unsigned int seq;
};

/**
 * struct eh_page - a page that can be read with plain loads
 * @bytes: where the kernel has it
 * @folio: what is held to keep it there, or NULL
 * @addr: where the task has it
 * @mapping: the start of the mapping there
 */
struct eh_page {
	const u8 *bytes;
	struct folio *folio;
	u64 addr;
	u64 mapping;
};

/**
 * struct eh_peek - one walk's way into the page cache
 * @in_use: a page was missing from the page tables. As a rule more will be, and
 *          to find that out by a fault costs more than to peek
 * @held: a bit for each of @pages that is in use
 * @pages: those that were last read, each in the place that its address picks
 * @backing: the mappings that were last read for tables, and for code
 */
struct eh_peek {
	bool in_use;
	u32 held;
	struct eh_page pages[EH_PEEK_PAGES];
	struct eh_backing backing[2];
};

static inline void eh_peek_open(struct eh_peek *peek)
{
	peek->in_use = false;
	peek->held = 0;
	peek->backing[0].map.end = 0;
	peek->backing[1].map.end = 0;
}

void eh_peek_close(struct eh_peek *peek);

static inline unsigned int eh_peek_place(u64 addr)
{
	return addr / PAGE_SIZE % EH_PEEK_PAGES;
}

/* The page that is held for all @size bytes at @addr, in the mapping at @mapping; or NULL. */
static __always_inline const struct eh_page *eh_peek_find(const struct eh_peek *peek, u64 mapping,
							  u64 addr, unsigned int size)
{
	const struct eh_page *page = &peek->pages[eh_peek_place(addr)];

	return peek->held & BIT(eh_peek_place(addr)) && addr - page->addr <= PAGE_SIZE - size &&
	       page->mapping == mapping ? page : NULL;
}

/* eh_mapping_find() at @addr, with no wait. Returns false if it cannot be done just now. */
bool eh_backing_find(u64 addr, struct eh_backing *backing);

/* Get the page at the file offset @pos, whether or not that is mapped. */
bool eh_page_at_offset(struct eh_page *page, const struct eh_backing *backing, u64 pos);

/* Get the page at @addr, unless the process has its own copy of it. */
bool eh_page_at_address(struct eh_page *page, const struct eh_backing *backing, u64 addr);

void eh_page_put(struct eh_page *page);

#endif /* _EH_FRAME_PEEK_H */
