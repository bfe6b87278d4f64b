// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding whether an address may be read, and getting at a page that is not
 * present. The kinds of walk differ here, by the reader's mode.
 */
#include <linux/minmax.h>
#include <linux/nospec.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>

#include "reader.h"

enum eh_reason eh_end_slice(struct eh_reader *r, int cost, int floor)
{
	/* Only a long walk gets here, so a task that is being killed completes a short one. */
	bool killed = fatal_signal_pending(current);

	/* An immediate walk is always short. */
	if (eh_is_immediate(r))
		killed = false;
	if (killed || r->budget < floor) {
		r->lacked |= EH_LACKED_BUDGET;
		/* A deferred walk has enough in reserve for any chain of frame records. */
		r->blind |= !floor && eh_is_immediate(r);
		/* Work that is refused must not use up the reserve. */
		r->budget = min(r->budget + cost, floor);
		r->slice_end = r->granted;
		return killed ? EH_KILLED : EH_OVER_BUDGET;
	}

	if (r->mode < EH_MAY_NOT_SLEEP)
		cond_resched();
	r->slice_end = max(r->budget - EH_BUDGET_SLICE, r->reserve);
	return EH_OK;
}

enum eh_reason eh_pay(struct eh_reader *r, const struct eh_region *region, int cost)
{
	return eh_spend(r, cost, region->kind >= EH_REGION_TABLES ? r->reserve : 0);
}

static enum eh_reason find_mapping(struct eh_reader *r, u64 addr, enum eh_side side,
				   struct eh_mapping *map)
{
	if (side == EH_BELOW)
		eh_debit(r, EH_COST_SEARCH_BELOW);
	if (eh_mapping_find(r->mm, r->mode, addr, side, map))
		return EH_OK;
	/* Callers keep @map to save a lookup, and it may describe a VMA that was changing. */
	*map = (struct eh_mapping){};
	return eh_lack(r, EH_LACKED_MAPPINGS);
}

enum eh_reason eh_find_mapping(struct eh_reader *r, u64 addr, enum eh_side side,
			       struct eh_mapping *map)
{
	return eh_spend(r, EH_COST_MAPPING, 0) ?: find_mapping(r, addr, side, map);
}

/* Count the result of a call that may have waited for storage. */
enum eh_reason eh_count_wait(struct eh_reader *r, int ret)
{
	if (ret > 0 && !--r->waits)
		r->mode = EH_MAY_SLEEP;
	if (ret >= 0)
		return EH_OK;
	if (ret == -ENODATA)
		return EH_BAD_TABLE;
	return ret == -EINTR ? EH_KILLED : r->waits ? EH_UNREADABLE : EH_OVER_BUDGET;
}

/* Let @region read from @map, if it may. */
enum eh_reason eh_admit(const struct eh_reader *r, struct eh_region *region,
			const struct eh_mapping *map)
{
	if (!(map->flags & EH_MAP_READ))
		return EH_UNREADABLE;
	/* A program that copies its text to huge pages can leave its tables behind. */
	if (region->kind != EH_REGION_STACK && map->file != region->file &&
	    !(map->flags & EH_MAP_MEMORY) && (region->file || !(map->flags & EH_MAP_PROGRAM)))
		return EH_BAD_TABLE;
	eh_region_enter(r, region, map);
	return EH_OK;
}

static enum eh_reason enter(struct eh_reader *r, struct eh_region *region, u64 addr,
			    struct eh_mapping *map)
{
	return eh_pay(r, region, EH_COST_MAPPING) ?: find_mapping(r, addr, EH_AT, map) ?:
	       eh_admit(r, region, map);
}

/* A walk that may not fault can still use a page that the page cache has. */
static enum eh_reason read_unmapped(struct eh_reader *r, struct eh_region *region, u64 addr,
				    void *buf, unsigned int size)
{
	struct eh_mapping map __uninitialized;
	enum eh_reason reason = enter(r, region, addr, &map) ?:
				eh_pay(r, region, EH_COST_FILE_READ);

	if (reason)
		return reason;
	/* The process's own copy of the page may be in swap. */
	if (map.flags & EH_MAP_EDITED ||
	    !(map.flags & EH_MAP_MEMORY || map.file == region->file) ||
	    eh_mapping_read_file(r->mm, r->mode, addr, map.file, addr - map.start + map.offset,
				 buf, size))
		return eh_count_wait(r, -EFAULT);
	return EH_OK;
}

static enum eh_reason read_file(struct eh_reader *r, struct eh_region *region, u64 pos, void *buf,
				unsigned int size)
{
	enum eh_reason reason = eh_charge(r, EH_COST_FILE_READ);
	int ret;

	if (reason)
		return reason;
	ret = r->file ? eh_file_read(r->file, pos, buf, size) :
	      eh_mapping_read_file(r->mm, r->mode, region->start, region->file, pos, buf, size);
	return eh_count_wait(r, ret) ?: eh_charge(r, ret * EH_COST_FAULT);
}

