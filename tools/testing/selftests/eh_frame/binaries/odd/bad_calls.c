// SPDX-License-Identifier: GPL-2.0
/*
 * Calls of addresses that are not code. Crash handlers run on top of them, and
 * so do runtimes that load code on demand.
 */
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "odd.h"

static long data[4];
static void *hole;

static void last_handler(int signal)
{
	busy_callee();
	step_syscall(SYS_exit_group, 0, 0);
}

static void catch_faults(void)
{
	signal(SIGSEGV, last_handler);
}

static void call_null(void)
{
	descend(call, NULL);
}
DECLARE_CASE(call_null, catch_faults);

static void call_data(void)
{
	descend(call, (void *)data);
}
DECLARE_CASE(call_data, catch_faults);

static void unmap_page(void)
{
	catch_faults();
	hole = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (hole == MAP_FAILED || munmap(hole, 1))
		err(1, "mmap");
}

static void call_unmapped(void)
{
	descend(call, hole);
}
DECLARE_CASE(call_unmapped, unmap_page);

static SHADOWED void tail_call(void (*callee)(void))
{
	callee();
}

static void jump_to_null(void)
{
	descend(tail_call, NULL);
}
DECLARE_CASE(jump_to_null, catch_faults);

static void catch_on_signal_stack(void)
{
	static char room[128 * 1024];
	const stack_t stack = { .ss_sp = room, .ss_size = sizeof(room) };
	const struct sigaction action = { .sa_handler = last_handler, .sa_flags = SA_ONSTACK };

	if (sigaltstack(&stack, NULL) || sigaction(SIGSEGV, &action, NULL))
		err(1, "signal stack");
}

static void call_null_with_signal_stack(void)
{
	descend(call, NULL);
}
DECLARE_CASE(call_null_with_signal_stack, catch_on_signal_stack);
