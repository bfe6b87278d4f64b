// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and ending a walk at the event, in whatever context that is.
 */
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_immediate.h>

#include "../walk/immediate.h"
#include "../walk/unchecked.h"
#include "control.h"
#include "task.h"

/* A walk can be interrupted by another, and a tracepoint in one can start another. */
struct rooms {
	struct eh_immediate room[EH_MAX_NESTING];
	bool in_leaf[EH_MAX_NESTING];
	bool by_table[EH_MAX_NESTING];
};

static DEFINE_PER_CPU(struct rooms, rooms);
static DEFINE_PER_CPU(unsigned int, depth);

/*
 * Registers that are a copy can be older than the stack, as PEBS records are.
 * Only those that the task will return with are known to match it.
 */
static bool can_walk(struct pt_regs *event)
{
	struct pt_regs *user = task_pt_regs(current);

	if (event && user_mode(event) && event != user)
		return false;
	return rcu_is_watching() && eh_arch_can_walk(user, event);
}

bool unwind_user_immediate_enabled(void)
{
	return READ_ONCE(eh_enabled) && READ_ONCE(eh_immediate_enabled);
}

bool unwind_eh_frame_start_immediate(struct unwind_user_state *state, struct pt_regs *event)
{
	struct eh_immediate *room;
	unsigned int level;

	if (!unwind_user_immediate_enabled())
		return false;

	preempt_disable();
	level = this_cpu_inc_return(depth) - 1;
	if (unlikely(level >= EH_MAX_NESTING || !can_walk(event))) {
		eh_count_immediate(EH_IMMEDIATE_DECLINED);
		this_cpu_dec(depth);
		preempt_enable();
		return false;
	}
	/* An interrupt that comes after this point must see the room as taken. */
	barrier();
	rcu_read_lock();

	if (in_nmi())
		eh_count_immediate(EH_IMMEDIATE_IN_NMI);
	if (level)
		eh_count_immediate(EH_IMMEDIATE_NESTED);

	room = this_cpu_ptr(&rooms.room[level]);
	room->walk.abi = eh_arch_start(task_pt_regs(current), &room->walk.frame.regs);
	eh_immediate_open(room, eh_task_cache(&room->walk, false), eh_task_shares());
	eh_task_start(state, &room->walk);
	__this_cpu_write(rooms.in_leaf[level], eh_walk_in_leaf(&room->walk));
	__this_cpu_write(rooms.by_table[level], room->walk.row.head.kind == EH_ROW_CALL);
	return true;
}

/* Was the caller found where perf would look for it? It does so only for code in a file. */
static bool found_in_link_register(struct eh_walk *walk, const struct unwind_immediate *stack)
{
	struct eh_regs *regs = &walk->frame.regs;

	if (!__this_cpu_read(rooms.in_leaf[__this_cpu_read(depth) - 1]) || stack->nr < 2)
		return false;
	eh_arch_start(task_pt_regs(current), regs);
	return stack->entries[1] == regs->val[walk->abi->lr] &&
	       !eh_lookup_object(&walk->lookup, stack->entries[0]) &&
	       walk->lookup.source.object.image.text.file.mount;
}

static void count_and_fetch(const struct eh_walk *walk, unsigned int max_entries)
{
	unsigned int lacked = walk->reader.lacked;
	bool no_cache = (walk->reader.wanted_memory && walk->lookup.view.cache) ||
			(READ_ONCE(eh_use_cache) && !READ_ONCE(current->mm->eh_frame_cache));

	eh_count_immediate(EH_IMMEDIATE_WALKS);
	if (walk->reader.peek->in_use)
		eh_count_immediate(EH_IMMEDIATE_UNMAPPED);
	if (likely(!lacked && !no_cache))
		return;

	if (no_cache)
		eh_count_immediate(EH_IMMEDIATE_NO_CACHE);
	if (lacked & EH_LACKED_PAGE)
		eh_count_immediate(EH_IMMEDIATE_NO_PAGE);
	if (lacked & (EH_LACKED_BUDGET | EH_LACKED_RESERVE))
		eh_count_immediate(EH_IMMEDIATE_TOO_COSTLY);
	if (lacked & EH_LACKED_MAPPINGS)
		eh_count_immediate(EH_IMMEDIATE_BUSY);
	/* Work that would have to be done again at the next event is no use to it. */
	if (no_cache || lacked & EH_LACKED_PAGE ||
	    (lacked & EH_LACKED_ROW && READ_ONCE(eh_use_cache)))
		eh_request_fetch(max_entries);
}

void unwind_eh_frame_finish_immediate(struct unwind_user_state *state,
				      struct unwind_immediate *stack)
{
	struct eh_walk *walk = state->eh_frame;
	int reason = state->done ? state->reason : -EH_FULL;

	if (unlikely(eh_walk_was_stopped(walk)))
		eh_count_immediate(EH_IMMEDIATE_UNCHECKED);
	stack->nr -= state->unconfirmed;

	stack->from_link_register = stack->ask_leaf && found_in_link_register(walk, stack);
	stack->by_table = __this_cpu_read(rooms.by_table[__this_cpu_read(depth) - 1]);
	count_and_fetch(walk, stack->max_entries);
	eh_peek_close(walk->reader.peek);
	unwind_eh_frame_finish(state, stack->nr, reason);

	rcu_read_unlock();
	/* The room must not be given up before its last use. */
	barrier();
	this_cpu_dec(depth);
	preempt_enable();
}
