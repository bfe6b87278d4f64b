// SPDX-License-Identifier: GPL-2.0
/*
 * A runtime that does without libc brings its own signal return. Written as a
 * naked function it gets an ordinary FDE, which says nothing of a signal frame.
 */
#include <err.h>
#include <unistd.h>

#include "odd.h"

#define SA_RESTORER 0x04000000

static void handler(int signal)
{
	busy_callee();
	keep(NULL);
}

/* libc's sigaction() would put its own restorer in. */
static void install(void (*restorer)(void), unsigned long flags)
{
	const struct {
		void (*handler)(int signal);
		unsigned long flags;
		void (*restorer)(void);
		u64 mask;
	} action = { handler, flags | SA_RESTORER, restorer };

	if (syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, sizeof(action.mask)))
		err(1, "rt_sigaction");
}

static SHADOWED void send_signal(void)
{
	step_syscall(SYS_tkill, step_syscall(SYS_gettid, 0, 0), SIGUSR1);
	busy_callee();
	keep(NULL);
}

#define RESTORER_CASE(name, flags)			\
	static void install_##name(void)		\
	{						\
		install(restorer_##name, flags);	\
	}						\
							\
	static void own_restorer_##name(void)		\
	{						\
		descend(call, send_signal);		\
	}						\
	DECLARE_CASE(own_restorer_##name, install_##name)

RESTORER_CASE(after_function, SA_SIGINFO);
RESTORER_CASE(after_padding, SA_SIGINFO);
RESTORER_CASE(without_fde, SA_SIGINFO);
#ifdef SYS_sigreturn
/* On i386 such a handler gets an older kind of signal frame, and another system call. */
RESTORER_CASE(without_info, 0);
#endif
