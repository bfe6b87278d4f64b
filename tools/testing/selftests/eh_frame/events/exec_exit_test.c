// SPDX-License-Identifier: GPL-2.0
/* Samples in kernel entries that never return to the program that made them. */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include "kselftest_harness.h"
#include "route/watch.h"

/* Enough that a walk which gives up early on a dying task is caught. */
#define DEPTH 100

FIXTURE(last_entry) {
	struct route route;
	struct child child;
	struct events events;
	struct sample sample;
};

FIXTURE_SETUP(last_entry)
{
	const struct rlimit no_core = {};

	ASSERT_EQ(0, setrlimit(RLIMIT_CORE, &no_core));
	route_init_abc(&self->route, DEPTH);
}

FIXTURE_TEARDOWN(last_entry)
{
	events_close(&self->events);
	route_free(&self->route);
}

#define ENTRY_TEST(name) TEST_F_TIMEOUT(last_entry, name, PATIENCE)

static int run_route(void *route)
{
	route_run(route);
	return 0;
}

/* Starts the child, sampled at the NULL-terminated @tracepoints. */
static void start(struct __test_metadata *_metadata, FIXTURE_DATA(last_entry) * self,
		  const char *const *tracepoints)
{
	struct perf_event_attr attr;

	ASSERT_EQ(0, child_start(&self->child, run_route, &self->route));
	attr_tracepoint(&attr, *tracepoints);
	ASSERT_EQ(0, events_open(&self->events, &attr, self->child.pid, -1, 64));
	while (*++tracepoints) {
		attr_tracepoint(&attr, *tracepoints);
		ASSERT_LE(0, events_add(&self->events, &attr, self->child.pid, -1));
	}
	child_release(&self->child);
}

#define START(...) start(_metadata, self, (const char *const[]) { __VA_ARGS__, NULL })

static void start_at_syscall(struct __test_metadata *_metadata, FIXTURE_DATA(last_entry) * self,
			     long nr)
{
	ASSERT_EQ(0, child_start(&self->child, run_route, &self->route));
	ASSERT_EQ(0, events_open_syscall(&self->events, self->child.pid, nr));
	child_release(&self->child);
}

static bool next_is(FIXTURE_DATA(last_entry) * self, const void *top)
{
	events_stop(&self->events);
	return events_next(&self->events, &self->sample) &&
	       route_is(&self->route, top, &self->sample.chain);
}

static void end_in_exec(struct route *route, const char *path)
{
	static const char *const argv[] = { "true", NULL };

	route_end_syscall(route, SYS_execve, (long)path, (long)argv, (long)(argv + 1));
}

ENTRY_TEST(execve_has_the_old_stack)
{
	end_in_exec(&self->route, "/bin/true");
	start_at_syscall(_metadata, self, SYS_execve);
	ASSERT_EQ(0, child_wait(&self->child));
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

ENTRY_TEST(failed_execve_has_the_old_stack)
{
	end_in_exec(&self->route, "/dev/null");
	start_at_syscall(_metadata, self, SYS_execve);
	ASSERT_EQ(0, child_wait(&self->child));
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

static void *run_route_in_thread(void *route)
{
	route_run(route);
	return NULL;
}

static int start_thread(void *route)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, run_route_in_thread, route))
		pthread_join(thread, NULL);
	return KSFT_FAIL;
}

/* The thread takes the leader's ID, and a record must have the ID of its sample. */
ENTRY_TEST(execve_in_a_second_thread_has_the_old_stack)
{
	struct perf_event_attr attr;
	int cpu = sched_getcpu();

	end_in_exec(&self->route, "/bin/true");
	ASSERT_EQ(0, run_on_cpu(cpu));
	ASSERT_EQ(0, child_start(&self->child, start_thread, &self->route));
	attr_tracepoint(&attr, "sched/sched_prepare_exec");
	attr.inherit = 1;
	attr.sample_id_all = 1;
	ASSERT_EQ(0, events_open(&self->events, &attr, self->child.pid, cpu, 64));
	child_release(&self->child);
	ASSERT_EQ(0, child_wait(&self->child));
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
	EXPECT_NE(self->child.pid, self->sample.tid);
}

