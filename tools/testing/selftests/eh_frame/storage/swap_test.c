// SPDX-License-Identifier: GPL-2.0
/* A walk brings in a stack that is swapped out, but only so many pages of it. */
#include <sys/resource.h>

#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "kselftest_harness.h"
#include "route/device.h"
#include "route/stack.h"
#include "route/watch.h"

#define PAGES (6 * EH_MAX_WAITS + 8)

FIXTURE(swapped) {
	struct swap swap;
	struct route route;
	struct events marks;
	struct chain expected;
};

/* One walk, which must end for @reason after it has read @pages pages of the stack. */
static void check_walk(struct __test_metadata *_metadata, FIXTURE_DATA(swapped) * self,
		       const char *reason, unsigned int pages)
{
	struct chain expected = self->expected;
	struct rusage before, after;
	struct sample sample;
	const char *outcome;

	getrusage(RUSAGE_THREAD, &before);
	outcome = route_outcome(&self->route, &self->marks, &sample);
	getrusage(RUSAGE_THREAD, &after);
	EXPECT_GE(EH_MAX_WAITS, after.ru_majflt - before.ru_majflt);
	ASSERT_STREQ(reason, outcome ?: "(not one walk)");
	ASSERT_EQ(1 + pages, sample.chain.nr);
	expected.nr = 1 + pages;
	EXPECT_TRUE(chain_is(&sample.chain, &expected));
}

FIXTURE_SETUP(swapped)
{
	if (access("/proc/swaps", F_OK) || access("/dev/loop-control", F_OK))
		SKIP(return, "no swap or no loop devices in this kernel");
	/* Only the stack is to need storage, and not the program's tables. */
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
	ASSERT_EQ(0, swap_start(&self->swap, swap_file_create(PAGES), PAGES, MAP_PRIVATE))
		TH_LOG("%m");
	stack_write(self->swap.memory, PAGES);
	route_on_stack(&self->route, self->swap.memory, PAGES, &self->expected);
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(swapped)
{
	swap_stop(&self->swap);
}

#define SWAP_TEST(name) TEST_F_TIMEOUT(swapped, name, PATIENCE)

SWAP_TEST(stack_is_whole_at_the_limit_on_waits)
{
	ASSERT_EQ(0, swap_out(&self->swap, PAGES - EH_MAX_WAITS));
	check_walk(_metadata, self, "outermost", PAGES);
}

SWAP_TEST(walk_ends_past_the_limit_on_waits)
{
	ASSERT_EQ(0, swap_out(&self->swap, PAGES - EH_MAX_WAITS - 1));
	check_walk(_metadata, self, "budget", PAGES - 1);
}

SWAP_TEST(each_walk_gets_further)
{
	ASSERT_EQ(0, swap_out(&self->swap, 0));
	for (unsigned int pages = EH_MAX_WAITS; pages < PAGES; pages += EH_MAX_WAITS)
		check_walk(_metadata, self, "budget", pages);
	check_walk(_metadata, self, "outermost", PAGES);
}

TEST_HARNESS_MAIN
