// SPDX-License-Identifier: GPL-2.0
/*
 * Each call frame instruction, by its effect on the caller's registers. The
 * data alignment is minus a word, and 0x7e is -2 as a signed LEB128.
 */
#include "unit.h"

#define CFA		(SP + pushed)
#define SAVED(n)	WORD_AT(CFA + (n) * (int)word)

/* The caller's register 3, from the start of a function with these instructions. */
#define REG_3(...)	reg_3(CODE(__VA_ARGS__))

static u64 reg_3(struct code insns)
{
	load_function(insns);
	return step(FUNC) ? 0 : caller_reg(3);
}

/* Where the CFA is, if the return address is in register 2. */
#define CFA_OF(...)	cfa_of(CODE(DW_CFA_register, ra, 2, __VA_ARGS__))

static u64 cfa_of(struct code insns)
{
	load_function(insns);
	regs.val[2] = ROOT_RA;
	return step(FUNC) ?: caller_reg(abi->sp);
}

TEST_F(each, registers_keep_their_values_by_default)
{
	EXPECT_EQ(IN_REG(3), REG_3(DW_CFA_nop, DW_CFA_GNU_args_size, 0x8e, 0x7e));
	EXPECT_EQ(CFA, caller_reg(abi->sp));
	EXPECT_EQ(ROOT_RA, caller_ip());
	EXPECT_EQ(UNKNOWN, caller_reg(ra));
}

TEST_F(each, offset_rules)
{
	EXPECT_EQ(SAVED(-2), REG_3(DW_CFA_offset + 3, 2));
	EXPECT_EQ(SAVED(-130), REG_3(DW_CFA_offset_extended, 3, 0x82, 1));
	EXPECT_EQ(SAVED(2), REG_3(DW_CFA_offset_extended_sf, 3, 0x7e));
	EXPECT_EQ(SAVED(5), REG_3(DW_CFA_GNU_negative_offset_extended, 3, 5));
	EXPECT_EQ(CFA - 2 * word, REG_3(DW_CFA_val_offset, 3, 2));
	EXPECT_EQ(CFA + 2 * word, REG_3(DW_CFA_val_offset_sf, 3, 0x7e));
}

TEST_F(each, other_register_rules)
{
	EXPECT_EQ(IN_REG(1), REG_3(DW_CFA_register, 3, 1));
	EXPECT_EQ(UNKNOWN, REG_3(DW_CFA_undefined, 3));
	EXPECT_EQ(IN_REG(3), REG_3(DW_CFA_undefined, 3, DW_CFA_same_value, 3));
	EXPECT_EQ(SAVED(4), REG_3(DW_CFA_expression, 3, BLOCK(DW_OP_plus_uconst, 4 * word)));
	EXPECT_EQ(CFA + 9, REG_3(DW_CFA_val_expression, 3, BLOCK(DW_OP_plus_uconst, 9)));
}

TEST_F(each, rules_read_the_registers_from_before_the_step)
{
	EXPECT_EQ(IN_REG(1), REG_3(DW_CFA_register, 1, 3, DW_CFA_register, 3, 1));
	EXPECT_EQ(IN_REG(3), caller_reg(1));
}

TEST_F(each, a_rule_that_fails_loses_only_its_register)
{
	EXPECT_EQ(UNKNOWN, REG_3(DW_CFA_register, 3, 100));
	EXPECT_EQ(UNKNOWN, REG_3(DW_CFA_expression, 3, BLOCK(DW_OP_lit0)));
	EXPECT_EQ(UNKNOWN, REG_3(DW_CFA_val_expression, 3, BLOCK(DW_OP_piece)));
	EXPECT_EQ(UNKNOWN, REG_3(DW_CFA_val_offset, 3, 0x80, 0x80, 0x80, 0x80, 0x10));
}

TEST_F(each, vector_registers_are_ignored)
{
	EXPECT_EQ(IN_REG(3), REG_3(DW_CFA_offset_extended, 64 + 3, 2, DW_CFA_offset + 63, 1,
				   DW_CFA_restore + 63, DW_CFA_undefined, 0x83, 2));
}

TEST_F(each, restore_goes_back_to_the_cie)
{
	struct cie cie = cie_default(abi);

	EXPECT_EQ(IN_REG(3), REG_3(DW_CFA_offset + 3, 2, DW_CFA_restore + 3));
	EXPECT_EQ(IN_REG(3), REG_3(DW_CFA_offset + 3, 2, DW_CFA_restore_extended, 3));

	cie.insns = CODE(DW_CFA_def_cfa, abi->sp, word, DW_CFA_offset + ra, 1);
	load_function_of(cie, CODE(DW_CFA_undefined, ra, DW_CFA_restore + ra));
	regs.val[ra] = 0;
	EXPECT_TRUE(reaches_root(FUNC));
}

