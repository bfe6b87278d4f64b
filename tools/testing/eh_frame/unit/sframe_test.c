// SPDX-License-Identifier: GPL-2.0
/*
 * SFrame sections that no toolchain at hand writes, and tables that are registered.
 * The "sframe" suite judges those that binutils write.
 */
#include "unit.h"

/* An FRE's byte of information: its CFA is from sp, and it has @count words of one byte. */
#define FROM_SP(count)	(1 | (count) << 1)
#define FRES(count, ...)	.nr_fres = (count), .fres = CODE(__VA_ARGS__)

/* sub $40, %rsp at the first byte, and add $40, %rsp at the 32nd. */
#define FRAME_OF_48	FRES(3, 0, FROM_SP(1), 8, 4, FROM_SP(1), 48, 36, FROM_SP(1), 8)

static void begin(u8 version, u8 flags, struct sframe_function function)
{
	function.offset = BARE;
	function.size = 64;
	process_begin(&eh_abi_x86_64);
	NEW_IMAGE(SFRAME_ROOM);
	image_sframe(&img, version, flags, &function, 1);
}

static bool has_frame_of_48(void)
{
	load();
	regs.val[abi->sp] = SP - 40;
	return reaches_root(BARE + 4) && reaches_root(BARE + 35);
}

TEST(both_versions_give_rows_with_either_kind_of_address)
{
	for (int i = 0; i < 4; i++) {
		begin(2 + i / 2, SFRAME_SORTED | i % 2 * SFRAME_PC_RELATIVE,
		      (struct sframe_function){ FRAME_OF_48 });
		EXPECT_TRUE(has_frame_of_48());
		regs.val[abi->sp] = SP;
		EXPECT_TRUE(reaches_root(BARE + 3));
		EXPECT_TRUE(reaches_root(BARE + 36));
		EXPECT_EQ(EH_NO_TABLE, walk(BARE + 64));
	}
}

TEST(other_versions_give_no_row)
{
	for (int version = 1; version <= 4; version += 3) {
		begin(version, SFRAME_SORTED, (struct sframe_function){ FRAME_OF_48 });
		EXPECT_FALSE(has_frame_of_48());
		EXPECT_EQ(EH_NO_TABLE, chain.end);
		EXPECT_EQ(1, chain.count);
	}
}

TEST(with_analysis_off_a_bad_fde_gives_way_to_sframe_before_the_frame_pointer)
{
	begin(2, SFRAME_SORTED, (struct sframe_function){ FRAME_OF_48 });
	image_fde(&img, FUNC, 64, NO_CODE);
	image_fde(&img, BARE, 64, CODE(DW_CFA_high_user));
	load();
	task.analyses = false;
	poke(SP, poke_call(img.text + BARE + 8));
	poke(SP + 48, ROOT_RA);
	/* The frame pointer leads to a record that an earlier call has left. */
	regs.val[abi->fp] = SP + 16;
	poke_record(SP + 16, 0, img.text + BARE + 8);
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(3, chain.count);
}

TEST(an_empty_section_gives_no_row)
{
	begin(2, SFRAME_SORTED, (struct sframe_function){ FRAME_OF_48 });
	image_sframe(&img, 2, SFRAME_SORTED, &(struct sframe_function){}, 0);
	EXPECT_FALSE(has_frame_of_48());
	EXPECT_EQ(EH_NO_TABLE, chain.end);
}

TEST(sections_that_were_joined_or_not_sorted_hand_the_frame_on)
{
	for (int joined = 0; joined < 2; joined++) {
		begin(3, joined * SFRAME_SORTED, (struct sframe_function){ FRAME_OF_48 });
		/* The next input starts with the magic number. */
		*image_byte(&img, round_up(img.sframe_end, 8)) = 0xe2;
		img.sframe_end += 32 * joined;
		EXPECT_FALSE(has_frame_of_48());
		EXPECT_EQ(EH_BAD_TABLE, chain.end);

		regs.val[abi->fp] = SP + 64;
		poke_record(SP + 64, 0, ROOT_RA);
		EXPECT_TRUE(reaches_root(BARE + 4));
	}
}

TEST(a_segment_may_end_in_padding)
{
	begin(3, SFRAME_SORTED, (struct sframe_function){ FRAME_OF_48 });
	img.sframe_end += 32;
	EXPECT_TRUE(has_frame_of_48());
}

TEST(an_empty_fde_does_not_hide_the_function_that_starts_there)
{
	const struct sframe_function functions[] = {
		{ .offset = BARE, .size = 64, FRAME_OF_48 },
		{ .offset = BARE, FRES(1, 0, FROM_SP(1), 8) },
	};

	for (int version = 2; version <= 3; version++) {
		begin(version, SFRAME_SORTED, functions[0]);
		image_sframe(&img, version, SFRAME_SORTED, functions, ARRAY_SIZE(functions));
		EXPECT_TRUE(has_frame_of_48());
	}
}

