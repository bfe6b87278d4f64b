// SPDX-License-Identifier: GPL-2.0
/*
 * The costliest walks that a process can cause with its own tables. Costs are
 * guest instructions, which a clock counts under QEMU's -icount shift=0.
 */
#include <sched.h>
#include <time.h>

#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/watch.h"

#define MOST_INSTRUCTIONS 10000000
#define MOST_AT_THE_EVENT 150000
#define DEPTH 500

/* In a pattern, makes the number before it a LEB128 of the greatest length. */
#define LONG 0xff

#define BYTES(...) { (u8[]) { __VA_ARGS__ }, sizeof((u8[]) { __VA_ARGS__ }) }

FIXTURE(cost) {
	struct route route;
};

FIXTURE_VARIANT(cost) {
	void (*build)(struct route *route, const FIXTURE_VARIANT(cost) * shape);
	struct bytes pattern;
	struct blueprint blueprint;
	/* For loads: the mmap() flags, and the pages between two of them. */
	int flags;
	unsigned int stride;
	bool cold;	/* no page of the tables is mapped yet */
	bool framed;	/* so the walk goes on when the budget has run out */
};

static struct bytes pattern_of(const FIXTURE_VARIANT(cost) * shape)
{
	struct bytes bytes = {};

	for (size_t i = 0; i < shape->pattern.size; i++) {
		if (shape->pattern.data[i] != LONG) {
			PUT(&bytes, shape->pattern.data[i]);
			continue;
		}
		bytes.data[bytes.size - 1] |= 0x80;
		pad_to(&bytes, bytes.size + EH_MAX_LEB128_SIZE - 2, 0x80);
		PUT(&bytes, 0);
	}
	return bytes;
}

static void add_object(struct route *route, const struct blueprint *blueprint, bool cold,
		       bool framed, unsigned int times)
{
	struct object object;

	object_create(&object, blueprint);
	if (framed)
		object_keep_frame_pointer(&object, blueprint->hops ?: 1);
	/* Otherwise the header is found with no search. */
	if (blueprint->gap)
		object_displace_code(&object);
	close(object.fd);
	if (!cold) {
		madvise(object.base, getpagesize(), MADV_POPULATE_READ);
		madvise(object.base + object.code, object.size - object.code, MADV_POPULATE_READ);
	}
	for (unsigned int i = 0; i < (blueprint->hops ?: 1); i++)
		route_add(route, object_hop(&object, i), times);
}

/* The longest FDEs, of one pattern, after a rule for each register that can have one. */
static void rules(struct route *route, const FIXTURE_VARIANT(cost) * shape)
{
	struct blueprint blueprint = { .hops = 16 };
	struct bytes pattern = pattern_of(shape);

	for (int column = 0; column < COLUMNS; column++)
		if (column != COLUMN_SP && column != COLUMN_RA)
			PUT(&blueprint.rules, CFA_OFFSET | column, 2);
	put_repeated(&blueprint.rules, &pattern, (EH_MAX_FDE_SIZE - 256) / pattern.size);
	add_object(route, &blueprint, shape->cold, shape->framed, 1);
}

/* Fills @start with @pattern to the greatest length, and ends with the right CFA. */
static void add_expression(struct route *route, struct bytes *start, const struct bytes *pattern)
{
	struct blueprint blueprint = {};

	put_repeated(start, pattern, (EH_MAX_EXPR_SIZE - 32) / pattern->size);
	PUT(start, OP_BREG0 + COLUMN_SP, HOP_FRAME);
	put_cfa_expression(&blueprint.rules, start);
	add_object(route, &blueprint, false, false, DEPTH);
}

static void expression(struct route *route, const FIXTURE_VARIANT(cost) * shape)
{
	struct bytes start = {}, pattern = pattern_of(shape);

	PUT(&start, OP_LIT0 + 7, OP_LIT0 + 7, OP_BREG0 + COLUMN_SP, 0);
	add_expression(route, &start, &pattern);
}

