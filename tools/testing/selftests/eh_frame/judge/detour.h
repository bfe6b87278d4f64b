/* SPDX-License-Identifier: GPL-2.0 */
/* A second walk of a stopped thread's stack, with the unwinder off. */
#ifndef EH_FRAME_JUDGE_DETOUR_H
#define EH_FRAME_JUDGE_DETOUR_H

#include "lib/events.h"

/* The address of a no-op instruction in the vDSO of @tid. */
u64 detour_find_nop(pid_t tid);

/* Returns when @tid has stopped or gone to sleep, and so has no walk under way. */
void detour_wait_for(pid_t tid);

/*
 * Puts the chain of @tid, which is stopped at @ip, in @chain. Returns false if
 * something else befell the thread first, with its wait status in @status.
 */
bool detour_walk(pid_t tid, struct events *events, u64 ip, u64 nop, struct chain *chain,
		 int *status);

#endif
