// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler, locks and allocator of a kernel with one task.
 */
#include "step.h"
#include "task.h"

/* The straight path is free: this much for each frame. */
#define FREE_LOADS	4
#define FREE_HINTS	16
#define HINTS_A_UNIT	3

struct task task;
int pagefaults_disabled;
unsigned long hints_passed;
static int spinlocks, mutexes;

static void might_sleep(void)
{
	assert(!pagefaults_disabled && !spinlocks);
}

void task_might_block(void)
{
	might_sleep();
	assert(!mutexes);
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

void task_lock(struct mutex *lock, bool spins)
{
	bool was_held = __atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE);

	assert(!was_held);
	if (!spins)
		might_sleep();
	++*(spins ? &spinlocks : &mutexes);
	task.work.locks++;
}

void task_unlock(struct mutex *lock, bool spins)
{
	assert(lock->held);
	lock->held = false;
	--*(spins ? &spinlocks : &mutexes);
}

void *kvmalloc(size_t size, unsigned int flags)
{
	bool fails = task.failing_allocations & 1;
	void *p;

	task_might_block();
	assert(flags & GFP_KERNEL_ACCOUNT);
	task.failing_allocations >>= 1;
	if (fails)
		return NULL;

	p = malloc(size);
	assert(p);
	task.allocations++;
	return memset(p, 0xa5, size);
}

void kvfree(void *p)
{
	might_sleep();
	task.allocations -= !!p;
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
		   work->faults * EH_COST_FAULT + work->file_reads * EH_COST_FILE_READ;
	u64 paid = min(chain->spent, EH_BUDGET), free = FREE_LOADS * chain->count;

	assert(cost + work->sorted * EH_COST_SORT <= paid + free);
	/* Each is an exception, which the price of a fault or of a lookup takes in. */
	assert(work->failed_loads <= 4 * work->faults + work->lookups + free);
	assert(hints_passed <= HINTS_A_UNIT * paid + FREE_HINTS * chain->count);
	/* What is charged at the end of one slice is done in the next. */
	assert(cost <= (work->reschedules + 1) * (EH_BUDGET_SLICE + EH_COST_FAULT) + free);
}

void task_walk(const struct eh_abi *abi, struct eh_cache *cache, const struct eh_regs *regs,
	       u64 ip, struct chain *chain)
{
	struct eh_walk walk;
	unsigned int count = 0;
	int err;

	task.work = (struct work){};
	hints_passed = 0;
	memset(chain->exact, 0, sizeof(chain->exact));
	walk.regs = *regs;
	eh_walk_init(&walk, abi, cache);
	eh_first_frame(&walk, ip);
	do {
		chain->ips[count] = walk.ip;
		chain->exact[count / 64] |= (u64)walk.exact << count % 64;
		count++;
		count += eh_run(&walk, chain->ips + count, MAX_FRAMES - count);
		err = count < MAX_FRAMES ? eh_step(&walk) : -ENOSPC;
		if (err == -ENOENT)
			err = eh_step_frame_pointer(&walk);
	} while (!err);

	chain->count = count;
	chain->end = err;
	chain->spent = EH_BUDGET - eh_budget_left(&walk);
	chain->hits = walk.hits;
	chain->misses = walk.misses;
	eh_walk_finish(&walk);
	task_might_block();
}

bool chains_equal(const struct chain *a, const struct chain *b)
{
	return a->count == b->count && a->end == b->end &&
	       !memcmp(a->ips, b->ips, a->count * sizeof(a->ips[0]));
}