/* Each load is from a new page: of a new mapping, or one that is not there yet. */
static void loads(struct route *route, const FIXTURE_VARIANT(cost) * shape)
{
	size_t page = getpagesize(), stride = shape->stride * page;
	struct bytes pattern = {}, start = {};
	size_t size;
	char *area;

	PUT(&pattern, OP_DUP, OP_DEREF, OP_DROP, OP_PLUS_UCONST);
	put_uleb(&pattern, stride);
	size = EH_MAX_EXPR_SIZE / pattern.size * stride;
	area = mmap(NULL, size, PROT_READ | PROT_WRITE,
		    shape->flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (area == MAP_FAILED)
		abort();
	madvise(area, size, MADV_HUGEPAGE);
	for (size_t at = 0; shape->flags & MAP_POPULATE && at < size; at += 2 * stride)
		mprotect(area + at, stride, PROT_READ);

	PUT(&start, OP_CONSTU);
	put_uleb(&start, (uintptr_t)area);
	add_expression(route, &start, &pattern);
}

/* Each register has a rule that fails, or loads, after a search of the mappings. */
static void every_register(struct route *route, const FIXTURE_VARIANT(cost) * shape)
{
	struct blueprint blueprint = {};

	for (int column = 0; column < COLUMNS; column++) {
		struct bytes code = pattern_of(shape);

		if (column != COLUMN_SP && column != COLUMN_RA)
			put_rule_expression(&blueprint.rules, CFA_VAL_EXPRESSION, column, &code);
	}
	add_object(route, &blueprint, false, false, DEPTH);
}

static void objects(struct route *route, const FIXTURE_VARIANT(cost) * shape)
{
	unsigned int count = shape->blueprint.gap ? 60 : DEPTH;

	for (unsigned int i = 0; i < count; i++)
		add_object(route, &shape->blueprint, shape->cold, shape->framed, 1);
}

static void one_object(struct route *route, const FIXTURE_VARIANT(cost) * shape)
{
	add_object(route, &shape->blueprint, shape->cold, shape->framed, 1);
}

/* Frame-pointer code in anonymous mappings, each of which is searched around. */
static void jit(struct route *route, const FIXTURE_VARIANT(cost) * shape)
{
	size_t page = getpagesize();
	char *area = mmap(NULL, 2 * DEPTH * page, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	route_add(route, hop_framed, 1);
	for (int i = 0; i < DEPTH; i++) {
		char *code = memcpy(area + 2 * i * page, hop_bare, HOP_SIZE);

		__builtin___clear_cache(code, code + HOP_SIZE);
		if (mprotect(code, page, PROT_READ | PROT_EXEC))
			abort();
		route_add(route, code, 1);
	}
}

FIXTURE_VARIANT_ADD(cost, cfi_nop) {
	rules, BYTES(CFA_NOP),
};

FIXTURE_VARIANT_ADD(cost, cfi_nop_cold) {
	rules, BYTES(CFA_NOP), .cold = true,
};

FIXTURE_VARIANT_ADD(cost, cfi_advance) {
	rules, BYTES(CFA_ADVANCE_LOC),
};

FIXTURE_VARIANT_ADD(cost, cfi_restore) {
	rules, BYTES(CFA_RESTORE | COLUMN_FP),
};

FIXTURE_VARIANT_ADD(cost, cfi_offset) {
	rules, BYTES(CFA_OFFSET | COLUMN_FP, 2),
};

FIXTURE_VARIANT_ADD(cost, cfi_offset_two_bytes) {
	rules, BYTES(CFA_OFFSET | COLUMN_FP, 0x82, 0),
};

FIXTURE_VARIANT_ADD(cost, cfi_offset_long) {
	rules, BYTES(CFA_OFFSET | COLUMN_FP, 2, LONG),
};

FIXTURE_VARIANT_ADD(cost, cfi_offset_extended) {
	rules, BYTES(CFA_OFFSET_EXTENDED, COLUMN_FP, 2),
};

FIXTURE_VARIANT_ADD(cost, cfi_register_long) {
	rules, BYTES(CFA_REGISTER, 1, LONG, 2, LONG),
};

FIXTURE_VARIANT_ADD(cost, cfi_expression) {
	rules, BYTES(CFA_EXPRESSION, 1, 1, OP_NOP),
};

FIXTURE_VARIANT_ADD(cost, cfi_remember_restore) {
	rules, BYTES(CFA_REMEMBER_STATE, CFA_RESTORE_STATE),
};

FIXTURE_VARIANT_ADD(cost, op_nop) {
	expression, BYTES(OP_NOP),
};

FIXTURE_VARIANT_ADD(cost, op_rot) {
	expression, BYTES(OP_ROT),
};

FIXTURE_VARIANT_ADD(cost, op_div) {
	expression, BYTES(OP_LIT0 + 1, OP_DIV),
};

FIXTURE_VARIANT_ADD(cost, op_skip) {
	expression, BYTES(OP_SKIP, 0, 0),
};

FIXTURE_VARIANT_ADD(cost, op_plus_long) {
	expression, BYTES(OP_PLUS_UCONST, 0, LONG),
};

FIXTURE_VARIANT_ADD(cost, op_bregx_long) {
	expression, BYTES(OP_BREGX, COLUMN_SP, LONG, 0, LONG, OP_DROP),
};

FIXTURE_VARIANT_ADD(cost, op_encoded_addr) {
	expression, BYTES(OP_ENCODED_ADDR, 0x11, 0, LONG, OP_DROP),
};

FIXTURE_VARIANT_ADD(cost, op_deref) {
	expression, BYTES(OP_DUP, OP_DEREF, OP_DROP),
};

FIXTURE_VARIANT_ADD(cost, op_deref_odd_size) {
	expression, BYTES(OP_DUP, OP_DEREF_SIZE, WORD - 1, OP_DROP),
};

FIXTURE_VARIANT_ADD(cost, load_mappings) {
	loads, .flags = MAP_PRIVATE | MAP_POPULATE, .stride = 1,
};

FIXTURE_VARIANT_ADD(cost, load_new_pages) {
	loads, .flags = MAP_PRIVATE, .stride = 1,
};

FIXTURE_VARIANT_ADD(cost, load_new_page_tables) {
	loads, .flags = MAP_PRIVATE, .stride = 512,
};

FIXTURE_VARIANT_ADD(cost, load_new_shmem) {
	loads, .flags = MAP_SHARED, .stride = 1,
};

FIXTURE_VARIANT_ADD(cost, load_new_shmem_page_tables) {
	loads, .flags = MAP_SHARED, .stride = 512,
};

FIXTURE_VARIANT_ADD(cost, registers_short) {
	every_register, BYTES(OP_LIT0),
};

FIXTURE_VARIANT_ADD(cost, registers_unmapped) {
	every_register, BYTES(OP_LIT0, OP_DEREF),
};

FIXTURE_VARIANT_ADD(cost, objects_plain) {
	objects,
};

FIXTURE_VARIANT_ADD(cost, objects_cold) {
	objects, .cold = true,
};

FIXTURE_VARIANT_ADD(cost, objects_program_headers) {
	objects, .blueprint.program_headers = EH_MAX_PHDRS,
};

FIXTURE_VARIANT_ADD(cost, objects_with_frame_pointers) {
	objects, .blueprint.program_headers = EH_MAX_PHDRS, .cold = true, .framed = true,
};

FIXTURE_VARIANT_ADD(cost, objects_cold_with_frame_pointers) {
	objects, .cold = true, .framed = true,
};

FIXTURE_VARIANT_ADD(cost, objects_neighbours) {
	objects,
	.blueprint = { .gap = EH_MAX_NEIGHBOURS - 1, .program_headers = DISPLACED_HEADERS },
};

FIXTURE_VARIANT_ADD(cost, objects_empty_fdes) {
	objects,
	.blueprint = { .empty_fdes = EH_MAX_EMPTY_FDES, .cie_length = EH_MAX_CIE_SIZE },
};

FIXTURE_VARIANT_ADD(cost, objects_no_header) {
	objects, .blueprint.headerless = true,
};

FIXTURE_VARIANT_ADD(cost, objects_sections) {
	objects, .blueprint = { .headerless = true, .section_headers = EH_MAX_SECTIONS },
};

FIXTURE_VARIANT_ADD(cost, sparse_table) {
	one_object, .blueprint = { .hops = DEPTH, .table_entries = EH_MAX_TABLE_ENTRIES },
	.cold = true,
};

FIXTURE_VARIANT_ADD(cost, index) {
	one_object, .blueprint = { .headerless = true, .spare_fdes = 50000 },
};

FIXTURE_VARIANT_ADD(cost, anonymous_code) {
	jit,
};

FIXTURE_SETUP(cost)
{
	if (!clock_counts_instructions())
		SKIP(return, "the clock does not count instructions");
	route_init(&self->route);
	variant->build(&self->route, variant);
	route_end_mark(&self->route);
}

FIXTURE_TEARDOWN_PARENT(cost)
{
	eh_frame_use_cache(true);
}

/* The first walk reads the task's memory, the next two cached files, and the last has no cache. */
TEST_F_TIMEOUT(cost, is_bounded, PATIENCE)
{
	long long budget = counter_read("end_budget");
	long long unsampled, costs[4];
	struct chain expected;
	struct events marks;
	struct sample sample;

	route_run(&self->route);
	/* A long walk reschedules, and other tasks' work is not its cost. */
	unsampled = route_time(&self->route, CLOCK_THREAD_CPUTIME_ID);
	route_chain(&self->route, leaf_syscall_top, &expected);
	ASSERT_EQ(0, events_open_syscall(&marks, 0, MARK));

	for (int i = 0; i < 4; i++) {
		eh_frame_settle();
		ASSERT_EQ(0, eh_frame_use_cache(i < 3));
		costs[i] = route_time(&self->route, CLOCK_THREAD_CPUTIME_ID) - unsampled;
		ASSERT_TRUE(events_next(&marks, &sample));
		EXPECT_LE(2, sample.chain.nr);
		EXPECT_TRUE(chain_starts_with(&expected, &sample.chain));
		EXPECT_GT(MOST_INSTRUCTIONS, costs[i]);
	}
	printf("# instructions: %lld, %lld, %lld; uncached %lld; %lld out of budget\n", costs[0],
	       costs[1], costs[2], costs[3], counter_read("end_budget") - budget);
}

/* Then no tick comes for a million instructions or more. */
static void wait_for_tick(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &start);
	do {
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	} while (now.tv_nsec == start.tv_nsec);
}

/*
 * A sample's time is read just before its walk, so the cost is the time to the end
 * of the system call. The first walk has no cache. Each has the worker fetch what it
 * lacked, so the next goes further; and the last has the cache turned off.
 */
TEST_F_TIMEOUT(cost, is_bounded_at_the_event, PATIENCE)
{
	struct perf_event_attr attr;
	struct sample entry, exit;
	struct chain expected;
	struct events marks;
	long long costs[4];
	char filter[32];

	route_run(&self->route);
	route_chain(&self->route, leaf_syscall_top, &expected);
	ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { 1 }));
	ASSERT_EQ(0, open_immediate_marks(&marks, 0));
	attr_tracepoint(&attr, "raw_syscalls/sys_exit");
	event_attr_defer(&attr, false);
	attr.exclude_callchain_user = 1;
	attr.disabled = 1;
	snprintf(filter, sizeof(filter), "id == %d", MARK);
	ASSERT_EQ(0, event_enable_if(events_add(&marks, &attr, 0, -1), filter));

	for (int i = 0; i < 4; i++) {
		eh_frame_settle();
		ASSERT_EQ(0, eh_frame_use_cache(i < 3));
		wait_for_tick();
		route_run(&self->route);
		ASSERT_TRUE(events_next(&marks, &entry) && events_next(&marks, &exit));
		costs[i] = exit.time - entry.time;
		EXPECT_LE(2, entry.chain.nr);
		EXPECT_TRUE(chain_includes(&expected, &entry.chain));
		EXPECT_GT(MOST_AT_THE_EVENT, costs[i]);
	}
	printf("# instructions at the event: %lld, %lld, %lld; uncached %lld\n", costs[0], costs[1],
	       costs[2], costs[3]);
}

TEST_HARNESS_MAIN
