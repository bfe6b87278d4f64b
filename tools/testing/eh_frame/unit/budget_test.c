// SPDX-License-Identifier: GPL-2.0
/*
 * The work budget, and the rows that a walk with no cache keeps to save it.
 */
#include "unit.h"

#define TABLE_BUDGET	(EH_BUDGET - EH_BUDGET_RESERVE)

TEST_F(each, limit_on_the_budget)
{
	struct eh_reader reader;
	int spent = 0;

	eh_reader_open(&reader, EH_MAY_FAULT);
	while (!eh_charge(&reader, 1))
		spent++;
	EXPECT_EQ(EH_BUDGET - EH_BUDGET_RESERVE, spent);
	EXPECT_EQ(EH_OVER_BUDGET, eh_charge(&reader, EH_BUDGET));

	/* What tables were refused has not come out of the reserve. */
	while (!eh_spend(&reader, 1, 0))
		spent++;
	EXPECT_EQ(EH_BUDGET, spent);
	EXPECT_EQ(EH_OVER_BUDGET, eh_charge(&reader, 0));
}

TEST_F(each, limit_on_a_slice)
{
	struct eh_reader reader;

	eh_reader_open(&reader, EH_MAY_FAULT);
	EXPECT_EQ(0, eh_charge(&reader, EH_BUDGET_SLICE));
	EXPECT_EQ(0, task.work.reschedules);
	EXPECT_EQ(0, eh_charge(&reader, 1));
	EXPECT_EQ(1, task.work.reschedules);

	task.killed = true;
	EXPECT_EQ(0, eh_charge(&reader, EH_BUDGET_SLICE));
	EXPECT_EQ(EH_KILLED, eh_charge(&reader, 1));
	EXPECT_EQ(EH_KILLED, eh_charge(&reader, 0));
}

TEST_F(each, a_walk_that_runs_out_keeps_its_frames_and_rows)
{
	unsigned int first;

	load_cycle(16, TABLE_BUDGET / 10, 16);
	walk_with(CACHED, ROOT);
	EXPECT_EQ(EH_OVER_BUDGET, walk_with(CACHED, FUNC));
	first = chain.count;
	EXPECT_LT(4, first);
	EXPECT_GE(10, first);
	EXPECT_LE(TABLE_BUDGET / EH_BUDGET_SLICE - 1, task.work.reschedules);

	walk_with(CACHED, FUNC);
	EXPECT_LT(first, chain.count);
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC));
}

TEST_F(each, expressions_are_paid_for_each_time_they_run)
{
	/* Each frame is its own caller, further up the stack. */
	NEW_IMAGE(.frames_size = 2 * EH_MAX_EXPR_SIZE);
	image_fde_begin(&img, FUNC, 64);
	image_code(&img, CODE(DW_CFA_def_cfa_offset, 16, DW_CFA_val_expression, ra));
	image_leb(&img, EH_MAX_EXPR_SIZE, false);
	image_code(&img, CODE(DW_OP_regx, abi->ip));
	memset(image_byte(&img, img.at), DW_OP_nop, EH_MAX_EXPR_SIZE - 2);
	img.at += EH_MAX_EXPR_SIZE - 2;
	image_fde_end(&img);
	load();
	EXPECT_EQ(EH_OVER_BUDGET, walk_with(CACHED, FUNC + 8));
	EXPECT_GE(1 + EH_BUDGET / EH_MAX_EXPR_SIZE, chain.count);
}

TEST_F(each, a_fatal_signal_stops_only_a_long_walk)
{
	load_cycle(1, 0, 8);
	walk(FUNC);
	task.killed = true;
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC + 1));

	load_cycle(1, EH_BUDGET_SLICE, 8);
	walk(ROOT);
	task.killed = true;
	EXPECT_EQ(EH_KILLED, walk_with(CACHED, FUNC));
}

/* Each frame's return address is in a page of its own, which is in swap. */
static int walk_swapped_stack(unsigned int pages)
{
	static u8 needed[EH_MAX_WAITS + 1];
	const u64 stack = 0x20000000;

	NEW_IMAGE();
	image_fde(&img, FUNC, 64, CODE(DW_CFA_def_cfa_offset, 0x80, PAGE_SIZE >> 7,
				       DW_CFA_offset + ra, 1));
	load();
	map_pages(stack, pages, 0, EH_MAP_READ)->faults_needed = memset(needed, 1, sizeof(needed));
	for (unsigned int i = 1; i <= pages; i++)
		poke(stack + i * PAGE_SIZE - word, i < pages ? img.text + FUNC + 8 : ROOT_RA);
	regs.val[abi->sp] = stack;
	space.faults_wait = true;
	return walk_with(CACHED, FUNC);
}

TEST_F(each, limit_on_waits)
{
	EXPECT_EQ(EH_OUTERMOST, walk_swapped_stack(EH_MAX_WAITS));
	EXPECT_EQ(EH_OVER_BUDGET, walk_swapped_stack(EH_MAX_WAITS + 1));
	EXPECT_EQ(EH_MAX_WAITS, task.work.faults);
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, FUNC));
}

TEST_F(each, a_deep_stack_fills_the_chain_with_or_without_a_cache)
{
	load_cycle(30, 32, 2 * MAX_FRAMES);
	EXPECT_EQ(EH_FULL, walk(FUNC));
}

TEST_F(each, a_walk_with_no_cache_makes_no_row_twice)
{
	load_cycle(30, 32, 90);
	EXPECT_EQ(EH_OUTERMOST, walk_with(UNCACHED, FUNC));
	EXPECT_EQ(2 + 30, chain.misses);
	walk_with(UNCACHED, FUNC);
	EXPECT_EQ(2 + 30, chain.misses);
}

TEST_HARNESS_MAIN
