// SPDX-License-Identifier: GPL-2.0
/*
 * Where the unwind core meets the unwinder: the calls of <linux/unwind_eh_frame.h>.
 */
#include <linux/build_bug.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame.h>
#include <linux/unwind_user.h>

#include "../memory/registry.h"
#include "../walk/unchecked.h"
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

		if (!new)
			return NULL;
		if (try_cmpxchg(&mm->eh_frame_cache, &cache, new)) {
			/* A change that is under way may have been too early to see the cache. */
			cmpxchg(&new->code_seq, 0, eh_mapping_seq() + 1);
			return new;
		}
		eh_cache_free(new);
	}
	/* An x86 process can change its word size as it runs. */
	return cache->abi == walk->abi ? cache : NULL;
}

void unwind_eh_frame_free_mm(struct mm_struct *mm)
{
	struct eh_cache *cache = mm->eh_frame_cache;

	/* The mappings have yet to be torn down, which must not find it. */
	WRITE_ONCE(mm->eh_frame_cache, NULL);
	if (cache)
		eh_cache_free(cache);
	eh_registry_free(mm);
}

void __unwind_eh_frame_code_changes(struct mm_struct *mm, unsigned int seq)
{
	struct eh_cache *cache;

	/* khugepaged can get here while the last user of the address space goes. */
	guard(rcu)();
	cache = READ_ONCE(mm->eh_frame_cache);
	if (cache)
		WRITE_ONCE(cache->code_seq, seq);
}

bool eh_task_shares(void)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_NOWAIT) && READ_ONCE(eh_use_cache);
}

void unwind_eh_frame_forget_inode(const struct inode *inode)
{
	eh_shared_forget((unsigned long)inode);
}

/* The core reports and traces from its own state. */
static void update_state(struct unwind_user_state *state, const struct eh_walk *walk)
{
	state->ip = walk->frame.ip;
	state->sp = walk->frame.regs.val[walk->abi->sp];
	state->unconfirmed = walk->unconfirmed;
}

static void offer_methods(struct unwind_user_state *state, struct eh_walk *walk)
{
	state->available_types |= UNWIND_USER_TYPE_EH_FRAME;
	if (IS_ENABLED(CONFIG_UNWIND_USER_SFRAME))
		state->available_types |= UNWIND_USER_TYPE_SFRAME;
	if (IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) && READ_ONCE(eh_analysis_enabled)) {
		state->available_types |= UNWIND_USER_TYPE_ANALYSIS;
		walk->lookup.source.analyses = true;
	}
}

void eh_task_offer(struct unwind_user_state *state, struct eh_walk *walk)
{
	if (!walk->lookup.source.records_only)
		offer_methods(state, walk);
	eh_walk_start(walk, state->ip);
	state->eh_frame = walk;
	update_state(state, walk);
}

void eh_task_start(struct unwind_user_state *state, struct eh_walk *walk)
{
	if (IS_ENABLED(CONFIG_UPROBES) && eh_has_uprobes())
		state->ip = eh_uprobes_first_address(task_pt_regs(current));
	eh_task_offer(state, walk);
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
	walk->lookup.view.shares = eh_task_shares();
	eh_task_start(state, walk);
}

int unwind_eh_frame_next(struct unwind_user_state *state)
{
	struct eh_walk *walk = state->eh_frame;
	enum eh_reason reason;

	if (state->current_type == UNWIND_USER_TYPE_EH_FRAME)
		reason = eh_walk_tables(walk);
	else if (state->current_type == UNWIND_USER_TYPE_SFRAME)
		reason = eh_walk_sframe(walk);
	else if (state->current_type == UNWIND_USER_TYPE_ANALYSIS)
		reason = eh_walk_analysis(walk);
	else if (state->topmost && unwind_user_at_function_start(task_pt_regs(current)))
		reason = eh_walk_from_entry(walk);
	else
		reason = eh_walk_frame_pointer(walk);

	if (!reason)
		state->topmost = false;
	walk->steps[eh_method_of(state)] += !reason;
	update_state(state, walk);
	return -(int)reason;
}

/* Take as many steps as one method's cached rows allow. */
static unsigned int run_once(struct unwind_user_state *state, unsigned long *ips, unsigned int room)
{
	struct eh_walk *walk = state->eh_frame;
	enum eh_method method = walk->row.head.method;
	unsigned int taken = eh_walk_fast(walk, ips, room);

	if (!taken && walk->row.head.kind == EH_ROW_NONE) {
		method = EH_BY_FRAME_POINTER;
		taken = eh_walk_fast_records(walk, ips, room);
		state->fp_steps += taken;
	}
	if (taken) {
		eh_report_fast_steps(method, state->ip, ips, taken);
		walk->steps[method] += taken;
		state->topmost = false;
		update_state(state, walk);
	}
	return taken;
}

unsigned int unwind_eh_frame_run(struct unwind_user_state *state, unsigned long *ips,
				 unsigned int room)
{
	unsigned int taken = 0, count;

	/* The tracepoint shows each frame's stack pointer, which the fast loop does not keep. */
	if (tracepoint_enabled(unwind_user_step))
		return 0;

	do {
		count = run_once(state, ips + taken, room - taken);
		taken += count;
	} while (count && state->eh_frame->row.head.kind != EH_ROW_OUTERMOST);
	return taken;
}

unsigned int unwind_eh_frame_run_unchecked(struct unwind_user_state *state, unsigned long *ips,
					   unsigned int room)
{
	unsigned int taken;

	if (!eh_walk_was_stopped(state->eh_frame))
		return 0;

	taken = eh_walk_unchecked(state->eh_frame, ips, room);
	state->fp_steps += taken;
	state->unconfirmed = taken ? 0 : state->unconfirmed;
	eh_count_unchecked();
	return taken;
}

/* Whatever a walk has allocated has to be within the shrinker's reach. */
static void offer_memory(struct eh_walk *walk)
{
	if (walk->lookup.view.cache)
		eh_owner_offer(&walk->lookup.view.cache->owner);
	eh_reclaim_if_full();
}

void unwind_eh_frame_finish(struct unwind_user_state *state, unsigned int frames, int reason)
{
	struct eh_walk *walk = state->eh_frame;

	if (walk)
		eh_walk_finish(walk);
	if (walk && unlikely(walk->reader.wanted_memory) && !eh_is_immediate(&walk->reader))
		offer_memory(walk);
	eh_report_walk(state, frames, -reason);
}
