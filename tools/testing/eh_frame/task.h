/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The task that is unwound: what befalls it, and what the unwinder does in it.
 */
#ifndef EH_FRAME_TASK_H
#define EH_FRAME_TASK_H

#include "memory/mapping.h"

#define MAX_FRAMES	510
#define TASK_CACHE_LIMIT	(128 << 20)

enum caching { UNCACHED, CACHED };

struct eh_abi;
struct eh_regs;
struct eh_walk;

/* Counted here, so that the budget is judged by more than its own books. */
struct work {
	unsigned long loads;
	unsigned long failed_loads;
	unsigned long lookups;
	unsigned long faults;
	unsigned long waits;
	unsigned long file_reads;
	unsigned long peeks;
	unsigned long sorted;
	unsigned long reschedules;
	unsigned long locks;
};

/**
 * struct task - the current task; each thread is one
 * @killed: it has a fatal signal
 * @mode: what its walks may do
 * @no_fast_loop: its walks take every step by eh_step()
 * @no_worker: what its walks lack is not fetched
 * @helped: how many fetches after its last walk were of use
 * @analyses: its walks read code that has no tables
 * @failing_allocations: each allocation shifts one bit out, and fails if it is set
 * @allocations: how many are live
 * @work: what the last walk did
 * @preempt: called wherever another thread could get in; or NULL
 */
struct task {
	bool killed;
	enum eh_mode mode;
	bool no_fast_loop;
	bool no_worker;
	unsigned int helped;
	bool analyses;
	u64 failing_allocations;
	unsigned int allocations;
	struct work work;
	void (*preempt)(enum preemption where);
};

extern __thread struct task task;

/**
 * struct chain - the result of a walk
 * @count: how many addresses
 * @withheld: how many more are in @ips, which nothing confirmed
 * @unchecked: how many of them came from frame records that could not be checked
 * @lacked: a set of &enum eh_lacked
 * @fetches: how many it asked for
 * @linked: it has used the rows of a cached file
 * @end: why it ended
 * @spent: how much of the budget it used
 * @hits: rows that came from the cache
 * @misses: rows that did not
 * @fast: steps that the fast loop took
 * @ips: the addresses
 * @sps: the stack pointer at each, unless the fast loop stepped to it
 * @exact: a bit for each, set if it was interrupted
 */
struct chain {
	unsigned int count;
	unsigned int withheld;
	unsigned int unchecked;
	unsigned int lacked;
	unsigned int fetches;
	bool linked;
	enum eh_reason end;
	int spent;
	unsigned int hits;
	unsigned int misses;
	unsigned int fast;
	unsigned long ips[MAX_FRAMES];
	u64 sps[MAX_FRAMES];
	u64 exact[MAX_FRAMES / 64 + 1];
};

/* Empty the cache. Returns how many files it held. */
unsigned int task_reclaim(void);

/* Raise the fsnotify event for a write to the file @name. */
void task_write_file(u64 name);

/* Fetch what @walk lacked. Returns how many fetches it asked for. */
unsigned int task_run_worker(const struct eh_walk *walk);

/* This thread's walk, set up for eh_walk() as entry/ would. */
struct eh_walk *task_prepare(const struct eh_abi *abi, enum caching caching,
			     const struct eh_regs *regs);

/* The same for a test that calls the lookup itself, and the end of that. */
struct eh_walk *task_open(const struct eh_abi *abi, enum caching caching,
			  const struct eh_regs *regs, u64 ip);
void task_close(struct eh_walk *walk);

/* Run eh_walk(), and then the worker. */
void task_walk(const struct eh_abi *abi, enum caching caching, const struct eh_regs *regs, u64 ip,
	       struct chain *chain);

/* These abort unless the task holds no lock; the second, also unless its mode allows that. */
void task_must_hold_no_lock(void);
void task_might_wait_for_storage(void);

/* Abort unless page faults are disabled. */
void task_must_not_fault(void);

/* Abort if the walk that gave @chain did work that it did not pay for. */
void task_check_work(const struct chain *chain);

bool chains_equal(const struct chain *a, const struct chain *b);

#endif /* EH_FRAME_TASK_H */
