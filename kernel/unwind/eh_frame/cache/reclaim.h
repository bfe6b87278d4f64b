/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Giving the caches back: under memory pressure, and at the system's bound.
 */
#ifndef _EH_FRAME_RECLAIM_H
#define _EH_FRAME_RECLAIM_H

#include <linux/spinlock.h>

#include "../memory/pool.h"

/* The size of any structure that starts with a struct eh_owner is at most this. */
#define EH_OWNER_SIZE	(256 + sizeof(spinlock_t) + sizeof(raw_spinlock_t))

enum eh_reclaimed {
	EH_RECLAIM_BUSY,	/* try again later */
	EH_RECLAIM_EMPTIED,	/* it holds nothing now, but is still in use */
	EH_RECLAIM_GONE,	/* it can no longer be found, and is to be freed */
};

/**
 * struct eh_owner - something that holds blocks, and lets go of them all at once
 * @block: its own memory
 * @lru: its place in its cgroup's list
 * @reclaim: lets go of the blocks. It may only try the locks that it needs
 * @used: a walk has used it since the shrinker last came by
 */
struct eh_owner {
	struct eh_block block;
	struct list_head lru;
	enum eh_reclaimed (*reclaim)(struct eh_owner *owner);
	bool used;
};

/* A structure that starts with an owner, of which only that is set; or NULL. */
void *eh_owner_new(struct eh_reader *reader, enum eh_reclaimed (*reclaim)(struct eh_owner *owner));

/* Offer @owner to the shrinker, unless it is on offer already. */
void eh_owner_offer(struct eh_owner *owner);

/* Take @owner away from the shrinker, and free it after a grace period. */
void eh_owner_free(struct eh_owner *owner);

/* If the caches are near the system's bound, reclaim some of them: soon, or at once. */
void eh_reclaim_if_full(void);
void eh_reclaim_now(void);

/* Reclaim all that can be, however little is held. */
void eh_reclaim_all(void);

/* How many owners have been reclaimed. */
extern atomic_long_t eh_reclaimed;

/* Most walks find the mark set, and so leave the cache line shared. */
static __always_inline void eh_owner_use(struct eh_owner *owner)
{
	if (unlikely(!READ_ONCE(owner->used)))
		WRITE_ONCE(owner->used, true);
}

#endif /* _EH_FRAME_RECLAIM_H */
