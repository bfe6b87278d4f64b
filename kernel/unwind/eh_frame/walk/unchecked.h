/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_UNCHECKED_H
#define _EH_FRAME_UNCHECKED_H

#include "walk.h"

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
	unsigned int lacked = walk->reader.lacked;

	if (likely(!lacked) || reason == EH_OUTERMOST || reason == EH_FULL)
		return false;
	/* A remote walk can start again instead. */
	if (walk->reader.remote)
		return false;
	/* A deferred walk has enough in reserve for any chain of frame records. */
	return lacked & EH_LACKED_MAPPINGS ||
	       (lacked & EH_LACKED_RESERVE && eh_is_immediate(&walk->reader));
}

#endif /* _EH_FRAME_UNCHECKED_H */
