// SPDX-License-Identifier: GPL-2.0
/*
 * Each expression operation, against DWARF 5, section 2.5.
 */
#include "step/expr.h"
#include "unit.h"
#include "walk/walk.h"

#define VALUE(...)	value(CODE(__VA_ARGS__))
#define ERROR(...)	evaluate(CODE(__VA_ARGS__), &(u64){ 0 })
#define WORD(n)		((u64)(n) & abi->word_mask)
#define NUMBER(n)	DW_OP_const1s, (u8)(n)

/* The expression lies among the tables, after a terminator, at @expr. */
static u64 expr;

static int evaluate(struct code code, u64 *result)
{
	enum eh_reason reason;
	struct eh_walk *state;
	struct eh_row row;

	NEW_IMAGE(.frames_size = 1024 + code.size);
	img.at += 4;
	expr = img.at;
	image_leb(&img, code.size, false);
	image_code(&img, code);
	load();

	regs.val[EH_REG_EXTRA] = 6;
	regs.known |= BIT_ULL(EH_REG_EXTRA);
	state = task_open(abi, UNCACHED, &regs, img.text + FUNC);
	eh_lookup_row(&state->lookup, img.text + FUNC, true, &row);
	row = (struct eh_row){ .tables = row.tables, .origin = expr };
	reason = eh_expr_eval(abi, &state->reader, &state->frame, &row, EH_COLUMN_CFA, result);
	task_close(state);
	return reason;
}

static u64 value(struct code code)
{
	u64 result;

	return evaluate(code, &result) ? UNKNOWN : result;
}

/* As gcc and OpenSSL describe a realigned frame, with @last at the end of the CFA's rule. */
static void walk_realigned(u8 last)
{
	load_function(CODE(DW_CFA_def_cfa_expression, 5 + !!last, DW_OP_breg0 + abi->fp, 0x78,
			   DW_OP_deref, DW_OP_plus_uconst, 16, last,
			   DW_CFA_expression, ra, 2, DW_OP_breg0 + abi->fp, 8));
	regs.val[abi->fp] = SP + 64;
	poke(SP + 56, SP + 256);
	poke(SP + 72, ROOT_RA);
	assert(walk(FUNC) == EH_OUTERMOST && chain.sps[1] == SP + 256 + 16);
	walk_with(CACHED, FUNC);
}

TEST_F(each, an_expression_of_one_register_is_not_read_again)
{
	int folded;

	walk_realigned(DW_CFA_nop);
	folded = chain.spent;
	walk_realigned(DW_OP_nop);
	EXPECT_LT(folded + EH_COST_BLOCK + 3 * EH_COST_EXPR_OP, chain.spent);
}

TEST_F(each, constants)
{
	int i;

	for (i = 0; i < 32; i++)
		EXPECT_EQ(i, VALUE(DW_OP_lit0 + i));
	EXPECT_EQ(0xfe, VALUE(DW_OP_const1u, 0xfe));
	EXPECT_EQ(WORD(-2), VALUE(DW_OP_const1s, 0xfe));
	EXPECT_EQ(0xff01, VALUE(DW_OP_const2u, 1, 0xff));
	EXPECT_EQ(WORD(-255), VALUE(DW_OP_const2s, 1, 0xff));
	EXPECT_EQ(0x80030201, VALUE(DW_OP_const4u, 1, 2, 3, 0x80));
	EXPECT_EQ(WORD(0xffffffff80030201), VALUE(DW_OP_const4s, 1, 2, 3, 0x80));
	EXPECT_EQ(WORD(0x8807060504030201), VALUE(DW_OP_const8u, 1, 2, 3, 4, 5, 6, 7, 0x88));
	EXPECT_EQ(WORD(0x8807060504030201), VALUE(DW_OP_const8s, 1, 2, 3, 4, 5, 6, 7, 0x88));
	EXPECT_EQ(12857, VALUE(DW_OP_constu, 0xb9, 100));
	EXPECT_EQ(WORD(-129), VALUE(DW_OP_consts, 0xff, 0x7e));
	EXPECT_EQ(127, VALUE(DW_OP_consts, 0xff, 0));
}

TEST_F(each, addresses)
{
	u64 got;

	EXPECT_EQ(WORD(0x9696969604030201), VALUE(DW_OP_addr, 1, 2, 3, 4, 0x96, 0x96, 0x96, 0x96));
	got = VALUE(DW_OP_GNU_encoded_addr, DW_EH_PE_pcrel | DW_EH_PE_sdata2, 0xfe, 0xff);
	EXPECT_EQ(expr + 3 - 2, got);
	EXPECT_EQ(5, VALUE(DW_OP_GNU_encoded_addr, DW_EH_PE_funcrel | DW_EH_PE_uleb128, 5));
}

