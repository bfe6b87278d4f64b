// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping: which row is used, how a walk ends, and the frame pointer.
 */
#include "unit.h"

#define SECOND		(FUNC + 64)
#define BARE		1024	/* code with no FDE */

/* A frame of two words: the frame pointer, then the return address. */
#define RECORD		DW_CFA_def_cfa_offset, 2 * word, DW_CFA_offset + abi->fp, 2, \
			DW_CFA_offset + ra, 1

static void poke_record(u64 addr, u64 fp, u64 return_address)
{
	poke(addr, fp);
	poke(addr + word, return_address);
}

/* Put "call ." or "bl ." in front of @addr. */
static void poke_call(u64 addr)
{
	if (abi == &eh_abi_arm64)
		poke_bytes(addr - 4, CODE(0, 0, 0, 0x94));
	else
		poke_bytes(addr - 5, CODE(0xe8, 0, 0, 0, 0));
}

/* FUNC, which is a signal frame if @signal, returns to SECOND + @offset. */
static int walk_through_second(bool signal, int offset, struct code insns)
{
	struct cie cie = cie_default(abi);

	NEW_IMAGE();
	image_fde(&img, SECOND, 64, insns);
	cie.augmentation = signal ? "zRS" : "zR";
	image_cie(&img, cie);
	image_fde(&img, FUNC, 16, CODE(RECORD));
	load();
	poke_record(SP, 0, img.text + SECOND + offset);
	poke_record(SP + 2 * word, 0, ROOT_RA);
	walk(FUNC);
	return chain.end == -ENODATA ? (int)chain.count : chain.end;
}

TEST_F(each, a_return_address_takes_the_row_before_it)
{
	struct code ends_at_8 = CODE(RECORD, DW_CFA_advance_loc + 8, DW_CFA_undefined, ra);

	EXPECT_EQ(3, walk_through_second(false, 8, ends_at_8));
	EXPECT_EQ(2, walk_through_second(false, 9, ends_at_8));
	EXPECT_EQ(3, walk_through_second(false, 64, CODE(RECORD)));
	EXPECT_EQ(-ENOENT, walk_through_second(false, 0, CODE(RECORD)));
}

TEST_F(each, an_interrupted_address_takes_its_own_row)
{
	struct code ends_at_8 = CODE(RECORD, DW_CFA_advance_loc + 8, DW_CFA_undefined, ra);

	EXPECT_EQ(2, walk_through_second(true, 8, ends_at_8));
	EXPECT_EQ(3, walk_through_second(true, 0, ends_at_8));
}

TEST_F(each, a_signal_fde_may_start_at_the_return_address)
{
	struct cie cie = cie_default(abi);

	image_fde(&img, FUNC, 16, CODE(RECORD));
	cie.augmentation = "zRS";
	image_cie(&img, cie);
	image_fde(&img, SECOND, 16, CODE(RECORD));
	load();
	poke_record(SP, 0, img.text + SECOND);
	poke_record(SP + 2 * word, 0, ROOT_RA);
	EXPECT_EQ(-ENODATA, walk(FUNC));
	EXPECT_EQ(3, chain.count);
}

TEST_F(each, a_call_through_null_is_not_a_clean_end)
{
	struct cie cie = cie_default(abi);

	cie.augmentation = "zRS";
	load_function_of(cie, CODE(RECORD));
	poke_record(SP, 0, 0);
	EXPECT_EQ(-ENOEXEC, walk(FUNC));
}

TEST_F(each, only_code_is_reported)
{
	load_function(CODE(RECORD));
	poke_record(SP, 0, img.hdr);
	EXPECT_EQ(-ENOEXEC, walk(FUNC));
	EXPECT_EQ(1, chain.count);
	poke_record(SP, 0, U64_MAX);
	EXPECT_EQ(-ENOEXEC, walk(FUNC));
	poke_record(SP, 0, 0);
	EXPECT_EQ(-ENODATA, walk(FUNC));
	EXPECT_EQ(1, chain.count);
}

TEST_F(each, a_step_must_change_something)
{
	/* Once in a packed row, and once in a general one. */
	int reg;

	for (reg = 3; reg >= 0; reg -= 3) {
		load_function(CODE(DW_CFA_def_cfa_offset, 0, DW_CFA_offset + ra, 0,
				   DW_CFA_offset + reg, 1));
		poke(SP, img.text + FUNC + 1);
		EXPECT_EQ(-ELOOP, walk(FUNC + 1));
		EXPECT_EQ(1, chain.count);
		poke(SP, ROOT_RA);
		EXPECT_TRUE(reaches_root(FUNC + 1));
	}
}

TEST_F(each, a_saved_register_can_hold_the_next_cfa)
{
	image_fde(&img, FUNC, 64, CODE(RECORD, DW_CFA_offset + 3, 5));
	image_fde(&img, SECOND, 64, CODE(DW_CFA_def_cfa, 3, word, DW_CFA_offset + ra, 1));
	load();
	poke_record(SP, 0, img.text + SECOND + 1);
	poke(SP - 3 * word, SP - 512);
	poke(SP - 512, ROOT_RA);
	EXPECT_EQ(-ENODATA, walk(FUNC));
	EXPECT_EQ(3, chain.count);
}

/* Found by the fuzzer: the straight path read past the end of the registers. */
TEST_F(each, a_cached_cfa_may_be_in_a_register_that_is_not_tracked)
{
	load_function(CODE(RECORD, DW_CFA_def_cfa_register, 100));
	EXPECT_EQ(-ENXIO, walk(FUNC));
}

