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
 * The addresses pass only the checks that need no mapping. But a stack that frame
 * pointers alone would give must not be lost.
 *
 * Return: how many steps it took.
 */
unsigned int eh_walk_unchecked(struct eh_walk *walk, unsigned long *ips, unsigned int room);

/*
 * A table has led to @walk->frame, whose address then failed its checks. If that is only
 * because they could not be made, stop the walk there and return true.
 */
bool eh_walk_stop_at_caller(struct eh_walk *walk);

/* Did @walk end only because it could not check any more addresses? */
static inline bool eh_walk_was_stopped(const struct eh_walk *walk)
{
	return unlikely(walk->stopped);
}

#endif /* _EH_FRAME_UNCHECKED_H */
