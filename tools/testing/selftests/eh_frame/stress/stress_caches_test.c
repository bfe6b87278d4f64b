// SPDX-License-Identifier: GPL-2.0
/*
 * Walks read the cache, in NMIs too, while it grows, is reclaimed and loses its
 * files. A stack may be cut at the event, but never false, and a deferred one must
 * be whole.
 */
#include <fcntl.h>

#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "route/alter.h"
#include "stress.h"

#define OBJECTS 40
#define HOPS 400
#define DEPTH 24
#define MAX_ROUNDS 1000

static struct object objects[OBJECTS];

/* The first object has checkpoints among its rows, and the second needs an index. */
static void make_objects(void)
{
	for (int i = 0; i < OBJECTS; i++) {
		const struct blueprint blueprint = {
			.hops = HOPS, .fde_length = i ? 0 : EH_CHECKPOINT_STRIDE + 128,
			.headerless = i == 1,
		};

		object_create(&objects[i], &blueprint);
		object_seal(&objects[i]);
	}
}

static void random_route(struct route *route)
{
	route_init(route);
	for (int i = 0; i < DEPTH; i++)
		route_add(route, object_hop(&objects[random() % 2 ? random() % OBJECTS : 0],
					    random() % HOPS), 1);
	route_end_mark(route);
}

/* A second thread fills the same caches, and now and then has them taken away. */
static void fill_and_reclaim(void *unused)
{
	static __thread int marks;
	struct route route;

	marks = marks ?: walk_marks();
	random_route(&route);
	route_run(&route);
	route_free(&route);
	if (random() % 24 == 0)
		eh_frame_drop_caches();
	if (random() % 48 == 0)
		write_text("/proc/sys/vm/drop_caches", "2");
	if (random() % 8 == 0)
		close(object_open(&objects[random() % 3], O_WRONLY));
}

static bool all_were_hit(const int *probes, size_t count)
{
	u64 hits;

	for (size_t i = 0; i < count; i++)
		if (read(probes[i], &hits, sizeof(hits)) == sizeof(hits) && !hits)
			return false;
	return true;
}

STRESS_TEST(caches_grow_and_are_reclaimed_under_walks)
{
	/* On x86 a kprobe that traps runs as an NMI. */
	static const char *const places[] = {
		"eh_rows_add", "eh_view_add", "eh_recent_add", "eh_cache_unlink", "eh_watch_stop",
	};
	long long reclaimed = counter_read("cache_reclaimed");
	long long optimize = read_number(OPTIMIZE_KPROBES);
	long long in_nmi = counter_read("immediate_in_nmi");
	unsigned int round, cut = 0;
	int probes[ARRAY_SIZE(places)];
	struct meddler meddler;

	make_objects();
	write_text(OPTIMIZE_KPROBES, "0");
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct perf_event_attr attr;

		attr_kprobe(&attr, places[i]);
		event_attr_defer(&attr, false);
		attr.inherit = 1;
		probes[i] = open_ringless(&attr);
		ASSERT_LE(0, probes[i]) TH_LOG("%s: %m", places[i]);
	}

	ASSERT_EQ(0, meddler_start(&meddler, fill_and_reclaim, NULL));
	for (round = 0; race_is_on(&meddler, round, rounds(60, 1000)) ||
	     counter_read("cache_reclaimed") == reclaimed ||
	     (round < MAX_ROUNDS && !all_were_hit(probes, ARRAY_SIZE(probes))); round++) {
		struct chain expected;
		struct route route;

		random_route(&route);
		route_chain(&route, leaf_syscall_top, &expected);
		if (unwinder_is_module())
			route_run(&route);
		else
			ASSERT_TRUE(route_is_whole(&route, &self->marks));
		ASSERT_TRUE(events_last(&self->immediate_marks, &self->sample));
		ASSERT_TRUE(chain_starts_with(&expected, &self->sample.chain));
		cut += self->sample.chain.nr < expected.nr;
		route_free(&route);
	}
	meddler_stop(&meddler);

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		u64 hits = 0;

		ASSERT_EQ(sizeof(hits), read(probes[i], &hits, sizeof(hits)));
		TH_LOG("%llu walks in %s", (unsigned long long)hits, places[i]);
		EXPECT_LT(0, hits);
		close(probes[i]);
	}
	write_text(OPTIMIZE_KPROBES, optimize ? "1" : "0");
	in_nmi = counter_read("immediate_in_nmi") - in_nmi;
	TH_LOG("%u rounds, %u cut at the event; %lld walks in an NMI; %lld files reclaimed", round,
	       cut, in_nmi, counter_read("cache_reclaimed") - reclaimed);
#ifndef __aarch64__
	EXPECT_LT(0, in_nmi);
#endif
}

TEST_HARNESS_MAIN
