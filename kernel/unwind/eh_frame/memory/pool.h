/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory that outlives a walk. Each block is charged to the cgroup of the
 * task that asked for it, and all of them together have one bound.
 */
#ifndef _EH_FRAME_POOL_H
#define _EH_FRAME_POOL_H

#include <linux/atomic.h>
#include <linux/gfp_types.h>
#include <linux/types.h>

#include "reader.h"

/**
 * struct eh_block - the start of everything that eh_alloc() returns
 * @rcu: for freeing it
 * @size: its size in bytes, this header included
 */
struct eh_block {
	struct rcu_head rcu;
	size_t size;
};

extern atomic_long_t eh_pool_bytes;
extern unsigned long eh_pool_limit;

/* Count @size bytes against the bound. Returns how to allocate them, or 0 if @r may not. */
gfp_t eh_pool_take(struct eh_reader *r, size_t size);

/* A block of @size bytes, of which only the header is set; or NULL. */
void *eh_alloc(struct eh_reader *r, size_t size);

/* Free @block once no walk can be reading it. This does not sleep, but is not for an NMI. */
void eh_free(struct eh_block *block);

#endif /* _EH_FRAME_POOL_H */
