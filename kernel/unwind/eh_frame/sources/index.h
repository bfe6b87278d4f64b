/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_INDEX_H
#define _EH_FRAME_INDEX_H

#include <linux/spinlock.h>

/**
 * struct eh_index - search tables for the objects that come without one
 * @lock: taken to change @chunks, which is read under RCU
 * @chunks: the pieces of all those tables
 */
struct eh_index {
	spinlock_t lock;	/* see above */
	struct eh_index_chunk __rcu *chunks;
};

/* This returns @index. */
struct eh_index *eh_index_init(struct eh_index *index);
void eh_index_empty(struct eh_index *index);

#endif /* _EH_FRAME_INDEX_H */
