// SPDX-License-Identifier: GPL-2.0
/*
 * The cache: what it saves, what it holds, and when it lets go.
 */
#include "unit.h"

#define JIT		0x10000000

TEST_F(each, a_hit_takes_no_lock_and_reads_no_table)
{
	load_function(NO_CODE);
	walk_with(cache, FUNC);
	EXPECT_EQ(EH_OUTERMOST, walk_with(cache, FUNC + 9));
	EXPECT_EQ(2, chain.hits);
	EXPECT_EQ(0, task.work.locks);
	EXPECT_GE(1, task.work.loads);
}

TEST_F(each, a_cached_row_ends_where_the_row_does)
{
	int first, i;

	for (first = 0; first < 64; first += 9) {
		load_function(CODE(DW_CFA_advance_loc + 9, DW_CFA_undefined, ra,
				   DW_CFA_advance_loc + 10, DW_CFA_restore + ra));
		walk(FUNC + first);
		for (i = -1; i <= 64; i++)
			ASSERT_EQ((i >= 0 && i < 9) || (i >= 19 && i < 64), reaches_root(FUNC + i));
	}
}

TEST_F(each, rows_outlive_a_change_elsewhere)
{
	load_function(NO_CODE);
	walk_with(cache, FUNC);
	map_pages(JIT, 1, 0, EH_MAP_READ);
	walk_with(cache, FUNC);
	EXPECT_EQ(0, chain.misses);

	space.changing = true;
	EXPECT_EQ(EH_OUTERMOST, walk_with(cache, FUNC));
	EXPECT_EQ(0, chain.misses);
}

/* Cache FUNC's row, then change its FDE so that it has no caller. */
static void rewrite_cached_function(bool changing)
{
	load_function(CODE(DW_CFA_nop, DW_CFA_nop));
	space.changing = changing;
	walk(FUNC);
	poke_bytes(img.entries[1].fde + 17, CODE(DW_CFA_undefined, ra));
	space_changed();
}

TEST_F(each, any_other_identity_drops_the_rows)
{
	static const size_t fields[] = {
		offsetof(struct eh_mapping, file.mount), offsetof(struct eh_mapping, file.ino),
		offsetof(struct eh_mapping, file.generation), offsetof(struct eh_mapping, ctime),
		offsetof(struct eh_mapping, file.inode), offsetof(struct eh_mapping, size),
	};
	size_t i;
	u64 addr;

	for (i = 0; i < 2 * ARRAY_SIZE(fields); i++) {
		rewrite_cached_function(i % 2);
		for (addr = img.base; addr <= img.text; addr += PAGE_SIZE)
			((u8 *)&space_find(addr)->map)[fields[i / 2]] ^= 2;
		EXPECT_EQ(EH_OUTERMOST, walk_with(cache, FUNC));
		EXPECT_EQ(1, chain.count);
	}
}

TEST_F(each, a_private_copy_of_the_tables_drops_the_rows)
{
	rewrite_cached_function(false);
	space_find(img.hdr)->map.flags |= EH_MAP_UNSTABLE;
	walk_with(cache, FUNC);
	EXPECT_EQ(1, chain.count);

	/* And so does going back to the file's. */
	poke_bytes(img.entries[1].fde + 17, CODE(DW_CFA_nop, DW_CFA_nop));
	space_find(img.hdr)->map.flags &= ~EH_MAP_UNSTABLE;
	space_changed();
	walk_with(cache, FUNC);
	EXPECT_EQ(2, chain.count);
}

TEST_F(each, code_that_is_gone_is_not_reported)
{
	int changing;

	for (changing = 0; changing < 2; changing++) {
		load_function(NO_CODE);
		space.changing = changing;
		map_pages(JIT, 1, 2, EH_MAP_READ | EH_MAP_EXEC);
		poke(SP, JIT + 8);
		regs.val[ra] = JIT + 8;
		EXPECT_EQ(EH_NO_TABLE, walk(FUNC));
		space_find(JIT)->map.flags &= ~EH_MAP_EXEC;
		space_changed();
		EXPECT_EQ(EH_NOT_CODE, walk(FUNC));
		space_unmap(JIT, JIT + PAGE_SIZE);
		EXPECT_EQ(EH_NOT_CODE, walk(FUNC));
	}
}

