// SPDX-License-Identifier: GPL-2.0
/*
 * A walk at the event, in whatever context that is.
 */
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_immediate.h>
#include <linux/unwind_user.h>

#include "control.h"
#include "task.h"

/* A walk can be interrupted by another, and a tracepoint in one can start another. */
static DEFINE_PER_CPU(struct eh_walk, nested[EH_MAX_NESTING]);
static DEFINE_PER_CPU(unsigned int, depth);

/* Only the outermost of them keeps recent rows. */
static DEFINE_PER_CPU(struct eh_recent, recent);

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

static void walk_at(unsigned int level, struct unwind_immediate *stack)
{
	struct eh_walk *walk = this_cpu_ptr(&nested[level]);

	guard(rcu)();
	walk->lookup.view.recent = level ? NULL : this_cpu_ptr(&recent);
	stack->nr = eh_walk_current(walk, EH_IMMEDIATE, stack->entries, stack->max_entries);
	stack->from_link_register = stack->ask_leaf && stack->nr > 1 &&
				    stack->entries[1] == walk->leaf_caller;
	stack->by_table = walk->leaf_has_table;
	count(walk, level);
}

bool unwind_user_immediate(struct unwind_immediate *stack, struct pt_regs *event)
{
	struct pt_regs *user = task_pt_regs(current);
	unsigned int level;
	bool walks;

	if (!unwind_user_immediate_enabled() || !stack->max_entries || !is_user_task(current) ||
	    !user_mode(user) || !unwind_user_word_size(user))
		return false;

	guard(preempt)();
	level = this_cpu_inc_return(depth) - 1;
	walks = likely(level < EH_MAX_NESTING && can_walk(user, event));
	/* An interrupt must see this level as taken for as long as it is in use. */
	barrier();
	if (walks)
		walk_at(level, stack);
	barrier();
	this_cpu_dec(depth);
	eh_count_immediate(EH_IMMEDIATE_DECLINED, !walks);
	return walks;
}
