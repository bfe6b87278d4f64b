// SPDX-License-Identifier: GPL-2.0
/* The switches, counters and tracepoints that show what the unwinder chose. */
#include <fcntl.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "lib/seed.h"
#include "route/alter.h"
#include "route/instance.h"
#include "route/watch.h"

#define INSTANCE "eh_frame_controls"

/* The methods that step from each frame of the mixed route, innermost first. */
static const bool by_table[] = { true, false, false, true, true, true };

FIXTURE(controls) {
	struct route route;
	struct events marks;
	struct sample sample;
};

FIXTURE_SETUP(controls)
{
	route_init_abc(&self->route, 1);
	route_add(&self->route, hop_framed, 1);
	route_add(&self->route, hop_bare, 2);
	route_end_mark(&self->route);
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN_PARENT(controls)
{
	eh_frame_enable(true);
	eh_frame_use_cache(true);
	instance_remove(INSTANCE);
}

#define CONTROLS_TEST(name) TEST_F_TIMEOUT(controls, name, PATIENCE)

/* How much one run of the route adds to a counter. */
static long long counted(FIXTURE_DATA(controls) * self, const char *name)
{
	long long before = counter_read(name);

	if (before < 0 || !route_sample(&self->route, &self->marks, &self->sample))
		return -1;
	return counter_read(name) - before;
}

CONTROLS_TEST(sysctl_turns_the_method_off_and_on)
{
	route_init_abc(&self->route, 5);
	route_end_mark(&self->route);
	EXPECT_EQ(1, read_number(SYSCTL_PATH));
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));

	ASSERT_EQ(0, eh_frame_enable(false));
	EXPECT_EQ(0, read_number(SYSCTL_PATH));
	EXPECT_EQ(0, counted(self, "steps_eh_frame"));
	EXPECT_EQ(1, self->sample.chain.nr);

	ASSERT_EQ(0, eh_frame_enable(true));
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

CONTROLS_TEST(frame_pointers_work_while_the_method_is_off)
{
	struct chain expected = { 1, { (uintptr_t)leaf_syscall_top } };

	/* The leaf has no frame record, so its caller is missed. */
	route_callers(&self->route, self->route.hops - 1, &expected);
	expected.nr--;
	ASSERT_EQ(0, eh_frame_enable(false));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
}

CONTROLS_TEST(sysctl_takes_only_zero_and_one)
{
	EXPECT_EQ(-1, write_text(SYSCTL_PATH, "2"));
	EXPECT_EQ(-1, write_text(SYSCTL_PATH, "-1"));
	EXPECT_EQ(-1, write_text(SYSCTL_PATH, "on"));
	EXPECT_EQ(1, read_number(SYSCTL_PATH));
}

CONTROLS_TEST(counts_walks_and_methods)
{
	EXPECT_EQ(1, counted(self, "walks"));
	EXPECT_EQ(2, counted(self, "steps_frame_pointer"));
	/* The root's row ends the walk, and gives no frame. */
	EXPECT_EQ(3, counted(self, "steps_eh_frame"));
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
}

CONTROLS_TEST(counts_cache_misses_and_then_hits)
{
	route_init_abc(&self->route, 3);
	route_end_mark(&self->route);
	ASSERT_EQ(0, eh_frame_drop_caches());
	EXPECT_EQ(5, counted(self, "cache_misses"));
	ASSERT_TRUE(route_warm_up(&self->route, &self->marks));
	EXPECT_EQ(5, counted(self, "cache_hits"));

	ASSERT_EQ(0, eh_frame_use_cache(false));
	EXPECT_EQ(0, counted(self, "cache_hits"));
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
}

CONTROLS_TEST(counts_more_work_for_misses_and_for_depth)
{
	const long long fetched = counter_read("fetch_work");
	long long cold, warm;

	route_init_abc(&self->route, 3);
	route_end_mark(&self->route);
	ASSERT_EQ(0, eh_frame_drop_caches());
	cold = counted(self, "work");
	ASSERT_TRUE(route_warm_up(&self->route, &self->marks));
	warm = counted(self, "work");
	EXPECT_LT(0, warm);
	EXPECT_LT(2 * warm, cold);
	EXPECT_LT(fetched, counter_read("fetch_work"));

	route_free(&self->route);
	route_init_abc(&self->route, 30);
	route_end_mark(&self->route);
	ASSERT_TRUE(route_warm_up(&self->route, &self->marks));
	EXPECT_LT(warm, counted(self, "work"));
}