/* Rows on both sides of what can be packed must restore the same way. */
TEST_F(each, random_saves_are_restored)
{
	int round, reg, slots[EH_NR_REGS];

	srandom(1);
	for (round = 0; round < 200; round++) {
		NEW_IMAGE();
		image_fde_begin(&img, FUNC, 64);
		for (reg = 0; reg < abi->ip; reg++) {
			bool saved = reg != abi->sp && reg != ra && random() % abi->ip < 4;

			slots[reg] = saved ? 2 + random() % 14 : 0;
			if (saved)
				image_code(&img, CODE(DW_CFA_offset + reg, slots[reg]));
		}
		image_fde_end(&img);
		load();

		ASSERT_EQ(0, step(FUNC));
		regs.val[abi->sp] += pushed;
		regs.val[ra] = UNKNOWN;
		for (reg = 0; reg < abi->ip; reg++)
			ASSERT_EQ(slots[reg] ? WORD_AT(SP + pushed - slots[reg] * word) :
					       regs.val[reg], caller_reg(reg));
	}
}

/* BARE has a frame record at SP + 32, and was called from SECOND. */
static void load_bare(struct code second)
{
	NEW_IMAGE();
	image_fde(&img, SECOND, 64, second);
	load();
	regs.val[abi->fp] = SP + 32;
	poke_record(SP + 32, SP + 32 + 2 * word, img.text + SECOND + 8);
	poke_record(SP + 32 + 2 * word, 0, ROOT_RA);
	poke_call(img.text + SECOND + 8);
}

TEST_F(each, tables_take_over_after_a_frame_pointer)
{
	load_bare(CODE(RECORD));
	EXPECT_EQ(-ENODATA, walk(BARE));
	EXPECT_EQ(3, chain.count);
	load_bare(CODE(RECORD, DW_CFA_val_offset, 3, 0));
	EXPECT_EQ(-ENODATA, walk(BARE));
	EXPECT_EQ(3, chain.count);
}

TEST_F(each, a_frame_pointer_step_loses_the_other_registers)
{
	load_bare(CODE(RECORD, DW_CFA_def_cfa_register, 3));
	regs.val[3] = SP + 32 + 2 * word;
	EXPECT_EQ(-ENXIO, walk(BARE));
	EXPECT_EQ(2, chain.count);
}

TEST_F(each, a_frame_pointer_is_doubted)
{
	load_bare(CODE(RECORD));
	regs.val[abi->fp] = SP + 33;
	EXPECT_EQ(-ERANGE, walk(BARE));
	regs.val[abi->fp] = STACK + STACK_SIZE;
	EXPECT_EQ(-ERANGE, walk(BARE));

	regs.val[abi->fp] = SP + 32;
	regs.val[abi->sp] = SP + 64;
	EXPECT_EQ(-ERANGE, walk(BARE));

	/* A pointer to code, but not to just after a call. */
	regs.val[abi->sp] = SP;
	poke(SP + 32 + word, img.text + SECOND + 32);
	EXPECT_EQ(-ERANGE, walk(BARE));
	EXPECT_EQ(1, chain.count);
}

/* As in Go's crosscall2(). */
TEST_F(each, a_record_one_word_under_another_is_passed_over)
{
	load_bare(CODE(RECORD));
	regs.val[abi->fp] -= word;
	poke(SP + 32 - word, SP + 32);
	EXPECT_EQ(-ENODATA, walk(BARE));
	EXPECT_EQ(3, chain.count);
	EXPECT_EQ(img.text + SECOND + 8, chain.ips[1]);
}

TEST_F(each, frame_records_may_not_form_a_loop)
{
	load_bare(CODE(RECORD));
	poke_record(SP + 32, SP + 32, img.text + BARE + 8);
	EXPECT_EQ(-ERANGE, walk(BARE));
	EXPECT_EQ(2, chain.count);
}

TEST_F(each, a_bad_table_does_not_fall_back)
{
	load_bare(CODE(DW_CFA_restore_state));
	EXPECT_EQ(-EINVAL, walk(SECOND));
	EXPECT_EQ(1, chain.count);
}

TEST(arm64_strips_signatures_and_tags)
{
	process_begin(&eh_abi_arm64);
	load_function(CODE(DW_CFA_AARCH64_negate_ra_state, DW_CFA_advance_loc + 4, RECORD));
	regs.val[ra] |= 0x2aULL << 48;
	regs.val[abi->sp] |= 0x0bULL << 56;
	poke_record(SP, 0, regs.val[ra]);
	EXPECT_TRUE(reaches_root(FUNC));
	EXPECT_TRUE(reaches_root(FUNC + 4));
}

TEST(x86_64_plt_keeps_its_caller)
{
	/* jmp *disp(%rip); push $1; jmp .plt */
	process_begin(&eh_abi_x86_64);
	load();
	poke_bytes(img.text + BARE,
		   CODE(0xff, 0x25, 1, 2, 3, 4, 0x68, 1, 0, 0, 0, 0xe9, 1, 2, 3, 4));
	EXPECT_TRUE(reaches_root(BARE));
	EXPECT_TRUE(reaches_root(BARE + 6));
	regs.val[abi->sp] -= 8;
	EXPECT_TRUE(reaches_root(BARE + 11));
}

TEST(x86_64_stub_at_the_end_of_a_mapping)
{
	/* ret */
	process_begin(&eh_abi_x86_64);
	load();
	poke_bytes(img.text + PAGE_SIZE - 1, CODE(0xc3));
	EXPECT_TRUE(reaches_root(PAGE_SIZE - 1));
}

TEST_HARNESS_MAIN
