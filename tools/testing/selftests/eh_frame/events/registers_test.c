// SPDX-License-Identifier: GPL-2.0
/* Samples whose kernel entry goes on to rewrite the user registers. */
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "kselftest_harness.h"
#include "route/watch.h"

#define SIGNAL_STACK_SIZE (256 << 10)

/* How sched_switch reports a task that enters a ptrace stop */
#define ENTERS_STOP "prev_state == 8"

#if defined(__aarch64__)
#define IP pc
#elif defined(__riscv)
#include <asm/ptrace.h>
#define IP pc
#elif defined(__x86_64__)
#define IP rip
#else
#define IP eip
#endif

FIXTURE(registers) {
	struct route route;
	struct child child;
	struct events events;
	struct perf_event_attr attr;
	struct sample sample;
};

static void handler(int signal, siginfo_t *info, void *context)
{
}

FIXTURE_SETUP(registers)
{
	const struct sigaction action = {
		.sa_sigaction = handler,
		.sa_flags = SA_SIGINFO | SA_ONSTACK,
	};

	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	route_init_abc(&self->route, 5);
	route_end_syscall(&self->route, SYS_kill, getpid(), SIGUSR1, 0);
}

FIXTURE_TEARDOWN(registers)
{
	events_close(&self->events);
	route_free(&self->route);
}

#define REGISTERS_TEST(name) TEST_F_TIMEOUT(registers, name, PATIENCE)

static int open_tracepoint(FIXTURE_DATA(registers) * self, const char *name, pid_t pid)
{
	attr_tracepoint(&self->attr, name);
	return events_open(&self->events, &self->attr, pid, -1, 64);
}

static bool next_is(FIXTURE_DATA(registers) * self, const void *top)
{
	events_stop(&self->events);
	return events_next(&self->events, &self->sample) &&
	       route_is(&self->route, top, &self->sample.chain);
}

REGISTERS_TEST(delivery_shows_the_interrupted_code)
{
	ASSERT_EQ(0, open_tracepoint(self, "signal/signal_deliver", 0));
	route_run(&self->route);
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

REGISTERS_TEST(fault_on_the_signal_frame_shows_the_interrupted_code)
{
	stack_t stack = { .ss_size = SIGNAL_STACK_SIZE };

	stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(stack.ss_sp != MAP_FAILED);
	event_attr_init(&self->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	self->attr.exclude_user = 1;

	/* After a first run, only the new stack is left to fault on. */
	route_run(&self->route);
	ASSERT_EQ(0, sigaltstack(&stack, NULL));
	ASSERT_EQ(0, events_open(&self->events, &self->attr, 0, -1, 64));
	route_run(&self->route);
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

REGISTERS_TEST(sigreturn_shows_the_stub_that_called_it)
{
	struct chain expected = { 1 };

	ASSERT_EQ(0, events_open_syscall(&self->events, 0, SYS_rt_sigreturn));
	ASSERT_TRUE(route_sample(&self->route, &self->events, &self->sample));

	/* The stub is libc's or the vDSO's, and has no name here. */
	expected.ip[0] = self->sample.chain.ip[0];
	chain_add(&expected, (uintptr_t)leaf_syscall_top);
	route_callers(&self->route, self->route.hops, &expected);
	EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
}

static int run_route(void *route)
{
	route_run(route);
	return 0;
}

/* Each architecture is sampled at its last event before it moves the ip back. */
REGISTERS_TEST(restarted_system_call_keeps_its_address)
{
	int status;

	pause_route(&self->route);
	ASSERT_EQ(0, child_start(&self->child, run_route, &self->route));
#if defined(__aarch64__) || defined(__riscv)
	ASSERT_EQ(0, events_open_syscall(&self->events, self->child.pid, SYS_rt_sigsuspend));
#else
	ASSERT_EQ(0, open_tracepoint(self, "signal/signal_deliver", self->child.pid));
#endif
	child_release(&self->child);
	ASSERT_TRUE(wait_until_paused(self->child.pid));
	ASSERT_EQ(0, kill(self->child.pid, SIGSTOP));
	ASSERT_EQ(self->child.pid, waitpid(self->child.pid, &status, WUNTRACED));
	ASSERT_EQ(0, kill(self->child.pid, SIGCONT));
	while (!events_next(&self->events, &self->sample))
		usleep(2000);
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
}

static int stop_on_route(void *route)
{
	route_end_syscall(route, SYS_kill, getpid(), SIGUSR2, 0);
	return ptrace(PTRACE_TRACEME, 0, NULL, NULL) ?: run_route(route);
}

/* Lets the child stop at its signal, and moves it to another leaf. The signal then kills it. */
static void move_child(struct __test_metadata *_metadata, FIXTURE_DATA(registers) * self)
{
	struct user_regs_struct regs;
	struct iovec buffer = { &regs, sizeof(regs) };
	pid_t pid = self->child.pid;

	child_release(&self->child);
	ASSERT_TRUE(WIFSTOPPED(child_wait(&self->child)));
	ASSERT_EQ(0, ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &buffer));
	regs.IP = (uintptr_t)leaf_load;
	ASSERT_EQ(0, ptrace(PTRACE_SETREGSET, pid, NT_PRSTATUS, &buffer));
	ASSERT_EQ(0, ptrace(PTRACE_CONT, pid, NULL, SIGUSR2));
	ASSERT_EQ(SIGUSR2, WTERMSIG(child_wait(&self->child)));
}

REGISTERS_TEST(ptrace_stop_shows_where_the_task_stopped)
{
	ASSERT_EQ(0, child_start(&self->child, stop_on_route, &self->route));
	attr_tracepoint(&self->attr, "sched/sched_switch");
	self->attr.disabled = 1;
	ASSERT_EQ(0, events_open(&self->events, &self->attr, self->child.pid, -1, 64));
	ASSERT_EQ(0, event_enable_if(self->events.fd, ENTERS_STOP));
	move_child(_metadata, self);
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
}

REGISTERS_TEST(sample_after_a_ptrace_stop_shows_where_the_task_was_sent)
{
	ASSERT_EQ(0, child_start(&self->child, stop_on_route, &self->route));
	ASSERT_EQ(0, events_open_syscall(&self->events, self->child.pid, SYS_kill));
	attr_tracepoint(&self->attr, "signal/signal_deliver");
	ASSERT_LE(0, events_add(&self->events, &self->attr, self->child.pid, -1));
	move_child(_metadata, self);
	EXPECT_TRUE(next_is(self, leaf_syscall_top));
	ASSERT_TRUE(events_next(&self->events, &self->sample));
	EXPECT_EQ(0, chain_find(&self->sample.chain, (uintptr_t)leaf_load));
}

TEST_HARNESS_MAIN
