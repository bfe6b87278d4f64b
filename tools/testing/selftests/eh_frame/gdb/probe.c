// SPDX-License-Identifier: GPL-2.0
/* What compare.py loads into gdb: stops at chosen times, and the kernel's chains. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/events.h"

static struct events chains;
static int timer = -1;

void probe_close(void)
{
	events_close(&chains);
	close(timer);
	timer = -1;
}

int probe_open(pid_t tid)
{
	return events_open_tracee(&chains, tid);
}

/* Sends @tid SIGXCPU after it has run for @ns, at a moment when it is in user mode. */
int probe_stop_after(pid_t tid, u64 ns)
{
	struct f_owner_ex owner = { F_OWNER_TID, tid };
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = ns,
		.disabled = 1,
		.exclude_kernel = 1,
	};

	close(timer);
	timer = syscall(SYS_perf_event_open, &attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return timer < 0 || fcntl(timer, F_SETOWN_EX, &owner) ||
	       fcntl(timer, F_SETSIG, SIGXCPU) || fcntl(timer, F_SETFL, O_ASYNC) ||
	       ioctl(timer, PERF_EVENT_IOC_REFRESH, 1) ? -1 : 0;
}

/* Fills @ips, which holds CHAIN_MAX, from the next chain. Its length, or -1. */
int probe_next(u64 *ips)
{
	struct chain chain;

	if (!events_next_deferred(&chains, &chain))
		return -1;
	memcpy(ips, chain.ip, chain.nr * sizeof(*ips));
	return chain.nr;
}
