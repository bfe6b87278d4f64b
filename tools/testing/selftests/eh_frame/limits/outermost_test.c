// SPDX-License-Identifier: GPL-2.0
/* The counter end_outermost counts the stacks that are whole, and no others. */
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/cfi.h"
#include "route/watch.h"

#define IN_CONSTRUCTOR "--pause-in-constructor"

#define FRAME_WORDS (HOP_FRAME / WORD)

FIXTURE(broken) {
	struct events marks;
};

FIXTURE_VARIANT(broken) {
	/* What the frame pointer leads to: zeroes, perhaps behind an old record. */
	const char *stale_caller;
	bool no_frame_pointer;
};

FIXTURE_VARIANT_ADD(broken, frame_pointer_is_zero) {
	.no_frame_pointer = true,
};

FIXTURE_VARIANT_ADD(broken, frame_pointer_at_zeroes) {
};

FIXTURE_VARIANT_ADD(broken, stale_record_then_zeroes_by_frame_pointer) {
	hop_bare,
};

FIXTURE_VARIANT_ADD(broken, stale_record_then_zeroes_by_table) {
	hop_framed,
};

FIXTURE_SETUP(broken)
{
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(broken)
{
	events_close(&self->marks);
}

/* The leaf's caller has no table, and uses the frame pointer as it would any register. */
TEST_F_TIMEOUT(broken, stack_is_not_counted, PATIENCE)
{
	static unsigned long stack[4 * FRAME_WORDS] ATTRIBUTE(aligned(16));
	unsigned long *record = stack + FRAME_WORDS - 2, *next = record + FRAME_WORDS;
	struct sample sample;
	struct route route;

	record[0] = variant->no_frame_pointer ? 0 : (uintptr_t)next;
	record[1] = (uintptr_t)hop_bare + HOP_RETURN;
	if (variant->stale_caller) {
		next[0] = (uintptr_t)(next + FRAME_WORDS);
		next[1] = (uintptr_t)variant->stale_caller + HOP_RETURN;
	}
	route_init(&route);
	route_end(&route, leaf_astray, (uintptr_t)stack, 0);

	/* The second walk has its rows in the cache. */
	for (int i = 0; i < 2; i++) {
		const char *outcome = route_outcome(&route, &self->marks, &sample);

		ASSERT_FALSE(!outcome);
		EXPECT_STRNE("outermost", outcome);
		EXPECT_EQ(variant->stale_caller ? 3 : 2, sample.chain.nr);
	}
}

/* The loader calls this with the constructors of the libraries, before the program starts. */
static void constructor(int argc, char **argv, char **environment)
{
	static const sigset_t no_signals;

	if (argc != 2 || strcmp(argv[1], IN_CONSTRUCTOR))
		return;
	syscall(MARK);
	sigsuspend(&no_signals);
}

static typeof(constructor) * const preinit ATTRIBUTE(section(".preinit_array"), used) = constructor;

static int exec_self(void *unused)
{
	return execl("/proc/self/exe", "outermost_test", IN_CONSTRUCTOR, NULL);
}

FIXTURE(loader) {
	struct child child;
	struct events events;
};

FIXTURE_VARIANT(loader) {
	const char *tracepoint;
};

FIXTURE_VARIANT_ADD(loader, first_instruction) {
	"sched/sched_process_exec",
};

/* Those that load the libraries, and the MARK of the constructor. */
FIXTURE_VARIANT_ADD(loader, system_calls) {
	"raw_syscalls/sys_enter",
};

FIXTURE_SETUP(loader)
{
	ASSERT_EQ(0, child_start(&self->child, exec_self, NULL));
}

FIXTURE_TEARDOWN(loader)
{
	events_close(&self->events);
	kill(self->child.pid, SIGKILL);
	child_wait(&self->child);
}

TEST_F_TIMEOUT(loader, stack_that_reaches_its_entry_is_counted, PATIENCE)
{
	long long whole = counter_read("end_outermost"), samples = 0;
	struct perf_event_attr attr;
	struct sample sample;
	pid_t pid = self->child.pid;

	attr_tracepoint(&attr, variant->tracepoint);
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	ASSERT_EQ(0, events_open(&self->events, &attr, pid, -1, 64));
	child_release(&self->child);
	ASSERT_TRUE(wait_until_paused(pid));

	for (; events_next(&self->events, &sample); samples++)
		EXPECT_TRUE(chain_is_whole(&sample.chain, pid))
			chain_print("got", &sample.chain, pid);
	EXPECT_LT(0, samples);
	EXPECT_EQ(samples, counter_read("end_outermost") - whole);
}

TEST_HARNESS_MAIN
