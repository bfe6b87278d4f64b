/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_UPROBES_H
#define _EH_FRAME_UPROBES_H

#include "walk.h"

#ifdef CONFIG_UPROBES
/**
 * eh_leave_uprobes() - undo what uprobes have done to the current frame
 * @walk: the walk; its address and stack pointer become the program's own
 *
 * Return: 0, -ENOEXEC if no pending return probe explains the address, or an
 * error from eh_read().
 */
int eh_leave_uprobes(struct eh_walk *walk);

/* If the task is handling a probe at @addr, take the breakpoint out of @code. */
void eh_hide_uprobe(u64 addr, u64 *code);
#else
static inline void eh_hide_uprobe(u64 addr, u64 *code)
{
}

static inline int eh_leave_uprobes(struct eh_walk *walk)
{
	return 0;
}
#endif

#endif /* _EH_FRAME_UPROBES_H */
