// SPDX-License-Identifier: GPL-2.0
/*
 * The cache: what it saves, what it holds, and when it lets go.
 */
#include "unit.h"
#include "walk/walk.h"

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

	space_changed();
	walk_with(cache, FUNC);
	EXPECT_EQ(0, chain.misses);
}

TEST_F(each, a_change_to_data_costs_no_look_at_code)
{
	load_function(NO_CODE);
	walk_with(cache, FUNC);
	map_pages(JIT, 1, 0, EH_MAP_READ);
	walk_with(cache, FUNC);
	/* That one is for the stack. */
	EXPECT_EQ(1, task.work.checks + task.work.lookups);

	map_pages(JIT, 1, 2, EH_MAP_READ);
	walk_with(cache, FUNC);
	EXPECT_EQ(2, task.work.checks);
	EXPECT_EQ(0, task.work.lookups);
}

TEST_F(each, a_change_that_is_under_way_holds_up_no_cached_stack)
{
	load_function(NO_CODE);
	walk_with(cache, FUNC);
	space.changing = true;
	space.locked = true;
	EXPECT_EQ(EH_OUTERMOST, walk_with(cache, FUNC));
	EXPECT_EQ(2, chain.count);
	EXPECT_EQ(0, chain.lacked);
}

/* As in the kernel, the lookup that fails has already described the mapping. */
TEST_F(each, a_lookup_that_fails_leaves_no_object_open)
{
	struct eh_walk state;

	load_function(NO_CODE);
	space.changing = true;
	space.locked = true;
	task_start(&state, abi, cache, &regs, img.text + FUNC);
	EXPECT_EQ(EH_UNREADABLE, state.row.head.reason);
	EXPECT_EQ(EH_UNREADABLE, eh_lookup_object(&state.lookup, img.text + FUNC));
	eh_walk_finish(&state);
}

TEST_F(each, a_table_that_cannot_be_faulted_in_just_now_comes_from_the_page_cache)
{
	static u8 needed[] = { 1, 1, 1, 1 };

	load_function(NO_CODE);
	space_find(img.hdr)->faults_needed = needed;
	space.changing = true;
	EXPECT_EQ(EH_OUTERMOST, walk_with(cache, FUNC));
	EXPECT_EQ(2, chain.count);
	EXPECT_EQ(0, task.work.faults);
}

