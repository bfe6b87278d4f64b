// SPDX-License-Identifier: GPL-2.0
/*
 * Rows that processes share, and that none of them can change for another.
 */
#include "unit.h"

#define ELSEWHERE	0x4000000

/* Become a new process, with the image @bias from where it was linked. */
static void next_process(u64 bias)
{
	eh_cache_free(cache);
	cache = task_new_cache(abi);
	task.shares = true;
	space_unmap(0, STACK);
	load_elf(img.file, img.size, 1, bias);
	poke(SP, ROOT_RA + bias);
	if (abi->lr != EH_REG_NONE)
		regs.val[abi->lr] = ROOT_RA + bias;
}

static bool is_whole(u64 bias)
{
	return walk_with(cache, FUNC + bias) == EH_OUTERMOST && chain.count == 2;
}

static void load_shared(void)
{
	load_function(CODE(DW_CFA_nop, DW_CFA_nop));
	task.shares = true;
}

/* Give the process tables in which FUNC has no caller, as if its mapping had those bytes. */
static struct area *forge_tables(void)
{
	static u8 copy[4 * PAGE_SIZE];
	struct area *area = space_find(img.hdr);

	area->bytes = memcpy(copy, area->bytes, area->map.end - area->map.start);
	poke_bytes(img.entries[1].fde + 17, CODE(DW_CFA_undefined, ra));
	return area;
}

static bool sees_forgery(void)
{
	return walk_with(cache, FUNC) == EH_OUTERMOST && chain.count == 1;
}

TEST_F(each, a_new_process_reads_no_table_wherever_it_has_the_file)
{
	load_shared();
	ASSERT_TRUE(is_whole(0));
	next_process(ELSEWHERE);
	EXPECT_TRUE(is_whole(ELSEWHERE));
	EXPECT_EQ(0, chain.misses);
	EXPECT_GE(1, task.work.loads);
}

TEST_F(each, so_does_its_first_walk_at_the_event)
{
	load_shared();
	ASSERT_TRUE(is_whole(0));
	next_process(ELSEWHERE);
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(NULL, FUNC + ELSEWHERE));
	EXPECT_EQ(2, chain.count);
	EXPECT_EQ(0, chain.misses);
}

TEST_F(each, a_walk_at_the_event_leaves_it_to_another_to_start_them)
{
	load_shared();
	walk_with(cache, ROOT);
	eh_shared_forget(1);
	walk_at_event(cache, FUNC);
	EXPECT_TRUE(chain.wanted_memory);
	EXPECT_TRUE(is_whole(0));
	EXPECT_EQ(1, eh_shared_count);
}

TEST_F(each, a_private_copy_neither_fills_nor_uses_them)
{
	load_shared();
	for (int i = 0; i < 2; i++) {
		forge_tables()->map.flags |= EH_MAP_EDITED;
		EXPECT_TRUE(sees_forgery());
		next_process(0);
		EXPECT_TRUE(is_whole(0));
		next_process(0);
	}
}

TEST_F(each, nor_does_a_private_copy_of_the_headers_or_the_code)
{
	for (int text = 0; text < 2; text++) {
		load_shared();
		space_find(text ? img.text : img.base)->map.flags |= EH_MAP_EDITED;
		ASSERT_TRUE(is_whole(0));
		EXPECT_EQ(0, eh_shared_count);

		next_process(0);
		ASSERT_TRUE(is_whole(0));
		next_process(0);
		space_find(text ? img.text : img.base)->map.flags |= EH_MAP_EDITED;
		ASSERT_TRUE(is_whole(0));
		EXPECT_EQ(2, chain.misses);
	}
}

/* A debugger's write does not change the address space. */
TEST_F(each, a_copy_that_is_made_after_they_are_in_use_does_not_fill_them)
{
	load_shared();
	walk_with(cache, ROOT);
	forge_tables()->map.flags |= EH_MAP_EDITED;
	EXPECT_TRUE(sees_forgery());
	EXPECT_TRUE(sees_forgery());
	next_process(0);
	EXPECT_TRUE(is_whole(0));
}

