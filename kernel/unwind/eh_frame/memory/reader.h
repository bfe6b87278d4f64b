/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way into the task's memory, and the budget that pays for a walk.
 *
 * A read stays inside a mapping that was looked up, and page faults are
 * disabled from the start of a walk to its end. So a read cannot grow a stack,
 * touch a device or wait for userfaultfd, as get_user() could.
 */
#ifndef _EH_FRAME_READER_H
#define _EH_FRAME_READER_H

#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/unaligned.h>
#include <linux/unroll.h>

#include "../limits.h"
#include "mapping.h"
#include "pages.h"

struct eh_remote;

enum eh_region_kind {
	EH_REGION_STACK,	/* any ordinary memory */
	EH_REGION_CODE,		/* the mappings of one file, or a copy of them */
	EH_REGION_TABLES,	/* the same, but reading cannot draw on the reserve */
	EH_REGION_FILE,		/* the file itself, with offsets for addresses */
};

/**
 * struct eh_region - what a series of reads may touch
 * @start: the start of the mapping that was last read, which was found fit. For
 *         EH_REGION_FILE it is any address at which @file is mapped, and while
 *         &eh_reader.layout is set it is that
 * @size: a word can be read at any offset from @start below this; may be 0
 * @span: the same, if a plain load can reach it; or 0
 * @file: the only file that may be read from storage
 * @kind: an &enum eh_region_kind
 */
struct eh_region {
	u64 start;
	u64 size;
	u64 span;
	u64 file;
	u32 kind;
};

/* What a walk had to go without. */
enum eh_lacked {
	EH_LACKED_PAGE		= BIT(0),	/* a page that is not in memory */
	EH_LACKED_BUDGET	= BIT(1),
	EH_LACKED_MAPPINGS	= BIT(2),	/* they were being changed */
	EH_LACKED_CACHE		= BIT(3),	/* room in the cache for a file or a row */
	EH_LACKED_INDEX		= BIT(4),	/* the index of a cached file */
};

/**
 * struct eh_reader - reads for one walk
 * @stack: the stack, and whatever else rules point at
 * @mm: the task's address space
 * @remote: set only if the task is not the current one
 * @file: set only in a fetch, which has this one file and no address space
 * @layout: if not 0, code and tables are read from the cached file that has this id, by
 *          the addresses that it was linked at. No read then depends on the process
 * @find_layout: finds that file, under RCU. It returns NULL once the file has gone
 * @mode: what it may do
 * @granted: the budget that the walk started with
 * @budget: what is left of that
 * @reserve: the part of it that work on tables may not use
 * @slice_end: the value of @budget at which to pause and check the limits
 * @waits: what is left of EH_MAX_WAITS
 * @failed_reads: how many reads have failed, for a transient reason
 * @blind: since this was cleared, it has been unable to look up a mapping or to pay for
 *         any work. It stays clear in a remote walk, which can start again instead
 * @lacked: a set of &enum eh_lacked
 * @pages: what it holds of the page cache
 */
struct eh_reader {
	struct eh_region stack;
	struct mm_struct *mm;
	const struct eh_remote *remote;
	struct file *file;
	u64 layout;
	const struct eh_layout *(*find_layout)(u64 id);
	enum eh_mode mode;
	int granted;
	int budget;
	int reserve;
	int slice_end;
	int waits;
	unsigned int failed_reads;
	bool blind;
	u8 lacked;
	struct eh_pages pages;
};

static inline bool eh_is_immediate(const struct eh_reader *r)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_IMMEDIATE) && r->mode == EH_IMMEDIATE;
}

static __always_inline void eh_reader_grant(struct eh_reader *r, int budget, int reserve)
{
	r->granted = budget;
	r->budget = budget;
	r->reserve = reserve;
	r->slice_end = max(budget - EH_BUDGET_SLICE, reserve);
}

static __always_inline void eh_reader_open(struct eh_reader *r, enum eh_mode mode)
{
	r->stack = (struct eh_region){ .kind = EH_REGION_STACK };
	r->mm = current->mm;
	r->remote = NULL;
	r->file = NULL;
	r->layout = 0;
	r->mode = mode;
	if (mode == EH_IMMEDIATE)
		eh_reader_grant(r, EH_IMMEDIATE_BUDGET, EH_IMMEDIATE_RESERVE);
	else
		eh_reader_grant(r, EH_BUDGET, EH_BUDGET_RESERVE);
	r->waits = EH_MAX_WAITS;
	r->failed_reads = 0;
	r->blind = false;
	r->lacked = 0;
	r->pages.unmapped = false;
	r->pages.held = 0;
	r->pages.absent = 0;
	r->pages.backing[0].map.end = 0;
	r->pages.backing[1].map.end = 0;
	pagefault_disable();
}

static inline void eh_reader_close(struct eh_reader *r)
{
	struct eh_pages *pages = &r->pages;

	for (; IS_ENABLED(CONFIG_UNWIND_USER_NOWAIT) && pages->held; pages->held &= pages->held - 1)
		eh_page_put(&pages->pages[__ffs64(pages->held)], r->mode);
	pagefault_enable();
}

/* How much of its budget the walk has used. */
static inline int eh_spent(const struct eh_reader *r)
{
	return r->granted - r->budget;
}

enum eh_reason eh_end_slice(struct eh_reader *r, int cost, int floor);

/* Pay @cost, if that leaves @floor. This may reschedule, and notices a fatal signal. */
static inline enum eh_reason eh_spend(struct eh_reader *r, int cost, int floor)
{
	r->budget -= cost;
	return likely(r->budget >= r->slice_end) ? EH_OK : eh_end_slice(r, cost, floor);
}

