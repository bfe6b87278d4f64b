// SPDX-License-Identifier: GPL-2.0
/*
 * A fetch is a deferred walk whose result is not needed. It brings in the pages and
 * caches the rows that a walk at the event lacked, so that the next one has them.
 *
 * Some stacks lack something every time. So a task pays for its fetches with its own
 * run time, and makes none while it is too far in debt.
 */
#include <linux/minmax.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/task_work.h>
#include <linux/unwind_immediate.h>
#include <linux/unwind_user.h>

#include "../walk/walk.h"
#include "control.h"
#include "task.h"

static u64 run_time(void)
{
	return READ_ONCE(current->se.sum_exec_runtime);
}

/* How many units of budget the task may spend now. */
static s64 credit(const struct unwind_fetch *fetch)
{
	const s64 owed = READ_ONCE(fetch->paid_at) - run_time();

	return EH_FETCH_CREDIT - max(owed, 0) / EH_FETCH_NS_A_UNIT;
}

/* An index takes many walks' worth of budget, but only once, so it goes on easier terms. */
static int cost_of(const struct eh_reader *reader)
{
	return EH_BUDGET - reader->budget - reader->invested / 8 * 7;
}

/* Returns what the walk has spent. The frame that passes @allowed is its last. */
static int walk_stack(struct eh_walk *walk, unsigned int depth, int allowed)
{
	struct unwind_user_state state = {
		.ip = instruction_pointer(task_pt_regs(current)),
		.available_types = UNWIND_USER_TYPE_FP,
		.topmost = true,
	};
	unsigned int frames = 1;
	unsigned long ips[2];

	unwind_eh_frame_start(&state, walk);
	if (!state.eh_frame)
		return 0;
	while (!state.done && frames < depth && cost_of(&walk->reader) < allowed)
		frames += unwind_user_frames(&state, ips, ARRAY_SIZE(ips)) - 1;
	unwind_eh_frame_finish(&state, frames, state.done ? state.reason :
					       frames < depth ? -EH_OVER_BUDGET : -EH_FULL);
	return cost_of(&walk->reader) + frames * EH_COST_STEP;
}

static void run_fetch(struct callback_head *work)
{
	struct unwind_fetch *fetch = container_of(work, struct unwind_fetch, work);
	struct eh_walk *walk __free(kfree) = NULL;
	u64 spent = EH_COST_FETCH;

	/* The task may have begun to exit since, or have run a program of another ABI. */
	if (!(current->flags & PF_EXITING) && !fatal_signal_pending(current) &&
	    unwind_user_word_size(task_pt_regs(current)))
		walk = kmalloc_obj(*walk, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (walk)
		spent += walk_stack(walk, fetch->depth, credit(fetch));

	WRITE_ONCE(fetch->paid_at, max(fetch->paid_at, run_time()) + spent * EH_FETCH_NS_A_UNIT);
	/* An interrupt that sees the work as free must see the debt. */
	barrier();
	WRITE_ONCE(work->func, NULL);
}

void eh_request_fetch(unsigned int depth)
{
	struct unwind_fetch *fetch = &current->unwind_info.fetch;

	if (current->flags & PF_EXITING)
		return;
	if (credit(fetch) < EH_FETCH_CREDIT / 4) {
		eh_count_immediate(EH_IMMEDIATE_BACKED_OFF);
		return;
	}
	if (cmpxchg(&fetch->work.func, NULL, run_fetch))
		return;

	fetch->depth = depth;
	if (!task_work_add(current, &fetch->work, in_nmi() ? TWA_NMI_CURRENT : TWA_RESUME))
		eh_count_immediate(EH_IMMEDIATE_FETCHES);
}