/* Frame records, whose return addresses are in @count pages of generated code. */
static void load_generated(unsigned int count)
{
	load_function(NO_CODE);
	regs.val[abi->fp] = SP;
	for (unsigned int i = 0; i < count; i++) {
		map_pages(JIT + 2 * i * PAGE_SIZE, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
		poke_record(SP + 2 * i * word, SP + 2 * (i + 1) * word,
			    poke_call(JIT + 2 * i * PAGE_SIZE + 8));
	}
	poke_record(SP + 2 * count * word, 0, poke_call(ROOT_RA));
}

TEST_F(each, generated_code_takes_the_fast_loop_and_outlives_other_changes)
{
	load_generated(100);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(102, chain.count);
	map_pages(JIT - PAGE_SIZE, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	EXPECT_EQ(EH_OUTERMOST, walk_with(cache, BARE));
	EXPECT_EQ(100, chain.fast);
	EXPECT_EQ(0, chain.misses + task.work.lookups);
}

TEST_F(each, a_deferred_walk_that_cannot_look_up_mappings_ends_as_the_stock_walk_would)
{
	load_generated(3);
	space.changing = true;
	space.locked = true;
	walk_with(cache, BARE);
	EXPECT_EQ(5, chain.count);
	EXPECT_EQ(4, chain.unchecked);
}

TEST_F(each, rows_with_expressions_and_signal_frames_are_cached)
{
	struct cie cie = cie_default(abi);

	for (int signal = 0; signal < 2; signal++) {
		cie.augmentation = signal ? "zRS" : "zR";
		load_function_of(cie,
				 CODE(DW_CFA_def_cfa_expression, 2, DW_OP_breg0 + abi->sp, word,
				      DW_CFA_expression, ra, 2, DW_OP_breg0 + abi->sp, 0));
		ASSERT_TRUE(reaches_root(FUNC));
		EXPECT_EQ(0, chain.misses);
	}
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

/* Sample each of @count mappings of code twice. Returns the lookups of the second time. */
static unsigned int lookups_among(unsigned int count)
{
	unsigned int lookups = 0;
	struct area area;

	load_function(NO_CODE);
	area = *map_pages(JIT, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	for (unsigned int i = 1; i < count; i++) {
		area.map.start += PAGE_SIZE;
		area.map.end += PAGE_SIZE;
		space_map(&area);
	}
	for (unsigned int i = 0; i < 2 * count; i++) {
		walk_with(cache, JIT + i % count * PAGE_SIZE - img.text);
		lookups += i < count ? 0 : task.work.lookups;
	}
	return lookups;
}

TEST_F(each, limit_on_objects)
{
	const unsigned int most = EH_CACHE_MAX_MAP / sizeof(struct eh_place);

	EXPECT_EQ(0, lookups_among(most * 2 / 3));
	EXPECT_LT(0, lookups_among(most));
	EXPECT_GE(EH_CACHE_MAX_MAP, cache->map->block.size);
}

static unsigned int misses_among_roots(unsigned int count, u64 stride)
{
	NEW_IMAGE(.max_fdes = count + 1, .text_size = FUNC + count * stride);
	for (unsigned int i = 0; i < count; i++)
		image_fde(&img, FUNC + i * stride, 1, CODE(DW_CFA_undefined, ra));
	load();
	return misses_among(FUNC, stride, count);
}

TEST_F(each, a_row_for_each_byte_does_not_overflow_a_bucket)
{
	/* Clusters can still keep out the odd row. */
	EXPECT_GT(10, misses_among_roots(1000, 1));
	EXPECT_GT(256 * 1024, eh_pool_bytes);
}

TEST_F(each, limit_on_rows)
{
	const unsigned int most = EH_CACHE_MAX_ROWS / sizeof(struct eh_entry) / 2;

	EXPECT_EQ(0, misses_among_roots(most * 3 / 4, 8));
	EXPECT_LT(0, misses_among_roots(most, 8));
	EXPECT_GT(EH_CACHE_MAX_ROWS + 2 * EH_CACHE_MIN_MAP, eh_pool_bytes);
}

TEST_F(each, a_long_row_misses_once_in_two_kib)
{
	unsigned int misses = 0;

	NEW_IMAGE(.text_size = 4 * PAGE_SIZE);
	image_fde(&img, PAGE_SIZE, 2 * PAGE_SIZE, CODE(DW_CFA_undefined, ra));
	load();
	for (unsigned int i = 0; i < 2 * PAGE_SIZE; i++) {
		ASSERT_EQ(EH_OUTERMOST, walk_with(cache, PAGE_SIZE + i));
		misses += chain.misses;
	}
	EXPECT_EQ(2 * PAGE_SIZE / 2048, misses);
}

TEST_F(each, a_cache_starts_small)
{
	load_cycle(4, 0, 40);
	walk_with(cache, FUNC);
	EXPECT_GE(EH_OWNER_SIZE + EH_CACHE_MIN_MAP + EH_CACHE_MIN_ROWS, eh_pool_bytes);
}

TEST_F(each, limit_on_all_caches)
{
	eh_pool_limit = 12 * 1024;
	load_cycle(200, 0, 200);
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(202, chain.count);
	EXPECT_GE(eh_pool_limit, eh_pool_bytes);
	EXPECT_LT(0, chain.misses);

	eh_pool_limit = EH_CACHE_TOTAL;
	walk(FUNC);
	EXPECT_EQ(0, chain.misses);
}

TEST_F(each, the_shrinker_takes_all_but_the_owner)
{
	NEW_IMAGE(.kind = WITHOUT_HEADER);
	image_fde(&img, FUNC, 64, NO_CODE);
	load();
	for (int i = 0; i < 2; i++) {
		ASSERT_TRUE(reaches_root(FUNC));
		EXPECT_EQ(0, chain.misses);
		EXPECT_EQ(1, task_reclaim());
		EXPECT_EQ(EH_OWNER_SIZE, eh_pool_bytes);
	}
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
		map_pages(JIT + i * 2 * PAGE_SIZE, 1, 0, EH_MAP_READ);
		poke(JIT + i * 2 * PAGE_SIZE, ROOT_RA);
	}
	for (i = 0; i < 2 * count; i++) {
		regs.val[abi->sp] = JIT + i % count * 2 * PAGE_SIZE;
		ASSERT_EQ(EH_OUTERMOST, walk_with(cache, FUNC));
		lookups += i < count ? 0 : task.work.lookups;
	}
	EXPECT_EQ(1, lookups);
}

TEST_F(each, there_may_be_no_cache)
{
	task.failing_allocations = 1;
	EXPECT_EQ(NULL, task_new_cache(abi));
}

TEST_HARNESS_MAIN