TEST_F(each, remembered_state_includes_the_cfa)
{
	EXPECT_EQ(SAVED(-2), REG_3(DW_CFA_offset + 3, 2, DW_CFA_remember_state, DW_CFA_undefined, 3,
				   DW_CFA_def_cfa, 1, 1, DW_CFA_restore_state));
}

TEST_F(each, cfa_rules)
{
	EXPECT_EQ(IN_REG(1) + 200, CFA_OF(DW_CFA_def_cfa, 1, 0xc8, 1));
	EXPECT_EQ(IN_REG(1) + 2 * word, CFA_OF(DW_CFA_def_cfa_sf, 1, 0x7e));
	EXPECT_EQ(IN_REG(1) + pushed, CFA_OF(DW_CFA_def_cfa_register, 1));
	EXPECT_EQ(SP + 48, CFA_OF(DW_CFA_def_cfa_offset, 48));
	EXPECT_EQ(SP - 3 * word, CFA_OF(DW_CFA_def_cfa_offset_sf, 3));
	EXPECT_EQ(IN_REG(1) + 5, CFA_OF(DW_CFA_def_cfa_expression, BLOCK(DW_OP_breg1, 5)));
	EXPECT_EQ((u64)EH_UNKNOWN_REGISTER, CFA_OF(DW_CFA_def_cfa_register, 100));
}

/* libdw refuses both, but libgcrypt and arm64's libmvec count on them. */
TEST_F(each, half_a_cfa_rule_after_an_expression)
{
	EXPECT_EQ(IN_REG(1) + 48, CFA_OF(DW_CFA_def_cfa_offset, 48, DW_CFA_def_cfa_expression,
					 BLOCK(DW_OP_lit0), DW_CFA_def_cfa_register, 1));
	EXPECT_EQ(SP + 16, CFA_OF(DW_CFA_def_cfa_expression, BLOCK(DW_OP_lit0),
				  DW_CFA_def_cfa_offset, 16));
}

/* gcc probes an SVE frame from x11, gives the CFA as sp + VG * n, and then means sp. */
TEST_F(each, an_expression_on_sp_makes_that_the_cfa_register)
{
	EXPECT_EQ(SP + 32, CFA_OF(DW_CFA_def_cfa_register, 1, DW_CFA_def_cfa_expression,
				  BLOCK(DW_OP_breg0 + abi->sp, 0), DW_CFA_def_cfa_offset, 32));
	EXPECT_EQ(IN_REG(1) + 32, CFA_OF(DW_CFA_def_cfa_register, 1, DW_CFA_def_cfa_expression,
					 BLOCK(DW_OP_breg3, 0), DW_CFA_def_cfa_offset, 32));
}

/* If the operands were run as instructions, they would be DW_CFA_restore_state. */
TEST(arm64_set_ra_state_has_two_operands)
{
	process_begin(&eh_abi_arm64);
	load_function(CODE(0x2b, DW_CFA_restore_state, 0xfc, DW_CFA_restore_state));
	EXPECT_TRUE(reaches_root(FUNC));
}

TEST_F(each, cfa_offset_has_32_bits)
{
	EXPECT_EQ(SP + S32_MAX, CFA_OF(DW_CFA_def_cfa_offset, 0xff, 0xff, 0xff, 0xff, 7));
	EXPECT_EQ((u64)EH_LIMIT, CFA_OF(DW_CFA_def_cfa_offset, 0x80, 0x80, 0x80, 0x80, 8));
}

