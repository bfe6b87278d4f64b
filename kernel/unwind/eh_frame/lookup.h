/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_LOOKUP_H
#define _EH_FRAME_LOOKUP_H

#include "cache.h"

/**
 * eh_lookup() - arrive at a frame, and find its row
 * @walk: the walk, with the frame's registers in place
 * @ip: the frame's address
 * @exact: it was interrupted there, and it is not a return address
 *
 * This comes before the frame is reported, because it is also what shows that
 * the address is code. Whatever then goes wrong with the tables is left in
 * @walk->packed, and ends the next step.
 *
 * Return: 0; -ENODATA for a return address of zero; -ENOEXEC if @ip is not in
 * an executable mapping; or a failure that may pass.
 */
int eh_lookup(struct eh_walk *walk, u64 ip, bool exact);

/* eh_lookup() of a return address, with a cache hit inline. */
static __always_inline int eh_lookup_call(struct eh_walk *walk, u64 ip)
{
	if (unlikely((ip - 1) >= EH_KEY_LIMIT - 1 || !eh_cache_find_call(walk, ip, 0)))
		return eh_lookup(walk, ip, false);

	walk->ip = ip;
	walk->exact = false;
	walk->hits++;
	return 0;
}

#endif /* _EH_FRAME_LOOKUP_H */