TEST(an_fde_with_no_rows_is_outermost_from_version_3)
{
	for (int version = 2; version <= 3; version++) {
		begin(version, SFRAME_SORTED, (struct sframe_function){ .fres = NO_CODE });
		load();
		EXPECT_EQ(version == 3 ? EH_OUTERMOST : EH_NO_TABLE, walk(BARE + 8));
	}
}

/* This is what GNU ld 2.46 writes for .plt.got. */
TEST(a_repeated_stub_starts_with_nothing_pushed)
{
	begin(3, SFRAME_SORTED, (struct sframe_function){
		.info = 0x10, .block = 8, FRES(1, 0, FROM_SP(1), 16),
	});
	load();
	EXPECT_TRUE(reaches_root(BARE + 8));
}

TEST(a_repeated_block_has_the_same_rows_each_time)
{
	begin(2, SFRAME_SORTED, (struct sframe_function){
		.info = 0x10, .block = 16, FRES(2, 0, FROM_SP(1), 8, 11, FROM_SP(1), 16),
	});
	load();
	EXPECT_TRUE(reaches_root(BARE + 32 + 10));
	regs.val[abi->sp] = SP - 8;
	EXPECT_TRUE(reaches_root(BARE + 32 + 11));
}

TEST(a_row_with_no_words_is_the_outermost)
{
	begin(3, SFRAME_SORTED, (struct sframe_function){ FRES(1, 0, FROM_SP(0)) });
	load();
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(1, chain.count);
}

/* The CFA is *(rbp - 8), the return address is in its usual place, and rbp is *(rbp + 0). */
TEST(a_flexible_row_finds_a_realigned_frame)
{
	begin(3, SFRAME_SORTED, (struct sframe_function){
		.type = 1, FRES(1, 0, FROM_SP(5), 6 << 3 | 3, -8, 0, 6 << 3 | 3, 0),
	});
	load();
	regs.val[abi->sp] = SP - 256;
	regs.val[abi->fp] = SP - 64;
	poke(SP - 72, SP + 8);
	EXPECT_TRUE(reaches_root(BARE));
}

/* The caller's CFA is in rbx, which the function may have changed. */
TEST(a_step_by_sframe_loses_the_other_registers)
{
	begin(2, SFRAME_SORTED, (struct sframe_function){ FRAME_OF_48 });
	image_fde(&img, FUNC, 64, CODE(DW_CFA_def_cfa, 3, 8));
	load();
	poke(SP, img.text + FUNC + 8);
	poke(SP + 64, ROOT_RA);
	regs.val[3] = SP + 64;
	EXPECT_EQ(EH_UNKNOWN_REGISTER, walk(BARE));
	EXPECT_EQ(2, chain.count);
}

TEST(sframe_takes_a_frame_that_eh_frame_fails_on)
{
	begin(2, SFRAME_SORTED, (struct sframe_function){ FRAME_OF_48 });
	image_fde(&img, BARE, 64, CODE(DW_CFA_def_cfa_offset, 120));
	EXPECT_TRUE(has_frame_of_48());
}

#define JIT	0x50000000ULL

/* Register a CIE with @initial as its instructions, and an FDE for 64 bytes at JIT. */
static void register_records(struct code initial, struct code insns)
{
	const u64 cie = JIT + 1024, fde = cie + 32;

	map_pages(JIT, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	poke_bytes(cie, CODE(28, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x80 - word, ra, 1, 0x1b));
	poke_bytes(cie + 17, initial);
	poke_bytes(fde, CODE(28, 0, 0, 0, 36, 0, 0, 0, 0xd8, 0xfb, 0xff, 0xff, 64, 0, 0, 0, 0));
	poke_bytes(fde + 17, insns);
	space.registered.id++;
	space.registered.table = (struct unwind_table){
		.format = UNWIND_TABLE_EH_FRAME, .code_start = JIT, .code_size = 32,
		.table_start = cie, .table_size = 64,
	};
}

TEST_F(each, registered_records_give_rows_within_their_range)
{
	load();
	register_records(cie_default(abi).insns, CODE(RECORD));
	poke_record(SP, 0, ROOT_RA);
	EXPECT_TRUE(reaches_root(JIT + 31 - img.text));
	EXPECT_EQ(EH_NO_TABLE, walk(JIT + 32 - img.text));
}

/* This is how LuaJIT registers its code. */
TEST_F(each, a_registered_fde_with_no_rules_is_no_table)
{
	load();
	register_records(NO_CODE, NO_CODE);
	EXPECT_EQ(EH_NO_TABLE, walk(JIT + 8 - img.text));
	EXPECT_EQ(1, chain.count);
}

TEST_HARNESS_MAIN
