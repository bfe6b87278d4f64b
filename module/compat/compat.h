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
#endif

#ifdef HAVE_AUPROBE
#define eh_probed_instruction(utask)	((utask) && (utask)->auprobe ? &(utask)->auprobe->insn : NULL)
#else
#define eh_probed_instruction(utask)	NULL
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
#define cmp_int(a, b)	(((a) > (b)) - ((a) < (b)))
#endif

#ifndef HAVE_SORT_NONATOMIC
static inline int eh_yield_and_compare(const void *a, const void *b, const void *compare)
{
	cond_resched();
	return ((cmp_func_t)compare)(a, b);
}

#define sort_nonatomic(base, count, size, compare, no_swap) \
	sort_r(base, count, size, eh_yield_and_compare, NULL, compare)
#endif

/* Where Linux has this it is not exported. It serves only code that no other method can read. */
#undef unwind_user_at_function_start
#define unwind_user_at_function_start(regs)	false

#ifndef PF_USER_WORKER
#define PF_USER_WORKER	PF_IO_WORKER
#endif
#define is_user_task(task)	((task)->mm && !((task)->flags & (PF_KTHREAD | PF_USER_WORKER)))

#ifndef kzalloc_obj
#define kzalloc_obj(object, gfp)	kzalloc(sizeof(object), gfp)
#define kvmalloc_obj(object, gfp)	kvmalloc(sizeof(object), gfp)
#endif

#ifndef HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq	system_unbound_wq
#endif

/* Older kernels want a table that is writable, and the oldest an empty entry at its end. */
#ifndef HAVE_REGISTER_SYSCTL_SZ
#define register_sysctl_sz(path, table, size)	(register_sysctl)(path, table)
#endif
#undef register_sysctl
#define register_sysctl(path, table) ({					\
	static struct ctl_table copy[ARRAY_SIZE(table) + 1];		\
									\
	memcpy(copy, table, sizeof(table));				\
	register_sysctl_sz(path, copy, ARRAY_SIZE(table));		\
})

#include "arch.h"
#include "memory.h"

#endif /* _EH_COMPAT_H */
