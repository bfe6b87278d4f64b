// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a walk out of the stretches of stack that it has passed.
 */
#include <linux/minmax.h>

#include "history.h"

static bool holds(const struct eh_stretch *stretch, u64 sp, u64 ip)
{
	return sp == stretch->high ? ip == stretch->ip : sp >= stretch->low && sp < stretch->high;
}

bool eh_history_allows(const struct eh_history *h, u64 from_sp, u64 from_ip, u64 sp, u64 ip)
{
	for (unsigned int i = 0; i < h->count; i++) {
		if (holds(&h->past[i], sp, ip))
			return false;
	}
	/* With no room to note another address at one stack pointer, a loop could hide there. */
	if (sp == from_sp && h->count == EH_MAX_STRETCHES && h->past[h->count - 1].high == sp)
		return false;
	return !holds(&(struct eh_stretch){ h->low, from_sp, from_ip }, sp, ip);
}

void eh_history_add(struct eh_history *h, u64 from_sp, u64 from_ip, u64 sp)
{
	struct eh_stretch ended = { h->low, from_sp, from_ip };

	if (likely(sp - from_sp - 1 < EH_MAX_RISE))
		return;

	/* Joining two stretches rules out what lies between them, which is on the safe side. */
	if (h->count == EH_MAX_STRETCHES) {
		const struct eh_stretch *last = &h->past[--h->count];

		if (last->high > ended.high)
			ended = *last;
		ended.low = min(last->low, h->low);
	}
	h->past[h->count++] = ended;
	h->low = sp;
}
