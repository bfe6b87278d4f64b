// SPDX-License-Identifier: GPL-2.0
/*
 * Code that keeps frame pointers has whole stacks, whatever is wrong with its
 * tables. limits_test does the same for tables that are past a limit.
 */
#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/watch.h"

#define DEPTH 100

static void overwrite(const struct object *object, size_t offset, const char *bytes)
{
	if (pwrite(object->fd, bytes, strlen(bytes), offset) < 0)
		abort();
}

static void spoil_elf_header(const struct object *object)
{
	overwrite(object, 0, "data");
}

static void spoil_table_version(const struct object *object)
{
	overwrite(object, object->table, "\x7f");
}

/* The version follows the length and the CIE id. */
static void spoil_cie_version(const struct object *object)
{
	overwrite(object, object->records + 8, "\x7f");
}

static void protect(const struct object *object, size_t start, size_t end)
{
	if (mprotect(object->base + start, end - start, PROT_NONE))
		abort();
}

static void protect_elf_header(const struct object *object)
{
	protect(object, 0, object->code);
}

static void protect_table(const struct object *object)
{
	protect(object, object->table, object->size);
}

static void protect_records(const struct object *object)
{
	protect(object, object->records, object->table);
}

static void unmap_tables(const struct object *object)
{
	if (munmap(object->base + object->records, object->size - object->records))
		abort();
}

static void truncate_tables(const struct object *object)
{
	if (ftruncate(object->fd, object->records))
		abort();
}

FIXTURE(bad_tables) {
	struct events marks;
};

FIXTURE_VARIANT(bad_tables) {
	u8 rules[12];
	void (*damage)(const struct object *object);
	/* Right rules, with an expression of this many operations. */
	unsigned int operations;
};

FIXTURE_VARIANT_ADD(bad_tables, invalid_instruction) {
	{ CFA_RESERVED },
};

FIXTURE_VARIANT_ADD(bad_tables, invalid_expression) {
	{ CFA_DEF_CFA_EXPRESSION, 1, OP_DROP },
};

FIXTURE_VARIANT_ADD(bad_tables, unknown_register) {
	{ CFA_DEF_CFA, 100, 0 },
};

FIXTURE_VARIANT_ADD(bad_tables, unreadable_return_address) {
	{ CFA_EXPRESSION, COLUMN_RA, 1, OP_LIT0 + 16 },
};

FIXTURE_VARIANT_ADD(bad_tables, return_address_is_not_code) {
	{ CFA_VAL_EXPRESSION, COLUMN_RA, 2, OP_BREG0 + COLUMN_SP, 0 },
};

/* A plain row, which is cached: it takes the saved frame pointer for the return address. */
FIXTURE_VARIANT_ADD(bad_tables, wrong_slot) {
	{ CFA_OFFSET | COLUMN_RA, 2 },
};

FIXTURE_VARIANT_ADD(bad_tables, no_progress) {
	{ CFA_DEF_CFA_OFFSET, 0, CFA_EXPRESSION, COLUMN_RA, 2, OP_BREG0 + COLUMN_SP, -WORD & 0x7f },
};

FIXTURE_VARIANT_ADD(bad_tables, not_elf) {
	.damage = spoil_elf_header,
};

FIXTURE_VARIANT_ADD(bad_tables, invalid_cie) {
	.damage = spoil_cie_version,
};

static void spoil_table_and_cie(const struct object *object)
{
	spoil_table_version(object);
	spoil_cie_version(object);
}

/* The section headers lead past a bad search table, so the CIE is spoiled too. */
FIXTURE_VARIANT_ADD(bad_tables, invalid_search_table) {
	.damage = spoil_table_and_cie,
};

FIXTURE_VARIANT_ADD(bad_tables, unreadable_elf_header) {
	.damage = protect_elf_header,
};

FIXTURE_VARIANT_ADD(bad_tables, unreadable_search_table) {
	.damage = protect_table,
};

FIXTURE_VARIANT_ADD(bad_tables, unreadable_records) {
	.damage = protect_records,
};

FIXTURE_VARIANT_ADD(bad_tables, unmapped) {
	.damage = unmap_tables,
};

FIXTURE_VARIANT_ADD(bad_tables, truncated) {
	.damage = truncate_tables,
};

FIXTURE_VARIANT_ADD(bad_tables, out_of_budget) {
	.operations = EH_MAX_EXPR_SIZE,
};

