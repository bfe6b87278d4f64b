// SPDX-License-Identifier: GPL-2.0
/*
 * Both sides of each limit. At it the stack is whole. Past it the walk ends
 * for the right reason, and keeps the frames so far, unless the code keeps
 * frame pointers: then the stack is whole on both sides.
 */
#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/watch.h"

static void program_headers(struct blueprint *blueprint, unsigned int n)
{
	blueprint->program_headers = n;
}

static void sections(struct blueprint *blueprint, unsigned int n)
{
	blueprint->headerless = true;
	blueprint->section_headers = n;
}

static void table_entries(struct blueprint *blueprint, unsigned int n)
{
	blueprint->table_entries = n;
}

static void cie_size(struct blueprint *blueprint, unsigned int n)
{
	blueprint->cie_length = n;
}

/* The row ends before the padding, which would use up the budget. */
static void fde_size(struct blueprint *blueprint, unsigned int n)
{
	PUT(&blueprint->rules, CFA_ADVANCE_LOC | (HOP_STRIDE - 1));
	blueprint->fde_length = n;
}

static void remembered(struct blueprint *blueprint, unsigned int n)
{
	for (unsigned int i = 0; i < n; i++)
		PUT(&blueprint->rules, CFA_REMEMBER_STATE, CFA_DEF_CFA_OFFSET, 64 + i);
	pad_to(&blueprint->rules, blueprint->rules.size + n, CFA_RESTORE_STATE);
}

static void expression_size(struct blueprint *blueprint, unsigned int n)
{
	struct bytes expression = {};

	pad_to(&expression, n - 2, OP_NOP);
	PUT(&expression, OP_BREG0 + COLUMN_SP, HOP_FRAME);
	put_cfa_expression(&blueprint->rules, &expression);
}

static void expression_depth(struct blueprint *blueprint, unsigned int n)
{
	struct bytes expression = {};

	pad_to(&expression, n - 1, OP_LIT0);
	PUT(&expression, OP_BREG0 + COLUMN_SP, HOP_FRAME);
	put_cfa_expression(&blueprint->rules, &expression);
}

static void leb128_size(struct blueprint *blueprint, unsigned int n)
{
	PUT(&blueprint->rules, CFA_DEF_CFA_OFFSET, HOP_FRAME | 0x80);
	pad_to(&blueprint->rules, n, 0x80);
	PUT(&blueprint->rules, 0);
}

static void cfa_offset(struct blueprint *blueprint, unsigned int n)
{
	PUT(&blueprint->rules, CFA_DEF_CFA_OFFSET);
	put_uleb(&blueprint->rules, n);
	PUT(&blueprint->rules, CFA_DEF_CFA_OFFSET, HOP_FRAME);
}

static void empty_fdes(struct blueprint *blueprint, unsigned int n)
{
	blueprint->empty_fdes = n;
}

/*
 * The mapping with the headers is the nth below the code. Mappings are searched
 * only if the code's file offset does not lead to it, so the code is displaced.
 */
static void neighbours(struct blueprint *blueprint, unsigned int n)
{
	blueprint->gap = n - 1;
	blueprint->program_headers = DISPLACED_HEADERS;
}

/* As a program does that moves its text to huge pages. */
static void copy_code(const struct object *object)
{
	size_t size = object->records - object->code;
	char *code = object->base + object->code, *copy;

	copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (copy == MAP_FAILED)
		abort();
	memcpy(copy, code, size);
	__builtin___clear_cache(copy, copy + size);
	/* The header is now in another file than the code, and is used only if it is present. */
	if (mprotect(copy, size, PROT_READ | PROT_EXEC) ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code ||
	    madvise(object->base, getpagesize(), MADV_POPULATE_READ))
		abort();
}

FIXTURE(limit) {
	struct events marks;
	struct route route;
	struct sample sample;
};

FIXTURE_VARIANT(limit) {
	void (*draw)(struct blueprint *blueprint, unsigned int n);
	unsigned int limit;
	const char *reason;
	void (*alter)(const struct object *object);
};

FIXTURE_VARIANT_ADD(limit, program_headers) {
	program_headers, EH_MAX_PHDRS, "limit",
};

FIXTURE_VARIANT_ADD(limit, sections) {
	sections, EH_MAX_SECTIONS, "limit",
};

FIXTURE_VARIANT_ADD(limit, table_entries) {
	table_entries, EH_MAX_TABLE_ENTRIES, "limit",
};

FIXTURE_VARIANT_ADD(limit, cie_size) {
	cie_size, EH_MAX_CIE_SIZE, "limit",
};

FIXTURE_VARIANT_ADD(limit, fde_size) {
	fde_size, EH_MAX_FDE_SIZE, "limit",
};

FIXTURE_VARIANT_ADD(limit, remembered) {
	remembered, EH_MAX_REMEMBERED, "limit",
};

