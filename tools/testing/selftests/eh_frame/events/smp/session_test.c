// SPDX-License-Identifier: GPL-2.0
/* A perf session gets every stack that it asked for, and no other. */
#include <sched.h>

#include "kselftest_harness.h"
#include "route/watch.h"

/* The session under test samples this, and its rivals sample MARK. */
#define RARE SYS_getpgid
#define MARKS 50

/* More than the kernel has works for. */
#define MANY_RIVALS 20

enum scope {
	THREAD,		/* one buffer, like perf record --per-thread */
	PROCESS,	/* one for each CPU, and children too, like perf record -p */
	SYSTEM,		/* one for each CPU, like perf record -a */
};

/* The tests keep to two CPUs. */
struct session {
	struct events rings[2];
	int samplers[2];
	unsigned int nr;
};

FIXTURE(session) {
	struct route rare, mark;
	struct session own;
	struct child rivals[MANY_RIVALS];
	unsigned int nr_rivals;
	enum scope rival_scope;
	pid_t subject;
	int cpus[2], ready[2], done[2];
};

FIXTURE_VARIANT(session) {
	enum scope scope;
};

FIXTURE_VARIANT_ADD(session, thread) { THREAD };
FIXTURE_VARIANT_ADD(session, process) { PROCESS };
FIXTURE_VARIANT_ADD(session, system) { SYSTEM };

FIXTURE_SETUP(session)
{
	self->cpus[0] = sched_getcpu();
	self->cpus[1] = other_cpu(self->cpus[0]);
	if (self->cpus[1] < 0)
		SKIP(return, "needs two CPUs");
	ASSERT_EQ(0, run_on_cpu(self->cpus[0]));
	ASSERT_EQ(0, pipe(self->ready));
	ASSERT_EQ(0, pipe(self->done));
	route_init_abc(&self->rare, 4);
	route_end_syscall(&self->rare, RARE, 0, 0, 0);
	route_init_abc(&self->mark, 9);
	route_end_mark(&self->mark);
}

FIXTURE_TEARDOWN(session)
{
}

#define SESSION_TEST(name) TEST_F_TIMEOUT(session, name, PATIENCE)

/* As in perf, a dummy event writes the records, and the sampling event only asks for them. */
static int session_open(struct session *session, const int *cpus, enum scope scope,
			pid_t pid, long nr)
{
	struct perf_event_attr tracker, sampler;
	char filter[64];

	event_attr_init(&tracker, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	event_attr_defer_parts(&tracker, false, true);
	attr_tracepoint(&sampler, "raw_syscalls/sys_enter");
	event_attr_defer_parts(&sampler, true, false);
	tracker.inherit = scope == PROCESS;
	sampler.inherit = scope == PROCESS;
	sampler.disabled = 1;
	snprintf(filter, sizeof(filter), "id == %ld && comm ~ \"session*\"", nr);
	if (scope == SYSTEM)
		pid = -1;

	session->nr = scope == THREAD ? 1 : 2;
	for (unsigned int i = 0; i < session->nr; i++) {
		int cpu = scope == THREAD ? -1 : cpus[i];

		if (events_open(&session->rings[i], &tracker, pid, cpu, 16))
			return -1;
		session->samplers[i] = events_add(&session->rings[i], &sampler, pid, cpu);
		if (event_enable_if(session->samplers[i], filter))
			return -1;
	}
	return 0;
}

static void session_close(struct session *session)
{
	for (unsigned int i = 0; i < session->nr; i++) {
		close(session->samplers[i]);
		events_close(&session->rings[i]);
	}
}

/* Empties the buffers, and counts the records that are @route's and those that are not. */
static unsigned int session_stacks(struct session *session, const struct route *route,
				   unsigned int *others)
{
	struct chain expected, got;
	unsigned int found = 0;

	*others = 0;
	route_chain(route, leaf_syscall_top, &expected);
	for (unsigned int i = 0; i < session->nr; i++)
		while (events_next_walk(&session->rings[i], &got))
			++*(chain_equal(&got, &expected) ? &found : others);
	return found;
}

#define EXPECT_ONLY(session, route, count) do {				\
	unsigned int others;						\
									\
	EXPECT_EQ(count, session_stacks(session, route, &others));	\
	EXPECT_EQ(0, others);						\
} while (0)

#define OPEN_OWN(pid, nr) \
	ASSERT_EQ(0, session_open(&self->own, self->cpus, variant->scope, pid, nr))

/* Samples the parent's MARKs, and succeeds if it gets all their stacks. */
static int be_rival(void *arg)
{
	FIXTURE_DATA(session) * self = arg;
	struct session session;
	unsigned int others;
	char byte;
	int err;

	err = session_open(&session, self->cpus, self->rival_scope, self->subject, MARK);
	if (write(self->ready[1], "", 1) != 1 || err || read(self->done[0], &byte, 1) != 1)
		return KSFT_FAIL;
	return session_stacks(&session, &self->mark, &others) == MARKS ? KSFT_PASS : KSFT_FAIL;
}

static void start_rival(struct __test_metadata *_metadata, FIXTURE_DATA(session) * self,
			enum scope scope)
{
	struct child *rival = &self->rivals[self->nr_rivals++];
	char byte;

	self->rival_scope = scope;
	self->subject = getpid();
	ASSERT_EQ(0, child_start(rival, be_rival, self));
	child_release(rival);
	ASSERT_EQ(1, read(self->ready[0], &byte, 1));
}

