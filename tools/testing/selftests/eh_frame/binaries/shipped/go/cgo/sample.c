// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>

#include "lib/shadow.h"
#include "sample.h"

void back_in_go(void);

/*
 * On arm64 runtime.asmcgocall replaces x29 with the system stack's saved one. This
 * code leaves x29 alone, so if it is zero here, Go has cut the chain of records.
 */
static bool ends_where_go_cuts(const struct chain *got, struct chain c_callers)
{
#ifdef __aarch64__
	u64 x29;

	asm volatile("mov %0, x29" : "=r" (x29));
	c_callers.nr = 3;
	return !x29 && chain_starts_with(got, &c_callers) && got->nr == c_callers.nr + 1;
#else
	return false;
#endif
}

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
	if (ends_where_go_cuts(&got, c_callers)) {
		printf("# short, but true\n");
		return true;
	}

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
