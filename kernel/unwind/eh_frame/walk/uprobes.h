/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_UPROBES_H
#define _EH_FRAME_UPROBES_H

#include "walk.h"

#ifdef CONFIG_UPROBES
/**
 * eh_leave_uprobes() - undo what uprobes have done to the current frame
 * @walk: the walk; its address and stack pointer become the program's own
 *
 * Return: EH_OK, EH_NOT_CODE if no pending return probe explains the address, or
 * a reason that may pass.
 */
enum eh_reason eh_leave_uprobes(struct eh_walk *walk);
#else
static inline enum eh_reason eh_leave_uprobes(struct eh_walk *walk)
{
	return EH_OK;
}
#endif

#endif /* _EH_FRAME_UPROBES_H */
