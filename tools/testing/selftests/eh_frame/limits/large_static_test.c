// SPDX-License-Identifier: GPL-2.0
/*
 * This program is linked statically and has no .eh_frame_hdr, so the kernel has
 * to index its FDEs. There are so many that only the worker can.
 */
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/watch.h"

#define DEPTH 10
#define SAMPLES 20
#define MOST_WALKS_TO_INDEX 100

/* These come before the FDEs of the hops, as this file is linked first. */
asm(".pushsection .text\n"
	".rept 20000\n"
	".cfi_startproc\n"
	"nop\n"
	".cfi_endproc\n"
	".endr\n"
	".popsection");

FIXTURE(large_static) {
	struct route route;
	struct events marks;
	struct sample sample;
};

FIXTURE_VARIANT(large_static) {
	bool probed;
};

FIXTURE_VARIANT_ADD(large_static, plain) {
	false,
};

/* A uprobe gives the process a private copy of one page of its text. */
FIXTURE_VARIANT_ADD(large_static, probed) {
	true,
};

FIXTURE_SETUP(large_static)
{
	if (variant->probed)
		ASSERT_LE(0, set_probe(leaf_probed, false));
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(large_static)
{
	events_close(&self->marks);
}

/* As malloc() does for a large block. */
static int map_and_unmap(void)
{
	return munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
}

TEST_F_TIMEOUT(large_static, is_never_shorter_than_by_frame_pointers, PATIENCE)
{
	struct chain by_records = { 1, { (uintptr_t)leaf_syscall_top } }, whole;
	const struct chain *got = &self->sample.chain;

	route_init(&self->route);
	route_add(&self->route, hop_framed, DEPTH);
	route_end_mark(&self->route);
	route_chain(&self->route, leaf_syscall_top, &whole);
	/* The leaf has no frame record, so frame pointers miss its caller. */
	route_callers(&self->route, self->route.hops - 1, &by_records);

	for (int i = 0; i < SAMPLES; i++) {
		ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
		ASSERT_TRUE(chain_equal(got, &by_records) || chain_is(got, &whole))
			TH_LOG("at sample %d", i);
		ASSERT_EQ(0, map_and_unmap());
	}
}

TEST_F_TIMEOUT(large_static, index_outlives_other_mappings, PATIENCE)
{
	const char *outcome;
	int walks = 0;

	route_init_abc(&self->route, DEPTH);
	route_end_mark(&self->route);
	ASSERT_EQ(0, eh_frame_drop_caches());
	do {
		outcome = route_outcome(&self->route, &self->marks, &self->sample) ?: "";
		ASSERT_EQ(0, map_and_unmap());
		eh_frame_settle();
		usleep(50000);
	} while (++walks < MOST_WALKS_TO_INDEX && !strcmp(outcome, "budget"));
	ASSERT_STREQ("outermost", outcome);
	/* So a walk that had to start the index again would be short. */
	ASSERT_LT(1, walks);

	/* No row of this hop is cached, so it takes the index to find one. */
	route_add(&self->route, hop_framed, 1);
	route_end_mark(&self->route);
	for (int i = 0; i < SAMPLES; i++) {
		ASSERT_TRUE(route_is_whole(&self->route, &self->marks));
		ASSERT_EQ(0, map_and_unmap());
	}
}

TEST_HARNESS_MAIN