static void run_both_routes(struct __test_metadata *_metadata, FIXTURE_DATA(session) * self)
{
	static const char bytes[MANY_RIVALS];

	for (int i = 0; i < MARKS; i++) {
		route_run(&self->mark);
		if (i == MARKS / 2)
			route_run(&self->rare);
	}
	ASSERT_EQ(self->nr_rivals, write(self->done[1], bytes, self->nr_rivals));
	for (unsigned int i = 0; i < self->nr_rivals; i++)
		EXPECT_EQ(0, child_wait(&self->rivals[i]));
}

SESSION_TEST(gets_no_stack_of_another_process_session)
{
	start_rival(_metadata, self, THREAD);
	start_rival(_metadata, self, PROCESS);
	start_rival(_metadata, self, SYSTEM);
	OPEN_OWN(0, RARE);
	run_both_routes(_metadata, self);
	EXPECT_ONLY(&self->own, &self->rare, 1);
}

SESSION_TEST(gets_no_stack_of_its_own_process_thread_session)
{
	struct session second;

	ASSERT_EQ(0, session_open(&second, self->cpus, THREAD, 0, MARK));
	OPEN_OWN(0, RARE);
	run_both_routes(_metadata, self);
	EXPECT_ONLY(&self->own, &self->rare, 1);
}

SESSION_TEST(shares_a_stack_that_both_asked_for)
{
	start_rival(_metadata, self, PROCESS);
	OPEN_OWN(0, MARK);
	run_both_routes(_metadata, self);
	EXPECT_ONLY(&self->own, &self->mark, MARKS);
}

SESSION_TEST(loses_nothing_among_many_sessions)
{
	unsigned int others;

	for (int i = 0; i < MANY_RIVALS; i++)
		start_rival(_metadata, self, PROCESS);
	OPEN_OWN(0, RARE);
	run_both_routes(_metadata, self);
	EXPECT_EQ(1, session_stacks(&self->own, &self->rare, &others));
}

SESSION_TEST(follows_a_task_to_another_cpu)
{
	migrate_route(&self->rare, self->cpus[1]);
	OPEN_OWN(0, SYS_sched_setaffinity);
	route_run(&self->rare);
	ASSERT_EQ(self->cpus[1], sched_getcpu());
	EXPECT_ONLY(&self->own, &self->rare, 1);
}

static int run_route(void *route)
{
	route_run(route);
	return 0;
}

SESSION_TEST(follows_a_child_if_it_samples_it)
{
	struct child child;

	OPEN_OWN(0, RARE);
	ASSERT_EQ(0, child_start(&child, run_route, &self->rare));
	child_release(&child);
	ASSERT_EQ(0, child_wait(&child));
	EXPECT_ONLY(&self->own, &self->rare, variant->scope == THREAD ? 0 : 1);
}

SESSION_TEST(gets_stacks_for_samples_in_a_buffer_of_their_own)
{
	struct perf_event_attr attr;
	struct events samples;

	OPEN_OWN(0, MARK);
	event_attr_init(&attr, 0, 0);
	event_attr_defer_parts(&attr, true, false);
	ASSERT_EQ(0, events_open_syscall_as(&samples, attr, 0, RARE));
	route_run(&self->rare);
	EXPECT_ONLY(&self->own, &self->rare, 1);
}

SESSION_TEST(gets_no_stack_of_a_session_that_has_ended)
{
	struct child child;

	pause_route(&self->mark);
	ASSERT_EQ(0, child_start(&child, run_route, &self->mark));
	OPEN_OWN(child.pid, SYS_rt_sigsuspend);
	child_release(&child);
	ASSERT_TRUE(wait_until_paused(child.pid));
	session_close(&self->own);

	OPEN_OWN(child.pid, RARE);
	ASSERT_EQ(0, kill(child.pid, SIGKILL));
	ASSERT_EQ(SIGKILL, WTERMSIG(child_wait(&child)));
	EXPECT_ONLY(&self->own, &self->rare, 0);
}

static int mark_for_ever(void *route)
{
	for (;;)
		route_run(route);
	return 0;
}

/* The event is enabled from the start, so a sample can be under way as its buffer is mapped. */
SESSION_TEST(loses_no_stack_as_its_buffer_is_mapped)
{
	struct perf_event_attr attr;
	struct sample sample;
	struct events ring;
	struct child child;
	int missing = 0;

	ASSERT_EQ(0, run_on_cpu(self->cpus[1]));
	ASSERT_EQ(0, child_start(&child, mark_for_ever, &self->mark));
	ASSERT_EQ(0, run_on_cpu(self->cpus[0]));
	child_release(&child);

	attr_tracepoint(&attr, "raw_syscalls/sys_enter");
	attr.inherit = variant->scope == PROCESS;
	for (unsigned int i = 0; i < rounds(100, 1000); i++) {
		int fd = syscall(SYS_perf_event_open, &attr,
				 variant->scope == SYSTEM ? -1 : child.pid,
				 variant->scope == THREAD ? -1 : self->cpus[1], -1, 0);

		/* The other CPU then stands still at any point of a sample, if it is emulated. */
		usleep(100);
		ASSERT_EQ(0, events_map(&ring, &attr, fd, 16));
		while (__atomic_load_n(&ring.page->data_head, __ATOMIC_ACQUIRE) < 1024)
			usleep(100);
		ASSERT_EQ(0, events_stop(&ring));
		ASSERT_TRUE(events_next(&ring, &sample));
		missing += sample.source == CHAIN_MISSING;
		events_close(&ring);
	}
	kill(child.pid, SIGKILL);
	EXPECT_EQ(0, missing);
}

TEST_HARNESS_MAIN