FIXTURE_VARIANT_ADD(limit, expression_size) {
	expression_size, EH_MAX_EXPR_SIZE, "limit",
};

FIXTURE_VARIANT_ADD(limit, expression_depth) {
	expression_depth, EH_MAX_EXPR_DEPTH, "limit",
};

FIXTURE_VARIANT_ADD(limit, leb128_size) {
	leb128_size, EH_MAX_LEB128_SIZE, "limit",
};

FIXTURE_VARIANT_ADD(limit, cfa_offset) {
	cfa_offset, INT32_MAX, "limit",
};

FIXTURE_VARIANT_ADD(limit, empty_fdes) {
	empty_fdes, EH_MAX_EMPTY_FDES, "limit",
};

FIXTURE_VARIANT_ADD(limit, neighbours) {
	neighbours, EH_MAX_NEIGHBOURS, "no_table", object_displace_code,
};

FIXTURE_VARIANT_ADD(limit, neighbours_of_anonymous_code) {
	neighbours, EH_MAX_NEAR_NEIGHBOURS, "no_table", copy_code,
};

FIXTURE_SETUP(limit)
{
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(limit)
{
	events_close(&self->marks);
}

/* Twice, as the second walk has the cache's word for it. */
static void check_walks(struct __test_metadata *_metadata, FIXTURE_DATA(limit) * self,
			const char *reason, unsigned int frames)
{
	struct chain expected;

	route_chain(&self->route, leaf_syscall_top, &expected);
	expected.nr = frames;
	for (int i = 0; i < 2; i++) {
		const char *outcome = route_outcome(&self->route, &self->marks, &self->sample);

		EXPECT_STREQ(reason, outcome ?: "(not one walk)");
		EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
	}
}

static void create(struct object *object, const FIXTURE_VARIANT(limit) * variant, unsigned int n,
		   bool framed)
{
	struct blueprint blueprint = {};

	variant->draw(&blueprint, n);
	object_create(object, &blueprint);
	if (framed)
		object_keep_frame_pointer(object, 1);
	if (variant->alter)
		variant->alter(object);
}

TEST_F_TIMEOUT(limit, both_sides, PATIENCE)
{
	struct object object;

	create(&object, variant, variant->limit, false);
	route_through(&self->route, &object);
	check_walks(_metadata, self, "outermost", self->route.hops + 1);

	create(&object, variant, variant->limit + 1, false);
	route_through(&self->route, &object);
	check_walks(_metadata, self, variant->reason, FRAMES_BEFORE_OBJECT);
}

TEST_F_TIMEOUT(limit, does_not_stop_frame_pointers, PATIENCE)
{
	struct object object;

	create(&object, variant, variant->limit + 1, true);
	route_through_framed(&self->route, &object, 3);
	check_walks(_metadata, self, "outermost", self->route.hops + 1);
}

/* The limits on a whole walk, or on a process. */
FIXTURE(walk) {
	FIXTURE_DATA(limit) rig;
};

FIXTURE_SETUP(walk)
{
	ASSERT_EQ(0, events_open_syscall(&self->rig.marks, 0, MARK));
}

FIXTURE_TEARDOWN(walk)
{
	events_close(&self->rig.marks);
}

#define WALK_TEST(name) TEST_F_TIMEOUT(walk, name, PATIENCE)

WALK_TEST(chain_length)
{
	struct route *route = &self->rig.route;

	route_init_abc(route, FULL_CHAIN - 3);
	route_end_mark(route);
	check_walks(_metadata, &self->rig, "outermost", FULL_CHAIN - 1);

	route_add(route, hop_a, 1);
	route_end_mark(route);
	EXPECT_TRUE(route_is_whole(route, &self->rig.marks));

	route_add(route, hop_a, 1);
	route_end_mark(route);
	check_walks(_metadata, &self->rig, "full", FULL_CHAIN);
}

WALK_TEST(header_at_the_implied_address_is_found_past_any_number_of_mappings)
{
	const struct blueprint blueprint = { .gap = 4 * EH_MAX_NEIGHBOURS };
	struct object object;

	object_create(&object, &blueprint);
	route_through(&self->rig.route, &object);
	check_walks(_metadata, &self->rig, "outermost", self->rig.route.hops + 1);
}

/*
 * Walks a stack that falls @falls times, and then rises to between two of the last
 * places that it fell from. Gives the reason that the walk ended.
 */
static const char *fall_and_rise(FIXTURE_DATA(limit) * rig, unsigned int falls)
{
	static struct {
		unsigned long padding[HOP_FRAME / WORD - 2], frame_pointer, return_address;
	} frames[4 * (EH_MAX_STRETCHES + 2)] ATTRIBUTE(aligned(16));
	const unsigned int between = 6;

	for (unsigned int i = 0; i <= falls; i++) {
		unsigned int caller = i ? 4 * (i - 1) : between;

		frames[4 * i].frame_pointer = (uintptr_t)&frames[caller].frame_pointer;
		frames[4 * i].return_address = (uintptr_t)hop_framed + HOP_RETURN;
	}
	frames[between].return_address = (uintptr_t)hop_root + HOP_RETURN;
	route_init(&rig->route);
	route_end(&rig->route, leaf_astray, (uintptr_t)&frames[4 * falls], 0);
	return route_outcome(&rig->route, &rig->marks, &rig->sample) ?: "";
}

/* Past the limit a walk joins two stretches, and takes the gap between them as passed too. */
WALK_TEST(stretches)
{
	EXPECT_STREQ("outermost", fall_and_rise(&self->rig, EH_MAX_STRETCHES));
	EXPECT_EQ(EH_MAX_STRETCHES + 3, self->rig.sample.chain.nr);
	EXPECT_STREQ("no_progress", fall_and_rise(&self->rig, EH_MAX_STRETCHES + 1));
	EXPECT_EQ(EH_MAX_STRETCHES + 3, self->rig.sample.chain.nr);
}

/* An expression is run for each frame, cached or not, so depth decides the cost. */
WALK_TEST(budget)
{
	const unsigned int ops = 2048, most = EH_BUDGET / (ops * EH_COST_EXPR_OP);
	struct route *route = &self->rig.route;
	const struct chain *got = &self->rig.sample.chain;
	struct blueprint blueprint = {};
	struct chain expected;
	struct object object;

	expression_size(&blueprint, ops);
	object_create(&object, &blueprint);
	route_init(route);
	route_add(route, object_hop(&object, 0), most / 2);
	route_end_mark(route);
	check_walks(_metadata, &self->rig, "outermost", route->hops + 1);

	route_add(route, object_hop(&object, 0), most);
	route_end_mark(route);
	route_chain(route, leaf_syscall_top, &expected);
	EXPECT_STREQ("budget", route_outcome(route, &self->rig.marks, &self->rig.sample) ?: "");
	EXPECT_TRUE(chain_starts_with(&expected, got));
	EXPECT_LT(most / 2, got->nr);
	EXPECT_GE(most + 2, got->nr);
}

/* While the cache grows, a walk is slower, not shorter. */
WALK_TEST(more_objects_than_the_cache_starts_with)
{
	const struct blueprint plain = {};
	struct route *route = &self->rig.route;

	route_init(route);
	for (int i = 1; i <= 256; i++) {
		struct object object;

		object_create(&object, &plain);
		close(object.fd);
		madvise(object.base, object.size, MADV_POPULATE_READ);
		route_add(route, object_hop(&object, 0), 1);
		route_end_mark(route);
		if (i < 30 || i % 32 == 0)
			check_walks(_metadata, &self->rig, "outermost", route->hops + 1);
	}
}

WALK_TEST(more_rows_than_the_cache_starts_with)
{
	const struct blueprint blueprint = { .hops = 3000 };
	struct route *route = &self->rig.route;
	struct object object;

	object_create(&object, &blueprint);
	object_seal(&object);
	for (unsigned int i = 0; i < 2 * blueprint.hops; i++) {
		if (i % 200 == 0)
			route_init(route);
		route_add(route, object_hop(&object, i % blueprint.hops), 1);
		route_end_mark(route);
		if (i % 200 == 199)
			ASSERT_TRUE(route_is_whole(route, &self->rig.marks));
	}
}

/* No walk can afford to index so many FDEs, so the worker does. The last is the hop's. */
static const char *build_index(FIXTURE_DATA(limit) * rig, unsigned int fdes)
{
	const struct blueprint blueprint = { .headerless = true, .spare_fdes = fdes - 1 };
	struct object object;
	const char *outcome;
	int walks = 0;

	object_create(&object, &blueprint);
	object_seal(&object);
	route_through(&rig->route, &object);
	/* An earlier test may have left the worker in debt. */
	do {
		outcome = route_outcome(&rig->route, &rig->marks, &rig->sample) ?: "";
		usleep(100000);
		eh_frame_settle();
	} while (++walks < 300 && !strcmp(outcome, "budget"));
	return outcome;
}

WALK_TEST(index_at_its_size)
{
	EXPECT_STREQ("outermost", build_index(&self->rig, EH_MAX_FILE_INDEX));
	EXPECT_TRUE(route_is(&self->rig.route, leaf_syscall_top, &self->rig.sample.chain));
}

WALK_TEST(index_past_its_size)
{
	EXPECT_STREQ("limit", build_index(&self->rig, EH_MAX_FILE_INDEX + 1));
	check_walks(_metadata, &self->rig, "limit", FRAMES_BEFORE_OBJECT);
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
