/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each kind of walk does to get started.
 */
#ifndef _EH_FRAME_TASK_H
#define _EH_FRAME_TASK_H

#include <linux/unwind_eh_frame.h>

/* The process's cache for @walk's ABI, or NULL. If it has none, @create makes one. */
struct eh_cache *eh_task_cache(struct eh_walk *walk, bool create);

/* May walks use the rows that processes share? */
bool eh_task_shares(void);

/* Put @walk, whose reader and lookup are open, at the first frame and offer it to the core. */
void eh_task_offer(struct unwind_user_state *state, struct eh_walk *walk);

/* The same for the current task, which may be in the middle of a probe. */
void eh_task_start(struct unwind_user_state *state, struct eh_walk *walk);

/* Have the current task fetch what the first @depth frames lack. This is safe in any context. */
void eh_request_fetch(unsigned int depth);

#endif /* _EH_FRAME_TASK_H */
