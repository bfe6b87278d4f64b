/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk at the event itself. It is the same walk, with a reader that never
 * waits, a small budget, and all that it needs set aside beforehand.
 */
#ifndef _EH_FRAME_IMMEDIATE_H
#define _EH_FRAME_IMMEDIATE_H

#include "../sources/cfi.h"
#include "walk.h"

/**
 * struct eh_immediate - room for one walk, which an NMI's stack does not have
 * @walk: the walk
 * @peek: its way into the page cache
 * @objects: what it has opened, if the process has no cache yet
 * @machine: for running call frame instructions
 */
struct eh_immediate {
	struct eh_walk walk;
	struct eh_peek peek;
	struct eh_object objects[EH_CACHE_SPARE_OBJECTS];
	struct eh_cfi_machine machine;
};

/* Open @room->walk's reader and lookup. Its ABI must be set, and @cache may be NULL. */
void eh_immediate_open(struct eh_immediate *room, struct eh_cache *cache);

/* Is the top frame's return address in the link register, and in no other place? */
bool eh_walk_in_leaf(const struct eh_walk *walk);

/**
 * eh_walk_unchecked() - follow frame records as the stock kernel does
 * @walk: a walk that could not look up a mapping, or could not afford to
 * @ips: where to put each return address
 * @room: the most steps to take
 *
 * Nothing shows that these addresses are code. But a stack that frame pointers
 * alone would give must not be lost.
 *
 * Return: how many steps it took.
 */
unsigned int eh_walk_unchecked(struct eh_walk *walk, unsigned long *ips, unsigned int room);

/* Did @walk end, for @reason, only because it could not check any more addresses? */
static inline bool eh_walk_was_stopped(const struct eh_walk *walk, enum eh_reason reason)
{
	return walk->reader.lacked & (EH_LACKED_MAPPINGS | EH_LACKED_RESERVE) &&
	       reason != EH_OUTERMOST && reason != EH_FULL;
}

#endif /* _EH_FRAME_IMMEDIATE_H */
