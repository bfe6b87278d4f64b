// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler, locks and allocator of the kernel.
 */
#include "space.h"
#include "task.h"
#include "walk/immediate.h"
#include "walk/unchecked.h"

/*
 * The number of frames bounds what a step does, so this much is free for each.
 * If both methods are tried and checked, one frame can take over a dozen loads.
 */
#define FREE_LOADS	16
#define FREE_HINTS	80
#define HINTS_A_UNIT	3

__thread struct task task;
__thread int pagefaults_disabled;
__thread unsigned long hints_passed;
__thread int rcu_depth;
static __thread int spinlocks;

/* What this thread has left to be freed after a grace period. */
static __thread struct rcu_head *to_free;

/* How many threads are in an RCU read-side section. */
static int rcu_readers;

static void might_sleep(void)
{
	assert(!spinlocks && !rcu_depth && task.mode < EH_MAY_NOT_SLEEP);
}

void task_must_hold_no_lock(void)
{
	assert(!spinlocks && !rcu_depth);
}

void task_might_wait_for_storage(void)
{
	task_must_hold_no_lock();
	assert(task.mode == EH_MAY_FAULT);
}

void task_must_not_fault(void)
{
	assert(pagefaults_disabled);
}

#ifndef OWN_MEMORY
void pagefault_disable(void)
{
	pagefaults_disabled++;
}

void pagefault_enable(void)
{
	assert(pagefaults_disabled > 0);
	pagefaults_disabled--;
}
#endif

#ifdef THREADS
void task_preempt(enum preemption where)
{
	if (task.preempt)
		task.preempt(where);
}
#endif

bool raw_spin_trylock(struct spinlock *lock)
{
	if (__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE)) {
		/* With no other thread, this one holds it, and only an event may come on top. */
		assert(task.preempt || task.mode == EH_IMMEDIATE);
		return false;
	}
	spinlocks++;
	task.work.locks++;
	task_preempt(AT_WRITE);
	return true;
}

void spin_lock(struct spinlock *lock)
{
	assert(task.mode != EH_IMMEDIATE);
	while (!raw_spin_trylock(lock))
		task_preempt(AT_HELD_LOCK);
}

/* The grace period is as short as it can be, so that the sanitizers see a late reader. */
static void end_grace_period(void)
{
	if (spinlocks || rcu_depth)
		return;
	while (to_free) {
		struct rcu_head *head = to_free;

		while (__atomic_fetch_add(&rcu_readers, 0, __ATOMIC_ACQ_REL))
			task_preempt(AT_HELD_LOCK);
		to_free = head->next;
		head->free(head);
	}
}

void spin_unlock(struct spinlock *lock)
{
	assert(READ_ONCE(lock->held));
	spinlocks--;
	store_as(&lock->held, false, __ATOMIC_RELEASE);
	end_grace_period();
}

#ifndef OWN_MEMORY
void rcu_read_lock(void)
{
	rcu_depth++;
	__atomic_fetch_add(&rcu_readers, 1, __ATOMIC_ACQ_REL);
}

void rcu_read_unlock(void)
{
	rcu_depth--;
	__atomic_fetch_sub(&rcu_readers, 1, __ATOMIC_ACQ_REL);
}
#endif

void call_rcu(struct rcu_head *head, void (*free)(struct rcu_head *head))
{
	assert(task.mode != EH_IMMEDIATE);
	*head = (struct rcu_head){ to_free, free };
	to_free = head;
	end_grace_period();
}

void *kvmalloc(size_t size, unsigned int flags)
{
	bool fails = task.failing_allocations & 1;
	void *p;

	if (flags & GFP_KERNEL)
		task_might_wait_for_storage();
	assert(flags & __GFP_ACCOUNT && task.mode != EH_IMMEDIATE);
	task.failing_allocations >>= 1;
	if (fails)
		return NULL;

	p = aligned_alloc(64, round_up(size, 64));
	assert(p);
	task.allocations++;
	return memset(p, 0xa5, size);
}

void kvfree(void *p)
{
	task.allocations--;
	free(p);
}

void sort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *),
	  void *swap)
{
	task.work.sorted += count;
	qsort(base, count, size, compare);
}

void cond_resched(void)
{
	might_sleep();
	task.work.reschedules++;
}

bool fatal_signal_pending(const void *unused)
{
	return task.killed;
}

void task_check_work(const struct chain *chain)
{
	const struct work *work = &task.work;
	u64 cost = work->loads * EH_COST_OP + work->lookups * EH_COST_MAPPING +
		   work->checks * EH_COST_MAPPING +
		   work->peeks * EH_COST_PEEK +
		   work->faults * EH_COST_FAULT + work->file_reads * EH_COST_FILE_READ;
	u64 paid = min(chain->spent, EH_BUDGET), free = FREE_LOADS * chain->count;

	assert(cost + work->sorted * EH_COST_SORT <= paid + free);
	/* Each is an exception, which the price of a fault, a file read or a lookup takes in. */
	if (task.mode == EH_IMMEDIATE)
		assert(work->failed_loads <= 3 * paid / EH_COST_TRAP + 4);
	else
		assert(work->failed_loads <=
		       4 * work->faults + 2 * work->file_reads + work->lookups + free);
	assert(hints_passed <= HINTS_A_UNIT * paid + FREE_HINTS * chain->count);
	/* What is charged at the end of one slice is done in the next. */
	assert(cost <= (work->reschedules + 1) * (EH_BUDGET_SLICE + EH_COST_FAULT) + free);
}