TEST_F(each, registers)
{
	unsigned int reg;

	load();
	for (reg = 0; reg < 32; reg++) {
		u64 want = reg == abi->ip ? img.text + FUNC : regs.val[reg];
		bool tracked = reg < abi->nr_regs;

		EXPECT_EQ(tracked ? want : UNKNOWN, VALUE(DW_OP_reg0 + reg));
		EXPECT_EQ(tracked ? want : UNKNOWN, VALUE(DW_OP_regx, reg));
		EXPECT_EQ(tracked ? WORD(want - 2) : UNKNOWN, VALUE(DW_OP_breg0 + reg, 0x7e));
		EXPECT_EQ(tracked ? want + 3 : UNKNOWN, VALUE(DW_OP_bregx, reg, 3));
	}
	EXPECT_EQ(abi == &eh_abi_arm64 ? 6 : UNKNOWN, VALUE(DW_OP_bregx, 46, 0));
	EXPECT_EQ(EH_UNKNOWN_REGISTER, ERROR(DW_OP_bregx, 33, 0));
}

TEST_F(each, loads)
{
	unsigned int size;

	EXPECT_EQ(WORD_AT(SP + 16), VALUE(DW_OP_breg0 + abi->sp, 16, DW_OP_deref));
	for (size = 1; size <= word; size++) {
		/* Across two words, on a 64-bit ABI. */
		u64 bytes = word == 4 ? WORD_AT(SP + 16) : WORD_AT(SP + 24) << 8;
		u8 offset = word == 4 ? 16 : 23;

		EXPECT_EQ(bytes & GENMASK_ULL(8 * size - 1, 0),
			  VALUE(DW_OP_breg0 + abi->sp, offset, DW_OP_deref_size, size));
	}
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_breg0 + abi->sp, 0, DW_OP_deref_size, 0));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_breg0 + abi->sp, 0, DW_OP_deref_size, word + 1));
	EXPECT_EQ(EH_UNREADABLE, ERROR(DW_OP_lit0, DW_OP_deref));
	EXPECT_EQ(EH_UNREADABLE, ERROR(NUMBER(-1), DW_OP_deref));
}

#define ONE_TWO_THREE	DW_OP_lit1, DW_OP_lit2, DW_OP_lit3

TEST_F(each, stack_operations)
{
	EXPECT_EQ(6, VALUE(ONE_TWO_THREE, DW_OP_dup, DW_OP_plus));
	EXPECT_EQ(2, VALUE(ONE_TWO_THREE, DW_OP_drop));
	EXPECT_EQ(2, VALUE(ONE_TWO_THREE, DW_OP_over));
	EXPECT_EQ(1, VALUE(ONE_TWO_THREE, DW_OP_pick, 2));
	EXPECT_EQ(1, VALUE(ONE_TWO_THREE, DW_OP_swap, DW_OP_minus));
	EXPECT_EQ(2, VALUE(ONE_TWO_THREE, DW_OP_rot));
	EXPECT_EQ(1, VALUE(ONE_TWO_THREE, DW_OP_rot, DW_OP_drop));
	EXPECT_EQ(3, VALUE(ONE_TWO_THREE, DW_OP_rot, DW_OP_drop, DW_OP_drop));
	EXPECT_EQ(3, VALUE(ONE_TWO_THREE, DW_OP_nop));
}

TEST_F(each, too_few_operands)
{
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_nop));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_drop, DW_OP_lit1));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_lit1, DW_OP_plus));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_lit1, DW_OP_lit2, DW_OP_rot));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(ONE_TWO_THREE, DW_OP_pick, 3));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_const2u, 1));
}

TEST_F(each, arithmetic)
{
	EXPECT_EQ(7, VALUE(NUMBER(-7), DW_OP_abs));
	EXPECT_EQ(7, VALUE(NUMBER(7), DW_OP_abs));
	EXPECT_EQ(WORD(-7), VALUE(NUMBER(7), DW_OP_neg));
	EXPECT_EQ(WORD(-8), VALUE(NUMBER(7), DW_OP_not));
	EXPECT_EQ(127, VALUE(NUMBER(-1), DW_OP_plus_uconst, 0x80, 1));
	EXPECT_EQ(4, VALUE(NUMBER(-3), NUMBER(7), DW_OP_plus));
	EXPECT_EQ(WORD(-4), VALUE(NUMBER(3), NUMBER(7), DW_OP_minus));
	EXPECT_EQ(WORD(-21), VALUE(NUMBER(-3), NUMBER(7), DW_OP_mul));
	EXPECT_EQ(8, VALUE(NUMBER(12), NUMBER(10), DW_OP_and));
	EXPECT_EQ(14, VALUE(NUMBER(12), NUMBER(10), DW_OP_or));
	EXPECT_EQ(6, VALUE(NUMBER(12), NUMBER(10), DW_OP_xor));
}

