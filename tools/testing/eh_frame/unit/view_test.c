// SPDX-License-Identifier: GPL-2.0
/*
 * What a CPU remembers between walks: mappings, and the rows of code that is in no cached file.
 */
#include "unit.h"
#include "walk/walk.h"

#define JIT		0x10000000

TEST_F(each, rows_outlive_a_change_to_the_address_space)
{
	load_function(NO_CODE);
	walk(FUNC);
	space_changed();
	walk_with(CACHED, FUNC);
	EXPECT_EQ(0, chain.misses);
	/* One is for the stack. */
	EXPECT_EQ(2, task.work.lookups);
}

TEST_F(each, a_change_is_noticed_by_the_next_walk_that_meets_the_mapping)
{
	load_function(NO_CODE);
	map_pages(JIT, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	walk(FUNC);
	walk_with(CACHED, FUNC);
	regs.val[abi->sp] += 64;
	walk_with(CACHED, JIT - img.text);
	regs.val[abi->sp] -= 64;
	space_changed();
	space_find(img.text)->map.flags &= ~EH_MAP_EXEC;
	walk_with(CACHED, JIT - img.text);
	/* The change is two walks old by now, and must still be noticed. */
	EXPECT_EQ(EH_NO_TABLE, walk_with(CACHED, FUNC));
}

TEST_F(each, a_mapping_that_has_moved_in_its_file_is_noticed_after_a_change)
{
	load_function(NO_CODE);
	walk(FUNC);
	walk_with(CACHED, FUNC);
	ASSERT_TRUE(chain.linked);
	space_find(img.text)->map.offset += 64 * PAGE_SIZE;
	space_changed();
	walk_with(CACHED, FUNC);
	EXPECT_FALSE(chain.linked);
}

TEST_F(each, a_change_that_is_under_way_holds_up_no_cached_stack)
{
	load_function(NO_CODE);
	walk(FUNC);
	space.changing = true;
	space.locked = true;
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC));
	EXPECT_EQ(2, chain.count);
	EXPECT_EQ(0, chain.lacked);
}

TEST_F(each, another_process_does_not_get_its_mappings)
{
	load_function(NO_CODE);
	walk(FUNC);
	space_find(img.text)->map.flags &= ~EH_MAP_EXEC;
	space_rename();
	EXPECT_EQ(EH_NO_TABLE, walk_with(CACHED, FUNC));
}

/* As in the kernel, the lookup that fails has already described the mapping. */
TEST_F(each, a_lookup_that_fails_fills_no_slot)
{
	struct eh_walk *state;

	load_function(NO_CODE);
	space.locked = true;
	state = task_open(abi, CACHED, &regs, img.text + FUNC);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(EH_UNREADABLE, eh_lookup_mapping(&state->lookup, img.text + FUNC));
	task_close(state);
}

TEST_F(each, a_table_that_cannot_be_faulted_in_just_now_comes_from_the_page_cache)
{
	static u8 needed[] = { 1, 1, 1, 1 };

	load_function(NO_CODE);
	space_find(img.hdr)->faults_needed = needed;
	space.changing = true;
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC));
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

TEST_F(each, generated_code_takes_the_fast_loop)
{
	load_generated(EH_RECENT_MAPPINGS - 2);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(EH_RECENT_MAPPINGS - 2, chain.fast);
	EXPECT_EQ(0, chain.misses + task.work.lookups);
}

TEST_F(each, its_rows_outlive_changes_and_the_limit_on_mappings)
{
	load_generated(2 * EH_RECENT_MAPPINGS);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	space_changed();
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, BARE));
	EXPECT_EQ(2 * EH_RECENT_MAPPINGS + 2, chain.count);
	EXPECT_EQ(0, chain.misses);
}

TEST_F(each, but_not_a_change_to_the_code_nor_the_process)
{
	load_generated(3);
	walk(BARE);
	poke(JIT + 8, 1);
	walk_with(CACHED, BARE);
	EXPECT_EQ(1, chain.misses);
	space_rename();
	walk_with(CACHED, BARE);
	EXPECT_EQ(3, chain.misses);
}

TEST_F(each, a_deferred_walk_that_cannot_look_up_mappings_ends_as_the_stock_walk_would)
{
	load_generated(3);
	space.changing = true;
	space.locked = true;
	walk_with(CACHED, BARE);
	EXPECT_EQ(5, chain.count);
	EXPECT_EQ(4, chain.unchecked);
}

TEST_F(each, rows_of_a_copy_in_anonymous_memory_last_until_a_change)
{
	NEW_IMAGE();
	image_fde(&img, FUNC, 64, CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1,
				       DW_CFA_nop, DW_CFA_nop));
	image_fde(&img, SECOND, 64, CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	load();
	load_elf(img.file, img.size, 0, 0);
	poke(SP, img.text + FUNC + 8);
	poke(SP + word, ROOT_RA);
	ASSERT_EQ(EH_OUTERMOST, walk(SECOND));
	EXPECT_EQ(3, chain.count);
	/* That one is for the interrupted address. */
	EXPECT_EQ(1, chain.misses);

	poke_bytes(img.entries[1].fde + 21, CODE(DW_CFA_undefined, ra));
	space_changed();
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, SECOND));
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

TEST_F(each, a_stack_is_looked_up_again_after_a_change)
{
	load_function(CODE(DW_CFA_def_cfa_offset, word, DW_CFA_offset + ra, 1));
	walk(FUNC);
	EXPECT_EQ(0, task.work.lookups);
	space_find(SP)->map.flags &= ~EH_MAP_READ;
	space_changed();
	EXPECT_EQ(EH_UNREADABLE, walk(FUNC));
}

TEST_HARNESS_MAIN