struct eh_cache *task_new_cache(const struct eh_abi *abi)
{
	struct eh_cache *cache = eh_cache_new(&(struct eh_reader){ .mode = task.mode }, abi);

	if (cache)
		eh_owner_offer(&cache->owner);
	return cache;
}

void task_start(struct eh_walk *walk, const struct eh_abi *abi, struct eh_cache *cache,
		const struct eh_regs *regs, u64 ip)
{
	task.work = (struct work){};
	hints_passed = 0;
	walk->abi = abi;
	walk->frame.regs = *regs;
	if (cache && space.code_seq)
		WRITE_ONCE(cache->code_seq, space.code_seq);
	if (task.mode == EH_IMMEDIATE) {
		eh_immediate_open((struct eh_immediate *)walk, cache, task.shares);
	} else {
		eh_reader_open(&walk->reader, task.mode);
		eh_lookup_open(&walk->lookup, abi, &walk->reader);
		eh_lookup_use_cache(&walk->lookup, cache);
		walk->lookup.view.shares = task.shares;
	}
	walk->lookup.source.analyses = task.analyses;
	eh_walk_start(walk, ip);
}

static enum eh_reason next_frame(struct eh_walk *walk)
{
	static enum eh_reason (*const methods[])(struct eh_walk *walk) = {
		eh_walk_tables, eh_walk_sframe, eh_walk_analysis, eh_walk_frame_pointer,
	};
	enum eh_reason first = EH_NO_TABLE;

	for (int method = 0; method < EH_NR_METHODS; method++) {
		enum eh_reason reason = EH_NO_TABLE;

		if (method != EH_BY_ANALYSIS || task.analyses)
			reason = methods[method](walk);
		if (!reason || reason == EH_OUTERMOST)
			return reason;
		if (first == EH_NO_TABLE)
			first = reason;
	}
	return first;
}

static unsigned int run_fast(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	unsigned int taken = 0, count;

	do {
		count = eh_walk_fast(walk, ips + taken, room - taken) ?:
			eh_walk_fast_records(walk, ips + taken, room - taken);
		taken += count;
	} while (count && walk->row.head.kind != EH_ROW_OUTERMOST);
	return taken;
}

void task_walk(const struct eh_abi *abi, struct eh_cache *cache, const struct eh_regs *regs,
	       u64 ip, struct chain *chain)
{
	unsigned int count = 0, fast = 0;
	struct eh_immediate room;
	struct eh_walk *walk = &room.walk;
	int budget = task.mode == EH_IMMEDIATE ? EH_IMMEDIATE_BUDGET : EH_BUDGET;

	memset(chain->exact, 0, sizeof(chain->exact));
	chain->fast = 0;
	task_start(walk, abi, cache, regs, ip);
	space.unchecked = &walk->reader.blind;
	do {
		chain->ips[count] = walk->frame.ip;
		chain->sps[count] = eh_frame_sp(abi, &walk->frame);
		chain->exact[count / 64] |= (u64)walk->frame.exact << count % 64;
		count++;
		if (!task.no_fast_loop)
			fast = run_fast(walk, chain->ips + count, MAX_FRAMES - count);
		chain->fast += fast;
		count += fast;
		chain->end = count < MAX_FRAMES ? next_frame(walk) : EH_FULL;
	} while (!chain->end);

	chain->unchecked = 0;
	if (eh_walk_was_stopped(walk))
		chain->unchecked = eh_walk_unchecked(walk, chain->ips + count, MAX_FRAMES - count);
	space.unchecked = NULL;
	chain->withheld = chain->unchecked ? 0 : walk->unconfirmed;
	chain->count = count + chain->unchecked - chain->withheld;
	chain->lacked = walk->reader.lacked;
	chain->wanted_memory = walk->reader.wanted_memory;
	chain->spent = budget - walk->reader.budget;
	chain->hits = walk->lookup.view.hits;
	chain->misses = walk->lookup.view.misses;
	if (task.mode == EH_IMMEDIATE)
		eh_peek_close(&room.peek);
	assert(!space.folios_held);
	eh_walk_finish(walk);
	if (cache && chain->wanted_memory && task.mode != EH_IMMEDIATE)
		eh_owner_offer(&cache->owner);
	task_must_hold_no_lock();
}

bool chains_equal(const struct chain *a, const struct chain *b)
{
	return a->count == b->count && a->end == b->end &&
	       !memcmp(a->ips, b->ips, a->count * sizeof(a->ips[0]));
}