/* Note @cost where the walk cannot reschedule. Its next payment takes the consequences. */
static __always_inline void eh_debit(struct eh_reader *r, int cost)
{
	r->budget -= cost;
}

/* Pay for work on tables. Once this has failed it always fails. */
static inline enum eh_reason eh_charge(struct eh_reader *r, int cost)
{
	return eh_spend(r, cost, r->reserve);
}

/* Note that the walk had to go without @what. */
static inline enum eh_reason eh_lack(struct eh_reader *r, enum eh_lacked what)
{
	r->lacked |= what;
	r->blind |= what == EH_LACKED_MAPPINGS && !r->remote;
	return what == EH_LACKED_BUDGET ? EH_OVER_BUDGET : EH_UNREADABLE;
}

/* eh_mapping_find(), paid for. A failure leaves @map as it was, or zero. */
enum eh_reason eh_find_mapping(struct eh_reader *r, u64 addr, enum eh_side side,
			       struct eh_mapping *map);

/* Spare @region the lookup of @map, which the caller has found fit for it. */
static inline void eh_region_enter(const struct eh_reader *r, struct eh_region *region,
				   const struct eh_mapping *map)
{
	region->start = map->start;
	region->size = map->flags & EH_MAP_READ ? map->end - map->start - (sizeof(u64) - 1) : 0;
	region->span = r->remote ? 0 : region->size;
}

/* Make the next read look its mapping up again. */
static inline void eh_region_leave(struct eh_region *region)
{
	region->size = 0;
	region->span = 0;
}

/* eh_region_enter() for pages that may be in the page cache and not in the page tables. */
static inline void eh_region_enter_file(const struct eh_reader *r, struct eh_region *region,
					const struct eh_mapping *map)
{
	eh_region_enter(r, region, map);
	if (r->layout)
		region->start = r->layout;
	if (r->layout || (r->pages.unmapped && map->file))
		eh_region_leave(region);
}

static __always_inline bool eh_region_holds(const struct eh_region *region, u64 addr)
{
	return untagged_addr(addr) - region->start < region->size;
}

/* Load a 32-bit number, or 64-bit ones, from an address that a region is known to hold. */
static __always_inline bool eh_load(u64 addr, u64 *val, unsigned int size)
{
	const u64 __user *ptr = (const u64 __user *)(unsigned long)addr;

	if (can_do_masked_user_access())
		ptr = masked_user_access_begin(ptr);
	else if (!user_read_access_begin(ptr, size))
		return false;
	if (size == 4)
		unsafe_get_user(*val, (const u32 __user *)ptr, fault);
	unrolled_count(8)
	for (unsigned int i = 0; i < size / 8; i++)
		unsafe_get_user(val[i], ptr + i, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

/*
 * The inline half of eh_read(). It fails if the mapping has yet to be looked up
 * or the page is not present.
 */
static __always_inline bool eh_try_read(const struct eh_region *region, u64 addr, u64 *val,
					unsigned int size)
{
	return likely(untagged_addr(addr) - region->start < region->span) &&
	       (size == 4 || !(size % 8)) && eh_load(addr, val, size);
}

/*
 * eh_held_bytes(), after eh_try_read() has failed. The page may be held for another region of
 * the mapping. One that still reads inline has just taken a fault, and has to go and pay for it.
 */
static __always_inline const u8 *eh_try_held(const struct eh_reader *r,
					     const struct eh_region *region, u64 addr,
					     unsigned int size)
{
	return region->span ? NULL : eh_held_bytes(&r->pages, region->start, addr, size);
}

/* Read the first four bytes of @map, which may be of any file, if their page is present. */
bool eh_read_magic(struct eh_reader *r, const struct eh_mapping *map, u32 *magic);

/* For reader.c and pages.c. All @size bytes are in one page. */
enum eh_reason eh_pay(struct eh_reader *r, const struct eh_region *region, int cost);
enum eh_reason eh_count_wait(struct eh_reader *r, int ret);
enum eh_reason eh_admit(const struct eh_reader *r, struct eh_region *region,
			const struct eh_mapping *map);
enum eh_reason eh_peek(struct eh_reader *r, struct eh_region *region, u64 addr, void *buf,
		       unsigned int size);

enum eh_reason eh_read_slow(struct eh_reader *r, struct eh_region *region, u64 addr, u64 *val,
			    unsigned int size);

/**
 * eh_read() - read from the task's memory
 * @r: the reader
 * @region: what the bytes are a part of
 * @addr: where they are
 * @val: the result; a number of less than 8 bytes is zero-extended
 * @size: from 1 to 8; or EH_BLOCK_SIZE, if all of that is in one page
 *
 * Return: EH_OK; EH_BAD_TABLE if @addr is in another object's file; or a reason
 * that may pass.
 */
static __always_inline enum eh_reason eh_read(struct eh_reader *r, struct eh_region *region,
					      u64 addr, u64 *val, unsigned int size)
{
	u64 copy __uninitialized;
	enum eh_reason reason;

	if (likely(eh_try_read(region, addr, val, size)))
		return EH_OK;
	/* A search of a table in the page cache comes this way at every turn. */
	if (size == 4) {
		const u8 *bytes = eh_try_held(r, region, addr, 4);

		if (bytes) {
			*val = get_unaligned_le32(bytes);
			return EH_OK;
		}
	}
	if (size == EH_BLOCK_SIZE)
		return eh_read_slow(r, region, addr, val, size);

	/* Going through a copy lets the caller's variable stay in a register. */
	reason = eh_read_slow(r, region, addr, &copy, size);
	*val = copy;
	return reason;
}

#endif /* _EH_FRAME_READER_H */
