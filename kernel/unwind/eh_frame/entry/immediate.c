// SPDX-License-Identifier: GPL-2.0
/*
 * A walk at the event, in whatever context that is.
 */
#include <linux/init.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_immediate.h>

#include "control.h"
#include "main.h"
#include "task.h"

/* A walk can be interrupted by another, and a tracepoint in one can start another. */
static struct eh_walk __percpu *nested[EH_MAX_NESTING] __read_mostly;
static DEFINE_PER_CPU(unsigned int, depth);

/* Only the outermost of them keeps recent rows. */
static struct eh_recent __percpu *recent __read_mostly;

/*
 * Registers that are a copy can be older than the stack, as PEBS records are.
 * Only those that the task will return with are known to match it.
 */
static bool can_walk(struct pt_regs *user, struct pt_regs *event)
{
	if (event && user_mode(event) && event != user)
		return false;
	return rcu_is_watching() && eh_arch_can_walk(user, event);
}

bool unwind_user_immediate_enabled(void)
{
	return READ_ONCE(eh_enabled) && READ_ONCE(eh_immediate_enabled);
}

static void count(const struct eh_walk *walk, unsigned int level)
{
	const unsigned int lacked = walk->reader.lacked;

	eh_count_immediate(EH_IMMEDIATE_WALKS, true);
	eh_count_immediate(EH_IMMEDIATE_IN_NMI, in_nmi());
	if (likely(!level && !lacked && !walk->reader.pages.unmapped))
		return;
	eh_count_immediate(EH_IMMEDIATE_NESTED, level);
	eh_count_immediate(EH_IMMEDIATE_UNMAPPED, walk->reader.pages.unmapped);
	eh_count_immediate(EH_IMMEDIATE_NO_CACHE, lacked & (EH_LACKED_CACHE | EH_LACKED_INDEX));
	eh_count_immediate(EH_IMMEDIATE_NO_PAGE, lacked & EH_LACKED_PAGE);
	eh_count_immediate(EH_IMMEDIATE_TOO_COSTLY, lacked & EH_LACKED_BUDGET);
	eh_count_immediate(EH_IMMEDIATE_BUSY, lacked & EH_LACKED_MAPPINGS);
	eh_count_immediate(EH_IMMEDIATE_UNCHECKED, walk->stopped);
}

/*
 * perf adds a leaf's caller from the link register, one byte off so that it sees no
 * duplicate. But it adds none at the end of a chain, nor where .debug_frame says that the
 * register was saved. Where that may be, give the address as perf would.
 */
static void leave_caller_to_tool(const struct eh_walk *walk, struct unwind_immediate *stack)
{
	if (stack->nr < 2 || stack->entries[1] != walk->leaf_caller)
		return;
	if (stack->nr == 2 || !walk->leaf_has_table) {
		stack->entries[1]--;
		return;
	}
	stack->nr--;
	memmove(&stack->entries[1], &stack->entries[2], (stack->nr - 1) * sizeof(long));
}

static void walk_at(unsigned int level, struct unwind_immediate *stack)
{
	struct eh_walk *walk = this_cpu_ptr(nested[level]);

	rcu_read_lock();
	walk->lookup.view.recent = level ? NULL : this_cpu_ptr(recent);
	stack->nr = eh_walk_current(walk, EH_IMMEDIATE, stack->entries, stack->max_entries);
	if (stack->tool_adds_caller)
		leave_caller_to_tool(walk, stack);
	count(walk, level);
	rcu_read_unlock();
}

bool unwind_user_immediate(struct unwind_immediate *stack, struct pt_regs *event)
{
	struct pt_regs *user = task_pt_regs(current);
	unsigned int level;
	bool walks;

	if (!unwind_user_immediate_enabled() || !stack->max_entries || !is_user_task(current) ||
	    !user_mode(user))
		return false;

	preempt_disable();
	level = this_cpu_inc_return(depth) - 1;
	walks = likely(level < EH_MAX_NESTING && can_walk(user, event));
	/* An interrupt must see this level as taken for as long as it is in use. */
	barrier();
	if (walks)
		walk_at(level, stack);
	barrier();
	this_cpu_dec(depth);
	eh_count_immediate(EH_IMMEDIATE_DECLINED, !walks);
	preempt_enable();
	return walks;
}

int __init eh_immediate_start(void)
{
	recent = alloc_percpu(struct eh_recent);
	for (unsigned int i = 0; i < EH_MAX_NESTING; i++) {
		nested[i] = alloc_percpu(struct eh_walk);
		if (!nested[i])
			return -ENOMEM;
	}
	return recent ? 0 : -ENOMEM;
}

/* This also undoes a start that has failed. */
void eh_immediate_stop(void)
{
	for (unsigned int i = 0; i < EH_MAX_NESTING; i++)
		free_percpu(nested[i]);
	free_percpu(recent);
}
