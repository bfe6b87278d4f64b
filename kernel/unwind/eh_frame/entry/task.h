/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all kinds of walk do to get started, and when they are done.
 */
#ifndef _EH_FRAME_TASK_H
#define _EH_FRAME_TASK_H

#include "../walk/walk.h"

/**
 * struct eh_room - a walk, which is too large for a kernel stack
 * @walk: the walk
 * @recent: for its view
 * @busy: bit 0 is set while a walk that may sleep has this CPU's room
 */
struct eh_room {
	struct eh_walk walk;
	struct eh_recent recent;
	unsigned long busy;
};

/* For a walk that may sleep: this CPU's room, or a new one if that is in use; or NULL. */
struct eh_walk *eh_walk_get(enum eh_mode mode);
void eh_walk_put(struct eh_walk *walk);

/* eh_walk(), as the sysctls say, and counted. The ABI, the registers and the reader are set. */
unsigned int eh_walk_task(struct eh_walk *walk, u64 ip, unsigned long *ips, unsigned int room);

/* The same for the current task, from its saved registers. */
unsigned int eh_walk_current(struct eh_walk *walk, enum eh_mode mode, unsigned long *ips,
			     unsigned int room);

/* Have the worker fetch what @walk lacked. This is safe in any context. */
void eh_request_fetches(const struct eh_walk *walk);

/* How many fetches are under way. */
unsigned int eh_fetches_pending(void);

#endif /* _EH_FRAME_TASK_H */