static bool copy_remote(struct eh_reader *r, u64 addr, void *buf, unsigned int size)
{
	int err = eh_mapping_read_remote(r->mm, addr, buf, size);

	if (err == -EAGAIN)
		eh_lack(r, EH_LACKED_MAPPINGS);
	return !err;
}

static bool copy(struct eh_reader *r, u64 addr, void *buf, unsigned int size)
{
	if (r->remote)
		return copy_remote(r, untagged_addr(addr), buf, size);
	return !copy_from_user_nofault(buf, (const void __user *)(unsigned long)addr, size);
}

bool eh_read_magic(struct eh_reader *r, const struct eh_mapping *map, u32 *magic)
{
	return map->flags & EH_MAP_READ && copy(r, map->start, magic, sizeof(*magic));
}

static enum eh_reason peek_after_fault(struct eh_reader *r, struct eh_region *region, u64 addr,
				       void *buf, unsigned int size)
{
	enum eh_reason reason = eh_pay(r, region, EH_COST_TRAP);

	if (reason)
		return reason;
	r->pages.absent = addr & PAGE_MASK;
	reason = eh_peek(r, region, addr, buf, size);
	r->pages.absent = 0;
	r->pages.unmapped |= !reason;
	return reason ? eh_pay(r, region, 0) ?: eh_lack(r, EH_LACKED_PAGE) : EH_OK;
}

static enum eh_reason read_in_page(struct eh_reader *r, struct eh_region *region, u64 tagged,
				   void *buf, unsigned int size)
{
	enum eh_reason reason = eh_pay(r, region, EH_COST_LOAD);
	struct eh_mapping map __uninitialized;
	u64 addr = untagged_addr(tagged);
	int ret;

	if (reason)
		return reason;
	if (region->kind == EH_REGION_FILE)
		return eh_is_immediate(r) ? eh_peek(r, region, tagged, buf, size) :
					    read_file(r, region, tagged, buf, size);
	if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && r->layout)
		return eh_peek(r, region, tagged, buf, size);
	if (eh_is_immediate(r) && r->pages.unmapped && !eh_peek(r, region, addr, buf, size))
		return EH_OK;
	if (!eh_region_holds(region, addr & PAGE_MASK))
		reason = enter(r, region, addr, &map);

	for (int tries = 0; !reason; tries++) {
		/* Memory tagging needs the tag, but user access refuses one unless that is on. */
		if (copy(r, tagged, buf, size) || (addr != tagged && copy(r, addr, buf, size)))
			break;
		if (eh_is_immediate(r))
			return peek_after_fault(r, region, addr, buf, size);
		if (r->mode != EH_MAY_FAULT)
			return read_unmapped(r, region, addr, buf, size);

		reason = tries < EH_MAX_FAULT_TRIES ? eh_pay(r, region, EH_COST_FAULT) :
			 EH_UNREADABLE;
		if (reason)
			break;
		pagefault_enable();
		ret = eh_mapping_fault(r->mm, addr, region->file);
		pagefault_disable();
		/* Another thread holds the lock, so no fault was taken. */
		if (ret == -EAGAIN) {
			r->budget += EH_COST_FAULT - EH_COST_TRAP;
			return read_unmapped(r, region, addr, buf, size);
		}
		reason = eh_count_wait(r, ret);
	}
	return reason;
}

static noinline enum eh_reason read_pages(struct eh_reader *r, struct eh_region *region, u64 addr,
					  u64 *val, unsigned int size)
{
	/* A number can lie across two pages, and so across two mappings. */
	unsigned int first = min_t(u64, size, PAGE_SIZE - addr % PAGE_SIZE);
	enum eh_reason reason = read_in_page(r, region, addr, val, first);

	if (!reason && first != size)
		reason = read_in_page(r, region, addr + first, (u8 *)val + first, size - first);
	r->failed_reads += eh_is_transient(reason);
	return reason;
}

enum eh_reason eh_read_slow(struct eh_reader *r, struct eh_region *region, u64 addr, u64 *val,
			    unsigned int size)
{
	const u8 *bytes = eh_try_held(r, region, addr, size);
	enum eh_reason reason;

	*val = 0;
	if (region->kind == EH_REGION_FILE)
		return read_pages(r, region, addr, val, size);
	if (bytes) {
		eh_copy(val, bytes, size);
		return EH_OK;
	}
	if (!IS_ENABLED(CONFIG_UNWIND_USER_CACHE) || !r->layout ||
	    addr % PAGE_SIZE > PAGE_SIZE - size)
		return read_pages(r, region, addr, val, size);

	/* Each miss in a cached file comes this way several times. */
	reason = eh_peek(r, region, addr, val, size);
	r->failed_reads += eh_is_transient(reason);
	return reason;
}
