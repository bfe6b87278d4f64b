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
		if (space.areas[i].map.file)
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
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(UNCACHED, FUNC));
	EXPECT_EQ(40, chain.count);
	EXPECT_EQ(0, chain.lacked);
	EXPECT_LT(0, task.work.peeks);
}

/* Found by the fuzzer: each word of this stack took a fault, and then came free from that page. */
TEST_F(each, a_page_that_is_held_for_code_does_not_stand_in_for_the_stack)
{
	u64 at;

	load_records(0);
	at = img.text + FUNC + 64;
	regs.val[abi->sp] = at;
	regs.val[abi->fp] = at;
	for (int i = 0; i < 30; i++, at += 2 * word)
		poke_record(at, at + 2 * word, poke_call(img.text + FUNC + 32));
	unmap_file_pages();
	walk_at_event(UNCACHED, FUNC + 8);
	EXPECT_EQ(1, chain.count);
	EXPECT_TRUE(chain.lacked & EH_LACKED_PAGE);
}

TEST_F(each, it_fills_the_table_that_the_worker_has_made)
{
	load_cycle(3, 0, 8);
	walk_at_event(CACHED, FUNC);
	EXPECT_TRUE(chain.lacked & EH_LACKED_CACHE);
	EXPECT_EQ(1, chain.fetches);
	walk_at_event(CACHED, FUNC);
	EXPECT_LT(0, chain.misses);
	EXPECT_EQ(0, chain.fetches);
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, FUNC));
	EXPECT_EQ(0, chain.misses);
}

TEST_F(each, the_worker_reads_what_the_page_cache_lacks)
{
	for (int is_cached = 0; is_cached < 2; is_cached++) {
		load_cycle(3, 0, 8);
		if (is_cached)
			walk_with(CACHED, ROOT);
		unmap_file_pages();
		space.pages_absent = true;
		EXPECT_EQ(EH_UNREADABLE, walk_at_event(CACHED, FUNC));
		EXPECT_TRUE(chain.lacked & EH_LACKED_PAGE);
		EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, FUNC));
	}
}

/* glibc's _start, with a leaf after it. The loader has jumped there, after a call of its own. */
static void load_start(bool has_fde)
{
	static const u32 code[] = {
		0xd503245f, 0xd280001d, 0xd280001e,	/* bti c; mov x29, #0; mov x30, #0 */
		0x94000002, 0xd4200000,			/* bl 1f; brk */
		0xd503201f, 0xd65f03c0,			/* 1: nop; ret */
	};
	const u64 loader = 0x50000000;

	NEW_IMAGE(.gap = 2 * PAGE_SIZE);
	if (has_fde)
		image_fde(&img, FUNC, 20, CODE(DW_CFA_advance_loc + 4, DW_CFA_undefined, 30));
	load();
	poke_entry(FUNC);
	poke_bytes(img.text + FUNC, (struct code){ (const u8 *)code, sizeof(code) });
	map_pages(loader, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	regs.val[30] = poke_call(loader + 64);
	space.initial_sp = SP;
	task.analyses = true;
}

TEST(what_the_loader_left_in_the_link_register_is_no_caller)
{
	enum { HAS_FDE, LACKS_PAGE, HAS_NO_FDE };

	process_begin(&eh_abi_arm64);
	for (int tables = HAS_FDE; tables <= HAS_NO_FDE; tables++) {
		for (unsigned int offset = 0; offset <= 8; offset += 4) {
			static u8 absent[] = { 1, 1, 1, 1 };

			load_start(tables != HAS_NO_FDE);
			if (tables == LACKS_PAGE) {
				space_find(img.hdr)->faults_needed = absent;
				space.pages_absent = true;
			}
			EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, FUNC + offset));
			EXPECT_EQ(1, chain.count);
		}
	}

	regs.val[30] = img.text + FUNC + 16;
	walk_at_event(CACHED, FUNC + 20);
	ASSERT_EQ(2, chain.count);
	EXPECT_EQ(regs.val[30], chain.ips[1]);
}

TEST_F(each, a_missing_page_goes_to_the_frame_pointer_and_is_not_cached)
{
	load_records(0);
	unmap_file_pages();
	space.file_error = -EFAULT;
	walk_at_event(CACHED, FUNC + 8);
	EXPECT_TRUE(has_both_records());
	EXPECT_NE(EH_OUTERMOST, chain.end);
	EXPECT_TRUE(chain.lacked & EH_LACKED_PAGE);

	space.file_error = 0;
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, FUNC + 8));
}

TEST_F(each, the_page_cache_does_not_stand_in_for_a_private_copy)
{
	load_cycle(1, 0, 1);
	unmap_file_pages();
	for (unsigned int i = 0; i < space.count; i++)
		space.areas[i].map.flags |= EH_MAP_EDITED;
	EXPECT_EQ(EH_UNREADABLE, walk_at_event(CACHED, FUNC));
	EXPECT_EQ(1, chain.count);
}

/* As if one segment had both, and a debugger had set a breakpoint. */
TEST_F(each, but_it_does_for_tables_that_share_a_mapping_with_edited_code)
{
	for (u32 guarded = 0; guarded <= EH_MAP_GUARDED; guarded += EH_MAP_GUARDED) {
		load_cycle(1, 0, 1);
		walk_with(CACHED, ROOT);
		unmap_file_pages();
		for (unsigned int i = 0; i < space.count; i++) {
			if (space.areas[i].map.file)
				space.areas[i].map.flags |= EH_MAP_EDITED | EH_MAP_EXEC | guarded;
		}
		space_changed();
		space.pages_absent = true;
		EXPECT_EQ(EH_UNREADABLE, walk_at_event(CACHED, FUNC));
		EXPECT_EQ(guarded ? EH_UNREADABLE : EH_OUTERMOST, walk_at_event(CACHED, FUNC));
	}
}