CONTROLS_TEST(counts_fast_steps_unless_steps_are_traced)
{
	u64 traced = 0;
	int steps;

	route_init_abc(&self->route, 30);
	route_end_mark(&self->route);
	ASSERT_TRUE(route_warm_up(&self->route, &self->marks));
	/* A walk may leave its first and its last step to the general path. */
	EXPECT_LE(30, counted(self, "steps_fast"));
	EXPECT_GE(32, counted(self, "steps_fast"));

	steps = count_steps();
	ASSERT_LE(0, steps);
	EXPECT_EQ(0, counted(self, "steps_fast"));
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
	ASSERT_EQ(sizeof(traced), read(steps, &traced, sizeof(traced)));
	EXPECT_EQ(self->sample.chain.nr, traced);

	close(steps);
	EXPECT_LE(30, counted(self, "steps_fast"));
}

/* Thousands of rows, of plain and general form, in seeded orders. */
/* With the cache, tables are read from the file. Without, through the task's memory. */
CONTROLS_TEST(both_ways_of_reading_give_the_same_stacks)
{
	struct blueprint blueprint = { .hops = 512 };
	struct object objects[12];
	long long files;

	ASSERT_EQ(0, eh_frame_drop_caches());
	files = counter_read("cache_files");
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		bytes_free(&blueprint.rules);
		if (i % 3 == 1)
			PUT(&blueprint.rules, CFA_DEF_CFA_EXPRESSION, 2, OP_BREG0 + COLUMN_SP,
			    HOP_FRAME);
		if (i % 3 == 2)
			PUT(&blueprint.rules, CFA_EXPRESSION, COLUMN_RA, 2, OP_BREG0 + COLUMN_SP,
			    HOP_FRAME - WORD);
		object_create(&objects[i], &blueprint);
		object_seal(&objects[i]);
	}
	seed_random();
	for (unsigned int round = 0; round < rounds(60, 1000); round++) {
		route_free(&self->route);
		route_init(&self->route);
		for (int depth = random() % 200; depth; depth--) {
			const struct object *object = &objects[random() % ARRAY_SIZE(objects)];

			route_add(&self->route, object_hop(object, random() % blueprint.hops), 1);
		}
		route_end_mark(&self->route);
		for (int pass = 0; pass < 3; pass++) {
			ASSERT_EQ(0, eh_frame_use_cache(pass));
			ASSERT_TRUE(route_is_whole(&self->route, &self->marks))
				TH_LOG("in round %u, pass %d", round, pass);
			eh_frame_settle();
		}
	}
	EXPECT_LE(files + ARRAY_SIZE(objects), counter_read("cache_files"));
}

static char *trace_route(const struct route *route, struct events *marks, struct sample *sample,
			 const char **outcome)
{
	if (instance_create(INSTANCE, getpid()) ||
	    instance_write(INSTANCE, "events/unwind_user/enable", "1"))
		return NULL;
	*outcome = route_outcome(route, marks, sample);
	return instance_read(INSTANCE, "trace");
}

CONTROLS_TEST(tracepoint_gives_each_step)
{
	unsigned long long ip, sp, last_sp = 0;
	char method[32], result[32];
	const char *outcome, *text;
	struct chain expected;
	int fields;

	route_chain(&self->route, leaf_syscall_top, &expected);
	text = trace_route(&self->route, &self->marks, &self->sample, &outcome);
	ASSERT_FALSE(!text);
	/* Where there is no table, that attempt comes first. */
	ASSERT_EQ(2, occurrences(text, "method=eh_frame result=no_table"));
	ASSERT_EQ(expected.nr + 2, occurrences(text, "unwind_user_step:"));
	for (unsigned int i = 0; i < expected.nr; i++) {
		text = strstr(text + 1, "unwind_user_step:");
		if (!by_table[i])
			text = strstr(text + 1, "unwind_user_step:");
		fields = sscanf(text, "%*s ip=%llx sp=%llx method=%31s result=%31s",
				&ip, &sp, method, result);
		ASSERT_EQ(4, fields);
		EXPECT_EQ(expected.ip[i], ip);
		EXPECT_STREQ(by_table[i] ? "eh_frame" : "frame_pointer", method);
		EXPECT_STREQ(i + 1 < expected.nr ? "ok" : "outermost", result);
		if (i + 1 == expected.nr)
			EXPECT_EQ(last_sp + HOP_FRAME, sp);
		last_sp = sp;
	}
}

CONTROLS_TEST(tracepoint_gives_both_tries_at_a_bad_table)
{
	struct blueprint blueprint = {};
	const char *outcome, *text;
	struct object object;

	PUT(&blueprint.rules, CFA_RESERVED);
	object_create(&object, &blueprint);
	object_keep_frame_pointer(&object, 1);
	route_through_framed(&self->route, &object, 1);
	text = trace_route(&self->route, &self->marks, &self->sample, &outcome);
	ASSERT_FALSE(!text);
	EXPECT_STREQ("outermost", outcome ?: "(not one walk)");
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
	EXPECT_EQ(self->sample.chain.nr + 1, occurrences(text, "unwind_user_step:"));

	text = strstr(text, "method=eh_frame result=bad_table");
	ASSERT_FALSE(!text);
	text = strstr(text + 1, "method=");
	ASSERT_FALSE(!text);
	EXPECT_TRUE(text == strstr(text, "method=frame_pointer result=ok"));
}

