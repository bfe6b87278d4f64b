/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf events with user callchains. Calls that return int give -1 with errno
 * set on failure. Reading samples makes no system call.
 */
#ifndef EH_FRAME_LIB_EVENTS_H
#define EH_FRAME_LIB_EVENTS_H

#include <linux/perf_event.h>

#include "chain.h"

/* One ring buffer, and the event that owns it. */
struct events {
	int fd;
	struct perf_event_mmap_page *page;
	u64 sample_type;
	bool defers, records_have_tid, stopped;
	/* What events_next() has passed so far. */
	u64 lost, deferred_records;
};

enum chain_source {
	CHAIN_NONE,		/* the sample has no user part */
	CHAIN_INLINE,
	CHAIN_DEFERRED,
	CHAIN_MISSING,		/* a cookie that no later record answers */
};

struct sample {
	u64 id, ip, time, cookie;
	u32 pid, tid;
	enum chain_source source;
	struct chain chain;
};

/* Are stacks walked at the event, as they are by the module or with EH_FRAME_IMMEDIATE=1? */
bool events_are_immediate(void);

/* Period 1, enabled, and user callchains only. They are deferred, but for the above. */
void event_attr_init(struct perf_event_attr *attr, u32 type, u64 config);
void event_attr_defer(struct perf_event_attr *attr, bool defer);

/* perf has every event make requests, and only one write the records. */
void event_attr_defer_parts(struct perf_event_attr *attr, bool request, bool output);

/* Gives a tracepoint event that was opened disabled its filter, and enables it. */
int event_enable_if(int fd, const char *filter);

/* The config of a PERF_TYPE_TRACEPOINT such as "raw_syscalls/sys_enter". */
int tracepoint_id(const char *name);

/* @pages of ring is a power of two. @pid 0 is the calling thread. */
int events_open(struct events *events, const struct perf_event_attr *attr,
		pid_t pid, int cpu, unsigned int pages);

/* The second half of that, for an event that is open. */
int events_map(struct events *events, const struct perf_event_attr *attr, int fd,
	       unsigned int pages);

/* One more event, with the same sample_type, into the ring. Returns its fd. */
int events_add(struct events *events, const struct perf_event_attr *attr,
	       pid_t pid, int cpu);

/* Samples each context switch, and so each ptrace stop, of thread @tid. */
int events_open_tracee(struct events *events, pid_t tid);

/* Samples each entry of thread @tid to system call @nr, or to any if it is -1. */
int events_open_syscall(struct events *events, pid_t tid, long nr);

/* The same, with the rest of @attr, which is from event_attr_init(). */
int events_open_syscall_as(struct events *events, struct perf_event_attr attr, pid_t tid, long nr);

/*
 * The next sample, with its chain. One that still waits for its chain is held
 * back, with all after it, until events_stop().
 */
bool events_next(struct events *events, struct sample *sample);

/* Reads all that is ready, and keeps the last. False if there was none. */
bool events_last(struct events *events, struct sample *sample);

/* The chain of the next walk, by a deferred record or a sample. Other records are dropped. */
bool events_next_walk(struct events *events, struct chain *chain);

/* Disables the ring's own event. */
int events_stop(struct events *events);
void events_close(struct events *events);

#endif
