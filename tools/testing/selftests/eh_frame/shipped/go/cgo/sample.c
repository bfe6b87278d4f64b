// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>

#include "lib/shadow.h"
#include "sample.h"

void back_in_go(void);

SHADOWED bool check_stack(const struct chain *go_callers)
{
	SHADOW_FRAME();
	struct chain got, c_callers;
	struct events events;

	if (events_open_syscall(&events, 0, SHADOW_SYSCALL) ||
	    !shadow_sample(&events, &got, &c_callers))
		err(1, "no sample");
	if (chain_includes(&got, &c_callers) && chain_includes(&got, go_callers) &&
	    got.ip[got.nr - 1] == go_callers->ip[go_callers->nr - 1])
		return true;

	chain_print("kernel", &got, 0);
	chain_print("C's shadow stack", &c_callers, 0);
	chain_print("Go's traceback", go_callers, 0);
	return false;
}

static SHADOWED void call_go_now(void)
{
	SHADOW_FRAME();

	back_in_go();
}

SHADOWED void call_go(void)
{
	SHADOW_FRAME();

	call_go_now();
}

static SHADOWED void descend(int depth)
{
	SHADOW_FRAME();

	if (depth)
		descend(depth - 1);
}

void work_in_c(void)
{
	SHADOW_FRAME();

	descend(3);
}
