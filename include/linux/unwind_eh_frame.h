/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwinding user stacks with .eh_frame: the calls that the unwind core makes.
 */
#ifndef _LINUX_UNWIND_EH_FRAME_H
#define _LINUX_UNWIND_EH_FRAME_H

#include <linux/errno.h>
#include <linux/mm_types.h>
#include <linux/spinlock_types.h>
#include <linux/tracepoint-defs.h>
#include <linux/unwind_user_reason.h>
#include <linux/unwind_user_types.h>

struct eh_walk;
struct inode;

/*
 * Room for a struct eh_walk, whose contents are the unwinder's own business. With
 * lockdep and KASAN's red zones, any more would take a caller's frame past 2 KiB.
 */
struct eh_walk_room {
	u64 words[216];
	u8 index_lock[sizeof(spinlock_t)];
};

#ifdef CONFIG_UNWIND_USER_EH_FRAME

/**
 * unwind_eh_frame_start() - offer .eh_frame for the current task's walk
 * @state: the core's state, at the first frame
 * @walk: a &struct eh_walk_room, which need not be cleared
 *
 * If the method is on, this sets @state->eh_frame and makes
 * UNWIND_USER_TYPE_EH_FRAME available. This and the calls below may sleep.
 */
void unwind_eh_frame_start(struct unwind_user_state *state, struct eh_walk *walk);

/**
 * unwind_eh_frame_next() - step to the caller by @state->current_type
 * @state: a state whose @state->eh_frame is set
 *
 * Frame-pointer steps come here too, so that the registers stay tracked. A step
 * that fails leaves the frame as it was, for the next method to try.
 *
 * Return: 0, or a negated &enum eh_reason.
 */
int unwind_eh_frame_next(struct unwind_user_state *state);

/**
 * unwind_eh_frame_run() - take as many steps as cached rows allow
 * @state: a state whose @state->eh_frame is set, and whose last step succeeded
 * @ips: where to put the address that each step arrives at
 * @room: the most steps to take
 *
 * Return: how many it took, which may be none.
 */
unsigned int unwind_eh_frame_run(struct unwind_user_state *state, unsigned long *ips,
				 unsigned int room);

/**
 * unwind_eh_frame_run_unchecked() - go on by frame pointers, if the walk could check no more
 * @state: a state whose @state->eh_frame is set, and whose last step failed
 * @ips: where to put the address that each step arrives at
 * @room: the most steps to take
 *
 * Return: how many it took, which as a rule is none.
 */
unsigned int unwind_eh_frame_run_unchecked(struct unwind_user_state *state, unsigned long *ips,
					   unsigned int room);

/**
 * unwind_eh_frame_finish() - end a walk
 * @state: as given to unwind_eh_frame_start()
 * @frames: how many addresses it gave; at least one
 * @reason: a negated &enum eh_reason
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
	mm->eh_frame_registry = NULL;
}

/* Hand on the registered tables of @old, whose mmap_lock is held. Returns 0 or an errno. */
int unwind_eh_frame_dup_mm(struct mm_struct *mm, struct mm_struct *old);

/* prctl(PR_SET_UNWIND_TABLE, @op, @arg). */
int unwind_eh_frame_prctl(unsigned long op, const void __user *arg);

/* Free what is held for an address space that has no more users. */
void unwind_eh_frame_free_mm(struct mm_struct *mm);

void __unwind_eh_frame_code_changes(struct mm_struct *mm, unsigned int seq);

/* The holder of @mm's lock, whose number is @seq, may change a mapping of code or of a file. */
static inline void unwind_eh_frame_code_changes(struct mm_struct *mm, unsigned int seq)
{
	if (unlikely(READ_ONCE(mm->eh_frame_cache)))
		__unwind_eh_frame_code_changes(mm, seq);
}

/* Drop what is known about a file that is being evicted, or has been opened for writing. */
void unwind_eh_frame_forget_inode(const struct inode *inode);

#else /* !CONFIG_UNWIND_USER_EH_FRAME */

static inline void unwind_eh_frame_start(struct unwind_user_state *state, struct eh_walk *walk) {}
static inline int unwind_eh_frame_next(struct unwind_user_state *state) { return -EH_NO_TABLE; }
static inline unsigned int unwind_eh_frame_run(struct unwind_user_state *state, unsigned long *ips,
					       unsigned int room) { return 0; }
static inline unsigned int unwind_eh_frame_run_unchecked(struct unwind_user_state *state,
							 unsigned long *ips,
							 unsigned int room) { return 0; }
static inline void unwind_eh_frame_finish(struct unwind_user_state *state, unsigned int frames,
					  int reason) {}
static inline void __unwind_eh_frame_report_step(const struct unwind_user_state *state,
						 unsigned long ip, unsigned long sp, int result) {}
static inline bool unwind_eh_frame_tracing(void) { return false; }
static inline void unwind_eh_frame_init_mm(struct mm_struct *mm) {}
static inline int unwind_eh_frame_dup_mm(struct mm_struct *mm, struct mm_struct *old) { return 0; }
static inline int unwind_eh_frame_prctl(unsigned long op,
					const void __user *arg) { return -EINVAL; }
static inline void unwind_eh_frame_free_mm(struct mm_struct *mm) {}
static inline void unwind_eh_frame_code_changes(struct mm_struct *mm, unsigned int seq) {}
static inline void unwind_eh_frame_forget_inode(const struct inode *inode) {}

#endif /* !CONFIG_UNWIND_USER_EH_FRAME */

#endif /* _LINUX_UNWIND_EH_FRAME_H */
