// SPDX-License-Identifier: GPL-2.0
/*
 * Starting a walk, and the deferred one that the unwind core asks for.
 */
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/unwind_eh_frame.h>
#include <linux/unwind_user.h>

#include "../walk/uprobes.h"
#include "control.h"
#include "task.h"

static DEFINE_PER_CPU(struct eh_room, own_room);

struct eh_walk *eh_walk_get(enum eh_mode mode)
{
	/* The task may move to another CPU, and then takes the room with it. */
	struct eh_room *room = raw_cpu_ptr(&own_room);

	if (test_and_set_bit_lock(0, &room->busy))
		room = kvzalloc(sizeof(*room), (mode == EH_MAY_FAULT ? GFP_KERNEL | __GFP_NORETRY :
								       GFP_NOWAIT) | __GFP_NOWARN);
	if (!room)
		return NULL;
	room->walk.lookup.view.recent = &room->recent;
	return &room->walk;
}

void eh_walk_put(struct eh_walk *walk)
{
	struct eh_room *room = container_of(walk, struct eh_room, walk);

	if (test_bit(0, &room->busy))
		clear_bit_unlock(0, &room->busy);
	else
		kvfree(room);
}

static unsigned int enabled_methods(void)
{
	unsigned int methods = BIT(EH_BY_EH_FRAME) | BIT(EH_BY_FRAME_POINTER);

	if (IS_ENABLED(CONFIG_UNWIND_USER_SFRAME))
		methods |= BIT(EH_BY_SFRAME);
	if (IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) && READ_ONCE(eh_analysis_enabled))
		methods |= BIT(EH_BY_ANALYSIS);
	return methods;
}

unsigned int eh_walk_task(struct eh_walk *walk, u64 ip, unsigned long *ips, unsigned int room)
{
	const bool enabled = READ_ONCE(eh_enabled), traced = tracepoint_enabled(unwind_user_step);
	unsigned int count;

	walk->methods = enabled ? enabled_methods() : BIT(EH_BY_FRAME_POINTER);
	walk->use_cache = enabled && READ_ONCE(eh_use_cache);
	/* The tracepoint shows each frame's stack pointer, which the fast loop does not keep. */
	walk->use_fast_loop = !traced;
	walk->report = traced || IS_ENABLED(CONFIG_UNWIND_USER_DEBUG) ? eh_report_step : NULL;
	count = eh_walk(walk, ip, ips, room);
	eh_report_walk(walk, count);
	return count;
}

unsigned int eh_walk_current(struct eh_walk *walk, enum eh_mode mode, unsigned long *ips,
			     unsigned int room)
{
	struct pt_regs *regs = task_pt_regs(current);
	u64 ip = instruction_pointer(regs);
	unsigned int count;

	walk->abi = eh_arch_start(regs, &walk->frame.regs);
	walk->at_function_start = unwind_user_at_function_start(regs);
	if (IS_ENABLED(CONFIG_UNWIND_USER_UPROBES) && eh_has_uprobes())
		ip = eh_uprobes_first_address(regs);
	eh_reader_open(&walk->reader, mode);
	count = eh_walk_task(walk, ip, ips, room);
	if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && unlikely(walk->lookup.view.wants))
		eh_request_fetches(walk);
	return count;
}

/*
 * Once a task has been killed, or has begun to exit, no further signal can end
 * a wait. It must not depend on a filesystem that may have stalled.
 */
static enum eh_mode choose_mode(void)
{
	if (unlikely(fatal_signal_pending(current)))
		return EH_MAY_NOT_SLEEP;
	if (unlikely(current->flags & PF_EXITING ||
		     READ_ONCE(current->signal->flags) & SIGNAL_GROUP_EXIT))
		return EH_MAY_SLEEP;
	return EH_MAY_FAULT;
}

int unwind_user_eh_frame(struct unwind_stacktrace *trace, unsigned int max_entries)
{
	const enum eh_mode mode = choose_mode();
	struct eh_walk *walk;

	if (!READ_ONCE(eh_enabled))
		return -EOPNOTSUPP;
	walk = eh_walk_get(mode);
	if (!walk)
		return -ENOMEM;
	trace->nr = eh_walk_current(walk, mode, trace->entries, max_entries);
	eh_walk_put(walk);
	return 0;
}
