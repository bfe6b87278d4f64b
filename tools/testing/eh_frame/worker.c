// SPDX-License-Identifier: GPL-2.0
/*
 * The cache's worker, which here runs in the walk's own thread, and its fsnotify marks.
 */
#include "space.h"
#include "task.h"
#include "walk/walk.h"

struct watch {
	struct eh_cached cached;
	int refs;
	bool is_marked;
	struct rcu_head rcu;
};

static struct watch *watch_of(struct eh_cached *cached)
{
	return container_of(cached, struct watch, cached);
}

struct eh_cached *eh_watch_start(struct file *file)
{
	struct watch *watch = kvmalloc(sizeof(*watch), GFP_KERNEL);

	if (!watch)
		return NULL;
	/* The mark has a reference of its own. */
	*watch = (struct watch){ .refs = 2, .is_marked = true };
	return &watch->cached;
}

void eh_watch_stop(struct eh_cached *cached)
{
	task_must_hold_no_lock();
	if (__atomic_exchange_n(&watch_of(cached)->is_marked, false, __ATOMIC_RELAXED))
		eh_watch_put(cached);
}

void eh_watch_get(struct eh_cached *cached)
{
	assert(__atomic_fetch_add(&watch_of(cached)->refs, 1, __ATOMIC_RELAXED) > 0);
}

static void free_watch(void *watch)
{
	eh_cache_release(watch);
	kvfree(watch);
}

void eh_watch_put(struct eh_cached *cached)
{
	struct watch *watch = watch_of(cached);

	if (!__atomic_sub_fetch(&watch->refs, 1, __ATOMIC_ACQ_REL))
		after_grace_period(&watch->rcu, free_watch, watch);
}

void task_write_file(u64 name)
{
	for (unsigned int i = 0; i < EH_CACHE_BUCKETS; i++) {
		for (struct eh_cached *cached = eh_cache.buckets[i], *next; cached; cached = next) {
			next = cached->next;
			if (cached->layout.file == name) {
				eh_watch_get(cached);
				eh_cache_drop(cached);
			}
		}
	}
}

unsigned int task_reclaim(void)
{
	const unsigned long before = READ_ONCE(eh_cache.reclaimed);
	const struct task was = task;

	task.mode = EH_MAY_FAULT;
	eh_cache_reclaim(0);
	task.mode = was.mode;
	task.work = was.work;
	return READ_ONCE(eh_cache.reclaimed) - before;
}

static void fetch(const struct eh_walk *asker, const struct eh_slot *slot)
{
	static __thread struct eh_walk walk;
	const struct eh_mapping *map = &slot->object.image.text;
	const struct area *area = space_find(slot->wanted);
	struct area file;
	u64 cost;

	if (!area || area->map.file != map->file)
		return;
	file = *area;
	eh_reader_open(&walk.reader, EH_MAY_FAULT);
	walk.reader.file = (struct file *)&file;
	eh_lookup_open(&walk.lookup, asker->abi, &walk.reader, asker->methods);
	task.helped += eh_fetch(&walk.lookup, slot->wanted - map->start + map->offset,
				slot->wanted_exact, &cost);
	eh_lookup_close(&walk.lookup);
	eh_reader_close(&walk.reader);
	/* The worker has no process to read from. */
	assert(!task.work.loads && !task.work.lookups && !task.work.faults && !space.folios_held);
}

unsigned int task_run_worker(const struct eh_walk *walk)
{
	static bool busy;
	const struct eh_view *view = &walk->lookup.view;
	const bool killed = task.killed;
	const enum eh_mode mode = task.mode;
	const struct work work = task.work;
	unsigned int count = 0;

	/* In the kernel, only one worker at a time serves an inode. */
	if (!view->wants || __atomic_exchange_n(&busy, true, __ATOMIC_ACQUIRE))
		return 0;
	task.mode = EH_MAY_FAULT;
	task.killed = false;
	task.helped = 0;
	for (const struct eh_slot *slot = view->slots; slot != view->slots + view->count; slot++) {
		if (slot->walk != view->walk || !slot->wanted)
			continue;
		count++;
		task.work = (struct work){};
		if (!task.no_worker)
			fetch(walk, slot);
	}
	task.mode = mode;
	task.killed = killed;
	task.work = work;
	__atomic_store_n(&busy, false, __ATOMIC_RELEASE);
	return count;
}

static void ATTRIBUTE(__constructor__) set_limit(void)
{
	eh_cache.limit = TASK_CACHE_LIMIT;
}
