/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixture of the stress tests. While a test runs, a timer causes walks at
 * any instruction, and a witness process checks its own stack through its own
 * mapping of the test's object. Afterwards the kernel must not have warned.
 * Each tick and each MARK is walked twice: at the event, and then deferred.
 *
 * A step with a cached row is taken by the fast loop, unless the tracepoint
 * unwind_user_step is on: then every step takes the general path. Every other
 * test turns it on. Which ones do flips with the word size, so that the two ABIs
 * of x86 run each test both ways, and with the seed's lowest bit.
 */
#ifndef EH_FRAME_STRESS_H
#define EH_FRAME_STRESS_H

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "lib/maps.h"
#include "lib/seed.h"
#include "route/forge.h"
#include "route/watch.h"

#define TAINTED "/proc/sys/kernel/tainted"
#define WITNESS_NAP_MS 20

FIXTURE(stress) {
	struct object object;
	struct route route;
	struct events marks, immediate_marks;
	struct sample sample;
	struct child witness;
	/* How long the witness sleeps between its walks. It shares this memory. */
	int *nap_ms;
	int timer, immediate_timer, done[2];
	/* The event that has the step tracepoint on, or -1. */
	int traced_steps;
	long long tainted, steps, fast_steps, immediate_walks;
};

static bool takes_general_path(const struct __test_metadata *test, unsigned int seed)
{
	unsigned int turn = seed + (WORD == 4);

	for (const struct __test_metadata *t = test->fixture->tests; t != test; t = t->next)
		turn++;
	return turn % 2;
}

static int witness(void *arg)
{
	FIXTURE_DATA(stress) * self = arg;
	struct pollfd done = { .fd = self->done[0], .events = POLLIN };
	bool whole = !events_open_syscall(&self->marks, 0, MARK);

	/* However soon the test ends, the last walk is to find its rows in the cache. */
	whole = whole && route_is_whole(&self->route, &self->marks);
	while (whole && !poll(&done, 1, __atomic_load_n(self->nap_ms, __ATOMIC_RELAXED)))
		whole = route_is_whole(&self->route, &self->marks);
	return !(whole && route_is_whole(&self->route, &self->marks));
}

FIXTURE_SETUP(stress)
{
	struct blueprint blueprint = { .hops = 8 };
	struct perf_event_attr timer;

	/* Right, and with more kinds of instruction to spoil than a plain FDE has. */
	PUT(&blueprint.rules, CFA_REMEMBER_STATE, CFA_UNDEFINED, COLUMN_RA, CFA_RESTORE_STATE,
	    CFA_DEF_CFA_EXPRESSION, 4, OP_BREG0 + COLUMN_SP, 0, OP_LIT0 + HOP_FRAME, OP_PLUS);
	object_create(&self->object, &blueprint);
	route_through(&self->route, &self->object);

	self->traced_steps = -1;
	if (takes_general_path(_metadata, seed_random())) {
		self->traced_steps = count_steps();
		ASSERT_LE(0, self->traced_steps);
	}
	self->steps = counter_read("steps_eh_frame");
	self->fast_steps = counter_read("steps_fast");

	self->tainted = read_number(TAINTED);
	self->nap_ms = mmap(NULL, sizeof(*self->nap_ms), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(self->nap_ms != MAP_FAILED);
	*self->nap_ms = WITNESS_NAP_MS;
	ASSERT_EQ(0, pipe(self->done));
	ASSERT_EQ(0, child_start(&self->witness, witness, self));
	child_release(&self->witness);

	attr_timer(&timer, 97);
	timer.inherit = 1;
	self->timer = open_ringless(&timer);
	ASSERT_LE(0, self->timer);
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));

	self->immediate_walks = counter_read("immediate_walks");
	event_attr_defer(&timer, false);
	self->immediate_timer = open_ringless(&timer);
	ASSERT_LE(0, self->immediate_timer);
	ASSERT_EQ(0, open_immediate_marks(&self->immediate_marks, 0));
}

static inline void stop_timers(FIXTURE_DATA(stress) * self)
{
	close(self->timer);
	close(self->immediate_timer);
}

FIXTURE_TEARDOWN(stress)
{
	long long steps, fast_steps;
	u64 marks = 0;

	eh_frame_use_cache(true);
	EXPECT_EQ(1, write(self->done[1], "", 1));
	EXPECT_EQ(0, child_wait(&self->witness));
	EXPECT_EQ(self->tainted, read_number(TAINTED));

	steps = counter_read("steps_eh_frame") - self->steps;
	fast_steps = counter_read("steps_fast") - self->fast_steps;
	TH_LOG("%lld of %lld steps were fast; %lld immediate walks", fast_steps, steps,
	       counter_read("immediate_walks") - self->immediate_walks);
	/* A short test can end before the first tick, so each has to make a MARK of its own. */
	if (_metadata->exit_code != KSFT_SKIP) {
		EXPECT_EQ(sizeof(marks), read(self->immediate_marks.fd, &marks, sizeof(marks)));
		EXPECT_LT(0, marks);
		EXPECT_LT(self->immediate_walks, counter_read("immediate_walks"));
	}
	EXPECT_LE(0, self->fast_steps);
	EXPECT_LT(0, steps);
	EXPECT_EQ(self->traced_steps < 0, fast_steps > 0);
}

#define STRESS_TEST(name) TEST_F_TIMEOUT(stress, name, 4 * PATIENCE)

/* A thread that repeats @work until it is stopped. */
struct meddler {
	void (*work)(void *arg);
	void *arg;
	pthread_t thread;
	unsigned int turns;
	bool stop;
};

static inline void *meddle(void *arg)
{
	struct meddler *meddler = arg;

	while (!__atomic_load_n(&meddler->stop, __ATOMIC_RELAXED)) {
		meddler->work(meddler->arg);
		__atomic_add_fetch(&meddler->turns, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

static inline int meddler_start(struct meddler *meddler, void (*work)(void *arg), void *arg)
{
	*meddler = (struct meddler) { .work = work, .arg = arg };
	return pthread_create(&meddler->thread, NULL, meddle, meddler);
}

/* True until both sides of a race have had their share of it. */
static inline bool race_is_on(struct meddler *meddler, unsigned int round, unsigned int wanted)
{
	return round < wanted || __atomic_load_n(&meddler->turns, __ATOMIC_RELAXED) < wanted / 10;
}

static inline void meddler_stop(struct meddler *meddler)
{
	__atomic_store_n(&meddler->stop, true, __ATOMIC_RELAXED);
	pthread_join(meddler->thread, NULL);
}

/* Are the first @known frames those of @expected, and all the rest code? */
static inline bool chain_is_sane(const struct chain *got, const struct chain *expected,
				 unsigned int known, const struct maps *maps)
{
	bool sane = got->nr >= known && !memcmp(got->ip, expected->ip, known * sizeof(*got->ip));

	for (unsigned int i = known; i < got->nr; i++)
		sane &= maps_is_code(maps, got->ip[i]);
	if (!sane)
		chain_print("not sane", got, 0);
	return sane;
}

#endif
