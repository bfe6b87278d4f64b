// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding whether an address may be read, and getting at a page that is not
 * present. The kinds of walk differ here, by the reader's mode.
 */
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "reader.h"

enum eh_reason eh_end_slice(struct eh_reader *r, int cost, int floor)
{
	/* Only a long walk gets here, so a task that is being killed completes a short one. */
	bool killed = fatal_signal_pending(current);

	if (killed || r->budget < floor) {
		/* Work that is refused must not use up the reserve. */
		r->budget = min(r->budget + cost, floor);
		r->slice_end = EH_BUDGET;
		return killed ? EH_KILLED : EH_OVER_BUDGET;
	}

	if (r->mode != EH_MAY_NOT_SLEEP)
		cond_resched();
	r->slice_end = max(r->budget - EH_BUDGET_SLICE, EH_BUDGET_RESERVE);
	return EH_OK;
}

void *eh_alloc(const struct eh_reader *r, size_t size)
{
	/* Reclaim can wait for storage. And no stack is worth an OOM kill. */
	return kvmalloc(size, (r->mode == EH_MAY_FAULT ? GFP_KERNEL | __GFP_NORETRY : GFP_NOWAIT) |
			      __GFP_ACCOUNT | __GFP_NOWARN);
}

static enum eh_reason pay(struct eh_reader *r, const struct eh_region *region, int cost)
{
	return eh_spend(r, cost, region->kind >= EH_REGION_TABLES ? EH_BUDGET_RESERVE : 0);
}

/* Count the result of a call that may have waited for storage. */
static enum eh_reason count_wait(struct eh_reader *r, int ret)
{
	if (ret > 0 && !--r->waits)
		r->mode = EH_MAY_SLEEP;
	if (ret >= 0)
		return EH_OK;
	if (ret == -ENODATA)
		return EH_BAD_TABLE;
	return ret == -EINTR ? EH_KILLED : r->waits ? EH_UNREADABLE : EH_OVER_BUDGET;
}

static bool may_read(const struct eh_region *region, const struct eh_mapping *map)
{
	/* A program that copies its text to huge pages can leave its tables behind. */
	if (!region->file.mount && map->flags & EH_MAP_PROGRAM)
		return true;
	return region->kind == EH_REGION_STACK || map->flags & EH_MAP_MEMORY ||
	       eh_same_file(&map->file, &region->file);
}

/* Look up the mapping at @addr, and let @region read from it if it may. */
static enum eh_reason enter(struct eh_reader *r, struct eh_region *region, u64 addr,
			    struct eh_mapping *map)
{
	enum eh_reason reason = pay(r, region, EH_COST_MAPPING) ?:
				eh_mapping_find(r->mode, addr, EH_AT, map);

	if (reason || !(map->flags & EH_MAP_READ))
		return reason ?: EH_UNREADABLE;
	if (!may_read(region, map))
		return EH_BAD_TABLE;

	region->flags |= eh_same_file(&map->file, &region->file) ? map->flags & EH_MAP_UNSTABLE :
								   EH_MAP_VOLATILE;
	eh_region_enter(region, map);
	return EH_OK;
}

/* A walk that may not fault can still use a page that the page cache has. */
static enum eh_reason read_unmapped(struct eh_reader *r, struct eh_region *region, u64 addr,
				    void *buf, unsigned int size)
{
	struct eh_mapping map __uninitialized;
	enum eh_reason reason = enter(r, region, addr, &map) ?: pay(r, region, EH_COST_FILE_READ);

	if (reason)
		return reason;
	/* The process's own copy of the page may be in swap. */
	if (map.flags & EH_MAP_EDITED ||
	    !(map.flags & EH_MAP_MEMORY || eh_same_file(&map.file, &region->file)) ||
	    eh_mapping_read_file(r->mode, addr, &map.file, addr - map.start + map.offset, buf, size))
		return count_wait(r, -EFAULT);
	return EH_OK;
}

static enum eh_reason read_file(struct eh_reader *r, struct eh_region *region, u64 pos, void *buf,
				unsigned int size)
{
	enum eh_reason reason = eh_charge(r, EH_COST_FILE_READ);
	int ret;

	if (reason)
		return reason;
	ret = eh_mapping_read_file(r->mode, region->start, &region->file, pos, buf, size);
	return count_wait(r, ret) ?: eh_charge(r, ret * EH_COST_FAULT);
}

static bool copy(u64 addr, void *buf, unsigned int size)
{
	return !copy_from_user_nofault(buf, (const void __user *)(unsigned long)addr, size);
}

static enum eh_reason read_in_page(struct eh_reader *r, struct eh_region *region, u64 tagged,
				   void *buf, unsigned int size)
{
	enum eh_reason reason = pay(r, region, EH_COST_LOAD);
	struct eh_mapping map __uninitialized;
	u64 addr = untagged_addr(tagged);

	if (!reason && region->kind == EH_REGION_FILE)
		return read_file(r, region, tagged, buf, size);
	if (!reason && !eh_region_holds(region, addr & PAGE_MASK))
		reason = enter(r, region, addr, &map);

	for (int tries = 0; !reason; tries++) {
		/* Memory tagging needs the tag, but user access refuses one unless that is on. */
		if (copy(tagged, buf, size) || (addr != tagged && copy(addr, buf, size)))
			break;
		if (r->mode != EH_MAY_FAULT)
			return read_unmapped(r, region, addr, buf, size);

		reason = tries < EH_MAX_FAULT_TRIES ? pay(r, region, EH_COST_FAULT) : EH_UNREADABLE;
		if (!reason) {
			pagefault_enable();
			reason = count_wait(r, eh_mapping_fault(addr, &region->file));
			pagefault_disable();
		}
	}
	return reason;
}

enum eh_reason eh_read_slow(struct eh_reader *r, struct eh_region *region, u64 addr, u64 *val,
			    unsigned int size)
{
	/* A number can lie across two pages, and so across two mappings. */
	unsigned int first = min_t(u64, size, PAGE_SIZE - addr % PAGE_SIZE);
	enum eh_reason reason;

	*val = 0;
	reason = read_in_page(r, region, addr, val, first);
	if (reason || first == size)
		return reason;
	return read_in_page(r, region, addr + first, (u8 *)val + first, size - first);
}
