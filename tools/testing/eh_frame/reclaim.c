// SPDX-License-Identifier: GPL-2.0
/*
 * The shrinker, with one list for all.
 */
#include "cache/reclaim.h"
#include "task.h"

static struct list_head lru = { &lru, &lru };
static DEFINE_SPINLOCK(lock);

void *eh_owner_new(struct eh_reader *reader, enum eh_reclaimed (*reclaim)(struct eh_owner *owner))
{
	struct eh_owner *owner = eh_alloc(reader, EH_OWNER_SIZE);

	if (owner)
		*owner = (struct eh_owner){ .block = owner->block, .reclaim = reclaim };
	return owner;
}

void eh_owner_offer(struct eh_owner *owner)
{
	spin_lock(&lock);
	if (!owner->lru.next) {
		owner->lru = (struct list_head){ &lru, lru.prev };
		lru.prev->next = &owner->lru;
		lru.prev = &owner->lru;
	}
	spin_unlock(&lock);
}

static void take_off_list(struct list_head *item)
{
	if (!item->next)
		return;
	item->prev->next = item->next;
	item->next->prev = item->prev;
	item->next = NULL;
}

void eh_owner_free(struct eh_owner *owner)
{
	spin_lock(&lock);
	take_off_list(&owner->lru);
	spin_unlock(&lock);
	eh_free(&owner->block);
}

unsigned int task_reclaim(void)
{
	unsigned int count = 0;

	spin_lock(&lock);
	for (struct list_head *item = lru.next, *next; item != &lru; item = next) {
		struct eh_owner *owner = container_of(item, struct eh_owner, lru);
		enum eh_reclaimed result = owner->reclaim(owner);

		next = item->next;
		if (result == EH_RECLAIM_BUSY)
			continue;
		take_off_list(item);
		if (result == EH_RECLAIM_GONE)
			eh_free(&owner->block);
		count++;
	}
	spin_unlock(&lock);
	return count;
}
