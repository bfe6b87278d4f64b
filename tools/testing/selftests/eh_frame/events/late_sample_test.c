// SPDX-License-Identifier: GPL-2.0
/* Samples taken during or after the unwind of their own kernel entry. */
#include <sched.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/forge.h"
#include "route/instance.h"
#include "route/watch.h"

#define INSTANCE "eh_frame_late"

FIXTURE(late) {
	struct route route;
	struct events events;
	struct perf_event_attr attr;
	struct sample sample;
};

FIXTURE_SETUP(late)
{
	route_init_abc(&self->route, 3);
	route_end_mark(&self->route);
}

FIXTURE_TEARDOWN(late)
{
	instance_remove(INSTANCE);
	events_close(&self->events);
	route_free(&self->route);
}

#define LATE_TEST(name) TEST_F_TIMEOUT(late, name, PATIENCE)

static int add_tracepoint(FIXTURE_DATA(late) * self, const char *name)
{
	attr_tracepoint(&self->attr, name);
	return events_add(&self->events, &self->attr, 0, -1);
}

static void handler(int signal)
{
}

/* get_signal() runs task work, and so the unwind, before it takes a signal. */
static void start_late_signal(struct __test_metadata *_metadata, FIXTURE_DATA(late) * self,
			      unsigned int max_stack)
{
	signal(SIGUSR1, handler);
	route_end_syscall(&self->route, SYS_kill, getpid(), SIGUSR1, 0);
	ASSERT_EQ(0, events_open_syscall(&self->events, 0, SYS_kill));
	attr_tracepoint(&self->attr, "signal/signal_deliver");
	self->attr.sample_max_stack = max_stack;
	ASSERT_LE(0, events_add(&self->events, &self->attr, 0, -1));
	route_run(&self->route);
	events_stop(&self->events);

	ASSERT_TRUE(events_next(&self->events, &self->sample));
	EXPECT_EQ(CHAIN_DEFERRED, self->sample.source);
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
	ASSERT_TRUE(events_next(&self->events, &self->sample));
	EXPECT_EQ(CHAIN_INLINE, self->sample.source);
}

LATE_TEST(sample_after_the_unwind_holds_the_stack)
{
	start_late_signal(_metadata, self, 0);
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
}

LATE_TEST(sample_after_the_unwind_keeps_to_max_stack)
{
	struct chain expected;

	route_add(&self->route, hop_a, 300);
	start_late_signal(_metadata, self, 40);
	route_chain(&self->route, leaf_syscall_top, &expected);
	expected.nr = 40;
	EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
}

#ifdef __aarch64__
/* To a chain in the sample itself, perf would add the link register as a second caller. */
LATE_TEST(sample_with_the_link_register_gets_a_record)
{
	const int link_register = 30;

	signal(SIGUSR1, handler);
	route_end_syscall(&self->route, SYS_kill, getpid(), SIGUSR1, 0);
	attr_tracepoint(&self->attr, "signal/signal_generate");
	self->attr.sample_type |= PERF_SAMPLE_REGS_USER;
	self->attr.sample_regs_user = 1ULL << link_register;
	ASSERT_EQ(0, events_open(&self->events, &self->attr, 0, -1, 64));
	self->attr.config = tracepoint_id("signal/signal_deliver");
	ASSERT_LE(0, events_add(&self->events, &self->attr, 0, -1));
	route_run(&self->route);
	events_stop(&self->events);

	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(events_next(&self->events, &self->sample));
		EXPECT_EQ(CHAIN_DEFERRED, self->sample.source);
		EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
	}
}
#elif !defined(__riscv)
/* This fires after the last task work, if another task has used the FPU meanwhile. */
#define LAST_EVENT "x86_fpu/x86_fpu_regs_activated"

static int spin(void *unused)
{
	for (;;)
		;
	return 0;
}

/* Runs @nap, which sleeps while another task runs, and straight after it the MARK. */
static void nap_then_mark(struct __test_metadata *_metadata, FIXTURE_DATA(late) * self,
			  struct route *nap)
{
	static const long time[] = { 0, 50000000 };
	struct child spinner;

	route_init_abc(nap, 7);
	route_end_syscall(nap, SYS_nanosleep, (long)time, 0, 0);
	ASSERT_EQ(0, run_on_cpu(sched_getcpu()));
	ASSERT_EQ(0, child_start(&spinner, spin, NULL));
	child_release(&spinner);
	route_run(nap);
	route_run(&self->route);
	events_stop(&self->events);
	kill(spinner.pid, SIGKILL);
	child_wait(&spinner);
}

static unsigned int samples_of(FIXTURE_DATA(late) * self, const struct route *route)
{
	unsigned int found = 0;
	struct chain expected;

	route_chain(route, leaf_syscall_top, &expected);
	while (events_next(&self->events, &self->sample))
		found += chain_equal(&self->sample.chain, &expected);
	return found;
}

