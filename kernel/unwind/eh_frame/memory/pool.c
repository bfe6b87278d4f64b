// SPDX-License-Identifier: GPL-2.0
/*
 * Allocating and counting the memory of the caches.
 */
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "pool.h"

atomic_long_t eh_pool_bytes;
unsigned long eh_pool_limit __read_mostly = EH_CACHE_TOTAL;

gfp_t eh_pool_take(struct eh_reader *r, size_t size)
{
	r->wanted_memory = true;
	if (r->mode >= EH_MAY_NOT_SLEEP)
		return 0;
	if (atomic_long_add_return(size, &eh_pool_bytes) > READ_ONCE(eh_pool_limit)) {
		atomic_long_sub(size, &eh_pool_bytes);
		return 0;
	}
	/* Reclaim can wait for storage. And no stack is worth an OOM kill. */
	return (r->mode == EH_MAY_FAULT ? GFP_KERNEL | __GFP_NORETRY : GFP_NOWAIT) |
	       __GFP_ACCOUNT | __GFP_NOWARN;
}

void *eh_alloc(struct eh_reader *r, size_t size)
{
	gfp_t gfp = eh_pool_take(r, size);
	struct eh_block *block = gfp ? kvmalloc(size, gfp) : NULL;

	if (block)
		block->size = size;
	else if (gfp)
		atomic_long_sub(size, &eh_pool_bytes);
	return block;
}

static void free_block(struct rcu_head *rcu)
{
	kvfree(container_of(rcu, struct eh_block, rcu));
}

void eh_free(struct eh_block *block)
{
	atomic_long_sub(block->size, &eh_pool_bytes);
	/* kvfree_rcu() would batch it, and a cgroup at its limit needs the memory back now. */
	call_rcu(&block->rcu, free_block);
}
