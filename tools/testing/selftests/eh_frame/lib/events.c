// SPDX-License-Identifier: GPL-2.0
#include <linux/const.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "controls.h"
#include "events.h"

/* Spelled out, as the headers of a cross toolchain can be years old. */
#define ATTR_DEFER_CALLCHAIN		_BITULL(38)
#define ATTR_DEFER_OUTPUT		_BITULL(39)
#define RECORD_CALLCHAIN_DEFERRED	22
#define CONTEXT_USER_DEFERRED		((u64)-640)

#define DEFAULT_PAGES 64

#define ATTR_FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(u64))

static u64 attr_flags(const struct perf_event_attr *attr)
{
	u64 flags;

	memcpy(&flags, (const char *)attr + ATTR_FLAGS_OFFSET, sizeof(flags));
	return flags;
}

void event_attr_defer_parts(struct perf_event_attr *attr, bool request, bool output)
{
	u64 flags = attr_flags(attr) & ~(ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT);

	if (request)
		flags |= ATTR_DEFER_CALLCHAIN;
	if (output)
		flags |= ATTR_DEFER_OUTPUT;
	memcpy((char *)attr + ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
}

void event_attr_defer(struct perf_event_attr *attr, bool defer)
{
	event_attr_defer_parts(attr, defer, defer);
}

bool events_are_immediate(void)
{
	return unwinder_is_module() || !strcmp(getenv("EH_FRAME_IMMEDIATE") ?: "", "1");
}

void event_attr_init(struct perf_event_attr *attr, u32 type, u64 config)
{
	*attr = (struct perf_event_attr) {
		.size = sizeof(*attr),
		.type = type,
		.config = config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
		.exclude_callchain_kernel = 1,
		.mmap = 1,
	};
	event_attr_defer(attr, !events_are_immediate());
}

int tracepoint_id(const char *name)
{
	char path[256];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/id", name);
	return read_number(path);
}

static int open_event(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int events_open(struct events *events, const struct perf_event_attr *attr,
		pid_t pid, int cpu, unsigned int pages)
{
	return events_map(events, attr, open_event(attr, pid, cpu), pages);
}

int events_map(struct events *events, const struct perf_event_attr *attr, int fd,
	       unsigned int pages)
{
	void *ring;

	*events = (struct events) {
		.fd = -1,
		.sample_type = attr->sample_type,
		.defers = attr_flags(attr) & ATTR_DEFER_OUTPUT,
		.records_have_tid = attr->sample_id_all && (attr->sample_type & PERF_SAMPLE_TID),
	};
	if (fd < 0)
		return -1;
	ring = mmap(NULL, (pages + 1UL) * getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED) {
		close(fd);
		return -1;
	}
	events->fd = fd;
	events->page = ring;
	return 0;
}

int events_add(struct events *events, const struct perf_event_attr *attr,
	       pid_t pid, int cpu)
{
	int fd = open_event(attr, pid, cpu);

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, events->fd)) {
		close(fd);
		return -1;
	}
	return fd;
}

int events_open_tracee(struct events *events, pid_t tid)
{
	struct perf_event_attr attr;

	event_attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	return events_open(events, &attr, tid, -1, DEFAULT_PAGES);
}

int event_enable_if(int fd, const char *filter)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) ?: ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

int events_open_syscall_as(struct events *events, struct perf_event_attr attr, pid_t tid, long nr)
{
	int id = tracepoint_id("raw_syscalls/sys_enter");
	char filter[32];

	if (id < 0)
		return -1;
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = id;
	attr.disabled = 1;
	if (events_open(events, &attr, tid, -1, DEFAULT_PAGES))
		return -1;
	snprintf(filter, sizeof(filter), "id == %ld", nr);
	if ((nr >= 0 && ioctl(events->fd, PERF_EVENT_IOC_SET_FILTER, filter)) ||
	    ioctl(events->fd, PERF_EVENT_IOC_ENABLE, 0)) {
		events_close(events);
		return -1;
	}
	return 0;
}

int events_open_syscall(struct events *events, pid_t tid, long nr)
{
	struct perf_event_attr attr;

	event_attr_init(&attr, 0, 0);
	return events_open_syscall_as(events, attr, tid, nr);
}

