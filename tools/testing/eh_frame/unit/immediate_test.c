// SPDX-License-Identifier: GPL-2.0
/*
 * The walk at the event. task.c and space.c abort if it sleeps, faults a page
 * in, allocates, waits for a lock or keeps a folio.
 */
#include "unit.h"

/* As in a new process: no page of the program is in the page tables. */
static void unmap_file_pages(void)
{
	static u8 needed[1024];

	memset(needed, 1, sizeof(needed));
	for (unsigned int i = 0; i < space.count; i++) {
		if (space.areas[i].map.file.mount)
			space.areas[i].faults_needed = needed;
	}
}

/* A function with a frame record, called by another, called by the root function. */
static void load_records(unsigned int nops)
{
	NEW_IMAGE(.frames_size = 1024 + nops);
	image_fde_begin(&img, FUNC, 64);
	image_code(&img, CODE(RECORD));
	img.at += nops;
	image_fde_end(&img);
	load();
	regs.val[abi->fp] = SP;
	poke_record(SP, SP + 2 * word, poke_call(img.text + FUNC + 32));
	poke_record(SP + 2 * word, 0, poke_call(ROOT_RA));
}

static bool has_both_records(void)
{
	return chain.count == 3 && chain.ips[1] == img.text + FUNC + 32 && chain.ips[2] == ROOT_RA;
}

TEST_F(each, the_first_walk_of_a_process_reads_the_page_cache)
{
	load_cycle(39, 16, 38);
	unmap_file_pages();
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(NULL, FUNC));
	EXPECT_EQ(40, chain.count);
	EXPECT_EQ(0, chain.lacked);
	EXPECT_LT(0, task.work.peeks);
}

TEST_F(each, it_fills_the_cache_that_another_walk_has_made_room_in)
{
	load_cycle(3, 0, 8);
	walk_at_event(cache, FUNC);
	EXPECT_TRUE(chain.wanted_memory);
	walk_with(cache, ROOT);
	walk_at_event(cache, FUNC);
	EXPECT_LT(0, chain.misses);
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(cache, FUNC));
	EXPECT_EQ(0, chain.misses);
}

TEST_F(each, a_missing_page_goes_to_the_frame_pointer_and_is_not_cached)
{
	load_records(0);
	unmap_file_pages();
	space.file_error = -EFAULT;
	walk_at_event(cache, FUNC + 8);
	EXPECT_TRUE(has_both_records());
	EXPECT_NE(EH_OUTERMOST, chain.end);
	EXPECT_TRUE(chain.lacked & EH_LACKED_PAGE);

	space.file_error = 0;
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(cache, FUNC + 8));
}

TEST_F(each, the_page_cache_does_not_stand_in_for_a_private_copy)
{
	load_cycle(1, 0, 1);
	unmap_file_pages();
	for (unsigned int i = 0; i < space.count; i++)
		space.areas[i].map.flags |= EH_MAP_EDITED;
	EXPECT_EQ(EH_UNREADABLE, walk_at_event(cache, FUNC));
	EXPECT_EQ(1, chain.count);
}

TEST_F(each, a_costly_row_is_left_for_a_deferred_walk)
{
	load_records(EH_IMMEDIATE_BUDGET);
	walk_at_event(cache, FUNC + 8);
	EXPECT_TRUE(has_both_records());
	EXPECT_TRUE(chain.lacked & EH_LACKED_BUDGET);
	EXPECT_GE(EH_IMMEDIATE_BUDGET, chain.spent);

	walk_with(cache, FUNC + 8);
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(cache, FUNC + 8));
	EXPECT_EQ(0, chain.lacked);
}

TEST_F(each, with_no_mappings_it_ends_as_the_stock_walk_would)
{
	load_records(0);
	space.changing = true;
	space.locked = true;
	walk_at_event(cache, FUNC + 8);
	EXPECT_TRUE(has_both_records());
	EXPECT_EQ(2, chain.unchecked);
}

TEST_F(each, frame_records_go_on_when_the_budget_is_gone)
{
	load_records(0);
	for (unsigned int i = 0; i < 2 * MAX_FRAMES; i++)
		poke_record(SP + 2 * i * word, SP + 2 * (i + 1) * word,
			    poke_call(img.text + BARE + 8 * (i % 256 + 1)));
	walk_at_event(NULL, BARE);
	EXPECT_EQ(MAX_FRAMES, chain.count);
	EXPECT_LT(0, chain.unchecked);
}

/* Each record is under the one before, as if on another stack. The last leads to the first. */
static unsigned int unchecked_frames_of_falling_records(unsigned int count)
{
	u64 at = SP + 4 * count * word;

	regs.val[abi->fp] = at;
	for (unsigned int i = 1; i <= count; i++, at -= 4 * word)
		poke_record(at, i < count ? at - 4 * word : regs.val[abi->fp], ROOT_RA);
	regs.val[abi->sp] = regs.val[abi->fp];
	space.changing = true;
	space.locked = true;
	walk_at_event(NULL, FUNC + 8);
	return chain.unchecked;
}

TEST_F(each, limit_on_the_stacks_of_an_unchecked_walk)
{
	const unsigned int most = EH_MAX_UNCHECKED_SWITCHES;

	load_records(0);
	EXPECT_EQ(3, unchecked_frames_of_falling_records(3));
	EXPECT_EQ(most, unchecked_frames_of_falling_records(most));
	EXPECT_EQ(most, unchecked_frames_of_falling_records(most + 1));
}

TEST_F(each, it_does_without_a_lock_that_its_own_task_holds)
{
	load_cycle(8, 0, 8);
	walk_with(cache, ROOT);
	cache->lock.held = true;
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(cache, FUNC));
	EXPECT_EQ(10, chain.count);
	cache->lock.held = false;
}

TEST_HARNESS_MAIN