TEST_F(each, a_costly_row_is_left_to_the_worker)
{
	load_records(EH_IMMEDIATE_BUDGET);
	walk_at_event(CACHED, FUNC + 8);
	EXPECT_TRUE(has_both_records());
	EXPECT_TRUE(chain.lacked & EH_LACKED_BUDGET);
	EXPECT_GE(EH_IMMEDIATE_BUDGET, chain.spent);

	/* The next walk lacks the caller's row, which is as costly. */
	walk_at_event(CACHED, FUNC + 8);
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, FUNC + 8));
	EXPECT_EQ(0, chain.lacked);
}

TEST_F(each, so_is_one_for_code_that_has_a_breakpoint)
{
	load_records(EH_IMMEDIATE_BUDGET);
	space_find(img.text)->map.flags |= EH_MAP_EDITED;
	for (int i = 0; i < 4; i++)
		walk_at_event(CACHED, FUNC + 8);
	EXPECT_TRUE(has_both_records());
	EXPECT_EQ(EH_OUTERMOST, chain.end);
}

TEST_F(each, with_no_mappings_it_ends_as_the_stock_walk_would)
{
	load_records(0);
	space.changing = true;
	space.locked = true;
	walk_at_event(CACHED, FUNC + 8);
	EXPECT_TRUE(has_both_records());
	EXPECT_EQ(2, chain.unchecked);
}

TEST_F(each, with_no_mappings_a_record_must_still_look_like_one)
{
	const u64 data = STACK + 4 * PAGE_SIZE, words[] = { 1, data, 0x12340000, ROOT_RA };

	load_records(0);
	space.locked = true;
	/* A small number, a pointer to data, one to nothing, and a second return address */
	for (int i = 0; i < 4; i++) {
		poke_record(SP, i == 3 ? ROOT_RA : 0, words[i]);
		walk_at_event(CACHED, FUNC + 8);
		EXPECT_EQ(1, chain.count);
	}

	/* The last record of a true chain can hold anything for a frame pointer. */
	poke_record(SP, SP + 64, ROOT_RA);
	poke_record(SP + 64, 0x12340000, data);
	walk_at_event(CACHED, FUNC + 8);
	EXPECT_EQ(2, chain.count);
}

/* Go's clone() leaves the new thread with its maker's frame pointer. */
TEST(with_no_mappings_a_walk_ends_at_the_start_of_a_thread)
{
	u64 start;

	process_begin(&eh_abi_arm64);
	load_records(0);
	start = img.text + BARE + 4;
	/* blr x0; mov w0, #111; mov x8, #__NR_exit; svc #0 */
	poke(start - 4, 0x52800de0d63f0000);
	poke(start + 4, 0xd4000001d2800ba8);
	poke_record(SP, SP + EH_LONG_STEP + 16, start);
	poke_record(SP + EH_LONG_STEP + 16, 0, poke_call(ROOT_RA));
	for (int locked = 0; locked < 2; locked++) {
		space.locked = locked;
		walk_at_event(UNCACHED, FUNC + 8);
		EXPECT_EQ(2, chain.count);
		EXPECT_EQ(start, chain.ips[1]);
	}
}

TEST(with_no_mappings_a_goroutine_keeps_its_root)
{
	u64 goexit;

	process_begin(&eh_abi_arm64);
	load_records(0);
	goexit = img.text + BARE + 4;
	/* mov x0, x0; bl */
	poke(goexit - 4, 0x94000010aa0003e0);
	poke_record(SP + 16, 0, goexit);
	space.locked = true;
	walk_at_event(UNCACHED, FUNC + 8);
	EXPECT_EQ(3, chain.count);
	EXPECT_EQ(goexit, chain.ips[2]);
}

/* The frame has a table and no record, so the frame pointer is its caller's. */
TEST_F(each, a_caller_whose_mapping_cannot_be_looked_up_is_not_skipped)
{
	const u64 other = 0x10000000;

	load_cycle(1, 0, 0);
	map_pages(other, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	walk(FUNC);
	poke(SP, poke_call(other + 8));
	regs.val[abi->fp] = SP + 32;
	poke_record(SP + 32, 0, poke_call(ROOT_RA));
	space.locked = true;
	walk_at_event(CACHED, FUNC);
	ASSERT_EQ(3, chain.count);
	EXPECT_EQ(other + 8, chain.ips[1]);
}

/* The first frame's mapping cannot be looked up. The next is sound, but has no true record. */
TEST_F(each, an_earlier_failure_does_not_lift_the_checks)
{
	const u64 other = 0x10000000;

	load_records(0);
	map_pages(other, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	poke_record(SP, SP + 64, poke_call(img.text + BARE + 8));
	poke_record(SP + 64, 0, poke_call(STACK + 4 * PAGE_SIZE));
	space.failing_lookup = other;
	walk_at_event(CACHED, other - img.text);
	EXPECT_TRUE(chain.lacked & EH_LACKED_MAPPINGS);
	EXPECT_EQ(2, chain.count);
}

TEST_F(each, frame_records_go_on_when_the_budget_is_gone)
{
	load_records(0);
	for (unsigned int i = 0; i < 2 * MAX_FRAMES; i++)
		poke_record(SP + 2 * i * word, SP + 2 * (i + 1) * word,
			    poke_call(img.text + BARE + 8 * (i % 256 + 1)));
	walk_at_event(UNCACHED, BARE);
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
	walk_at_event(UNCACHED, FUNC + 8);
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

TEST_HARNESS_MAIN
