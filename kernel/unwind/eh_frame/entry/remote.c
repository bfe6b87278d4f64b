// SPDX-License-Identifier: GPL-2.0
/*
 * Walking the stack of another task. The walk works on a copy of the task's state,
 * and only tries the locks that it needs. It starts again if the task has run.
 */
#include <linux/jiffies.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/unwind_user.h>
#include <linux/wait.h>

#include "../walk/remote.h"
#include "task.h"

struct request {
	struct mm_struct *mm;
	struct eh_remote remote;
	struct eh_walk *walk;
};

void __weak eh_arch_start_remote(struct task_struct *task, struct eh_regs *regs)
{
}

/* The scheduler's locks are held, so a task that passes this stays as it is until they go. */
static int check_task(struct task_struct *task, const struct mm_struct *mm)
{
	if (READ_ONCE(task->flags) & PF_EXITING || READ_ONCE(task->mm) != mm)
		return -ESRCH;
	if (task_curr(task) || task_is_runnable(task) || READ_ONCE(task->__state) == TASK_WAKING)
		return -EBUSY;
	return 0;
}

static int copy_task(struct task_struct *task, void *data)
{
	struct request *request = data;
	struct eh_remote *remote = &request->remote;
	struct eh_walk *walk = request->walk;
	int err = check_task(task, request->mm);

	if (err)
		return err;
	remote->switches = task->nvcsw + task->nivcsw;
	remote->user = *task_pt_regs(task);
	if (!user_mode(&remote->user) || !unwind_user_word_size(&remote->user))
		return -EOPNOTSUPP;

	walk->abi = eh_arch_start(&remote->user, &walk->frame.regs);
	eh_arch_start_remote(task, &walk->frame.regs);
#ifdef CONFIG_UNWIND_USER_UPROBES
	uprobe_copy_returns(task, &remote->returns);
	if (task->utask && task->utask->active_uprobe)
		instruction_pointer_set(&remote->user, task->utask->vaddr);
#endif
	return 0;
}

static int check_unchanged(struct task_struct *task, void *data)
{
	const struct request *request = data;

	return check_task(task, request->mm) ?:
	       task->nvcsw + task->nivcsw == request->remote.switches ? 0 : -EBUSY;
}

static int walk_copy(struct request *request, struct unwind_stacktrace *trace,
		     unsigned int max_entries)
{
	struct eh_walk *walk = request->walk;

	eh_reader_open(&walk->reader, EH_MAY_FAULT);
	eh_reader_grant(&walk->reader, EH_REMOTE_BUDGET, EH_REMOTE_RESERVE);
	walk->reader.mm = request->mm;
	walk->reader.remote = &request->remote;
	walk->at_function_start = false;
	trace->nr = eh_walk_task(walk, instruction_pointer(&request->remote.user), trace->entries,
				 max_entries);
	return walk->reader.lacked & EH_LACKED_MAPPINGS ? -EAGAIN : 0;
}

int unwind_user_remote(struct task_struct *task, struct mm_struct *mm,
		       struct unwind_stacktrace *trace, unsigned int max_entries)
{
	const unsigned long deadline = jiffies + msecs_to_jiffies(EH_MAX_REMOTE_WAIT_MS);
	struct request *request __free(kfree) = kmalloc_obj(*request, GFP_KERNEL_ACCOUNT);
	int err;

	trace->nr = 0;
	if (!request)
		return -ENOMEM;
	if (!current->mm)
		return -EOPNOTSUPP;
	/* An io_uring worker shares an address space, but never runs in it. */
	if (!max_entries || !is_user_task(task))
		return 0;

	request->mm = mm;
	request->walk = eh_walk_get(EH_MAY_FAULT);
	if (!request->walk)
		return -ENOMEM;
	for (;;) {
		err = task_call_func(task, copy_task, request);
		if (err)
			break;
		err = walk_copy(request, trace, max_entries);
		err = task_call_func(task, check_unchanged, request) ?: err;
		if (fatal_signal_pending(current))
			err = -EINTR;
		if ((err != -EBUSY && err != -EAGAIN) || time_after(jiffies, deadline))
			break;
		schedule_timeout_killable(1);
	}
	eh_walk_put(request->walk);
	if (err)
		trace->nr = 0;
	return err;
}
