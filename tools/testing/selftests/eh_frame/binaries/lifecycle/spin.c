// SPDX-License-Identifier: GPL-2.0
/*
 * spin [SECONDS]
 *
 * Burns time under a fixed stack, for perf to sample: for ever by default. It
 * prints a line once it is there.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#define FRAME __attribute__((__noipa__))
#define NO_TAIL_CALL() ({ asm volatile(""); })

static sig_atomic_t done;

static void finish(int signal)
{
	done = 1;
}

static FRAME void spin_leaf(void)
{
	for (int i = 0; i < 100000; i++)
		asm volatile("");
}

static FRAME void spin_inner(void)
{
	if (write(STDOUT_FILENO, "spinning\n", 9) < 0)
		exit(1);
	while (!done)
		spin_leaf();
}

static FRAME void spin_outer(void)
{
	spin_inner();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	const struct itimerval limit = { .it_value.tv_sec = argc > 1 ? atoi(argv[1]) : 0 };

	signal(SIGVTALRM, finish);
	setitimer(ITIMER_VIRTUAL, &limit, NULL);
	spin_outer();
	return 0;
}
