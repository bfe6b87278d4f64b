// SPDX-License-Identifier: GPL-2.0
/*
 * Starting a walk, and accounting for it.
 */
#include <linux/sched/task_stack.h>
#include <linux/unwind_user.h>

#include "../walk/uprobes.h"
#include "control.h"
#include "task.h"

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