TEST_F(each, division_is_signed_and_never_traps)
{
	EXPECT_EQ(WORD(-3), VALUE(NUMBER(-7), NUMBER(2), DW_OP_div));
	EXPECT_EQ(WORD(-7) % 10, VALUE(NUMBER(-7), NUMBER(10), DW_OP_mod));
	EXPECT_EQ(BIT_ULL(8 * word - 1),
		  VALUE(DW_OP_lit1, NUMBER(8 * word - 1), DW_OP_shl, NUMBER(-1), DW_OP_div));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_lit1, DW_OP_lit0, DW_OP_div));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_lit1, DW_OP_lit0, DW_OP_mod));
}

TEST_F(each, shifts)
{
	EXPECT_EQ(WORD(-32), VALUE(NUMBER(-8), NUMBER(2), DW_OP_shl));
	EXPECT_EQ(WORD(-8) >> 2, VALUE(NUMBER(-8), NUMBER(2), DW_OP_shr));
	EXPECT_EQ(WORD(-2), VALUE(NUMBER(-8), NUMBER(2), DW_OP_shra));
	EXPECT_EQ(0, VALUE(NUMBER(-8), NUMBER(8 * word), DW_OP_shl));
	EXPECT_EQ(0, VALUE(NUMBER(-8), NUMBER(8 * word), DW_OP_shr));
	EXPECT_EQ(WORD(-1), VALUE(NUMBER(-8), NUMBER(-1), DW_OP_shra));
}

TEST_F(each, comparisons_are_signed)
{
	int n;

	for (n = -1; n <= 1; n++) {
		EXPECT_EQ(n == 0, VALUE(NUMBER(n), DW_OP_lit0, DW_OP_eq));
		EXPECT_EQ(n != 0, VALUE(NUMBER(n), DW_OP_lit0, DW_OP_ne));
		EXPECT_EQ(n >= 0, VALUE(NUMBER(n), DW_OP_lit0, DW_OP_ge));
		EXPECT_EQ(n > 0, VALUE(NUMBER(n), DW_OP_lit0, DW_OP_gt));
		EXPECT_EQ(n <= 0, VALUE(NUMBER(n), DW_OP_lit0, DW_OP_le));
		EXPECT_EQ(n < 0, VALUE(NUMBER(n), DW_OP_lit0, DW_OP_lt));
	}
}

TEST_F(each, branches_go_only_forward)
{
	EXPECT_EQ(1, VALUE(DW_OP_lit1, DW_OP_skip, 1, 0, DW_OP_lit2));
	EXPECT_EQ(1, VALUE(DW_OP_lit1, DW_OP_lit7, DW_OP_bra, 1, 0, DW_OP_lit2));
	EXPECT_EQ(2, VALUE(DW_OP_lit1, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit2));
	EXPECT_EQ(1, VALUE(DW_OP_lit1, DW_OP_lit0, DW_OP_bra, 0xfc, 0xff));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_lit1, DW_OP_lit1, DW_OP_bra, 0xfc, 0xff));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff));
	EXPECT_EQ(EH_BAD_TABLE, ERROR(DW_OP_lit1, DW_OP_skip, 2, 0, DW_OP_lit2));
}

TEST_F(each, operations_with_no_meaning_in_a_frame)
{
	int op;

	for (op = 0; op <= U8_MAX; op++) {
		if (op == DW_OP_addr || op == DW_OP_deref || op == DW_OP_bregx ||
		    (op >= DW_OP_const1u && op <= DW_OP_regx && op != DW_OP_xderef) ||
		    op == DW_OP_deref_size || op == DW_OP_nop || op == DW_OP_GNU_encoded_addr)
			continue;
		EXPECT_EQ(EH_BAD_TABLE, ERROR(ONE_TWO_THREE, op, DW_OP_nop, DW_OP_lit1));
	}
}

static int repeat(u8 op, size_t count)
{
	static u8 ops[EH_MAX_EXPR_SIZE + 1];

	memset(ops, op, count);
	ops[0] = DW_OP_lit1;
	return evaluate((struct code){ ops, count }, &(u64){ 0 });
}

TEST_F(each, limit_on_depth)
{
	EXPECT_EQ(0, repeat(DW_OP_dup, EH_MAX_EXPR_DEPTH));
	EXPECT_EQ(EH_LIMIT, repeat(DW_OP_dup, EH_MAX_EXPR_DEPTH + 1));
}

TEST_F(each, limit_on_size)
{
	EXPECT_EQ(0, repeat(DW_OP_nop, EH_MAX_EXPR_SIZE));
	EXPECT_EQ(EH_LIMIT, repeat(DW_OP_nop, EH_MAX_EXPR_SIZE + 1));
}

TEST_HARNESS_MAIN
