// SPDX-License-Identifier: GPL-2.0
/* Signal frames. On i386 a handler with SA_SIGINFO gets another kind. */
#include <err.h>
#include <pthread.h>
#include <sys/mman.h>

#include "cases.h"

#define STACK_SIZE (256 * 1024)

static char *stacks;

static SHADOWED void send(int signal)
{
	step_syscall(SYS_tkill, step_syscall(SYS_gettid, 0, 0), signal);
	busy_callee();
	keep(NULL);
}

static void innermost_handler(int signal)
{
	busy_callee();
	keep(NULL);
}

static void info_handler(int signal, siginfo_t *info, void *context)
{
	send(SIGUSR2);
	keep(NULL);
}

static void outermost_handler(int signal)
{
	raise(SIGUSR1);
	keep(NULL);
}

static void final_handler(int signal)
{
	busy_callee();
	step_syscall(SYS_exit_group, 0, 0);
}

static void set_handlers(void)
{
	const struct sigaction outermost = { .sa_handler = outermost_handler };
	const struct sigaction info = {
		.sa_sigaction = info_handler,
		.sa_flags = SA_SIGINFO | SA_ONSTACK,
	};
	const struct sigaction innermost = { .sa_handler = innermost_handler };
	const struct sigaction final = { .sa_handler = final_handler };

	if (sigaction(SIGHUP, &outermost, NULL) || sigaction(SIGUSR1, &info, NULL) ||
	    sigaction(SIGUSR2, &innermost, NULL) || sigaction(SIGILL, &final, NULL))
		err(1, "sigaction");
}

static void nested_signals(void)
{
	send(SIGHUP);
	keep(NULL);
}
DECLARE_CASE(nested_signals, set_handlers);

static void signal_at_first_byte(void)
{
	trap_at_first_byte();
	keep(NULL);
}
DECLARE_CASE(signal_at_first_byte, set_handlers);

/* The thread's stack, a gap, and above them the signal stack. */
static void map_stacks(void)
{
	stacks = mmap(NULL, 3 * STACK_SIZE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (stacks == MAP_FAILED || mprotect(stacks + STACK_SIZE, STACK_SIZE, PROT_NONE))
		err(1, "mmap");
	set_handlers();
}

static void *signalled_thread(void *unused)
{
	const stack_t above = { .ss_sp = stacks + 2 * STACK_SIZE, .ss_size = STACK_SIZE };

	if (sigaltstack(&above, NULL))
		err(1, "sigaltstack");
	nested_signals();
	step_toggle();
	return NULL;
}

static void signal_stack_above(void)
{
	pthread_attr_t attr;
	pthread_t thread;

	if (pthread_attr_init(&attr) || pthread_attr_setstack(&attr, stacks, STACK_SIZE) ||
	    pthread_create(&thread, &attr, signalled_thread, NULL) || pthread_join(thread, NULL))
		errx(1, "no thread");
}
DECLARE_CASE(signal_stack_above, map_stacks);
