// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel walks a stack once for each ptrace stop. A thread that is resumed with
 * a signal pending stops again before it runs an instruction. So there are two
 * walks of the same state, and one of them has the unwinder off.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compare.h"
#include "lib/controls.h"
#include "machine.h"

#define MAX_TRIES 100

void compare_wait_for(pid_t tid)
{
	char path[32], text[128];
	unsigned long message;
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	fd = open(path, O_RDONLY);
	while ((size = pread(fd, text, sizeof(text), 0)) > 0 && memmem(text, size, ") R ", 4))
		sched_yield();
	close(fd);
	/* A thread can be preempted as it stops. Any request waits until it has left its CPU. */
	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message);
}

/* The file stays open, as this runs twice for each instruction. */
static void set_unwinder(bool on)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(SYSCTL_PATH, O_WRONLY | O_CLOEXEC);
	if (pwrite(fd, on ? "1" : "0", 1, 0) != 1)
		err(2, SYSCTL_PATH);
}

/* The switch is system-wide, so no signal may end the judge while it is off. */
static int stop_again_with_unwinder_off(pid_t tid)
{
	sigset_t all, old;
	int status = 0;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	set_unwinder(false);
	machine_stop_again(tid, COMPARE_SIGNAL);
	waitpid(tid, &status, __WALL);
	set_unwinder(true);
	sigprocmask(SIG_SETMASK, &old, NULL);
	return status;
}

/*
 * A thread that is preempted on its way to a stop unwinds before that stop, and
 * not after it. If that was the first stop there is no chain here. If it was the
 * second there are two, and the walk with the unwinder on would not happen.
 */
bool compare_walk(pid_t tid, struct events *events, struct chain *chain, int *status)
{
	for (int try = 0; try < MAX_TRIES; try++) {
		unsigned int chains = 0;

		*status = stop_again_with_unwinder_off(tid);
		while (events_next_walk(events, chain))
			chains++;
		if (*status != W_STOPCODE(COMPARE_SIGNAL))
			return false;
		if (chains == 1)
			return true;
	}
	errx(1, "no chain with the unwinder off");
}
