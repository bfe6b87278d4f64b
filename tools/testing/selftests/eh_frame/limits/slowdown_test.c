// SPDX-License-Identifier: GPL-2.0
/*
 * A program whose stack no walk at the event can afford must still get on with its work.
 * Times include the worker's. They are guest instructions, which a clock counts under
 * QEMU's -icount shift=0.
 */
#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/watch.h"

#define DEPTH 400
#define HERTZ 4000
#define TURNS 2500000
#define MOST_SLOWDOWN 3

FIXTURE(slowdown) {
	struct route route;
	long long limit;
};

FIXTURE_VARIANT(slowdown) {
	struct blueprint blueprint;
	bool generated, costly_expression, no_cache, no_memory;
	/* Nothing that a fetch could keep is lacking, once the file is in the cache. */
	bool hopeless;
};

FIXTURE_VARIANT_ADD(slowdown, generated_code) {
	{ .hops = DEPTH }, .generated = true,
};

FIXTURE_VARIANT_ADD(slowdown, expressions) {
	{}, .costly_expression = true, .hopeless = true,
};

FIXTURE_VARIANT_ADD(slowdown, long_fdes) {
	{ .hops = DEPTH, .fde_length = 16 << 10 },
};

FIXTURE_VARIANT_ADD(slowdown, no_cache) {
	{ .hops = DEPTH }, .no_cache = true, .hopeless = true,
};

FIXTURE_VARIANT_ADD(slowdown, no_memory) {
	{ .hops = DEPTH }, .no_memory = true,
};

FIXTURE_SETUP(slowdown)
{
	struct blueprint blueprint = variant->blueprint;
	struct bytes expression = {};
	struct object object;

	self->limit = read_number(CACHE_LIMIT_PATH);
	if (!clock_counts_instructions())
		SKIP(return, "the clock does not count instructions");
	if (variant->costly_expression) {
		pad_to(&expression, EH_MAX_EXPR_SIZE / 8, OP_NOP);
		PUT(&expression, OP_BREG0 + COLUMN_SP, HOP_FRAME);
		put_cfa_expression(&blueprint.rules, &expression);
	}
	object_create(&object, &blueprint);
	object_seal(&object);
	if (variant->generated)
		object_make_generated(&object);
	route_init(&self->route);
	for (unsigned int i = 0; i < DEPTH; i++)
		route_add(&self->route, object_hop(&object, i % (blueprint.hops ?: 1)), 1);
	route_end(&self->route, leaf_spin, TURNS, 0);
	ASSERT_EQ(0, eh_frame_use_cache(!variant->no_cache));
	if (variant->no_memory)
		ASSERT_EQ(0, eh_frame_limit_caches(0));
}

FIXTURE_TEARDOWN_PARENT(slowdown)
{
	eh_frame_use_cache(true);
	eh_frame_limit_caches(self->limit);
}

/* The first run has the fetches that any new process makes, and the second those that go on. */
TEST_F_TIMEOUT(slowdown, is_under_three_times, PATIENCE)
{
	struct perf_event_attr attr;
	long long alone;

	eh_frame_settle();
	route_run(&self->route);
	alone = route_time(&self->route, CLOCK_MONOTONIC);
	attr_timer(&attr, HERTZ);
	event_attr_defer(&attr, false);
	ASSERT_LE(0, open_ringless(&attr));

	for (int run = 0; run < 2; run++) {
		long long walks = counter_read("immediate_walks");
		long long fetches = counter_read("immediate_fetches");
		long long sampled = route_time(&self->route, CLOCK_MONOTONIC);

		walks = counter_read("immediate_walks") - walks;
		fetches = counter_read("immediate_fetches") - fetches;
		printf("# %.2f times as long, with %lld walks and %lld fetches\n",
		       (double)sampled / alone, walks, fetches);
		EXPECT_LE(2 * TURNS / (1000000000 / HERTZ), walks);
		EXPECT_GT(MOST_SLOWDOWN * alone, sampled);
		EXPECT_GE(run && variant->hopeless ? 1 : walks / 2, fetches);
	}
}

TEST_HARNESS_MAIN
