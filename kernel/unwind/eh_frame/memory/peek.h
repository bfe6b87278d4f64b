/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A new or forked process has no page-table entries for its tables, and a walk
 * at the event cannot make any. It peeks at the page cache instead.
 */
#ifndef _EH_FRAME_PEEK_H
#define _EH_FRAME_PEEK_H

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
 * struct eh_window - a part of a mapping that can be read with plain loads
 * @start: its first address
 * @size: its size; may be 0
 * @bytes: where the kernel has it
 * @folio: what is held to keep it there, or NULL
 */
struct eh_window {
	u64 start;
	u64 size;
	const u8 *bytes;
	struct folio *folio;
};

/**
 * struct eh_peek - one walk's way into the page cache
 * @in_use: a page was missing from the page tables. As a rule more will be, and
 *          to find that out by a fault costs more than to peek
 * @window: the pages that were last read
 * @backing: the mappings that were last read for tables, and for code
 */
struct eh_peek {
	bool in_use;
	struct eh_window window;
	struct eh_backing backing[2];
};

static inline void eh_peek_open(struct eh_peek *peek)
{
	peek->in_use = false;
	peek->window.size = 0;
	peek->window.folio = NULL;
	peek->backing[0].map.end = 0;
	peek->backing[1].map.end = 0;
}

/* eh_mapping_find() at @addr, with no wait. Returns false if it cannot be done just now. */
bool eh_backing_find(u64 addr, struct eh_backing *backing);

/* Move @window to the file offset @pos, whether or not that is mapped. */
bool eh_window_at_offset(struct eh_window *window, const struct eh_backing *backing, u64 pos);

/* Move @window to @addr, unless the process has its own copy of that page. */
bool eh_window_at_address(struct eh_window *window, const struct eh_backing *backing, u64 addr);

void eh_window_close(struct eh_window *window);

#endif /* _EH_FRAME_PEEK_H */
