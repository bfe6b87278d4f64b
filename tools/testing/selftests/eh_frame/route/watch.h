/* SPDX-License-Identifier: GPL-2.0 */
/* Ways to watch a route. Calls that return int give -1 on failure. */
#ifndef EH_FRAME_ROUTE_WATCH_H
#define EH_FRAME_ROUTE_WATCH_H

#include <time.h>

#include "lib/events.h"
#include "route.h"

/* Seconds. Guests are emulated, and their hosts are busy. */
#define PATIENCE 900

void attr_uprobe(struct perf_event_attr *attr, const void *address, bool at_return);
void attr_tracepoint(struct perf_event_attr *attr, const char *name);
void attr_timer(struct perf_event_attr *attr, unsigned int hertz);
void attr_kprobe(struct perf_event_attr *attr, const char *function);

/* Samples each MARK of thread @tid, with the stack walked at the event. */
int open_immediate_marks(struct events *marks, pid_t tid);

/* An event of the calling thread with no ring. Its samples cause walks all the same. */
int open_ringless(const struct perf_event_attr *attr);

/* A probe that takes no samples. */
int set_probe(const void *address, bool at_return);

/* Walks each MARK of the caller, and of the tasks that it starts from now on. */
int walk_marks(void);

/* Runs @route and reads @marks. False unless that gives exactly one sample. */
bool route_sample(const struct route *route, struct events *marks, struct sample *sample);

/*
 * The same, and the sample must be the route's own chain. The module's walk may have to go
 * without the worker's help or the lock, so it gets more tries, of which none may be false.
 */
bool route_is_whole(const struct route *route, struct events *marks);

/* Samples @route until a walk finds every row in the cache. False if none ever does. */
bool route_warm_up(const struct route *route, struct events *marks);

/* Runs @route, and names the reason that its one walk ended; NULL if there is not one. */
const char *route_outcome(const struct route *route, struct events *marks,
			  struct sample *sample);

/* How long @route takes, in nanoseconds of @clock. */
long long route_time(const struct route *route, clockid_t clock);

/* Is a nanosecond an instruction, as under QEMU's -icount shift=0? */
bool clock_counts_instructions(void);

/* A child that waits for child_release() before it calls @work and exits with the result. */
struct child {
	pid_t pid;
	int gate;
};

int child_start(struct child *child, int (*work)(void *arg), void *arg);
void child_release(struct child *child);
int child_wait(const struct child *child);

/* Returns once @pid sleeps in pause_route(). */
void pause_route(struct route *route);
bool wait_until_paused(pid_t pid);

/* Binds the calling thread, and the tasks that it starts from now on, to @cpu. */
int run_on_cpu(int cpu);

/* A CPU that the caller may run on, and that is not @cpu. */
int other_cpu(int cpu);

/* Ends @route in a system call that returns on @cpu. */
void migrate_route(struct route *route, int cpu);

/* @normal, or @long_form if EH_FRAME_LONG is set and this is a 64-bit program. */
unsigned int rounds(unsigned int normal, unsigned int long_form);

#endif
