// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel walks a stack once for each return to user space, so a second walk
 * takes a second return. For that one the thread is sent to a no-op, and its
 * registers are put back afterwards. Its stack and all its other registers are
 * the same in both walks, and a walk by frame pointers does not depend on the
 * address that it starts at.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "detour.h"
#include "lib/controls.h"
#include "lib/maps.h"
#include "machine.h"

#define MAX_TRIES 100

u64 detour_find_nop(pid_t tid)
{
	struct maps maps = {};
	u64 nop = 0;

	maps_read(&maps, tid);
	for (const struct mapping *map = maps.all; map < maps.all + maps.nr; map++) {
		if (strcmp(map->path, "[vdso]"))
			continue;
		for (u64 at = map->start; at < map->end && !nop; at += sizeof(long))
			nop = machine_find_nop(at, ptrace(PTRACE_PEEKTEXT, tid, at, NULL));
	}
	maps_free(&maps);
	if (!nop)
		errx(2, "no no-op in the vDSO");
	return nop;
}

void detour_wait_for(pid_t tid)
{
	char path[32], text[128];
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	fd = open(path, O_RDONLY);
	while ((size = pread(fd, text, sizeof(text), 0)) > 0 && memmem(text, size, ") R ", 4))
		sched_yield();
	close(fd);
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
static int step_with_unwinder_off(pid_t tid)
{
	sigset_t all, old;
	int status = 0;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	set_unwinder(false);
	ptrace(PTRACE_SINGLESTEP, tid, NULL, 0);
	waitpid(tid, &status, __WALL);
	set_unwinder(true);
	sigprocmask(SIG_SETMASK, &old, NULL);
	return status;
}

/*
 * A thread that is preempted on its way to a stop unwinds before the stop, and
 * not after it. If that happened before the no-op there is no chain. If it
 * happened after, the real instruction would get none. Either takes another try.
 */
static bool take_chain(struct events *events, u64 nop, struct chain *chain)
{
	static struct chain next;
	bool last_is_at_nop = false;

	while (events_next_deferred(events, &next)) {
		last_is_at_nop = next.nr && next.ip[0] == nop;
		if (last_is_at_nop)
			*chain = next;
	}
	return last_is_at_nop;
}

bool detour_walk(pid_t tid, struct events *events, u64 ip, u64 nop, struct chain *chain,
		 int *status)
{
	for (int try = 0; try < MAX_TRIES; try++) {
		machine_divert(tid, nop);
		*status = step_with_unwinder_off(tid);
		machine_restore(tid);
		if (*status != W_STOPCODE(SIGTRAP))
			return false;
		if (take_chain(events, nop, chain)) {
			chain->ip[0] = ip;
			return true;
		}
	}
	errx(1, "no chain with the unwinder off");
}
