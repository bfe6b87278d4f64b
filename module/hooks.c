// SPDX-License-Identifier: GPL-2.0
/*
 * Getting between the kernel and its own walks of the user stack.
 *
 * A callback fills in the stack, and then leaves the function no room for more. So no call
 * is redirected, and a live patch can have the same function. If the unwinder declines,
 * the function runs as it always has.
 */
#undef pr_fmt
#define pr_fmt(format)	KBUILD_MODNAME ": " format

#include <linux/irq_work.h>
#include <linux/perf_event.h>
#include <linux/sched/task_stack.h>
#include <linux/smp.h>

#include "compat/ftrace.h"
#include "module.h"

static bool walk(struct unwind_immediate *stack)
{
	struct eh_lock lock;
	bool walked;

	/* Linux 6.1 would walk an io_uring thread from the registers of the task that made it. */
	if (unlikely(!is_user_task(current)))
		return unwind_user_immediate_enabled();

	preempt_disable();
	eh_lock_open(&lock);
	walked = unwind_user_immediate(stack, NULL);
	eh_lock_close(&lock);
	preempt_enable();
	return walked;
}

static void before_perf_callchain_user(unsigned long ip, unsigned long parent_ip,
				       struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct perf_callchain_entry_ctx *ctx = (void *)*eh_ftrace_argument(fregs, 0);
	const struct pt_regs *regs = (void *)*eh_ftrace_argument(fregs, 1);
	struct perf_callchain_entry *entry = ctx->entry;
	struct unwind_immediate stack = {
		.entries	= (unsigned long *)&entry->ip[entry->nr],
		.max_entries	= ctx->max_stack - ctx->nr,
	};

	/*
	 * BPF asks for no context markers. Registers that are a copy can be older than the
	 * stack, or another task's. And a sample in a guest has no user stack on the host.
	 */
	if (!eh_arch_read_note(&stack, ctx->contexts) || regs != task_pt_regs(current) ||
	    ctx->contexts_maxed || current->flags & PF_VCPU || !walk(&stack))
		return;
	entry->nr += stack.nr;
	ctx->nr += stack.nr;
	ctx->max_stack = ctx->nr;
}

/* Its one caller, for ftrace's userstacktrace, takes no notice of the count that it returns. */
static void before_stack_trace_save_user(unsigned long ip, unsigned long parent_ip,
					 struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	unsigned long *size = eh_ftrace_argument(fregs, 1);
	struct unwind_immediate stack = {
		.entries	= (void *)*eh_ftrace_argument(fregs, 0),
		.max_entries	= *size,
	};

	if (walk(&stack))
		*size = 0;
}

static struct eh_hook perf_hook = {
	.name = "perf_callchain_user", .ops.func = before_perf_callchain_user,
};

static struct eh_hook trace_hook = {
	.name = "stack_trace_save_user", .ops.func = before_stack_trace_save_user,
};

/* The note must be there before the first walk, and until the last. */
static struct eh_hook *const hooks[] = { &eh_arch_note_hook, &perf_hook, &trace_hook };
static unsigned int hooks_set;

static int __init set_hook(struct eh_hook *hook)
{
	int err;

	/* A hook that is not permanent goes in silence if ftrace is turned off. */
	hook->ops.flags = EH_FTRACE_ARGUMENTS | FTRACE_OPS_FL_PERMANENT;
	err = ftrace_set_filter(&hook->ops, hook->name, strlen(hook->name), 1);
	if (err) {
		pr_err("not loaded: ftrace cannot trace %s() in this kernel (error %d)\n",
		       hook->name, err);
	} else {
		err = register_ftrace_function(&hook->ops);
		if (err)
			pr_err("not loaded: ftrace has refused the hook on %s() (error %d)%s\n",
			       hook->name, err,
			       err == -EBUSY ? "; run: sysctl kernel.ftrace_enabled=1" : "");
	}
	if (err)
		ftrace_free_filter(&hook->ops);
	return err;
}

int __init eh_hooks_start(void)
{
	const unsigned int count = ARRAY_SIZE(hooks) - !IS_ENABLED(CONFIG_USER_STACKTRACE_SUPPORT);

	for (; hooks_set < count; hooks_set++) {
		int err = hooks[hooks_set]->ops.func ? set_hook(hooks[hooks_set]) : 0;

		if (err) {
			eh_hooks_stop();
			return err;
		}
	}
	return 0;
}

static void run_irq_work(void *unused)
{
	irq_work_run();
}

void eh_hooks_stop(void)
{
	while (hooks_set) {
		struct ftrace_ops *ops = &hooks[--hooks_set]->ops;

		if (!ops->func)
			continue;
		/* This waits for the callbacks that are running. */
		unregister_ftrace_function(ops);
		ftrace_free_filter(ops);
	}
	on_each_cpu(run_irq_work, NULL, true);
}
