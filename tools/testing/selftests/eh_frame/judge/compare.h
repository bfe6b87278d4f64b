/* SPDX-License-Identifier: GPL-2.0 */
/* A second walk of a stopped thread's stack, with the unwinder off. */
#ifndef EH_FRAME_JUDGE_COMPARE_H
#define EH_FRAME_JUDGE_COMPARE_H

#include <signal.h>

#include "lib/events.h"

/* It cannot be blocked. The tracer must not pass it on. */
#define COMPARE_SIGNAL SIGSTOP

/* Returns when @tid has stopped or gone to sleep, and so has no walk under way. */
void compare_wait_for(pid_t tid);

/*
 * Puts the chain of @tid in @chain, and leaves the thread stopped as it was.
 * Returns false if something else befell it first, with its wait status in @status.
 */
bool compare_walk(pid_t tid, struct events *events, struct chain *chain, int *status);

#endif
