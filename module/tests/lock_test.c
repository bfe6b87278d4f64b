// SPDX-License-Identifier: GPL-2.0
/* What the module does about mmap_lock, which the built-in form's walks do not need. */
#include <pthread.h>
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/watch.h"

FIXTURE(lock) {
	struct route route;
	struct events events;
	struct chain expected;
	struct sample sample;
};

FIXTURE_SETUP(lock)
{
	if (!unwinder_is_module())
		SKIP(return, "the unwinder is not a module");
	route_init(&self->route);
	route_add(&self->route, hop_framed, 8);
}

FIXTURE_TEARDOWN_PARENT(lock)
{
	eh_frame_enable(true);
	eh_frame_use_cache(true);
}

static bool sample_under_the_lock(FIXTURE_DATA(lock) * self)
{
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	route_end_syscall(&self->route, SYS_munmap, (long)page, 1, 0);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
	route_run(&self->route);
	return events_last(&self->events, &self->sample);
}

/* With no cache, the walk has not remembered the mappings either. */
TEST_F_TIMEOUT(lock, under_a_writer_frame_records_are_followed_and_that_is_counted, PATIENCE)
{
	struct perf_event_attr attr;
	long long busy, unchecked;
	struct chain stock;

#ifdef __riscv
	SKIP(return, "the kernel's own walk, which is the reference, hangs here in Linux 6.12");
#endif
	attr_tracepoint(&attr, "mmap_lock/mmap_lock_acquire_returned");
	attr.disabled = 1;
	ASSERT_EQ(0, events_open(&self->events, &attr, 0, -1, 64));
	ASSERT_EQ(0, event_enable_if(self->events.fd, "write == 1"));
	ASSERT_EQ(0, eh_frame_enable(false));
	ASSERT_TRUE(sample_under_the_lock(self));
	stock = self->sample.chain;
	EXPECT_LT(7, stock.nr);

	ASSERT_EQ(0, eh_frame_enable(true) ?: eh_frame_use_cache(false));
	busy = counter_read("immediate_busy");
	unchecked = counter_read("immediate_unchecked");
	ASSERT_TRUE(sample_under_the_lock(self));
	EXPECT_TRUE(chain_is(&self->sample.chain, &stock));
	EXPECT_LT(busy, counter_read("immediate_busy"));
	EXPECT_LT(unchecked, counter_read("immediate_unchecked"));
}

static bool stop;

static void *change_mappings(void *turns)
{
	for (run_on_cpu(1); !__atomic_load_n(&stop, __ATOMIC_RELAXED); sched_yield()) {
		munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
		__atomic_add_fetch((unsigned int *)turns, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

/* A walk whose lock has a waiter leaves it to an interrupt. Without that the writer would hang. */
TEST_F_TIMEOUT(lock, a_writer_that_waits_for_a_walk_is_woken, PATIENCE)
{
	struct perf_event_attr attr;
	unsigned int turns = 0;
	pthread_t writer;
	u64 released = 0;
	int releases;

	if (other_cpu(0) != 1)
		SKIP(return, "this needs two CPUs");
	attr_kprobe(&attr, "release_parked");
	attr.sample_period = 0;
	attr.sample_type = 0;
	releases = syscall(SYS_perf_event_open, &attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
	ASSERT_LE(0, releases);

	ASSERT_EQ(0, eh_frame_use_cache(false));
	ASSERT_EQ(0, pthread_create(&writer, NULL, change_mappings, &turns));
	ASSERT_EQ(0, run_on_cpu(0));
	ASSERT_LE(0, walk_marks());
	route_end_mark(&self->route);
	while (released < rounds(3, 100)) {
		route_run(&self->route);
		ASSERT_EQ(sizeof(released), read(releases, &released, sizeof(released)));
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	EXPECT_EQ(0, pthread_join(writer, NULL));
	EXPECT_LT(0, turns);
}

TEST_HARNESS_MAIN
