// SPDX-License-Identifier: GPL-2.0
/*
 * Where the unwind core meets the unwinder: a task's walk, and its process's
 * cache.
 */
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame.h>

#include "cache.h"
#include "control.h"
#include "step.h"

/* A process that is never unwound never gets one. */
static struct eh_cache *get_cache(const struct eh_abi *abi)
{
	struct mm_struct *mm = current->mm;
	/* Pairs with the cmpxchg below. */
	struct eh_cache *cache = smp_load_acquire(&mm->eh_frame_cache);

	if (unlikely(!cache)) {
		struct eh_cache *new = eh_cache_new(abi);

		if (!new || try_cmpxchg(&mm->eh_frame_cache, &cache, new))
			return new;
		eh_cache_free(new);
	}
	/* An x86 process can change its word size as it runs. */
	return cache->abi == abi ? cache : NULL;
}

void unwind_eh_frame_free_mm(struct mm_struct *mm)
{
	if (mm->eh_frame_cache)
		eh_cache_free(mm->eh_frame_cache);
}

/* The core reports and traces from its own state. */
static void update_state(struct unwind_user_state *state, const struct eh_walk *walk)
{
	state->ip = walk->ip;
	state->sp = walk->regs.val[walk->abi->sp];
}

void unwind_eh_frame_start(struct unwind_user_state *state, struct eh_walk *walk)
{
	const struct eh_abi *abi;

	if (!READ_ONCE(eh_enabled))
		return;

	abi = eh_arch_start(task_pt_regs(current), &walk->regs);
	eh_walk_init(walk, abi, READ_ONCE(eh_use_cache) ? get_cache(abi) : NULL);
	eh_first_frame(walk, state->ip);

	state->eh_frame = walk;
	state->available_types |= UNWIND_USER_TYPE_EH_FRAME;
	if (walk->ip)
		update_state(state, walk);
}

int unwind_eh_frame_next(struct unwind_user_state *state)
{
	struct eh_walk *walk = state->eh_frame;
	int err;

	err = state->current_type == UNWIND_USER_TYPE_FP ? eh_step_frame_pointer(walk) :
							   eh_step(walk);
	update_state(state, walk);
	return err;
}

unsigned int unwind_eh_frame_run(struct unwind_user_state *state, unsigned long *ips,
				 unsigned int room)
{
	unsigned int taken = eh_run(state->eh_frame, ips, room);

	update_state(state, state->eh_frame);
	return taken;
}

void unwind_eh_frame_finish(struct unwind_user_state *state, unsigned int frames, int reason)
{
	struct eh_walk *walk = state->eh_frame;

	eh_report_walk(state, frames, reason);
	if (walk)
		eh_walk_finish(walk);
}