ENTRY_TEST(new_image_does_not_inherit_the_old_stack)
{
	end_in_exec(&self->route, "/bin/true");
	START("sched/sched_prepare_exec", "sched/sched_process_exec");
	ASSERT_EQ(0, child_wait(&self->child));
	EXPECT_TRUE(next_is(self, leaf_syscall_top));

	/* The new program is at its loader's first instruction. */
	ASSERT_TRUE(events_next(&self->events, &self->sample));
	EXPECT_NE(CHAIN_MISSING, self->sample.source);
	EXPECT_EQ(1, self->sample.chain.nr);
	EXPECT_EQ(-1, chain_find(&self->sample.chain, (uintptr_t)leaf_syscall_top));
}

ENTRY_TEST(exit_group_has_its_stack)
{
	route_end_syscall(&self->route, SYS_exit_group, 0, 0, 0);
	start_at_syscall(_metadata, self, SYS_exit_group);
	ASSERT_EQ(0, child_wait(&self->child));
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

ENTRY_TEST(exit_tracepoint_has_its_stack)
{
	route_end_syscall(&self->route, SYS_exit_group, 0, 0, 0);
	START("sched/sched_process_exit");
	ASSERT_EQ(0, child_wait(&self->child));
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

static void *exit_thread(void *arg)
{
	FIXTURE_DATA(last_entry) * self = arg;

	if (!events_open_syscall(&self->events, 0, SYS_exit))
		route_run(&self->route);
	return NULL;
}

ENTRY_TEST(thread_exit_has_its_stack)
{
	pthread_t thread;

	route_end_syscall(&self->route, SYS_exit, 0, 0, 0);
	ASSERT_EQ(0, pthread_create(&thread, NULL, exit_thread, self));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	ASSERT_FALSE(!self->events.page);
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

ENTRY_TEST(fatal_fault_has_its_stack)
{
	route_end(&self->route, leaf_load, 0, 0);
	START("signal/signal_generate", "signal/signal_deliver", "sched/sched_process_exit");
	ASSERT_EQ(SIGSEGV, WTERMSIG(child_wait(&self->child)));
	EXPECT_TRUE(next_is(self, leaf_load_top));
	EXPECT_TRUE(next_is(self, leaf_load_top));
	EXPECT_TRUE(next_is(self, leaf_load_top));
}

/* arm64 moves the pc back for a restart before it looks at the signal. */
static bool next_is_in_syscall(FIXTURE_DATA(last_entry) * self)
{
	const struct chain *got = &self->sample.chain;

	events_stop(&self->events);
	if (!events_next(&self->events, &self->sample))
		return false;
	if (got->nr && is_within(got->ip[0], leaf_syscall, leaf_syscall_top))
		return route_is(&self->route, (void *)(uintptr_t)got->ip[0], got);
	return route_is(&self->route, leaf_syscall_top, got);
}

ENTRY_TEST(sleeper_that_is_killed_has_its_stack)
{
	pause_route(&self->route);
	start_at_syscall(_metadata, self, SYS_rt_sigsuspend);
	ASSERT_TRUE(wait_until_paused(self->child.pid));
	ASSERT_EQ(0, kill(self->child.pid, SIGKILL));
	ASSERT_EQ(SIGKILL, WTERMSIG(child_wait(&self->child)));
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

ENTRY_TEST(delivery_of_a_fatal_signal_has_its_stack)
{
	pause_route(&self->route);
	START("signal/signal_deliver");
	ASSERT_TRUE(wait_until_paused(self->child.pid));
	ASSERT_EQ(0, kill(self->child.pid, SIGTERM));
	ASSERT_EQ(SIGTERM, WTERMSIG(child_wait(&self->child)));
	EXPECT_TRUE(next_is_in_syscall(self));
}

TEST_HARNESS_MAIN
