/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Releasing a read lock where no task may be woken. Linux has no call for that, and an
 * interrupt for every sample would cost more than the walk, and be an event of its own.
 */
#ifndef _EH_COMPAT_RWSEM_H
#define _EH_COMPAT_RWSEM_H

#include <linux/log2.h>
#include <linux/rwsem.h>

/* What a reader adds to the count. The bits under it tell of writers and waiters. */
static long reader_bias __ro_after_init;

/* The value is private to rwsem.c, so it is taken from a lock of our own. */
static inline void eh_learn_rwsem(void)
{
	static DECLARE_RWSEM(sample);
	long one;

	down_read(&sample);
	one = atomic_long_read(&sample.count);
	if (down_read_trylock(&sample)) {
		if (one > 1 && is_power_of_2(one) && atomic_long_read(&sample.count) == 2 * one)
			reader_bias = one;
		up_read(&sample);
	}
	up_read(&sample);
}

/* Release @sem, unless a task waits for it or another reader is in the way. */
static inline bool eh_try_up_read(struct rw_semaphore *sem)
{
	long count = atomic_long_read(&sem->count);

	return reader_bias && count > 0 && !(count & (reader_bias - 1)) &&
	       atomic_long_try_cmpxchg_release(&sem->count, &count, count - reader_bias);
}

#endif /* _EH_COMPAT_RWSEM_H */
