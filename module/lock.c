// SPDX-License-Identifier: GPL-2.0
/*
 * Holding mmap_lock for a walk at the event.
 *
 * An unpatched kernel has no lookup of a VMA that is safe with no lock: under RCU, a reader
 * of the tree spins until the writer has finished. So the walk tries for the lock, once.
 * Releasing it can wake a task, which a walk may not do, and then an interrupt does that.
 */
#include <linux/irq_work.h>
#include <linux/mm_types.h>
#include <linux/percpu.h>
#include <linux/sched/mm.h>
#include <linux/workqueue.h>

#include "../kernel/unwind/eh_frame/limits.h"
#include "compat/rwsem.h"
#include "module.h"

/**
 * struct parking - the locks that a CPU has yet to release
 * @count: how many. No lock is taken meanwhile, so each walk that is under way has room
 * @mms: their address spaces
 * @work: releases them
 */
struct parking {
	atomic_t count;
	struct mm_struct *mms[EH_MAX_NESTING];
	struct irq_work work;
};

static DEFINE_PER_CPU(struct parking, parking);
static DEFINE_PER_CPU(struct eh_lock *, innermost);
static struct workqueue_struct *drop_queue;

static void drop_mm(struct work_struct *work)
{
	mmdrop(container_of(work, struct mm_struct, async_put_work));
}

static void release_parked(struct irq_work *work)
{
	struct parking *parking = container_of(work, struct parking, work);

	for (int i = 0; i < EH_MAX_NESTING; i++) {
		struct mm_struct *mm = xchg(&parking->mms[i], NULL);

		if (!mm)
			continue;
		up_read_non_owner(&mm->mmap_lock);
		/* Only now: a probe in the release would otherwise park one lock after another. */
		atomic_dec(&parking->count);
		/* The task may have exited on another CPU, and an interrupt cannot free its mm. */
		if (!atomic_add_unless(&mm->mm_count, -1, 1)) {
			INIT_WORK(&mm->async_put_work, drop_mm);
			queue_work(drop_queue, &mm->async_put_work);
		}
	}
}

static void park(struct mm_struct *mm)
{
	struct parking *here = this_cpu_ptr(&parking);

	mmgrab(mm);
	atomic_inc(&here->count);
	/* An entry is free, though an interrupt can take it first and leave another. */
	for (int i = 0; cmpxchg(&here->mms[i], NULL, mm);)
		i = (i + 1) % EH_MAX_NESTING;
	irq_work_queue(&here->work);
}

void eh_lock_open(struct eh_lock *lock)
{
	*lock = (struct eh_lock){ .outer = __this_cpu_read(innermost) };
	__this_cpu_write(innermost, lock);
}

bool eh_lock_mappings(void)
{
	struct eh_lock *lock = __this_cpu_read(innermost);

	if (unlikely(!lock->tried)) {
		lock->tried = true;
		/* mmap_read_trylock() has tracepoints, which could ask for another walk. */
		lock->held = !atomic_read(this_cpu_ptr(&parking.count)) &&
			     down_read_trylock(&current->mm->mmap_lock);
	}
	return lock->held;
}

void eh_lock_close(struct eh_lock *lock)
{
	if (lock->held) {
		rwsem_release(&current->mm->mmap_lock.dep_map, _THIS_IP_);
		if (!eh_try_up_read(&current->mm->mmap_lock))
			park(current->mm);
	}
	__this_cpu_write(innermost, lock->outer);
}

int __init eh_lock_start(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		init_irq_work(&per_cpu(parking, cpu).work, release_parked);
	eh_learn_rwsem();
	drop_queue = alloc_workqueue("unwind_eh_frame", WQ_UNBOUND, 0);
	return drop_queue ? 0 : -ENOMEM;
}

void eh_lock_stop(void)
{
	destroy_workqueue(drop_queue);
}