FIXTURE_SETUP(bad_tables)
{
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN_PARENT(bad_tables)
{
	eh_frame_use_cache(true);
	eh_frame_analyse(true);
}

static void create(struct object *object, const FIXTURE_VARIANT(bad_tables) * variant, bool framed)
{
	struct blueprint blueprint = {};
	struct bytes cfa = {};

	put(&blueprint.rules, variant->rules, sizeof(variant->rules));
	if (variant->operations) {
		pad_to(&cfa, variant->operations - 2, OP_NOP);
		PUT(&cfa, OP_BREG0 + COLUMN_SP, HOP_FRAME);
		put_cfa_expression(&blueprint.rules, &cfa);
	}
	object_create(object, &blueprint);
	if (framed)
		object_keep_frame_pointer(object, 1);
	if (variant->damage)
		variant->damage(object);
	object_seal(object);
}

TEST_F_TIMEOUT(bad_tables, leave_the_stack_to_frame_pointers, PATIENCE)
{
	struct object bare, framed;
	struct sample sample;
	struct route route;

	/* The damage is real: with nothing to fall back on, it cuts the stack. */
	ASSERT_EQ(0, eh_frame_analyse(false));
	create(&bare, variant, false);
	route_through_framed(&route, &bare, DEPTH);
	ASSERT_TRUE(route_sample(&route, &self->marks, &sample));
	ASSERT_GT(DEPTH, sample.chain.nr);

	/* With an empty cache, with a warm one, and with none; then the same with analysis. */
	create(&framed, variant, true);
	route_through_framed(&route, &framed, DEPTH);
	for (int pass = 0; pass < 6; pass++) {
		eh_frame_settle();
		ASSERT_EQ(0, eh_frame_analyse(pass >= 3));
		ASSERT_EQ(0, eh_frame_use_cache(pass % 3 < 2));
		ASSERT_TRUE(route_is_whole(&route, &self->marks)) TH_LOG("in pass %d", pass);
	}
}

FIXTURE(many_objects) {
	struct events marks;
};

FIXTURE_SETUP(many_objects)
{
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(many_objects)
{
	events_close(&self->marks);
}

/* Each object is costly to open, and the budget runs out among them. */
TEST_F_TIMEOUT(many_objects, beyond_the_budget_are_left_to_frame_pointers, PATIENCE)
{
	const struct blueprint blueprint = { .program_headers = EH_MAX_PHDRS };
	struct route route;

	route_init(&route);
	for (int i = 0; i < 3 * DEPTH; i++) {
		struct object object;

		object_create(&object, &blueprint);
		object_keep_frame_pointer(&object, 1);
		close(object.fd);
		route_add(&route, object_hop(&object, 0), 1);
	}
	route_add(&route, hop_framed, 1);
	route_end_mark(&route);
	EXPECT_TRUE(route_is_whole(&route, &self->marks));
}

FIXTURE(jit) {
	struct events marks;
};

FIXTURE_VARIANT(jit) {
	int flags;
	unsigned int mappings, depth;
};

/* .NET maps its code so, to have no page that is both writable and executable. */
FIXTURE_VARIANT_ADD(jit, one_memfd) {
	MAP_SHARED, 600, 30,
};

FIXTURE_VARIANT_ADD(jit, one_memfd_deep) {
	MAP_SHARED, 1000, 500,
};

FIXTURE_VARIANT_ADD(jit, anonymous_deep) {
	MAP_PRIVATE | MAP_ANONYMOUS, 1000, 500,
};

FIXTURE_SETUP(jit)
{
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(jit)
{
	events_close(&self->marks);
}

/* Code and data alternate, so each page is a mapping to search for an ELF header. */
TEST_F_TIMEOUT(jit, in_many_mappings_is_whole, PATIENCE)
{
	size_t page = getpagesize(), size = variant->mappings * page;
	int fd = memfd_create("jit", MFD_CLOEXEC);
	struct route route;
	char *area;

	ASSERT_EQ(0, ftruncate(fd, size));
	area = mmap(NULL, size, PROT_READ | PROT_WRITE, variant->flags, fd, 0);
	ASSERT_TRUE(area != MAP_FAILED);
	route_init(&route);
	for (unsigned int i = 0; i < variant->mappings / 2; i++) {
		char *code = memcpy(area + size - (2 * i + 1) * page, hop_bare, HOP_SIZE);

		__builtin___clear_cache(code, code + HOP_SIZE);
		ASSERT_EQ(0, mprotect(code, page, PROT_READ | PROT_EXEC));
		if (i < variant->depth)
			route_add(&route, code, 1);
	}
	route_add(&route, hop_framed, 1);
	route_end_mark(&route);

	for (int i = 0; i < 5; i++) {
		ASSERT_TRUE(route_is_whole(&route, &self->marks)) TH_LOG("at sample %d", i);
		ASSERT_EQ(0, munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0), 1));
	}
}

TEST_HARNESS_MAIN
