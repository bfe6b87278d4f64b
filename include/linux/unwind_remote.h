/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwinding the user stack of another task, while it is not running.
 */
#ifndef _LINUX_UNWIND_REMOTE_H
#define _LINUX_UNWIND_REMOTE_H

#include <linux/unwind_user_types.h>
#include <linux/uprobes.h>

struct mm_struct;
struct task_struct;

/**
 * unwind_user_remote() - get the user stack of a task that is blocked or stopped
 * @task: the task, which is never woken or held up
 * @mm: its address space, on which the caller holds a reference and has checked its rights
 * @trace: the result
 * @max_entries: the room in @trace
 *
 * Return: 0; -EBUSY if the task is running; -EAGAIN if its mappings stay locked; -ESRCH if it
 * has left @mm; -EOPNOTSUPP if its ABI is not one that can be unwound; -EINTR; or -ENOMEM.
 */
int unwind_user_remote(struct task_struct *task, struct mm_struct *mm,
		       struct unwind_stacktrace *trace, unsigned int max_entries);

#ifdef CONFIG_UPROBES
/**
 * struct uprobe_returns - a copy of a task's pending return probes
 * @trampoline: the address that they have put on its stack
 * @count: how many there are
 * @pending: for each, the stack pointer on entry to the function, and its return address
 */
struct uprobe_returns {
	unsigned long trampoline;
	unsigned int count;
	struct {
		unsigned long stack;
		unsigned long address;
	} pending[MAX_URETPROBE_DEPTH];
};

/* @task must have an address space, and be kept from running. */
void uprobe_copy_returns(struct task_struct *task, struct uprobe_returns *returns);
#endif

#endif /* _LINUX_UNWIND_REMOTE_H */