TEST_F(each, a_row_starts_where_an_advance_leads)
{
	static const int starts[] = { 0, 4, 12, 12 + 2 * 258, 528 + 2 * 65537, 140000 };
	struct cie cie = cie_default(abi);
	int i;

	NEW_IMAGE(.text_size = 150000);
	cie.code_align = 2;
	image_cie(&img, cie);
	image_fde_begin(&img, FUNC, 141000);
	image_code(&img, CODE(DW_CFA_val_offset, 3, 0, DW_CFA_advance_loc + 2,
			      DW_CFA_val_offset, 3, 1, DW_CFA_advance_loc1, 4,
			      DW_CFA_val_offset, 3, 2, DW_CFA_advance_loc2, 2, 1,
			      DW_CFA_val_offset, 3, 3, DW_CFA_advance_loc4, 1, 0, 1, 0,
			      DW_CFA_val_offset, 3, 4, DW_CFA_set_loc));
	image_pointer(&img, cie.encoding, img.text + FUNC + 140000);
	image_code(&img, CODE(DW_CFA_val_offset, 3, 5));
	image_fde_end(&img);
	load();

	for (i = 1; i < ARRAY_SIZE(starts); i++) {
		ASSERT_EQ(0, step(FUNC + starts[i] - 1));
		EXPECT_EQ(CFA - (i - 1) * word, caller_reg(3));
		ASSERT_EQ(0, step(FUNC + starts[i]));
		EXPECT_EQ(CFA - i * word, caller_reg(3));
	}
}

TEST_F(each, an_advance_does_not_wrap)
{
	struct cie cie = cie_default(abi);

	cie.code_align = BIT_ULL(63);
	load_function_of(cie, CODE(DW_CFA_advance_loc + 2, DW_CFA_undefined, ra));
	EXPECT_TRUE(reaches_root(FUNC));
	cie.code_align = U64_MAX;
	load_function_of(cie, CODE(DW_CFA_advance_loc + 1, DW_CFA_undefined, ra));
	EXPECT_TRUE(reaches_root(FUNC));
}

TEST_F(each, set_loc_does_not_go_back)
{
	image_fde_begin(&img, FUNC, 64);
	image_code(&img, CODE(DW_CFA_advance_loc + 8, DW_CFA_set_loc));
	image_pointer(&img, img.cie.encoding, img.text + FUNC + 7);
	image_fde_end(&img);
	load();
	EXPECT_TRUE(reaches_root(FUNC + 7));
	EXPECT_EQ(EH_BAD_TABLE, walk(FUNC + 8));
}

TEST_F(each, opcodes_that_are_not_defined)
{
	int op;

	for (op = DW_CFA_val_expression + 1; op < DW_CFA_advance_loc; op++) {
		/* These two are DW_CFA_AARCH64_set_ra_state and negate_ra_state_with_pc. */
		bool signing = op == 0x2b || op == 0x2c || op == DW_CFA_AARCH64_negate_ra_state;
		bool valid = op == DW_CFA_GNU_args_size || (signing && abi == &eh_abi_arm64) ||
			     op == DW_CFA_GNU_negative_offset_extended;

		load_function(CODE(op, 0, 0));
		EXPECT_EQ(valid ? EH_OUTERMOST : EH_BAD_TABLE, walk(FUNC));
	}
}

TEST_F(each, instructions_that_are_cut_short)
{
	const struct code cases[] = {
		CODE(DW_CFA_offset + 3), CODE(DW_CFA_offset + 3, 0x80), CODE(DW_CFA_def_cfa, 1),
		CODE(DW_CFA_advance_loc4, 0, 0, 0), CODE(DW_CFA_set_loc, 0),
		CODE(DW_CFA_expression, 3, 2, DW_OP_nop), CODE(DW_CFA_restore_state),
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		load_function(cases[i]);
		EXPECT_EQ(EH_BAD_TABLE, walk(FUNC));
	}
}

static int walk_repeated(u8 before, u8 repeated, int count, u8 after)
{
	NEW_IMAGE();
	image_fde_begin(&img, FUNC, 64);
	image_put(&img, before, 1);
	while (count--)
		image_put(&img, repeated, 1);
	image_put(&img, after, 1);
	image_fde_end(&img);
	load();
	return walk(FUNC);
}

TEST_F(each, limit_on_remembered_states)
{
	EXPECT_EQ(EH_OUTERMOST, walk_repeated(0, DW_CFA_remember_state, EH_MAX_REMEMBERED, 0));
	EXPECT_EQ(EH_LIMIT, walk_repeated(0, DW_CFA_remember_state, EH_MAX_REMEMBERED + 1, 0));
}

TEST_F(each, limit_on_leb128_size)
{
	EXPECT_EQ(EH_OUTERMOST,
		  walk_repeated(DW_CFA_GNU_args_size, 0xff, EH_MAX_LEB128_SIZE - 1, 1));
	EXPECT_EQ(EH_LIMIT, walk_repeated(DW_CFA_GNU_args_size, 0xff, EH_MAX_LEB128_SIZE, 1));
}

TEST_HARNESS_MAIN