TEST_F(each, another_part_of_the_file_in_place_of_the_tables_gets_other_rows)
{
	load_shared();
	forge_tables()->map.offset += PAGE_SIZE;
	EXPECT_TRUE(sees_forgery());
	next_process(0);
	EXPECT_TRUE(is_whole(0));
	EXPECT_EQ(2, eh_shared_count);
}

/* The mapping that starts the tables is in order, but ends before the FDE. */
TEST_F(each, a_row_that_is_read_from_a_third_mapping_is_not_shared)
{
	for (int forged = 1; forged >= 0; forged--) {
		u64 fde;

		if (forged) {
			NEW_IMAGE(.frames_size = 3 * PAGE_SIZE);
			image_fde_begin(&img, SECOND, 16);
			img.at += PAGE_SIZE;
			image_fde_end(&img);
			image_fde(&img, FUNC, 64, CODE(DW_CFA_nop, DW_CFA_nop));
			load();
			task.shares = true;
		}
		fde = img.entries[1].fde;
		ASSERT_NE(img.hdr & PAGE_MASK, fde & PAGE_MASK);
		space_split(fde & PAGE_MASK);
		if (forged) {
			static u8 copy[4 * PAGE_SIZE];
			struct area *area = space_find(fde);

			area->bytes = memcpy(copy, area->bytes, area->map.end - area->map.start);
			area->map.offset += PAGE_SIZE;
			poke_bytes(fde + 17, CODE(DW_CFA_undefined, ra));
		}
		EXPECT_TRUE(forged ? sees_forgery() : is_whole(0));
		next_process(0);
	}
}

/* Such an FDE covers its function only where the object was linked. */
TEST_F(each, a_row_that_depends_on_the_address_is_not_shared)
{
	struct cie cie = cie_default(abi);

	cie.encoding = DW_EH_PE_udata4;
	load_function_of(cie, NO_CODE);
	next_process(ELSEWHERE);
	EXPECT_FALSE(is_whole(ELSEWHERE));
	next_process(0);
	EXPECT_TRUE(is_whole(0));
}

TEST_F(each, a_row_from_an_index_is_not_shared)
{
	NEW_IMAGE(.kind = WITHOUT_HEADER);
	image_fde(&img, FUNC, 64, NO_CODE);
	load();
	for (int i = 0; i < 2; i++) {
		next_process(0);
		ASSERT_TRUE(is_whole(0));
		EXPECT_EQ(2, chain.misses);
		ASSERT_TRUE(is_whole(0));
		EXPECT_EQ(0, chain.misses);
	}
}

TEST_F(each, they_go_with_their_inode_or_to_the_shrinker)
{
	load_shared();
	for (int shrink = 0; shrink < 2; shrink++) {
		ASSERT_TRUE(is_whole(0));
		eh_shared_forget(2);
		EXPECT_EQ(1, eh_shared_count);
		if (shrink)
			task_reclaim();
		else
			eh_shared_forget(1);
		EXPECT_EQ(0, eh_shared_count);
		ASSERT_TRUE(is_whole(0));
		EXPECT_EQ(2, chain.misses);
	}
}

TEST_F(each, a_file_that_has_changed_gets_other_rows)
{
	load_shared();
	ASSERT_TRUE(is_whole(0));
	next_process(0);
	forge_tables();
	for (u64 addr = img.base; addr <= img.text; addr += PAGE_SIZE)
		space_find(addr)->map.ctime = 1;
	EXPECT_TRUE(sees_forgery());
}

TEST_F(each, limit_on_a_bucket)
{
	load_shared();
	for (unsigned int i = 1; i <= EH_SHARED_PER_BUCKET + 1; i++) {
		next_process(0);
		for (u64 addr = img.base; addr <= img.text; addr += PAGE_SIZE)
			space_find(addr)->map.ctime = i;
		ASSERT_TRUE(is_whole(0));
		EXPECT_EQ(i - (i > EH_SHARED_PER_BUCKET), eh_shared_count);
	}
}

TEST_HARNESS_MAIN
