/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_UPROBES_H
#define _EH_FRAME_UPROBES_H

#include "walk.h"

/* Where the program itself is, for a task that may be in the middle of a probe. */
u64 eh_uprobes_first_address(struct pt_regs *regs);

#ifdef CONFIG_UNWIND_USER_UPROBES
#include <linux/mm.h>
#include <linux/sched.h>

static inline bool eh_has_uprobes(void)
{
	return unlikely(current->utask || mm_flags_test(MMF_HAS_UPROBES, current->mm));
}

/* @ip, or what a return probe replaced with it, in the frame at @sp; 0 if none did. */
u64 eh_see_through_uretprobe(const struct eh_abi *abi, u64 ip, u64 sp);

/**
 * eh_leave_uprobes() - undo what uprobes have done to the current frame
 * @walk: the walk; its address and stack pointer become the program's own
 *
 * Return: EH_OK, EH_NOT_CODE if no pending return probe explains the address, or
 * a transient reason.
 */
enum eh_reason eh_leave_uprobes(struct eh_walk *walk);
#else
static inline bool eh_has_uprobes(void)
{
	return false;
}

static inline u64 eh_see_through_uretprobe(const struct eh_abi *abi, u64 ip, u64 sp)
{
	return ip;
}

static inline enum eh_reason eh_leave_uprobes(struct eh_walk *walk)
{
	return EH_OK;
}
#endif

#endif /* _EH_FRAME_UPROBES_H */
