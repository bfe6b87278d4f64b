/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwinding user stacks with .eh_frame: the calls that the unwind core makes.
 */
#ifndef _LINUX_UNWIND_EH_FRAME_H
#define _LINUX_UNWIND_EH_FRAME_H

#include <linux/errno.h>
#include <linux/mm_types.h>
#include <linux/tracepoint-defs.h>
#include <linux/unwind_user_types.h>

/* The errors with which a step fails and a walk ends, by the names that users see. */
#define UNWIND_USER_REASONS							\
	{ ENODATA, "outermost" },	   /* the clean end */			\
	{ ENOENT,  "no_table" },	   /* and no frame pointer either */	\
	{ ERANGE,  "bad_frame_pointer" }, /* it leads to no frame record */	\
	{ EFAULT,  "unreadable" },	   /* stack or tables */		\
	{ EINVAL,  "bad_table" },						\
	{ ENXIO,   "unknown_register" },  /* needed for the CFA or the caller */\
	{ ENOEXEC, "not_code" },	   /* the return address */		\
	{ ELOOP,   "no_progress" },						\
	{ E2BIG,   "limit" },		   /* one of limits.h */		\
	{ ETIME,   "budget" },							\
	{ ENOSPC,  "full" },		   /* no room for another address */	\
	{ EINTR,   "killed" }

struct eh_walk;

#ifdef CONFIG_UNWIND_USER_EH_FRAME

/**
 * unwind_eh_frame_start() - offer .eh_frame for the current task's walk
 * @state: the core's state, at the first frame
 * @walk: room for the unwinder's own state, which need not be cleared
 *
 * Unless the sysctl is off, sets @state->eh_frame and makes
 * UNWIND_USER_TYPE_EH_FRAME available. May sleep.
 */
void unwind_eh_frame_start(struct unwind_user_state *state, struct eh_walk *walk);

/**
 * unwind_eh_frame_next() - step to the caller by @state->current_type
 * @state: a state whose @state->eh_frame is set
 *
 * Frame-pointer steps come here too, so that the registers stay tracked.
 * May sleep.
 *
 * Return: 0, or one of UNWIND_USER_REASONS, negated. After -ENOENT another
 * method can be tried.
 */
int unwind_eh_frame_next(struct unwind_user_state *state);

/**
 * unwind_eh_frame_run() - take as many steps as the cache alone allows
 * @state: a state whose @state->eh_frame is set
 * @ips: where to put the address that each step arrives at
 * @room: the most steps to take
 *
 * Return: how many it took, which may be none.
 */
unsigned int unwind_eh_frame_run(struct unwind_user_state *state, unsigned long *ips,
				 unsigned int room);

/**
 * unwind_eh_frame_finish() - end a walk, and count it
 * @state: as given to unwind_eh_frame_start()
 * @frames: how many addresses it gave; at least one
 * @reason: one of UNWIND_USER_REASONS, negated
 */
void unwind_eh_frame_finish(struct unwind_user_state *state, unsigned int frames, int reason);

DECLARE_TRACEPOINT(unwind_user_step);
void __unwind_eh_frame_report_step(const struct unwind_user_state *state, unsigned long ip,
				   unsigned long sp, int result);

/* Does anyone want __unwind_eh_frame_report_step() after each step? */
static __always_inline bool unwind_eh_frame_tracing(void)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_DEBUG) || tracepoint_enabled(unwind_user_step);
}

/* A new address space has no cache, even if it is a copy of one that has. */
static inline void unwind_eh_frame_init_mm(struct mm_struct *mm)
{
	mm->eh_frame_cache = NULL;
}

/* Free the cache of an address space that has no more users. */
void unwind_eh_frame_free_mm(struct mm_struct *mm);

#else /* !CONFIG_UNWIND_USER_EH_FRAME */

static inline void unwind_eh_frame_start(struct unwind_user_state *state, struct eh_walk *walk) {}
static inline int unwind_eh_frame_next(struct unwind_user_state *state) { return -ENOENT; }
static inline unsigned int unwind_eh_frame_run(struct unwind_user_state *state, unsigned long *ips,
					       unsigned int room) { return 0; }
static inline void unwind_eh_frame_finish(struct unwind_user_state *state, unsigned int frames,
					  int reason) {}
static inline void __unwind_eh_frame_report_step(const struct unwind_user_state *state,
						 unsigned long ip, unsigned long sp, int result) {}
static inline bool unwind_eh_frame_tracing(void) { return false; }
static inline void unwind_eh_frame_init_mm(struct mm_struct *mm) {}
static inline void unwind_eh_frame_free_mm(struct mm_struct *mm) {}

#endif /* !CONFIG_UNWIND_USER_EH_FRAME */

#endif /* _LINUX_UNWIND_EH_FRAME_H */
