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

#include <linux/sched.h>
#include <linux/uaccess.h>
#include <linux/unaligned.h>
#include <linux/unroll.h>

#include "../limits.h"
#include "mapping.h"
#include "peek.h"

#define EH_BLOCK_SIZE	64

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
 *         EH_REGION_FILE it is any address at which @file is mapped
 * @size: a word can be read at any offset from @start below this; may be 0
 * @span: the same, if a plain load can reach it; or 0
 * @file: the only file that may be read from storage
 * @kind: an &enum eh_region_kind
 * @flags: those of EH_MAP_UNSTABLE that any mapping that was read has had, and
 *         the two below
 */
struct eh_region {
	u64 start;
	u64 size;
	u64 span;
	struct eh_file file;
	u32 kind;
	u32 flags;
};

/* It has gone on from one mapping to another, as from an ELF header to the tables. */
#define EH_REGION_MOVED	BIT(16)

/* It has gone on to a third, or what was read would mean something else at another address. */
#define EH_REGION_LOCAL	BIT(17)

/* What a walk had to go without. */
enum eh_lacked {
	EH_LACKED_PAGE		= BIT(1),	/* a page that is not in memory */
	EH_LACKED_BUDGET	= BIT(2),	/* for work on tables */
	EH_LACKED_RESERVE	= BIT(3),	/* for any work at all */
	EH_LACKED_MAPPINGS	= BIT(4),	/* they were being changed */
	EH_LACKED_ROW		= BIT(5),	/* budget, for a row that could be cached */
};

/**
 * struct eh_reader - reads for one walk
 * @stack: the stack, and whatever else rules point at
 * @mm: the task's address space
 * @remote: set only if the task is not the current one
 * @mode: what it may do
 * @budget: what is left of EH_BUDGET
 * @reserve: the part of it that work on tables may not use
 * @slice_end: the value of @budget at which to pause and check the limits
 * @invested: how much of what it has spent went into an index that was kept
 * @waits: what is left of EH_MAX_WAITS
 * @failed_reads: how many reads have failed, for a reason that may pass
 * @wanted_memory: it has asked for memory for a cache, whether or not it got any
 * @blind: since this was cleared, it has been unable to look up a mapping or to pay for
 *         any work. It stays clear in a remote walk, which can start again instead
 * @lacked: a set of &enum eh_lacked
 * @peek: set only for EH_IMMEDIATE
 */
struct eh_reader {
	struct eh_region stack;
	struct mm_struct *mm;
	const struct eh_remote *remote;
	enum eh_mode mode;
	int budget;
	int reserve;
	int slice_end;
	int invested;
	int waits;
	unsigned int failed_reads;
	bool wanted_memory;
	bool blind;
	u8 lacked;
	struct eh_peek *peek;
};

static inline void eh_reader_open(struct eh_reader *r, enum eh_mode mode)
{
	r->stack = (struct eh_region){ .kind = EH_REGION_STACK };
	r->mm = current->mm;
	r->remote = NULL;
	r->mode = mode;
	r->budget = EH_BUDGET;
	r->reserve = EH_BUDGET_RESERVE;
	r->slice_end = EH_BUDGET - EH_BUDGET_SLICE;
	r->invested = 0;
	r->waits = EH_MAX_WAITS;
	r->failed_reads = 0;
	r->wanted_memory = false;
	r->blind = false;
	r->lacked = 0;
	pagefault_disable();
}

/* The caller ends this walk with eh_peek_close(), as well as eh_reader_close(). */
static inline void eh_reader_open_immediate(struct eh_reader *r, struct eh_peek *peek)
{
	eh_reader_open(r, EH_IMMEDIATE);
	r->budget = EH_IMMEDIATE_BUDGET;
	r->reserve = EH_IMMEDIATE_RESERVE;
	r->slice_end = EH_IMMEDIATE_RESERVE;
	r->peek = peek;
	eh_peek_open(peek);
}

static inline bool eh_is_immediate(const struct eh_reader *r)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_IMMEDIATE) && r->mode == EH_IMMEDIATE;
}

static inline void eh_reader_close(struct eh_reader *r)
{
	pagefault_enable();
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

/* Note that work was given up for want of budget. */
static inline enum eh_reason eh_lack_budget(struct eh_reader *r)
{
	r->lacked |= EH_LACKED_BUDGET;
	return EH_OVER_BUDGET;
}

/* eh_mapping_find(), paid for. A failure leaves @map as it was, or zero. */
enum eh_reason eh_find_mapping(struct eh_reader *r, u64 addr, enum eh_side side,
			       struct eh_mapping *map);

/* eh_mappings_unchanged(), paid for. This does not sleep. */
static inline bool eh_still_mapped(struct eh_reader *r, const struct eh_mapping *first,
				   const struct eh_mapping *second)
{
	if (!IS_ENABLED(CONFIG_UNWIND_USER_NOWAIT) || r->budget < EH_COST_MAPPING)
		return false;
	eh_debit(r, EH_COST_MAPPING);
	return eh_mappings_unchanged(first, second);
}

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
	if (eh_is_immediate(r) && r->peek->in_use && map->file.mount)
		eh_region_leave(region);
}

/* The same, if @map is fit for @region. */
bool eh_region_admit(struct eh_reader *r, struct eh_region *region, const struct eh_mapping *map);

static __always_inline bool eh_region_holds(const struct eh_region *region, u64 addr)
{
	return untagged_addr(addr) - region->start < region->size;
}

/* Load a 32-bit number, or 64-bit ones, from an address that a region is known to hold. */
static __always_inline bool eh_load(u64 addr, u64 *val, unsigned int size)
{
	const u64 __user *ptr = (const u64 __user *)(unsigned long)addr;

	scoped_user_read_access_size(ptr, size, fault) {
		if (size == 4)
			unsafe_get_user(*val, (const u32 __user *)ptr, fault);
		unrolled_count(8)
		for (unsigned int i = 0; i < size / 8; i++)
			unsafe_get_user(val[i], ptr + i, fault);
	}
	return true;
fault:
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

/* Read the first four bytes of @map, which may be of any file, if their page is present. */
bool eh_read_magic(struct eh_reader *r, const struct eh_mapping *map, u32 *magic);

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
	/* A search of a table that is not mapped comes this way at every turn. */
	if (size == 4 && eh_is_immediate(r)) {
		const struct eh_page *page = eh_peek_find(r->peek, region->start, addr, 4);

		if (page) {
			*val = get_unaligned_le32(page->bytes + addr % PAGE_SIZE);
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
