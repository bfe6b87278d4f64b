/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The task that is unwound: what befalls it, and what the unwinder does in it.
 */
#ifndef EH_FRAME_TASK_H
#define EH_FRAME_TASK_H

#include "mapping.h"

#define MAX_FRAMES	510

struct eh_abi;
struct eh_cache;
struct eh_regs;

/* Counted here, so that the budget is judged by more than its own books. */
struct work {
	unsigned long loads;
	unsigned long failed_loads;
	unsigned long lookups;
	unsigned long faults;
	unsigned long file_reads;
	unsigned long sorted;
	unsigned long reschedules;
	unsigned long locks;
};

/**
 * struct task - the one task
 * @killed: it has a fatal signal
 * @failing_allocations: each allocation shifts one bit out, and fails if it is set
 * @allocations: how many are live
 * @work: what the last walk did
 */
struct task {
	bool killed;
	u64 failing_allocations;
	unsigned int allocations;
	struct work work;
};

extern struct task task;

/**
 * struct chain - the result of a walk
 * @count: how many addresses
 * @end: the error that ended it
 * @spent: how much of the budget it used
 * @hits: rows that came from the cache
 * @misses: rows that did not
 * @ips: the addresses
 * @exact: a bit for each, set if it was interrupted
 */
struct chain {
	unsigned int count;
	int end;
	int spent;
	unsigned int hits;
	unsigned int misses;
	unsigned long ips[MAX_FRAMES];
	u64 exact[MAX_FRAMES / 64 + 1];
};

/* Walk as kernel/unwind/user.c does: by the tables, or else by the frame pointer. */
void task_walk(const struct eh_abi *abi, struct eh_cache *cache, const struct eh_regs *regs,
	       u64 ip, struct chain *chain);

/* Abort unless the task may sleep, and holds no lock. */
void task_might_block(void);

/* Abort unless page faults are disabled. */
void task_must_not_fault(void);

/* Abort if the walk that gave @chain did work that it did not pay for. */
void task_check_work(const struct chain *chain);

bool chains_equal(const struct chain *a, const struct chain *b);

#endif /* EH_FRAME_TASK_H */
