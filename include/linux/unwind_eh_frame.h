/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwinding user stacks with .eh_frame: the calls that the rest of the kernel makes.
 */
#ifndef _LINUX_UNWIND_EH_FRAME_H
#define _LINUX_UNWIND_EH_FRAME_H

#include <linux/errno.h>
#include <linux/mm_types.h>
#include <linux/unwind_user_types.h>

/**
 * unwind_user_eh_frame() - unwind the current task's user stack
 * @trace: gets all the addresses, the first included
 * @max_entries: the room in @trace; at least one
 *
 * A frame that the tables cannot step from goes to the frame pointer here too, as
 * the other registers have to stay tracked across it. This may sleep.
 *
 * Return: 0; or -EOPNOTSUPP if the sysctl is off, or -ENOMEM, with @trace unchanged.
 */
int unwind_user_eh_frame(struct unwind_stacktrace *trace, unsigned int max_entries);

/* These two count and trace a walk that the core makes by frame pointers instead. */
void unwind_eh_frame_report_fp_step(unsigned long ip, unsigned long sp, int err);
void unwind_eh_frame_report_fp_walk(unsigned int frames, bool is_full);

#ifdef CONFIG_UNWIND_USER_REGISTRY
static inline void unwind_eh_frame_init_mm(struct mm_struct *mm)
{
	mm->eh_frame_registry = NULL;
}

/* Hand on the registered tables of @old, whose mmap_lock is held. Returns 0 or an errno. */
int unwind_eh_frame_dup_mm(struct mm_struct *mm, struct mm_struct *old);

/* Free those of an address space that has no more users. */
void unwind_eh_frame_free_mm(struct mm_struct *mm);

/* prctl(PR_SET_UNWIND_TABLE, @op, @arg). */
int unwind_eh_frame_prctl(unsigned long op, const void __user *arg);
#else
static inline void unwind_eh_frame_init_mm(struct mm_struct *mm) {}
static inline int unwind_eh_frame_dup_mm(struct mm_struct *mm, struct mm_struct *old) { return 0; }
static inline void unwind_eh_frame_free_mm(struct mm_struct *mm) {}
static inline int unwind_eh_frame_prctl(unsigned long op,
					const void __user *arg) { return -EINVAL; }
#endif

#endif /* _LINUX_UNWIND_EH_FRAME_H */
