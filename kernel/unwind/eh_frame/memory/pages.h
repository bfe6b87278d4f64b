/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading from the page cache, with no wait. The rows of a cached file are made from
 * there and nowhere else. And a walk at the event turns to it when a mapping has no
 * page-table entries yet, as in a new or forked process.
 */
#ifndef _EH_FRAME_PAGES_H
#define _EH_FRAME_PAGES_H

#include <linux/string.h>
#include <asm/page.h>

#include "../limits.h"
#include "mapping.h"

#define EH_BLOCK_SIZE	64

struct folio;

/**
 * struct eh_segment - whole pages of a file that a program header loads read-only
 * @start: the first address, as linked
 * @end: the address after the last
 * @offset: the file offset of @start
 * @is_code: the segment is executable
 */
struct eh_segment {
	u64 start;
	u64 end;
	u64 offset;
	bool is_code;
};

/**
 * struct eh_layout - a file as its own program headers would map it
 * @file: as in &struct eh_mapping
 * @gone: the inode may have been written or evicted, and @file must not be followed
 * @count: how many @segments there are
 * @segments: the segments
 */
struct eh_layout {
	u64 file;
	bool gone;
	unsigned int count;
	struct eh_segment segments[EH_MAX_SEGMENTS];
};

static inline const struct eh_segment *eh_segment_at(const struct eh_layout *layout, u64 addr)
{
	for (unsigned int i = 0; i < layout->count; i++) {
		if (addr >= layout->segments[i].start && addr < layout->segments[i].end)
			return &layout->segments[i];
	}
	return NULL;
}

/**
 * struct eh_backing - a mapping, and whether its page cache may be read
 * @map: the mapping
 * @has_pages: its file is a regular one, which the task has the right to read
 * @seq: the version of the address space in which that was so
 */
struct eh_backing {
	struct eh_mapping map;
	bool has_pages;
	unsigned int seq;
};

/**
 * struct eh_page - a page that can be read with plain loads
 * @bytes: where the kernel has it
 * @folio: what is held to keep it there, or NULL
 * @addr: the address that the walk knows it by
 * @region: &eh_region.start of the region that it was read for
 */
struct eh_page {
	const u8 *bytes;
	struct folio *folio;
	u64 addr;
	u64 region;
};

/**
 * struct eh_pages - the pages that one walk holds
 * @unmapped: a page was missing from the page tables. As a rule more will be, and
 *            a fault costs more than a look in the page cache
 * @absent: the page that has just been found missing, while the page cache is asked for it; or 0
 * @held: a bit for each of @pages that is in use
 * @pages: those that were last read, indexed by eh_page_index()
 * @backing: the mappings that were last read for tables, and for code
 */
struct eh_pages {
	bool unmapped;
	u32 held;
	u64 absent;
	struct eh_page pages[EH_PEEK_PAGES];
	struct eh_backing backing[2];
};

static inline unsigned int eh_page_index(u64 addr)
{
	return addr / PAGE_SIZE % EH_PEEK_PAGES;
}

/* The @size bytes at @addr, if their page is held for the region at @region; or NULL. */
static __always_inline const u8 *eh_held_bytes(const struct eh_pages *pages, u64 region, u64 addr,
					       unsigned int size)
{
	const struct eh_page *page = &pages->pages[eh_page_index(addr)];

	return pages->held & BIT(eh_page_index(addr)) && addr - page->addr <= PAGE_SIZE - size &&
	       page->region == region ? page->bytes + addr % PAGE_SIZE : NULL;
}

/* memcpy(), with the usual sizes inline. */
static __always_inline void eh_copy(void *to, const u8 *from, unsigned int size)
{
	if (size == 8)
		memcpy(to, from, 8);
	else if (size == EH_BLOCK_SIZE)
		memcpy(to, from, EH_BLOCK_SIZE);
	else
		memcpy(to, from, size);
}

/* The caller of these three holds the RCU read lock. @pos is a multiple of the page size. */
bool eh_page_get(struct eh_page *page, u64 file, u64 pos);
bool eh_backing_find(u64 addr, struct eh_backing *backing);
bool eh_backing_get_page(struct eh_page *page, const struct eh_backing *backing, u64 pos);

void eh_page_put(struct eh_page *page, enum eh_mode mode);

#endif /* _EH_FRAME_PAGES_H */
