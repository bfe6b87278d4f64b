// SPDX-License-Identifier: GPL-2.0
/* The userstack_deferred trace option, in what takes two CPUs. */
#include <sched.h>

#include "kselftest_harness.h"
#include "route/instance.h"
#include "route/watch.h"

#define INSTANCE "eh_frame_smp"

FIXTURE(ftrace_smp) {
	struct route route;
	int here, there;
};

FIXTURE_SETUP(ftrace_smp)
{
	self->here = sched_getcpu();
	self->there = other_cpu(self->here);
	if (self->there < 0)
		SKIP(return, "needs two CPUs");
	ASSERT_EQ(0, run_on_cpu(self->here));
	route_init_abc(&self->route, 40);
	ASSERT_EQ(0, instance_create(INSTANCE, getpid()));
	ASSERT_EQ(0, instance_write(INSTANCE, DEFER_OPTION, "1"));
}

FIXTURE_TEARDOWN_PARENT(ftrace_smp)
{
	instance_remove(INSTANCE);
}

#define SMP_TEST(name) TEST_F_TIMEOUT(ftrace_smp, name, PATIENCE)

/* tracing_cpumask would shut the stack out of the other CPU's buffer. A filter does not. */
SMP_TEST(filter_on_the_cpu_keeps_the_stack_of_a_task_that_leaves_it)
{
	char filter[64];

	migrate_route(&self->route, self->there);
	snprintf(filter, sizeof(filter), "id == %d && CPU == %d",
		 SYS_sched_setaffinity, self->here);
	ASSERT_EQ(0, instance_trace_syscall(INSTANCE, SYS_sched_setaffinity));
	ASSERT_EQ(0, instance_write(INSTANCE, "events/raw_syscalls/sys_enter/filter", filter));
	route_run(&self->route);
	ASSERT_EQ(self->there, sched_getcpu());
	EXPECT_TRUE(stack_is(instance_read(INSTANCE, "trace") ?: "", 0, &self->route));
}

static int mark_forever(void *arg)
{
	FIXTURE_DATA(ftrace_smp) * self = arg;

	if (run_on_cpu(self->there))
		return KSFT_FAIL;
	for (;;)
		route_run(&self->route);
}

static int toggle(void)
{
	for (unsigned int i = rounds(30, 300); i; i--)
		if (instance_write(INSTANCE, DEFER_OPTION, "0") ||
		    instance_write(INSTANCE, DEFER_OPTION, "1"))
			return -1;
	return 0;
}

/* A race here shows in the kernel log, under UBSAN, or as a stack that never comes. */
SMP_TEST(survives_being_toggled_under_a_busy_task)
{
	struct child child;

	route_end_mark(&self->route);
	ASSERT_EQ(0, instance_write(INSTANCE, "options/event-fork", "1"));
	ASSERT_EQ(0, instance_trace_syscall(INSTANCE, MARK));
	ASSERT_EQ(0, child_start(&child, mark_forever, self));
	child_release(&child);
	EXPECT_EQ(0, toggle());
	ASSERT_EQ(0, kill(child.pid, SIGKILL));
	ASSERT_EQ(SIGKILL, WTERMSIG(child_wait(&child)));

	ASSERT_EQ(0, instance_clear(INSTANCE));
	route_run(&self->route);
	EXPECT_TRUE(stack_is(instance_read(INSTANCE, "trace") ?: "", 0, &self->route));
}

TEST_HARNESS_MAIN