int events_stop(struct events *events)
{
	events->stopped = true;
	return ioctl(events->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void events_close(struct events *events)
{
	if (!events->page)
		return;
	munmap(events->page, events->page->data_offset + events->page->data_size);
	close(events->fd);
	events->page = NULL;
	events->fd = -1;
}

/* Records are whole words, so no word straddles the end of the ring. */
static u64 take(const struct events *events, u64 *at)
{
	const struct perf_event_mmap_page *page = events->page;
	const char *data = (const char *)page + page->data_offset;
	u64 word;

	memcpy(&word, data + (*at & (page->data_size - 1)), sizeof(word));
	*at += sizeof(word);
	return word;
}

/* Moves @next past the record there, and @body to its first field. */
static u32 take_record(const struct events *events, u64 *next, u64 *body)
{
	struct perf_event_header header;
	u64 word;

	*body = *next;
	word = take(events, body);
	memcpy(&header, &word, sizeof(header));
	*next += header.size;
	return header.type;
}

static u64 take_field(const struct events *events, u64 *at, u64 field)
{
	return events->sample_type & field ? take(events, at) : 0;
}

static void parse_sample(const struct events *events, u64 at, struct sample *sample)
{
	u64 task, nr;

	sample->id = take_field(events, &at, PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_field(events, &at, PERF_SAMPLE_IP);
	task = take_field(events, &at, PERF_SAMPLE_TID);
	sample->pid = task;
	sample->tid = task >> 32;
	sample->time = take_field(events, &at, PERF_SAMPLE_TIME);
	take_field(events, &at, PERF_SAMPLE_ADDR);
	take_field(events, &at, PERF_SAMPLE_ID);
	take_field(events, &at, PERF_SAMPLE_STREAM_ID);
	take_field(events, &at, PERF_SAMPLE_CPU);
	take_field(events, &at, PERF_SAMPLE_PERIOD);

	sample->source = CHAIN_NONE;
	sample->cookie = 0;
	sample->chain.nr = 0;
	for (nr = take_field(events, &at, PERF_SAMPLE_CALLCHAIN); nr; nr--) {
		u64 entry = take(events, &at);

		if (sample->source == CHAIN_INLINE)
			chain_add(&sample->chain, entry);
		else if (sample->source == CHAIN_MISSING)
			sample->cookie = entry;
		else if (entry == PERF_CONTEXT_USER)
			sample->source = CHAIN_INLINE;
		else if (entry == CONTEXT_USER_DEFERRED)
			sample->source = CHAIN_MISSING;
	}
}

static void take_chain(const struct events *events, u64 at, struct chain *chain)
{
	chain->nr = 0;
	for (u64 nr = take(events, &at); nr; nr--)
		chain_add(chain, take(events, &at));
}

/* The thread of the deferred record whose chain is at @at. */
static u32 deferred_tid(const struct events *events, u64 at)
{
	u64 nr = take(events, &at);

	at += nr * sizeof(u64);
	return take(events, &at) >> 32;
}

/* Like perf, this looks only at the records after the sample, and of the same thread. */
static bool find_deferred(const struct events *events, u64 next, u64 head,
			  struct sample *sample)
{
	u64 at;

	while (next < head) {
		if (take_record(events, &next, &at) != RECORD_CALLCHAIN_DEFERRED ||
		    take(events, &at) != sample->cookie)
			continue;
		if (events->records_have_tid && deferred_tid(events, at) != sample->tid)
			continue;
		take_chain(events, at, &sample->chain);
		sample->source = CHAIN_DEFERRED;
		return true;
	}
	return false;
}

bool events_next(struct events *events, struct sample *sample)
{
	struct perf_event_mmap_page *page = events->page;
	u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	u64 next = page->data_tail, at;
	bool found = false;

	while (!found && next < head) {
		switch (take_record(events, &next, &at)) {
		case PERF_RECORD_SAMPLE:
			parse_sample(events, at, sample);
			if (sample->source == CHAIN_MISSING &&
			    !find_deferred(events, next, head, sample) && !events->stopped)
				return false;
			found = true;
			break;
		case PERF_RECORD_LOST:
			take(events, &at);
			events->lost += take(events, &at);
			break;
		case RECORD_CALLCHAIN_DEFERRED:
			events->deferred_records++;
			break;
		}
		__atomic_store_n(&page->data_tail, next, __ATOMIC_RELEASE);
	}
	return found;
}

bool events_last(struct events *events, struct sample *sample)
{
	struct sample next;
	bool found = false;

	while (events_next(events, &next)) {
		*sample = next;
		found = true;
	}
	return found;
}

bool events_next_walk(struct events *events, struct chain *chain)
{
	u32 wanted = events->defers ? RECORD_CALLCHAIN_DEFERRED : PERF_RECORD_SAMPLE;
	struct perf_event_mmap_page *page = events->page;
	u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	u64 next = page->data_tail, at;
	static struct sample sample;
	bool found = false;

	while (!found && next < head)
		found = take_record(events, &next, &at) == wanted;
	if (found && events->defers) {
		take(events, &at);	/* the cookie */
		take_chain(events, at, chain);
	} else if (found) {
		parse_sample(events, at, &sample);
		*chain = sample.chain;
	}
	__atomic_store_n(&page->data_tail, next, __ATOMIC_RELEASE);
	return found;
}
