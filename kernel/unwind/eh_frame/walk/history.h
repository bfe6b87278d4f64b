/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a walk has been, so that it passes no frame twice.
 *
 * The stack pointer need not rise: signal handlers and coroutines have stacks
 * of their own, and a leaf may have no frame. So a walk is a series of
 * stretches, in each of which it does rise, and it must not re-enter any.
 */
#ifndef _EH_FRAME_HISTORY_H
#define _EH_FRAME_HISTORY_H

#include <linux/types.h>

#include "../limits.h"

/**
 * struct eh_stretch - frames whose stack pointers rise
 * @low: the stack pointer of the first
 * @high: that of the last
 * @ip: the address of the last, which tells it from a caller with the same @high
 */
struct eh_stretch {
	u64 low;
	u64 high;
	u64 ip;
};

/**
 * struct eh_history - the frames that a walk has passed
 * @low: where the stretch that it is in began
 * @count: how many stretches came before that
 * @past: those stretches
 */
struct eh_history {
	u64 low;
	unsigned int count;
	struct eh_stretch past[EH_MAX_STRETCHES];
};

/* Each step is from the frame at @from_sp and @from_ip to the one at @sp and @ip. */
bool eh_history_allows(const struct eh_history *h, u64 from_sp, u64 from_ip, u64 sp, u64 ip);
void eh_history_add(struct eh_history *h, u64 from_sp, u64 from_ip, u64 sp);

/* The lowest stack pointer above @sp that has been passed, or else @top. */
static inline u64 eh_history_ceiling(const struct eh_history *h, u64 sp, u64 top)
{
	for (unsigned int i = 0; i < h->count; i++) {
		if (h->past[i].low > sp && h->past[i].low < top)
			top = h->past[i].low;
	}
	return top;
}

#endif /* _EH_FRAME_HISTORY_H */
