// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler, locks and allocator of the kernel.
 */
#include "space.h"
#include "task.h"
#include "walk/walk.h"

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

void spin_lock(struct spinlock *lock)
{
	assert(task.mode != EH_IMMEDIATE);
	while (__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE)) {
		/* With no other thread, this one holds it. */
		assert(task.preempt);
		task_preempt(AT_HELD_LOCK);
	}
	spinlocks++;
	task.work.locks++;
	task_preempt(AT_WRITE);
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
		head->free(head->object);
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

void after_grace_period(struct rcu_head *head, void (*free)(void *object), void *object)
{
	assert(task.mode != EH_IMMEDIATE);
	*head = (struct rcu_head){ to_free, free, object };
	to_free = head;
	end_grace_period();
}

void *kvmalloc(size_t size, unsigned int flags)
{
	bool fails = task.failing_allocations & 1;
	void *p;

	task_might_wait_for_storage();
	task.failing_allocations >>= 1;
	if (fails)
		return NULL;

	p = aligned_alloc(64, round_up(size, 64));
	assert(p);
	task.allocations++;
	return memset(p, 0xa5, size);
}

void *kvmemdup(const void *from, size_t size, unsigned int flags)
{
	void *p = kvmalloc(size, flags);

	return p ? memcpy(p, from, size) : NULL;
}

void kvfree(void *p)
{
	task.allocations -= !!p;
	free(p);
}

void sort_nonatomic(void *base, size_t count, size_t size,
		    int (*compare)(const void *, const void *), void *swap)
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
		   work->peeks * EH_COST_PEEK +
		   work->faults * EH_COST_FAULT + work->file_reads * EH_COST_FILE_READ;
	u64 paid = min(chain->spent, EH_BUDGET), free = FREE_LOADS * chain->count;

	/* The last resort has loaded a record for each address that it went on to drop. */
	for (unsigned int i = chain->count; i < MAX_FRAMES && chain->ips[i]; i++)
		free += 2;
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

struct eh_walk *task_prepare(const struct eh_abi *abi, enum caching caching,
			     const struct eh_regs *regs)
{
	/* A walk with no cache would make the other forget its mappings. */
	static __thread struct eh_recent recents[2];
	static __thread struct eh_walk walks[2];
	struct eh_walk *walk = &walks[caching];

	task.work = (struct work){};
	hints_passed = 0;
	walk->abi = abi;
	walk->methods = EH_ALL_METHODS & ~(task.analyses ? 0 : BIT(EH_BY_ANALYSIS));
	walk->use_cache = caching == CACHED;
	walk->use_fast_loop = !task.no_fast_loop;
	walk->report = NULL;
	walk->frame.regs = *regs;
	walk->lookup.view.recent = &recents[caching];
	eh_reader_open(&walk->reader, task.mode);
	return walk;
}

struct eh_walk *task_open(const struct eh_abi *abi, enum caching caching,
			  const struct eh_regs *regs, u64 ip)
{
	struct eh_walk *walk = task_prepare(abi, caching, regs);

	walk->frame = (struct eh_frame){ .ip = ip, .exact = true, .regs = *regs };
	eh_lookup_open(&walk->lookup, abi, &walk->reader, walk->methods);
	eh_view_open(&walk->lookup.view, &walk->lookup.source, walk->use_cache);
	return walk;
}

void task_close(struct eh_walk *walk)
{
	eh_lookup_close(&walk->lookup);
	eh_reader_close(&walk->reader);
	task_run_worker(walk);
}

static __thread struct chain *noted;

#ifndef OWN_MEMORY
static void note_step(const struct eh_walk *walk, enum eh_method method, u64 ip, u64 sp,
		      enum eh_reason result)
{
	const unsigned int i = noted->count;

	if (result)
		return;
	noted->count++;
	noted->sps[i] = eh_frame_sp(walk->abi, &walk->frame);
	noted->exact[i / 64] |= (u64)walk->frame.exact << i % 64;
}
#endif

void task_walk(const struct eh_abi *abi, enum caching caching, const struct eh_regs *regs, u64 ip,
	       struct chain *chain)
{
	struct eh_walk *walk = task_prepare(abi, caching, regs);
	const struct eh_view *view = &walk->lookup.view;
	const int budget = walk->reader.budget;
	unsigned long hints;
	unsigned int count;

	noted = chain;
	chain->count = 1;
#ifndef OWN_MEMORY
	memset(chain->ips, 0, sizeof(chain->ips));
	memset(chain->exact, 0, sizeof(chain->exact));
	chain->exact[0] = 1;
	chain->sps[0] = untagged_addr(regs->val[abi->sp]);
	walk->report = note_step;
#endif
	space.unchecked = &walk->reader.blind;
	count = eh_walk(walk, ip, chain->ips, MAX_FRAMES);
	space.unchecked = NULL;
	assert(!space.folios_held);
	task_must_hold_no_lock();

	chain->unchecked = walk->stopped ? count + walk->unconfirmed - chain->count : 0;
	chain->count = count;
	chain->withheld = walk->unconfirmed;
	chain->end = walk->end;
	chain->lacked = walk->reader.lacked;
	chain->spent = budget - walk->reader.budget;
	chain->hits = walk->lookup.hits;
	chain->misses = walk->lookup.misses;
	chain->fast = walk->fast_steps;
	chain->linked = false;
	for (unsigned int i = 0; i < view->count; i++)
		chain->linked |= view->slots[i].is_linked && view->slots[i].walk == view->walk;
	hints = hints_passed;
	chain->fetches = task_run_worker(walk);
	hints_passed = hints;
}

bool chains_equal(const struct chain *a, const struct chain *b)
{
	return a->count == b->count && a->end == b->end &&
	       !memcmp(a->ips, b->ips, a->count * sizeof(a->ips[0]));
}