LATE_TEST(request_after_the_last_task_work_has_its_own_stack)
{
	struct route nap;

	attr_tracepoint(&self->attr, LAST_EVENT);
	ASSERT_EQ(0, events_open(&self->events, &self->attr, 0, -1, 64));
	nap_then_mark(_metadata, self, &nap);
	EXPECT_LE(1, samples_of(self, &nap));
}

LATE_TEST(request_after_the_last_task_work_leaves_no_stale_stack)
{
	struct chain expected, got;
	unsigned int found = 0;
	struct route nap;
	char *trace;

	ASSERT_EQ(0, instance_create(INSTANCE, getpid()));
	ASSERT_EQ(0, instance_write(INSTANCE, DEFER_OPTION, "1"));
	ASSERT_EQ(0, instance_write(INSTANCE, "events/" LAST_EVENT "/enable", "1"));
	ASSERT_EQ(0, events_open_syscall(&self->events, 0, -1));
	nap_then_mark(_metadata, self, &nap);
	EXPECT_EQ(1, samples_of(self, &self->route));

	trace = instance_read(INSTANCE, "trace");
	ASSERT_FALSE(!trace);
	route_chain(&nap, leaf_syscall_top, &expected);
	for (unsigned int i = occurrences(trace, REQUEST_ENTRY); i--;) {
		stack_of(trace, i, &got);
		found += chain_equal(&got, &expected);
	}
	EXPECT_LE(1, found);
}
#endif

LATE_TEST(no_sample_of_a_fast_profile_lacks_its_stack)
{
	unsigned int samples = 0, late = 0, wanted = rounds(2000, 40000);
	int timer;

	ASSERT_LE(0, walk_marks());

	/* Another event writes the records, as the call that stops the timer can be sampled. */
	event_attr_init(&self->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	ASSERT_EQ(0, events_open(&self->events, &self->attr, 0, -1, 256));
	attr_timer(&self->attr, 4000);
	event_attr_defer_parts(&self->attr, true, false);
	timer = events_add(&self->events, &self->attr, 0, -1);
	ASSERT_LE(0, timer);
	while (!self->events.stopped) {
		for (int i = 0; i < 50; i++)
			route_run(&self->route);
		if (samples >= wanted) {
			close(timer);
			events_stop(&self->events);
		}
		while (events_next(&self->events, &self->sample)) {
			ASSERT_NE(CHAIN_MISSING, self->sample.source);
			ASSERT_TRUE(route_allows(&self->route, leaf_syscall_end,
						 &self->sample.chain));
			late += self->sample.source == CHAIN_INLINE;
			samples++;
		}
		ASSERT_EQ(0, self->events.lost);
	}
	TH_LOG("%u samples, %u after the unwind", samples, late);
	EXPECT_LT(0, late);
}

LATE_TEST(own_tracepoints_do_not_loop)
{
	unsigned int samples = 0, frames = self->route.hops + 1;
	long long walks;

	ASSERT_EQ(0, events_open_syscall(&self->events, 0, MARK));
	ASSERT_LE(0, add_tracepoint(self, "unwind_user/unwind_user_step"));
	ASSERT_LE(0, add_tracepoint(self, "unwind_user/unwind_user_walk"));
	walks = counter_read("walks");
	route_run(&self->route);
	EXPECT_EQ(walks + 1, counter_read("walks"));

	events_stop(&self->events);
	for (; events_next(&self->events, &self->sample); samples++)
		ASSERT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
	/* The system call, a step from each frame, and the walk. */
	EXPECT_EQ(1 + frames + 1, samples);
}

/* The walk for the first fault has to bring the tables in. */
LATE_TEST(page_faults_do_not_loop)
{
	const struct blueprint blueprint = { .table_entries = 1 << 16 };
	unsigned int samples = 0, at_load = 0;
	struct object object;
	void *page;

	page = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(page != MAP_FAILED);
	object_create(&object, &blueprint);
	route_add(&self->route, object_hop(&object, 0), 1);
	route_end(&self->route, leaf_load, (uintptr_t)page, 0);

	/* Leave in the code, whose own fault would come before the hop's frame is made. */
	route_run(&self->route);
	ASSERT_EQ(0, madvise(page, getpagesize(), MADV_DONTNEED));
	ASSERT_EQ(0, madvise(object.base + object.records, object.size - object.records,
			     MADV_DONTNEED));

	event_attr_init(&self->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	ASSERT_EQ(0, events_open(&self->events, &self->attr, 0, -1, 64));
	route_run(&self->route);
	events_stop(&self->events);

	for (; events_next(&self->events, &self->sample); samples++) {
		ASSERT_LT(0, self->sample.chain.nr);
		if (self->sample.chain.ip[0] != (uintptr_t)leaf_load_top)
			continue;
		ASSERT_TRUE(route_is(&self->route, leaf_load_top, &self->sample.chain));
		at_load++;
	}
	TH_LOG("%u samples, %u of them in the entry for the load", samples, at_load);
	EXPECT_LE(1, at_load);
	EXPECT_GT(200, samples);
	EXPECT_EQ(0, self->events.lost);
}

TEST_HARNESS_MAIN
