/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk at the event itself. It is the same walk, with a reader that never
 * waits, a small budget, and all that it needs set aside beforehand.
 */
#ifndef _EH_FRAME_IMMEDIATE_H
#define _EH_FRAME_IMMEDIATE_H

#include "../sources/cfi.h"
#include "../sources/paths.h"
#include "walk.h"

/**
 * struct eh_immediate - room for one walk, which an NMI's stack does not have
 * @walk: the walk
 * @peek: its way into the page cache
 * @spare_map: for what it opens, if the process's cache cannot take that
 * @machine: for running call frame instructions
 * @search: for reading code
 */
struct eh_immediate {
	struct eh_walk walk;
	struct eh_peek peek;
	u64 spare_map[EH_SPARE_MAP_SIZE / sizeof(u64)];
	union {
		struct eh_cfi_machine machine;
		struct eh_search search;
	};
};

/* Open @room->walk's reader and lookup. Its ABI must be set, and @cache may be NULL. */
void eh_immediate_open(struct eh_immediate *room, struct eh_cache *cache, bool shares);

/* Is the top frame's return address in the link register, and in no other place? */
bool eh_walk_in_leaf(const struct eh_walk *walk);

#endif /* _EH_FRAME_IMMEDIATE_H */
