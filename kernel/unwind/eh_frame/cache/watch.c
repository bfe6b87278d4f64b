// SPDX-License-Identifier: GPL-2.0
/*
 * What drops a file from the cache: a write to it, the eviction of its inode, and
 * memory pressure.
 */
#include <linux/fsnotify_backend.h>
#include <linux/init.h>
#include <linux/mm.h>
#include <linux/mm_inspect.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "cache.h"

struct watch {
	struct eh_cached cached;
	struct fsnotify_mark mark;
	struct rcu_head rcu;
};

static struct fsnotify_group *group;
static struct shrinker *shrinker;

/* How many watches have yet to be freed. */
static atomic_t watches;

static struct fsnotify_mark *mark_of(struct eh_cached *cached)
{
	return &container_of(cached, struct watch, cached)->mark;
}

static struct watch *watch_of(struct fsnotify_mark *mark)
{
	return container_of(mark, struct watch, mark);
}

struct eh_cached *eh_watch_start(struct file *file)
{
	struct watch *watch = kzalloc_obj(*watch, GFP_KERNEL | __GFP_NOWARN);
	struct inode *inode = file->f_mapping->host;

	if (!watch)
		return NULL;
	atomic_inc(&watches);
	fsnotify_init_mark(&watch->mark, group);
	watch->mark.flags |= FSNOTIFY_MARK_FLAG_NO_IREF;
	/*
	 * A store through a shared mapping raises no event. But the file is open for writing
	 * until that mapping goes, walks leave it alone meanwhile, and then it is closed.
	 */
	watch->mark.mask = FS_MODIFY | FS_CLOSE_WRITE;
	/* NFS and FUSE drop a changed file's pages when it is opened or read, with no event. */
	if (file->f_path.dentry->d_flags & DCACHE_OP_REVALIDATE)
		watch->mark.mask |= FS_OPEN | FS_ACCESS;
	/* Events go by the path, which can be overlayfs's. Its inode then holds the real one. */
	if (inode == file_inode(file))
		inode = d_inode(file->f_path.dentry);
	if (!fsnotify_add_inode_mark(&watch->mark, inode, 0))
		return &watch->cached;
	fsnotify_put_mark(&watch->mark);
	return NULL;
}

void eh_watch_stop(struct eh_cached *cached)
{
	fsnotify_destroy_mark(mark_of(cached), group);
}

void eh_watch_get(struct eh_cached *cached)
{
	refcount_inc(&mark_of(cached)->refcnt);
}

void eh_watch_put(struct eh_cached *cached)
{
	fsnotify_put_mark(mark_of(cached));
}

static void freeing_mark(struct fsnotify_mark *mark, struct fsnotify_group *unused)
{
	eh_cache_unlink(&watch_of(mark)->cached);
}

static int handle_event(struct fsnotify_mark *mark, u32 mask, struct inode *inode,
			struct inode *dir, const struct qstr *name, u32 cookie)
{
	freeing_mark(mark, group);
	/* With no reference left, the mark is being destroyed already. */
	if (refcount_inc_not_zero(&mark->refcnt))
		eh_cache_drop(&watch_of(mark)->cached);
	return 0;
}

static void free_watch(struct rcu_head *rcu)
{
	struct watch *watch = container_of(rcu, struct watch, rcu);

	eh_cache_release(&watch->cached);
	kfree(watch);
	if (atomic_dec_and_test(&watches))
		wake_up_var(&watches);
}

static void free_mark(struct fsnotify_mark *mark)
{
	call_rcu(&watch_of(mark)->rcu, free_watch);
}

static const struct fsnotify_ops ops = {
	.handle_inode_event	= handle_event,
	.freeing_mark		= freeing_mark,
	.free_mark		= free_mark,
};

static unsigned long count_pages(struct shrinker *self, struct shrink_control *sc)
{
	return DIV_ROUND_UP(READ_ONCE(eh_cache.bytes), PAGE_SIZE) ?: SHRINK_EMPTY;
}

static unsigned long scan_pages(struct shrinker *self, struct shrink_control *sc)
{
	const unsigned long before = count_pages(self, sc);

	/* Destroying a mark takes the group's lock, under which memory is allocated. */
	if (!(sc->gfp_mask & __GFP_FS) || before == SHRINK_EMPTY)
		return SHRINK_STOP;
	eh_cache_reclaim((before - min(before, sc->nr_to_scan)) * PAGE_SIZE);
	return before - min(before, READ_ONCE(eh_cache.bytes) / PAGE_SIZE);
}

int __init eh_cache_start(void)
{
	inspect_folio_init();
	shrinker = shrinker_alloc(0, "unwind-eh-frame");
	if (!shrinker)
		return -ENOMEM;
	group = fsnotify_alloc_group(&ops, FSNOTIFY_GROUP_DUPS);
	if (IS_ERR(group)) {
		shrinker_free(shrinker);
		return PTR_ERR(group);
	}
	eh_cache.limit = min(totalram_pages() * PAGE_SIZE / EH_CACHE_SHARE, EH_CACHE_MAX_BYTES);
	shrinker->count_objects = count_pages;
	shrinker->scan_objects = scan_pages;
	shrinker_register(shrinker);
	return 0;
}

void eh_cache_stop(void)
{
	shrinker_free(shrinker);
	eh_cache_reclaim(0);
	/* Another task may be in the middle of dropping a file, for a write or an eviction. */
	wait_var_event(&watches, !atomic_read(&watches));
	/* The last of the callbacks must also have returned. */
	fsnotify_wait_marks_destroyed();
	rcu_barrier();
	fsnotify_put_group(group);
}
