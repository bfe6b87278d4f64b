// SPDX-License-Identifier: GPL-2.0
/*
 * Where the unwind core meets the unwinder: the calls of <linux/unwind_eh_frame.h>.
 */
#include <linux/build_bug.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame.h>
#include <linux/unwind_user.h>

#include "../walk/uprobes.h"
#include "../walk/walk.h"
#include "control.h"
#include "task.h"

static_assert(sizeof(struct eh_walk) <= sizeof(struct eh_walk_room));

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

struct eh_cache *eh_task_cache(struct eh_walk *walk, bool create)
{
	struct mm_struct *mm = current->mm;
	/* This pairs with the cmpxchg below. */
	struct eh_cache *cache = smp_load_acquire(&mm->eh_frame_cache);

	if (!READ_ONCE(eh_use_cache))
		return NULL;
	if (unlikely(!cache)) {
		struct eh_cache *new = create ? eh_cache_new(&walk->reader, walk->abi) : NULL;

		if (!new || try_cmpxchg(&mm->eh_frame_cache, &cache, new))
			return new;
		eh_cache_free(new);
	}
	/* An x86 process can change its word size as it runs. */
	return cache->abi == walk->abi ? cache : NULL;
}

void unwind_eh_frame_free_mm(struct mm_struct *mm)
{
	if (mm->eh_frame_cache)
		eh_cache_free(mm->eh_frame_cache);
}

/* The core reports and traces from its own state. */
static void update_state(struct unwind_user_state *state, const struct eh_walk *walk)
{
	state->ip = walk->frame.ip;
	state->sp = walk->frame.regs.val[walk->abi->sp];
	state->unconfirmed = walk->unconfirmed;
}

void eh_task_start(struct unwind_user_state *state, struct eh_walk *walk)
{
	if (IS_ENABLED(CONFIG_UPROBES) && eh_has_uprobes())
		state->ip = eh_uprobes_first_address(task_pt_regs(current));
	eh_walk_start(walk, state->ip);
	state->eh_frame = walk;
	state->available_types |= UNWIND_USER_TYPE_EH_FRAME;
	update_state(state, walk);
}

void unwind_eh_frame_start(struct unwind_user_state *state, struct eh_walk *walk)
{
	if (!READ_ONCE(eh_enabled))
		return;

	walk->abi = eh_arch_start(task_pt_regs(current), &walk->frame.regs);
	eh_reader_open(&walk->reader, choose_mode());
	eh_lookup_open(&walk->lookup, walk->abi, &walk->reader);
	/* A process that is never unwound never gets a cache, nor does one that is ending. */
	eh_lookup_use_cache(&walk->lookup, eh_task_cache(walk, walk->reader.mode == EH_MAY_FAULT));
	eh_task_start(state, walk);
}

int unwind_eh_frame_next(struct unwind_user_state *state)
{
	struct eh_walk *walk = state->eh_frame;
	enum eh_reason reason;

	if (state->current_type == UNWIND_USER_TYPE_EH_FRAME)
		reason = eh_walk_tables(walk);
	else if (state->topmost && unwind_user_at_function_start(task_pt_regs(current)))
		reason = eh_walk_from_entry(walk);
	else
		reason = eh_walk_frame_pointer(walk);

	if (!reason)
		state->topmost = false;
	update_state(state, walk);
	return -(int)reason;
}

unsigned int unwind_eh_frame_run(struct unwind_user_state *state, unsigned long *ips,
				 unsigned int room)
{
	unsigned int taken;

	/* The tracepoint shows each frame's stack pointer, which the fast loop does not keep. */
	if (tracepoint_enabled(unwind_user_step))
		return 0;

	taken = eh_walk_fast(state->eh_frame, ips, room);
	if (taken) {
		eh_report_fast_steps(state->ip, ips, taken);
		state->topmost = false;
		update_state(state, state->eh_frame);
	}
	return taken;
}

void unwind_eh_frame_finish(struct unwind_user_state *state, unsigned int frames, int reason)
{
	if (state->eh_frame)
		eh_walk_finish(state->eh_frame);
	eh_report_walk(state, frames, -reason);
}
