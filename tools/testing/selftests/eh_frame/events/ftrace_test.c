// SPDX-License-Identifier: GPL-2.0
/* The userstack_deferred trace option. */
#include "kselftest_harness.h"
#include "route/instance.h"
#include "route/watch.h"

#define FIRST "eh_frame_first"
#define SECOND "eh_frame_second"
#define OLD_STACK "<user stack trace>"
#define OLD_DEPTH 8

FIXTURE(ftrace) {
	struct route route;
	struct child child;
	char *trace;
};

FIXTURE_SETUP(ftrace)
{
	route_init_abc(&self->route, 40);
	route_end_mark(&self->route);
	ASSERT_EQ(0, instance_create(FIRST, getpid()));
	ASSERT_EQ(0, instance_write(FIRST, DEFER_OPTION, "1"));
}

FIXTURE_TEARDOWN_PARENT(ftrace)
{
	instance_write(NULL, DEFER_OPTION, "0");
	instance_remove(FIRST);
	instance_remove(SECOND);
}

#define FTRACE_TEST(name) TEST_F_TIMEOUT(ftrace, name, PATIENCE)

static const char *read_trace(FIXTURE_DATA(ftrace) * self, const char *instance)
{
	free(self->trace);
	self->trace = instance_read(instance, "trace");
	return self->trace ?: "";
}

FTRACE_TEST(ties_each_event_to_its_whole_stack)
{
	struct route other;
	const char *trace;

	route_init_abc(&other, 11);
	route_end_mark(&other);
	ASSERT_EQ(0, instance_trace_syscall(FIRST, MARK));
	route_run(&self->route);
	route_run(&other);

	trace = read_trace(self, FIRST);
	EXPECT_EQ(2, occurrences(trace, "sys_enter:"));
	EXPECT_EQ(2, occurrences(trace, REQUEST_ENTRY));
	EXPECT_EQ(2, occurrences(trace, STACK_ENTRY));
	EXPECT_TRUE(stack_is(trace, 0, &self->route));
	EXPECT_TRUE(stack_is(trace, 1, &other));
}

FTRACE_TEST(splits_a_deep_stack_into_entries)
{
	route_add(&self->route, hop_a, 1000);
	route_end_mark(&self->route);
	ASSERT_EQ(0, instance_trace_syscall(FIRST, MARK));
	route_run(&self->route);

	EXPECT_TRUE(stack_is(read_trace(self, FIRST), 0, &self->route));
	EXPECT_EQ(1, occurrences(self->trace, " from=64\n"));
}

static void handler(int signal)
{
}

/* The delivery comes after the unwind. */
FTRACE_TEST(events_of_one_entry_share_one_stack)
{
	const char *trace;

	signal(SIGUSR1, handler);
	route_end_syscall(&self->route, SYS_kill, getpid(), SIGUSR1, 0);
	ASSERT_EQ(0, instance_trace_syscall(FIRST, SYS_kill));
	ASSERT_EQ(0, instance_write(FIRST, "events/signal/enable", "1"));
	route_run(&self->route);

	trace = read_trace(self, FIRST);
	EXPECT_EQ(3, occurrences(trace, REQUEST_ENTRY));
	EXPECT_EQ(1, occurrences(trace, STACK_ENTRY));
	for (int i = 0; i < 3; i++)
		EXPECT_TRUE(stack_is(trace, i, &self->route));
}

