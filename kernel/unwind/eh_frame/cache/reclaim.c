// SPDX-License-Identifier: GPL-2.0
/*
 * The shrinker. Each owner is on the list of the cgroup that it is charged to,
 * and gets a second chance if it has been used since the last pass.
 */
#include <linux/init.h>
#include <linux/list_lru.h>
#include <linux/sched.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "reclaim.h"

atomic_long_t eh_reclaimed;

static struct kmem_cache *owners __ro_after_init;
static struct list_lru lru;

void *eh_owner_new(struct eh_reader *reader, enum eh_reclaimed (*reclaim)(struct eh_owner *owner))
{
	gfp_t gfp = owners ? eh_pool_take(reader, EH_OWNER_SIZE) : 0;
	struct eh_owner *owner = gfp ? kmem_cache_alloc_lru(owners, &lru, gfp) : NULL;

	if (owner) {
		*owner = (struct eh_owner){ .block.size = EH_OWNER_SIZE, .reclaim = reclaim };
		INIT_LIST_HEAD(&owner->lru);
	} else if (gfp) {
		atomic_long_sub(EH_OWNER_SIZE, &eh_pool_bytes);
	}
	return owner;
}

void eh_owner_offer(struct eh_owner *owner)
{
	list_lru_add_obj(&lru, &owner->lru);
}

void eh_owner_free(struct eh_owner *owner)
{
	list_lru_del_obj(&lru, &owner->lru);
	eh_free(&owner->block);
}

static enum lru_status isolate(struct list_head *item, struct list_lru_one *list, void *unused)
{
	struct eh_owner *owner = container_of(item, struct eh_owner, lru);
	enum eh_reclaimed result;

	if (READ_ONCE(owner->used)) {
		WRITE_ONCE(owner->used, false);
		return LRU_ROTATE;
	}

	result = owner->reclaim(owner);
	if (result == EH_RECLAIM_BUSY)
		return LRU_ROTATE;
	list_lru_isolate(list, item);
	if (result == EH_RECLAIM_GONE)
		eh_free(&owner->block);
	atomic_long_inc(&eh_reclaimed);
	return LRU_REMOVED;
}

static unsigned long count_owners(struct shrinker *shrinker, struct shrink_control *sc)
{
	return list_lru_shrink_count(&lru, sc) ?: SHRINK_EMPTY;
}

static unsigned long scan_owners(struct shrinker *shrinker, struct shrink_control *sc)
{
	return list_lru_shrink_walk(&lru, sc, isolate, NULL);
}

/* Reclaim starts an eighth under the bound, so that walks seldom meet that. */
static bool is_nearly_full(void)
{
	unsigned long limit = READ_ONCE(eh_pool_limit);

	return atomic_long_read(&eh_pool_bytes) > limit - limit / 8;
}

static enum lru_status isolate_if_full(struct list_head *item, struct list_lru_one *list,
				       void *unused)
{
	return is_nearly_full() ? isolate(item, list, NULL) : LRU_SKIP;
}

/*
 * A pass goes through the cgroups in a fixed order, and so has to be a whole one
 * if it is to be fair. The first may do no more than take away second chances.
 */
void eh_reclaim_now(void)
{
	for (int pass = 0; pass < 2 && is_nearly_full(); pass++) {
		list_lru_walk(&lru, isolate_if_full, NULL, list_lru_count(&lru));
		cond_resched();
	}
}

void eh_reclaim_all(void)
{
	for (int pass = 0; pass < 2; pass++)
		list_lru_walk(&lru, isolate, NULL, list_lru_count(&lru));
}

static void trim(struct work_struct *work)
{
	eh_reclaim_now();
}

static DECLARE_DELAYED_WORK(trim_work, trim);

void eh_reclaim_if_full(void)
{
	/* The delay bounds the share of a CPU that a process can make this take. */
	if (is_nearly_full())
		queue_delayed_work(system_dfl_wq, &trim_work, HZ / 10);
}

static int __init eh_reclaim_init(void)
{
	struct shrinker *shrinker = shrinker_alloc(SHRINKER_MEMCG_AWARE | SHRINKER_NUMA_AWARE,
						   "unwind-eh-frame");

	if (!shrinker || list_lru_init_memcg(&lru, shrinker)) {
		shrinker_free(shrinker);
		return -ENOMEM;
	}
	shrinker->count_objects = count_owners;
	shrinker->scan_objects = scan_owners;
	shrinker_register(shrinker);
	owners = kmem_cache_create("eh_frame_cache", EH_OWNER_SIZE, 0,
				   SLAB_ACCOUNT | SLAB_HWCACHE_ALIGN, NULL);
	return owners ? 0 : -ENOMEM;
}
subsys_initcall(eh_reclaim_init);
