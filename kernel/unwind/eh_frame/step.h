/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moving a walk from a frame to its caller. After a step that succeeds,
 * @walk->ip is the caller's address, and is in an executable mapping.
 */
#ifndef _EH_FRAME_STEP_H
#define _EH_FRAME_STEP_H

#include "walk.h"

/**
 * eh_first_frame() - put a new walk at its first frame
 * @walk: the walk, with the task's registers in place
 * @ip: where the task was interrupted
 */
void eh_first_frame(struct eh_walk *walk, u64 ip);

/**
 * eh_step() - step by the current frame's row
 * @walk: the walk
 *
 * Return: 0; -ENOENT if there is no row, with @walk unchanged; or why the walk
 * is over.
 */
int eh_step(struct eh_walk *walk);

/**
 * eh_run() - take as many common steps in a row as need no slow path
 * @walk: the walk
 * @ips: where to put the address that each step arrives at
 * @room: the most steps to take
 *
 * This only saves time: eh_step() would take the same steps.
 *
 * Return: how many it took, which may be none.
 */
unsigned int eh_run(struct eh_walk *walk, unsigned long *ips, unsigned int room);

/**
 * eh_step_frame_pointer() - step by the current frame's frame record
 * @walk: the walk
 *
 * Return: 0, or why the walk is over.
 */
int eh_step_frame_pointer(struct eh_walk *walk);

#endif /* _EH_FRAME_STEP_H */
