// SPDX-License-Identifier: GPL-2.0
/* One perf event with user callchains, and what arrives in its ring. */
#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/events.h"
#include "meter.h"

#define RING_PAGES		4096
#define RECORD_DEFERRED		22

static struct events events;

bool meter_without_stacks;
long spent;

long sample(const struct hop *rest)
{
	long start = now();

	sampled_call();
	spent += now() - start;
	return 0;
}

static void start(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (meter_without_stacks)
		event_attr_defer(attr, false);
	else
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_id_all = 1;
	attr->mmap = 0;
	if (events_open(&events, attr, pid, cpu, RING_PAGES))
		err(1, "perf_event_open");
}

static void start_syscalls(pid_t pid, int cpu)
{
	struct perf_event_attr attr;

	event_attr_init(&attr, PERF_TYPE_TRACEPOINT, tracepoint_id("syscalls/sys_enter_getppid"));
	start(&attr, pid, cpu);
}

void meter_syscalls(void)
{
	start_syscalls(0, -1);
}

void meter_all_syscalls(void)
{
	start_syscalls(-1, 0);
}

void meter_time(pid_t pid)
{
	struct perf_event_attr attr;

	event_attr_init(&attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	attr.sample_period = 1000000000 / 999;
	attr.exclude_kernel = 1;
	attr.inherit = 1;
	start(&attr, pid, 0);
}

static u64 word(u64 offset)
{
	const struct perf_event_mmap_page *page = events.page;

	return *(u64 *)((char *)page + page->data_offset + offset % page->data_size);
}

struct totals meter_read(void)
{
	u64 head = __atomic_load_n(&events.page->data_head, __ATOMIC_ACQUIRE), at;
	struct totals totals = {};

	for (at = events.page->data_tail; at < head; at += word(at) >> 48) {
		u32 type = word(at);

		/*
		 * A sample has ip, tid, time, nr, a marker and any ips. A deferred stack has
		 * cookie, nr, ips, tid, time.
		 */
		if (type == PERF_RECORD_SAMPLE && meter_without_stacks) {
			totals.samples++;
		} else if (type == PERF_RECORD_SAMPLE && !events.defers) {
			totals.samples++;
			totals.frames += word(at + 32) - 1;
		} else if (type == RECORD_DEFERRED) {
			totals.samples++;
			totals.frames += word(at + 16);
		} else if (type == PERF_RECORD_LOST) {
			errx(1, "the ring overflowed");
		}
	}
	events.page->data_tail = head;
	return totals;
}

double meter_baseline(void)
{
	long total = 0;
	int i;

	for (i = 0; i < 2000; i++) {
		long start = now();

		sampled_call();
		total += now() - start;
	}
	return total / 2000.0;
}

void prefault(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long start, end;
	char read;

	while (maps && fscanf(maps, "%lx-%lx %c%*[^\n]", &start, &end, &read) == 3) {
		if (read == 'r')
			madvise((void *)start, end - start, MADV_POPULATE_READ);
	}
	if (!maps || fclose(maps))
		err(1, "/proc/self/maps");
}
