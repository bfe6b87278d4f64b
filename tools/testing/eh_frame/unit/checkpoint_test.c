// SPDX-License-Identifier: GPL-2.0
/*
 * Long FDEs, which a run takes up at the nearest checkpoint.
 */
#include "unit.h"

#define ROWS		60
#define ELSEWHERE	0x4000000
#define FDE_HEADER	17

/* Each is about half of a stride, so the FDE is several times an immediate walk's budget. */
#define ROW_SIZE	(EH_CHECKPOINT_STRIDE / 2 - 3)

static u64 offset_of_row(unsigned int row)
{
	return FUNC + 4 * row;
}

/* Row n has a frame of n + 1 words. Each row's instructions end with @detour. */
static void load_long(struct code first, struct code detour)
{
	NEW_IMAGE(.frames_size = 1024 + ROWS * (ROW_SIZE + 16));
	image_fde_begin(&img, FUNC, 4 * ROWS);
	image_code(&img, first);
	image_code(&img, CODE(DW_CFA_offset + ra, 1));
	for (unsigned int row = 0; row < ROWS; row++) {
		image_put(&img, DW_CFA_def_cfa_offset, 1);
		image_leb(&img, (row + 1) * word, false);
		image_code(&img, detour);
		img.at += ROW_SIZE;
		if (detour.size)
			image_put(&img, DW_CFA_restore_state, 1);
		image_put(&img, DW_CFA_advance_loc + 4 / img.cie.code_align, 1);
	}
	image_fde_end(&img);
	load();
	walk_with(CACHED, ROOT);
}

/* Only the right row finds the root function. */
static bool is_whole(int (*walk_from)(enum caching, u64), unsigned int row, u64 bias)
{
	bool whole;

	poke(SP, 0);
	poke(SP + row * word, ROOT_RA + bias);
	whole = walk_from(CACHED, offset_of_row(row) + bias) == EH_OUTERMOST && chain.count == 2;
	poke(SP + row * word, 0);
	return whole;
}

TEST_F(each, after_one_fetch_every_row_can_be_made_at_the_event)
{
	load_long(NO_CODE, NO_CODE);
	ASSERT_FALSE(is_whole(walk_at_event, ROWS - 1, 0));
	for (unsigned int row = 0; row < ROWS; row++) {
		EXPECT_TRUE(is_whole(walk_at_event, row, 0));
		EXPECT_GT(2 * EH_CHECKPOINT_STRIDE, chain.spent);
	}
}

TEST_F(each, a_fetch_leaves_them_beyond_its_own_address)
{
	load_long(NO_CODE, NO_CODE);
	ASSERT_FALSE(is_whole(walk_at_event, ROWS / 4, 0));
	for (unsigned int row = ROWS; row--;)
		EXPECT_TRUE(is_whole(walk_at_event, row, 0));
}

TEST_F(each, they_serve_another_process)
{
	load_long(NO_CODE, NO_CODE);
	ASSERT_TRUE(is_whole(walk_with, ROWS - 1, 0));

	space_rename();
	space_unmap(0, STACK);
	load_elf(img.file, img.size, 1, ELSEWHERE);
	EXPECT_TRUE(is_whole(walk_at_event, ROWS - 2, ELSEWHERE));
}

/* Nearly all of each stride is run while a row is remembered, and with a wrong CFA. */
TEST_F(each, none_is_taken_while_a_row_is_remembered)
{
	load_long(NO_CODE, CODE(DW_CFA_remember_state, DW_CFA_def_cfa_offset, 0));
	ASSERT_TRUE(is_whole(walk_with, ROWS - 1, 0));
	for (unsigned int row = 0; row < ROWS; row++)
		EXPECT_TRUE(is_whole(walk_at_event, row, 0));
}

TEST_F(each, with_a_row_remembered_all_along_each_run_starts_at_the_top)
{
	load_long(CODE(DW_CFA_remember_state), NO_CODE);
	for (unsigned int row = ROWS; row--;) {
		EXPECT_TRUE(is_whole(walk_with, row, 0));
		EXPECT_LT(row * ROW_SIZE, chain.spent);
	}
}

TEST_F(each, so_does_each_after_the_location_has_been_set)
{
	u64 field;
	u32 func;

	load_long(CODE(DW_CFA_set_loc, 0, 0, 0, 0), NO_CODE);
	field = img.entries[1].fde + FDE_HEADER + 1;
	func = img.text + FUNC - field;
	poke_bytes(field, CODE(func, func >> 8, func >> 16, func >> 24));
	ASSERT_TRUE(is_whole(walk_with, ROWS - 1, 0));
	EXPECT_TRUE(is_whole(walk_with, ROWS - 2, 0));
	EXPECT_LT((ROWS - 2) * ROW_SIZE, chain.spent);
}

/* The FDE now ends in row 1, a few bytes before the end of the detour that put off a checkpoint. */
TEST_F(each, one_from_before_a_rewrite_does_not_lead_out_of_the_fde)
{
	const u32 length = FDE_HEADER - sizeof(length) + EH_CHECKPOINT_STRIDE + 1;

	load_long(NO_CODE, CODE(DW_CFA_remember_state));
	ASSERT_TRUE(is_whole(walk_with, ROWS - 1, 0));
	poke_bytes(img.entries[1].fde, CODE(length & 0xff, length >> 8, 0, 0));
	poke(SP + word, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, offset_of_row(ROWS - 2)));
	EXPECT_EQ(2, chain.count);
}

TEST_HARNESS_MAIN