/* EH_FRAME_DEBUG_KERNEL says whether the prints must be built in, or must not be. */
CONTROLS_TEST(prints_each_method_only_in_a_debug_kernel)
{
	const char *debug = getenv("EH_FRAME_DEBUG_KERNEL");
	char *text = instance_read(NULL, "printk_formats");
	bool built_in;

	ASSERT_FALSE(!text);
	built_in = strstr(text, "USE %s");
	if (debug)
		ASSERT_EQ(!strcmp(debug, "1"), built_in);
	ASSERT_TRUE(route_warm_up(&self->route, &self->marks));
	ASSERT_EQ(0, instance_write(NULL, "tracing_on", "1"));
	close(open(TRACEFS "/trace", O_WRONLY | O_TRUNC));
	/* The first walk goes through the fast loop, and the second has to make its rows. */
	ASSERT_TRUE(route_is_whole(&self->route, &self->marks));
	ASSERT_EQ(0, eh_frame_use_cache(false));
	ASSERT_TRUE(route_is_whole(&self->route, &self->marks));

	text = instance_read(NULL, "trace");
	ASSERT_FALSE(!text);
	ASSERT_EQ(built_in ? 2 * ARRAY_SIZE(by_table) : 0, occurrences(text, "USE "));
	for (size_t i = 0; built_in && i < 2 * ARRAY_SIZE(by_table); i++) {
		const char *expected = by_table[i % ARRAY_SIZE(by_table)] ? "USE EH_FRAME" :
									    "USE FRAME POINTER";

		text = strstr(text + 1, "USE ");
		EXPECT_EQ(0, strncmp(text, expected, strlen(expected)))
			TH_LOG("step %zu is not %s", i, expected);
	}
}

/* Each way to end a walk. limits_test has "limit" and "budget", and stress_tasks_test "killed". */
FIXTURE(ending) {
	struct events marks;
};

FIXTURE_VARIANT(ending) {
	const char *reason;
	unsigned int frames, depth;
	u8 rules[12];
	bool no_table;
};

FIXTURE_VARIANT_ADD(ending, outermost) {
	"outermost", 5,
};

FIXTURE_VARIANT_ADD(ending, full) {
	"full", FULL_CHAIN, .depth = 600,
};

FIXTURE_VARIANT_ADD(ending, no_table) {
	"no_table", 3, .no_table = true,
};

FIXTURE_VARIANT_ADD(ending, bad_table) {
	"bad_table", 3, .rules = { CFA_RESERVED },
};

FIXTURE_VARIANT_ADD(ending, unreadable) {
	"unreadable", 3, .rules = { CFA_EXPRESSION, COLUMN_RA, 1, OP_LIT0 + 16 },
};

FIXTURE_VARIANT_ADD(ending, not_code) {
	"not_code", 3, .rules = { CFA_VAL_EXPRESSION, COLUMN_RA, 2, OP_BREG0 + COLUMN_SP, 0 },
};

FIXTURE_VARIANT_ADD(ending, unknown_register) {
	"unknown_register", 3, .rules = { CFA_DEF_CFA, 100, 0 },
};

FIXTURE_VARIANT_ADD(ending, no_progress) {
	"no_progress", 3,
	.rules = { CFA_DEF_CFA_OFFSET, 0,
		   CFA_EXPRESSION, COLUMN_RA, 2, OP_BREG0 + COLUMN_SP, -WORD & 0x7f },
};

FIXTURE_SETUP(ending)
{
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN_PARENT(ending)
{
	instance_remove(INSTANCE);
}

TEST_F_TIMEOUT(ending, is_counted_and_traced_by_name, PATIENCE)
{
	struct blueprint blueprint = { .rules = { (u8 *)variant->rules, 12 } };
	const char *outcome = NULL, *text;
	struct chain expected;
	struct object object;
	struct sample sample;
	struct route route;
	char line[64];

	object_create(&object, &blueprint);
	if (variant->no_table)
		ASSERT_EQ(SELFMAG, pwrite(object.fd, "data", SELFMAG, 0));
	route_through(&route, &object);
	if (variant->depth) {
		route_add(&route, hop_c, variant->depth);
		route_end_mark(&route);
	}
	text = trace_route(&route, &self->marks, &sample, &outcome);
	ASSERT_FALSE(!text);
	EXPECT_STREQ(variant->reason, outcome ?: "(not one walk)");

	route_chain(&route, leaf_syscall_top, &expected);
	expected.nr = variant->frames;
	EXPECT_TRUE(chain_is(&sample.chain, &expected));
	snprintf(line, sizeof(line), "unwind_user_walk: frames=%u reason=%s\n", variant->frames,
		 variant->reason);
	EXPECT_EQ(1, occurrences(text, line));
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
