// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kselftest.h"
#include "lib/controls.h"
#include "lib/maps.h"
#include "watch.h"

static const char *const reasons[] = {
	"outermost", "no_table", "bad_frame_pointer", "unreadable", "bad_table",
	"unknown_register", "not_code", "no_progress", "limit", "budget", "full", "killed",
};

void attr_uprobe(struct perf_event_attr *attr, const void *address, bool at_return)
{
	const struct mapping *map;
	struct maps maps = {};

	event_attr_init(attr, read_number("/sys/bus/event_source/devices/uprobe/type"),
			at_return);
	maps_read(&maps, 0);
	map = maps_find(&maps, (uintptr_t)address);
	if (!map)
		abort();
	attr->uprobe_path = (uintptr_t)"/proc/self/exe";
	attr->probe_offset = (uintptr_t)address - map->start + map->offset;
	maps_free(&maps);
}

void attr_tracepoint(struct perf_event_attr *attr, const char *name)
{
	event_attr_init(attr, PERF_TYPE_TRACEPOINT, tracepoint_id(name));
}

void attr_timer(struct perf_event_attr *attr, unsigned int hertz)
{
	event_attr_init(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	attr->sample_period = 1000000000 / hertz;
}

void attr_kprobe(struct perf_event_attr *attr, const char *function)
{
	event_attr_init(attr, read_number("/sys/bus/event_source/devices/kprobe/type"), 0);
	attr->kprobe_func = (uintptr_t)function;
#ifdef __riscv
	/* Linux 6.12 refuses a probe on the two instructions that ftrace patches. */
	if (unwinder_is_module())
		attr->probe_offset = 8;
#elif !defined(__aarch64__)
	/*
	 * The module's kernels have ftrace, which serves a probe on the first instruction with
	 * no trap. Go past that instruction, which is 5 bytes long and may follow an endbr64.
	 */
	if (unwinder_is_module()) {
		attr->probe_offset = 5;
		attr->disabled = 1;
		if (close(open_ringless(attr)))
			attr->probe_offset = 9;
		attr->disabled = 0;
	}
#endif
}

int open_immediate_marks(struct events *marks, pid_t tid)
{
	struct perf_event_attr attr;

	event_attr_init(&attr, 0, 0);
	event_attr_defer(&attr, false);
	return events_open_syscall_as(marks, attr, tid, MARK);
}

int open_ringless(const struct perf_event_attr *attr)
{
	return syscall(SYS_perf_event_open, attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int set_probe(const void *address, bool at_return)
{
	struct perf_event_attr attr;

	attr_uprobe(&attr, address, at_return);
	event_attr_defer(&attr, false);
	attr.sample_period = 0;
	attr.sample_type = 0;
	return open_ringless(&attr);
}

int walk_marks(void)
{
	struct perf_event_attr attr;
	char filter[32];
	int fd;

	attr_tracepoint(&attr, "raw_syscalls/sys_enter");
	attr.inherit = 1;
	attr.disabled = 1;
	fd = open_ringless(&attr);
	snprintf(filter, sizeof(filter), "id == %d", MARK);
	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		return -1;
	return fd;
}

bool route_sample(const struct route *route, struct events *marks, struct sample *sample)
{
	struct sample extra;

	route_run(route);
	return events_next(marks, sample) && !events_next(marks, &extra);
}

bool route_warm_up(const struct route *route, struct events *marks)
{
	/* An earlier test may have left the worker in debt. */
	for (int tries = 0; tries < 600; tries++) {
		const long long misses = counter_read("cache_misses");
		struct sample sample;

		if (!route_sample(route, marks, &sample))
			return false;
		if (counter_read("cache_misses") == misses)
			return true;
		eh_frame_settle();
		usleep(tries < 10 ? 0 : 20000);
	}
	return false;
}

bool route_is_whole(const struct route *route, struct events *marks)
{
	struct chain expected;
	struct sample sample;

	if (!route_sample(route, marks, &sample))
		return false;
	route_chain(route, leaf_syscall_top, &expected);
	for (int tries = 0; unwinder_is_module() && tries < 600; tries++) {
		if (sample.chain.nr == expected.nr || !chain_starts_with(&expected, &sample.chain))
			break;
		usleep(tries < 10 ? 1000 : 20000);
		eh_frame_settle();
		if (!route_sample(route, marks, &sample))
			return false;
	}
	return chain_is(&sample.chain, &expected);
}

static long long count_of(const char *reason)
{
	char name[32];

	snprintf(name, sizeof(name), "end_%s", reason);
	return counter_read(name);
}

const char *route_outcome(const struct route *route, struct events *marks,
			  struct sample *sample)
{
	long long before[ARRAY_SIZE(reasons)], ends = 0;
	const char *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		before[i] = count_of(reasons[i]);
	if (!route_sample(route, marks, sample))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		long long added = count_of(reasons[i]) - before[i];

		ends += added;
		if (added)
			found = reasons[i];
	}
	return ends == 1 ? found : NULL;
}

long long route_time(const struct route *route, clockid_t clock)
{
	struct timespec start, end;

	clock_gettime(clock, &start);
	route_run(route);
	clock_gettime(clock, &end);
	return (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec;
}

bool clock_counts_instructions(void)
{
	const long long turns = 100000;
	struct route route;
	int tries = 20;

	/* Another task or an interrupt can spoil any one reading. */
	route_init(&route);
	route_end(&route, leaf_spin, turns, 0);
	while (tries && llabs(route_time(&route, CLOCK_MONOTONIC) - 2 * turns) > turns / 100)
		tries--;
	route_free(&route);
	return tries;
}

int child_start(struct child *child, int (*work)(void *arg), void *arg)
{
	int ends[2];
	char byte;
	pid_t pid;

	if (pipe(ends))
		return -1;
	fflush(NULL);
	/* A fixture can be shared memory, so the child must not store its 0 there. */
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ends[1]);
		_exit(read(ends[0], &byte, 1) == 1 ? work(arg) : KSFT_FAIL);
	}
	close(ends[0]);
	*child = (struct child) { pid, ends[1] };
	return pid < 0 ? -1 : 0;
}

void child_release(struct child *child)
{
	if (write(child->gate, "", 1) != 1)
		abort();
	close(child->gate);
}

int child_wait(const struct child *child)
{
	int status;

	return waitpid(child->pid, &status, 0) == child->pid ? status : -1;
}

void pause_route(struct route *route)
{
	static sigset_t no_signals;

	route_end_syscall(route, SYS_rt_sigsuspend, (long)&no_signals, _NSIG / 8, 0);
}

bool wait_until_paused(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
	while (read_number(path) != SYS_rt_sigsuspend) {
		if (access(path, R_OK))
			return false;
		usleep(2000);
	}
	return true;
}

int run_on_cpu(int cpu)
{
	cpu_set_t set = {};

	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

int other_cpu(int cpu)
{
	cpu_set_t set;

	if (sched_getaffinity(0, sizeof(set), &set))
		return -1;
	for (int other = 0; other < CPU_SETSIZE; other++)
		if (other != cpu && CPU_ISSET(other, &set))
			return other;
	return -1;
}

void migrate_route(struct route *route, int cpu)
{
	static cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	route_end_syscall(route, SYS_sched_setaffinity, 0, sizeof(set), (long)&set);
}

unsigned int rounds(unsigned int normal, unsigned int long_form)
{
	const char *value = getenv("EH_FRAME_LONG");

	/* Large numbers stress code that all ABIs share, so one word size is enough. */
	return value && !strcmp(value, "1") && sizeof(long) == 8 ? long_form : normal;
}
