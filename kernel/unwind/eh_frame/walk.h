/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of one walk up one stack.
 *
 * The errors that end a walk are listed in <linux/unwind_eh_frame.h>.
 */
#ifndef _EH_FRAME_WALK_H
#define _EH_FRAME_WALK_H

#include <linux/compiler.h>
#include <linux/errno.h>

#include "limits.h"
#include "object.h"
#include "row.h"

struct eh_cache;
struct eh_index_chunk;

struct eh_memo {
	u64 ip;
	struct eh_packed_row row;
};

/**
 * struct eh_walk - one walk
 * @abi: the task's ABI
 * @cache: the process's cache, or NULL
 * @ip: the current frame's address
 * @exact: @ip was interrupted, and is not a return address
 * @seq: eh_mapping_seq() when the walk began
 * @packed: the row for @ip
 * @stack: the window for the stack, and whatever else rules point at
 * @regs: the current frame's registers
 * @lowest_sp: the lowest stack pointer so far, as far as frame records tell
 * @record_end: the end of the last frame record that was stepped by, or 0
 * @error: why @packed is EH_PACKED_FAILED
 * @slice: what is left of this slice of the budget
 * @budget: what is left after that
 * @hits: rows that came from the cache
 * @misses: rows that did not
 * @nr_memos: how many rows have been put in @memo
 * @object: the object that was last looked up
 * @row: the row for @ip, if @packed is EH_PACKED_GENERAL
 * @index: the index of unsorted tables, when there is no cache to hold it
 * @memo: dear rows, kept when there is no cache
 */
struct eh_walk {
	const struct eh_abi *abi;
	struct eh_cache *cache;
	u64 ip;
	bool exact;
	u32 seq;
	struct eh_packed_row packed;
	struct eh_window stack;
	struct eh_regs regs;
	u64 lowest_sp;
	u64 record_end;
	int error;
	int slice;
	int budget;
	unsigned int hits;
	unsigned int misses;
	unsigned int nr_memos;
	struct eh_object object;
	struct eh_row row;
	struct eh_index_chunk *index;
	struct eh_memo memo[EH_MEMO_ROWS];
};

/**
 * eh_walk_init() - begin a walk; the caller fills in @walk->regs
 * @walk: the walk, which need not be cleared
 * @abi: the task's ABI
 * @cache: the process's cache, or NULL
 */
void eh_walk_init(struct eh_walk *walk, const struct eh_abi *abi, struct eh_cache *cache);

/* Free what a walk holds. */
void eh_walk_finish(struct eh_walk *walk);

int eh_next_slice(struct eh_walk *walk);

/**
 * eh_charge() - pay for work from the budget; may sleep
 * @walk: the walk
 * @cost: a sum of EH_COST_*
 *
 * Return: 0, -ETIME or -EINTR. Once it has failed it always fails.
 */
static inline int eh_charge(struct eh_walk *walk, int cost)
{
	walk->slice -= cost;
	return likely(walk->slice >= 0) ? 0 : eh_next_slice(walk);
}

static inline int eh_budget_left(const struct eh_walk *walk)
{
	return walk->budget + walk->slice;
}

/* Would the same lookup fail in the same way next time? */
static inline bool eh_error_lasts(int err)
{
	return err != -EFAULT && err != -ETIME && err != -EINTR;
}

/* eh_mapping_find(), paid for. */
static inline int eh_find_mapping(struct eh_walk *walk, u64 addr, enum eh_side side,
				  struct eh_mapping *map)
{
	return eh_charge(walk, EH_COST_MAPPING) ?: eh_mapping_find(addr, side, map);
}

#endif /* _EH_FRAME_WALK_H */
