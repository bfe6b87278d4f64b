// SPDX-License-Identifier: GPL-2.0
/*
 * The deferred walk that the unwind core asks for.
 */
#include <linux/init.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/unwind_eh_frame.h>

#include "control.h"
#include "main.h"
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

void unwind_eh_frame_report_fp_step(unsigned long ip, unsigned long sp, int err)
{
	if (tracepoint_enabled(unwind_user_step) || IS_ENABLED(CONFIG_UNWIND_USER_DEBUG))
		eh_report_step(NULL, EH_BY_FRAME_POINTER, ip, sp,
			       err ? EH_BAD_FRAME_POINTER : EH_OK);
}

void unwind_eh_frame_report_fp_walk(unsigned int frames, bool is_full)
{
	eh_report_fp_walk(frames, is_full ? EH_FULL : EH_BAD_FRAME_POINTER);
}

late_initcall(eh_start);