FTRACE_TEST(is_set_for_each_instance)
{
	const char *trace;

	ASSERT_EQ(0, instance_create(SECOND, getpid()));
	ASSERT_EQ(0, instance_trace_syscall(FIRST, MARK));
	ASSERT_EQ(0, instance_trace_syscall(SECOND, MARK));
	route_run(&self->route);
	ASSERT_EQ(0, instance_write(SECOND, DEFER_OPTION, "1"));
	route_run(&self->route);
	ASSERT_EQ(0, instance_write(FIRST, DEFER_OPTION, "0"));
	route_run(&self->route);

	for (int i = 0; i < 2; i++) {
		trace = read_trace(self, i ? SECOND : FIRST);
		EXPECT_EQ(3, occurrences(trace, "sys_enter:"));
		EXPECT_EQ(2, occurrences(trace, REQUEST_ENTRY));
		EXPECT_EQ(2, occurrences(trace, STACK_ENTRY));
		EXPECT_TRUE(stack_is(trace, 0, &self->route));
		EXPECT_TRUE(stack_is(trace, 1, &self->route));
	}
}

FTRACE_TEST(new_instance_inherits_it)
{
	ASSERT_EQ(0, instance_write(NULL, DEFER_OPTION, "1"));
	ASSERT_EQ(0, instance_create(SECOND, getpid()));
	ASSERT_EQ(0, instance_write(NULL, DEFER_OPTION, "0"));
	ASSERT_EQ(0, instance_trace_syscall(SECOND, MARK));
	route_run(&self->route);

	EXPECT_TRUE(stack_is(read_trace(self, SECOND), 0, &self->route));
	EXPECT_EQ(0, instance_remove(SECOND));
}

/* The buffer is off by the time that there is a stack to write. */
FTRACE_TEST(stack_at_traceoff_is_in_a_second_instance)
{
	char trigger[64], *both;

	ASSERT_EQ(0, instance_create(SECOND, getpid()));
	ASSERT_EQ(0, instance_write(SECOND, DEFER_OPTION, "1"));
	ASSERT_EQ(0, instance_trace_syscall(SECOND, MARK));
	ASSERT_EQ(0, instance_trace_syscall(FIRST, MARK));
	snprintf(trigger, sizeof(trigger), "traceoff if id == %d", MARK);
	ASSERT_EQ(0, instance_write(FIRST, "events/raw_syscalls/sys_exit/trigger", trigger));
	route_run(&self->route);

	EXPECT_EQ(1, occurrences(read_trace(self, FIRST), REQUEST_ENTRY));
	EXPECT_EQ(0, occurrences(self->trace, STACK_ENTRY));
	ASSERT_LT(0, asprintf(&both, "%s%s", self->trace, instance_read(SECOND, "trace")));
	EXPECT_TRUE(stack_is(both, 0, &self->route));
}

FTRACE_TEST(leaves_out_stacks_that_others_asked_for)
{
	struct events marks;

	ASSERT_EQ(0, instance_trace_syscall(FIRST, SYS_kill));
	ASSERT_EQ(0, events_open_syscall(&marks, 0, MARK));
	EXPECT_TRUE(route_is_whole(&self->route, &marks));
	EXPECT_EQ(0, occurrences(read_trace(self, FIRST), STACK_ENTRY));

	ASSERT_EQ(0, instance_trace_syscall(FIRST, MARK));
	EXPECT_TRUE(route_is_whole(&self->route, &marks));
	EXPECT_TRUE(stack_is(read_trace(self, FIRST), 0, &self->route));
}

FTRACE_TEST(own_tracepoints_do_not_loop)
{
	const char *trace;

	ASSERT_EQ(0, instance_write(FIRST, "events/unwind_user/enable", "1"));
	ASSERT_EQ(0, instance_trace_syscall(FIRST, MARK));
	route_run(&self->route);

	trace = read_trace(self, FIRST);
	EXPECT_EQ(1, occurrences(trace, "unwind_user_walk:"));
	EXPECT_EQ(1, occurrences(trace, STACK_ENTRY));
	EXPECT_TRUE(stack_is(trace, 0, &self->route));
}

static int run_route(void *route)
{
	route_run(route);
	return 0;
}

static void trace_child(struct __test_metadata *_metadata, FIXTURE_DATA(ftrace) * self, long nr)
{
	ASSERT_EQ(0, instance_write(FIRST, "options/event-fork", "1"));
	ASSERT_EQ(0, instance_trace_syscall(FIRST, nr));
	ASSERT_EQ(0, child_start(&self->child, run_route, &self->route));
	child_release(&self->child);
}

