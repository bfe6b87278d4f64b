/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kbuild puts this at the top of every file. The unwinder is written for the newest Linux,
 * and this gives it the same names on older ones. probes.c finds out which are missing.
 */
#ifndef _EH_COMPAT_H
#define _EH_COMPAT_H

/* mmap_lock.h does not stand alone. */
#include <linux/rcuwait.h>

#include <linux/mmap_lock.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/sysctl.h>
#include <linux/uaccess.h>
#include <linux/unroll.h>
#include <linux/unwind_user.h>
#include <uapi/linux/elf.h>

#include "probes.h"

/* The parts of the built-in form that the module has. */
#define CONFIG_UNWIND_USER_NOWAIT	1
#define CONFIG_UNWIND_USER_CACHE	1
#define CONFIG_UNWIND_USER_IMMEDIATE	1
#define CONFIG_UNWIND_USER_SFRAME	1
#define CONFIG_UNWIND_USER_ANALYSIS	1
#ifdef CONFIG_UPROBES
#define CONFIG_UNWIND_USER_UPROBES	1

/* The patched kernel declares these two, and the module has its own. */
unsigned long uprobe_return_address(unsigned long sp);
bool in_uprobe_trampoline_nowait(unsigned long ip);

/* The instruction whose probe the task is handling; or NULL, also if the kernel keeps no note. */
static inline const void *eh_probed_instruction(const struct uprobe_task *utask)
{
#ifdef HAVE_AUPROBE
	if (utask && utask->auprobe)
		return &utask->auprobe->insn;
#endif
	return NULL;
}
#endif

#if !defined(__uninitialized) && __has_attribute(uninitialized)
#define __uninitialized	__attribute__((uninitialized))
#elif !defined(__uninitialized)
#define __uninitialized
#endif

#ifndef unrolled_count
#define unrolled_count(n)
#define unrolled_full
#endif

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME	(PT_LOOS + 0x474e554)
#endif

#ifndef cmp_int
static inline int cmp_int(s64 a, s64 b)
{
	return (a > b) - (a < b);
}
#endif

#ifndef HAVE_SORT_NONATOMIC
static inline int eh_yield_and_compare(const void *a, const void *b, const void *compare)
{
	cond_resched();
	return ((cmp_func_t)compare)(a, b);
}

static inline void sort_nonatomic(void *base, size_t count, size_t size, cmp_func_t compare,
				  const void *no_swap)
{
	sort_r(base, count, size, eh_yield_and_compare, NULL, compare);
}
#endif

/* Where Linux has this it is not exported. It serves only code that no other method can read. */
#undef unwind_user_at_function_start
#define unwind_user_at_function_start	eh_at_function_start

static inline bool eh_at_function_start(struct pt_regs *regs)
{
	return false;
}

#ifndef PF_USER_WORKER
#define PF_USER_WORKER	PF_IO_WORKER
#endif

static inline bool eh_is_user_task(const struct task_struct *task)
{
	return task->mm && !(task->flags & (PF_KTHREAD | PF_USER_WORKER));
}

#define is_user_task	eh_is_user_task

#ifndef kzalloc_obj
#define kzalloc_obj(object, gfp)	kzalloc(sizeof(object), gfp)
#define kvmalloc_obj(object, gfp)	kvmalloc(sizeof(object), gfp)
#endif

#ifndef HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq	system_unbound_wq
#endif

/* Older kernels want a table that is writable, and the oldest an empty entry at its end. */
static inline struct ctl_table_header *
eh_register_sysctl(const char *path, const struct ctl_table *table, size_t size)
{
	static struct ctl_table copy[8];

	if (size >= ARRAY_SIZE(copy))
		return NULL;
	memcpy(copy, table, size * sizeof(*table));
#ifdef HAVE_REGISTER_SYSCTL_SZ
	return register_sysctl_sz(path, copy, size);
#else
	return register_sysctl(path, copy);
#endif
}

#undef register_sysctl
#define register_sysctl(path, table)	eh_register_sysctl(path, table, ARRAY_SIZE(table))

#include "arch.h"
#include "memory.h"

#endif /* _EH_COMPAT_H */
