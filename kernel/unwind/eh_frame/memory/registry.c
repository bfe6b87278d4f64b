// SPDX-License-Identifier: GPL-2.0
/*
 * The registrations are in a latched tree, which an NMI can search even if it has
 * interrupted a change. Changes are made under mmap_lock, which fork() holds too.
 * That also makes each CPU look at the process's mappings afresh.
 */
#include <linux/mm.h>
#include <linux/rbtree_latch.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/unwind_eh_frame.h>

#include "../limits.h"
#include "registry.h"

struct eh_registry {
	struct latch_tree_root tree;
	unsigned int count;
	u64 last_id;
};

struct registration {
	struct latch_tree_node node;
	struct eh_registration data;
	struct rcu_head rcu;
};

struct code_range {
	u64 start;
	u64 end;
};

static struct unwind_table *table_of(struct latch_tree_node *node)
{
	return &container_of(node, struct registration, node)->data.table;
}

static __always_inline bool is_before(struct latch_tree_node *a, struct latch_tree_node *b)
{
	return table_of(a)->code_start < table_of(b)->code_start;
}

static __always_inline int compare(void *key, struct latch_tree_node *node)
{
	const struct unwind_table *table = table_of(node);
	const struct code_range *range = key;

	if (range->end <= table->code_start)
		return -1;
	return range->start >= table->code_start + table->code_size;
}

static const struct latch_tree_ops ops = { .less = is_before, .comp = compare };

/* For the holder of mmap_lock. */
static struct registration *find(struct eh_registry *registry, u64 start, u64 end)
{
	struct code_range range = { start, end };
	struct latch_tree_node *node;

	node = registry ? latch_tree_find(&range, &registry->tree, &ops) : NULL;
	return node ? container_of(node, struct registration, node) : NULL;
}

enum eh_reason eh_registry_find(struct mm_struct *mm, u64 start, u64 end,
				struct eh_registration *found)
{
	/* This pairs with the release in insert(). */
	struct eh_registry *registry = smp_load_acquire(&mm->eh_frame_registry);
	struct code_range range = { start, end };

	if (likely(!registry))
		return EH_NO_TABLE;

	/* latch_tree_find() would try again for as long as another thread makes changes. */
	guard(rcu)();
	for (int tries = 0; tries < EH_MAX_REGISTRY_TRIES; tries++) {
		const unsigned int seq = read_seqcount_latch(&registry->tree.seq);
		struct latch_tree_node *node = __lt_find(&range, &registry->tree, seq & 1, compare);

		if (read_seqcount_latch_retry(&registry->tree.seq, seq))
			continue;
		if (node && found)
			*found = container_of(node, struct registration, node)->data;
		return node ? EH_OK : EH_NO_TABLE;
	}
	return EH_UNREADABLE;
}

static int insert(struct mm_struct *mm, const struct unwind_table *table)
{
	struct eh_registry *registry = mm->eh_frame_registry;
	struct registration *new;

	if (!registry) {
		registry = kzalloc_obj(*registry, GFP_KERNEL_ACCOUNT);
		if (!registry)
			return -ENOMEM;
		seqcount_latch_init(&registry->tree.seq);
		/* A walk that sees the registry must see that it is empty. */
		smp_store_release(&mm->eh_frame_registry, registry);
	}
	if (registry->count == EH_MAX_REGISTERED)
		return -ENOSPC;
	new = kzalloc_obj(*new, GFP_KERNEL_ACCOUNT);
	if (!new)
		return -ENOMEM;

	new->data = (struct eh_registration){ *table, ++registry->last_id };
	latch_tree_insert(&new->node, &registry->tree, &ops);
	registry->count++;
	return 0;
}

int eh_registry_add(const struct unwind_table *table)
{
	struct mm_struct *mm = current->mm;
	int err = -EEXIST;

	if (mmap_write_lock_killable(mm))
		return -EINTR;
	if (!find(mm->eh_frame_registry, table->code_start, table->code_start + table->code_size))
		err = insert(mm, table);
	mmap_write_unlock(mm);
	return err;
}

int eh_registry_remove(const struct unwind_table *table)
{
	struct mm_struct *mm = current->mm;
	struct registration *found;
	int err = -ENOENT;

	if (mmap_write_lock_killable(mm))
		return -EINTR;
	found = find(mm->eh_frame_registry, table->code_start, table->code_start + 1);
	if (found && found->data.table.code_start == table->code_start &&
	    found->data.table.code_size == table->code_size) {
		latch_tree_erase(&found->node, &mm->eh_frame_registry->tree, &ops);
		mm->eh_frame_registry->count--;
		kfree_rcu(found, rcu);
		err = 0;
	}
	mmap_write_unlock(mm);
	return err;
}

int unwind_eh_frame_dup_mm(struct mm_struct *mm, struct mm_struct *old)
{
	struct eh_registry *registry = old->eh_frame_registry;
	struct rb_node *node = registry ? rb_first(&registry->tree.tree[0]) : NULL;
	int err = 0;

	for (; node && !err; node = rb_next(node)) {
		err = fatal_signal_pending(current) ? -EINTR :
		      insert(mm, &rb_entry(node, struct registration, node.node[0])->data.table);
		cond_resched();
	}
	return err;
}

void unwind_eh_frame_free_mm(struct mm_struct *mm)
{
	struct eh_registry *registry = mm->eh_frame_registry;
	struct registration *each, *next;

	if (!registry)
		return;
	WRITE_ONCE(mm->eh_frame_registry, NULL);
	rbtree_postorder_for_each_entry_safe(each, next, &registry->tree.tree[0], node.node[0])
		kfree(each);
	kfree(registry);
}
