// SPDX-License-Identifier: GPL-2.0
/* The switch and the counter for reading code. The shipped tests judge its rows. */
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/watch.h"

FIXTURE(no_tables) {
	struct events marks;
	struct object object;
	struct route route;
};

FIXTURE_VARIANT(no_tables) {
	bool generated, immediate;
};

FIXTURE_VARIANT_ADD(no_tables, file) {};
FIXTURE_VARIANT_ADD(no_tables, file_at_the_event) { .immediate = true };
FIXTURE_VARIANT_ADD(no_tables, generated) { .generated = true };
FIXTURE_VARIANT_ADD(no_tables, generated_at_the_event) { true, true };

FIXTURE_SETUP(no_tables)
{
	const struct blueprint plain = {};
	const struct object *object = &self->object;
	char *zeroes;

	object_create(&self->object, &plain);
	zeroes = calloc(1, object->size);
	ASSERT_LT(0, pwrite(object->fd, zeroes, object->size - object->records, object->records));
	if (variant->generated)
		object_make_generated(object);
	route_through(&self->route, object);
	ASSERT_EQ(0, variant->immediate ? open_immediate_marks(&self->marks, 0) :
					  events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN_PARENT(no_tables)
{
	eh_frame_analyse(true);
}

TEST_F_TIMEOUT(no_tables, is_whole_only_while_the_switch_is_on, PATIENCE)
{
	struct sample sample;

	ASSERT_EQ(1, read_number(ANALYSIS_PATH));
	/* Each is asked twice, so that a row left in a cache would show. */
	for (int round = 0; round < 6; round++) {
		const long long before = counter_read("steps_analysis");
		const long long walks = counter_read("walks");
		const bool on = round / 2 != 1;

		ASSERT_EQ(0, write_text(ANALYSIS_PATH, on ? "1" : "0"));
		if (on) {
			EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
		} else {
			ASSERT_TRUE(route_sample(&self->route, &self->marks, &sample));
			EXPECT_EQ(FRAMES_BEFORE_OBJECT, sample.chain.nr);
		}
		/* A walk at the event that had no cache is followed by a deferred one. */
		EXPECT_EQ(on * (counter_read("walks") - walks),
			  counter_read("steps_analysis") - before);
	}
}

TEST(the_switch_takes_only_0_and_1)
{
	EXPECT_EQ(-1, write_text(ANALYSIS_PATH, "2"));
	EXPECT_EQ(-1, write_text(ANALYSIS_PATH, "-1"));
	EXPECT_EQ(1, read_number(ANALYSIS_PATH));
}

TEST_HARNESS_MAIN