FTRACE_TEST(exit_has_its_stack)
{
	route_end_syscall(&self->route, SYS_exit_group, 0, 0, 0);
	trace_child(_metadata, self, SYS_exit_group);
	ASSERT_EQ(0, child_wait(&self->child));
	EXPECT_TRUE(stack_is(read_trace(self, FIRST), 0, &self->route));
}

FTRACE_TEST(execve_has_the_old_stack)
{
	static const char *const argv[] = { "/bin/true", NULL };

	route_end_syscall(&self->route, SYS_execve, (long)*argv, (long)argv, (long)(argv + 1));
	trace_child(_metadata, self, SYS_execve);
	ASSERT_EQ(0, child_wait(&self->child));
	EXPECT_TRUE(stack_is(read_trace(self, FIRST), 0, &self->route));
}

static void leave(int signal)
{
	_exit(0);
}

FTRACE_TEST(prints_the_address_zero)
{
	struct chain got;

	signal(SIGSEGV, leave);
	route_end(&self->route, NULL, 0, 0);
	ASSERT_EQ(0, instance_write(FIRST, "events/signal/signal_deliver/enable", "1"));
	trace_child(_metadata, self, MARK);
	ASSERT_EQ(0, child_wait(&self->child));
	stack_of(read_trace(self, FIRST), 0, &got);
	EXPECT_EQ(0, chain_find(&got, 0));
}

FTRACE_TEST(request_does_not_outlive_its_instance)
{
	pause_route(&self->route);
	trace_child(_metadata, self, SYS_rt_sigsuspend);
	ASSERT_TRUE(wait_until_paused(self->child.pid));
	EXPECT_EQ(1, occurrences(read_trace(self, FIRST), REQUEST_ENTRY));
	ASSERT_EQ(0, instance_remove(FIRST));

	ASSERT_EQ(0, instance_create(SECOND, self->child.pid));
	ASSERT_EQ(0, instance_write(SECOND, DEFER_OPTION, "1"));
	ASSERT_EQ(0, kill(self->child.pid, SIGKILL));
	ASSERT_EQ(SIGKILL, WTERMSIG(child_wait(&self->child)));
	EXPECT_EQ(0, occurrences(read_trace(self, SECOND), STACK_ENTRY));
}

/* This one passes on a kernel without the unwinder, by design. */
TEST(userstacktrace_still_follows_eight_frame_pointers)
{
	struct chain got = {}, expected;
	struct route route;
	char *trace;

	if (access(TRACEFS "/options/userstacktrace", F_OK))
		SKIP(return, "no userstacktrace option");
	route_init(&route);
	route_add(&route, hop_framed, 20);
	route_end_mark(&route);
	ASSERT_EQ(0, instance_create(FIRST, getpid()));
	EXPECT_EQ(0, instance_write(FIRST, "options/userstacktrace", "1"));
	EXPECT_EQ(0, instance_trace_syscall(FIRST, MARK));
	route_run(&route);
	trace = instance_read(FIRST, "trace");
	instance_remove(FIRST);

	ASSERT_FALSE(!trace);
	EXPECT_EQ(0, occurrences(trace, "cookie="));
	EXPECT_EQ(1, occurrences(trace, OLD_STACK));
	parse_stack(strstr(trace, OLD_STACK), &got);
	route_chain(&route, leaf_syscall_top, &expected);
	expected.nr = OLD_DEPTH;
	/* x86 reads the frame records of an i386 task as if they were its own. */
	if (sizeof(long) == 4)
		expected.nr = 1;
	EXPECT_GE(OLD_DEPTH, got.nr);
	EXPECT_TRUE(chain_starts_with(&got, &expected))
		chain_print("got", &got, 0);
}

TEST_HARNESS_MAIN