TEST_F(each, an_entry_that_is_being_written_is_a_miss)
{
	int i;

	load_function(NO_CODE);
	walk_with(cache, FUNC);
	for (i = 0; i < EH_CACHE_ROWS; i++) {
		cache->rows[i].version++;
		cache->rows[i].data.head.kind = EH_ROW_NONE;
	}
	EXPECT_EQ(EH_OUTERMOST, walk_with(cache, FUNC));
	EXPECT_EQ(0, chain.hits);
}

/* Sample @count places, @stride apart, twice. Returns the misses of the second time. */
static unsigned int misses_among(u64 offset, u64 stride, unsigned int count)
{
	unsigned int i, misses = 0;

	for (i = 0; i < 2 * count; i++) {
		walk_with(cache, offset + i % count * stride);
		misses += i < count ? 0 : chain.misses;
	}
	return misses;
}

static unsigned int misses_among_objects(unsigned int count)
{
	unsigned int i;

	NEW_IMAGE();
	load();
	for (i = 0; i < count; i++)
		load_elf(img.file, img.size, 1, i * 4 * PAGE_SIZE);
	return misses_among(ROOT, 4 * PAGE_SIZE, count);
}

TEST_F(each, limit_on_objects)
{
	EXPECT_EQ(0, misses_among_objects(EH_CACHE_OBJECTS));
	EXPECT_LT(0, misses_among_objects(EH_CACHE_OBJECTS + 1));
}

static unsigned int misses_among_roots(unsigned int count, u64 stride)
{
	unsigned int i;

	NEW_IMAGE(.max_fdes = count + 1, .text_size = EH_GRANULE + count * stride);
	for (i = 0; i < count; i++)
		image_fde(&img, EH_GRANULE + i * stride, 1, CODE(DW_CFA_undefined, ra));
	load();
	return misses_among(EH_GRANULE, stride, count);
}

/* Interrupted addresses in one granule share a bucket. */
TEST_F(each, limit_on_probes)
{
	EXPECT_EQ(0, misses_among_roots(EH_CACHE_PROBES, 1));
	EXPECT_LT(0, misses_among_roots(EH_CACHE_PROBES + 1, 1));
}

TEST_F(each, limit_on_rows)
{
	EXPECT_EQ(0, misses_among_roots(EH_CACHE_ROWS * 3 / 4, EH_GRANULE));
	EXPECT_LT(0, misses_among_roots(EH_CACHE_ROWS + 1, EH_GRANULE));
	EXPECT_EQ(1, task.allocations);
	EXPECT_GE(EH_CACHE_SIZE, sizeof(*cache));
}

TEST_F(each, a_stack_is_looked_up_again_after_a_change)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	walk(FUNC);
	EXPECT_EQ(0, task.work.lookups);
	space_find(SP)->map.flags &= ~EH_MAP_READ;
	space_changed();
	EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
}

TEST_F(each, limit_on_stacks)
{
	unsigned int i, count = EH_CACHE_STACKS + 1, lookups = 0;

	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	for (i = 0; i < count; i++) {
		map_pages(JIT + i * EH_STACK_GRANULE, 1, 0, EH_MAP_READ);
		poke(JIT + i * EH_STACK_GRANULE, ROOT_RA);
	}
	for (i = 0; i < 2 * count; i++) {
		regs.val[abi->sp] = JIT + i % count * EH_STACK_GRANULE;
		ASSERT_EQ(EH_OUTERMOST, walk_with(cache, FUNC));
		lookups += i < count ? 0 : task.work.lookups;
	}
	EXPECT_LT(0, lookups);
	EXPECT_GT(count, lookups);
}

TEST_F(each, there_may_be_no_cache)
{
	task.failing_allocations = 1;
	EXPECT_EQ(NULL, task_new_cache(abi));
}

TEST_HARNESS_MAIN
