// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping: which row is used, what it restores, and how a walk ends.
 */
#include "unit.h"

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
	return chain.end == EH_OUTERMOST ? (int)chain.count : -(int)chain.end;
}

TEST_F(each, a_return_address_takes_the_row_before_it)
{
	struct code ends_at_8 = CODE(RECORD, DW_CFA_advance_loc + 8, DW_CFA_undefined, ra);

	EXPECT_EQ(3, walk_through_second(false, 8, ends_at_8));
	EXPECT_EQ(2, walk_through_second(false, 9, ends_at_8));
	EXPECT_EQ(3, walk_through_second(false, 64, CODE(RECORD)));
	EXPECT_EQ(-EH_NO_TABLE, walk_through_second(false, 0, CODE(RECORD)));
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
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(3, chain.count);
}

TEST_F(each, a_call_through_null_is_not_a_clean_end)
{
	struct cie cie = cie_default(abi);

	cie.augmentation = "zRS";
	load_function_of(cie, CODE(RECORD));
	poke_record(SP, 0, 0);
	regs.val[ra] = 0;
	EXPECT_EQ(EH_NO_TABLE, walk(FUNC));
	EXPECT_EQ(2, chain.count);
	EXPECT_EQ(0, chain.ips[1]);
}

TEST_F(each, only_code_is_reported)
{
	load_function(CODE(RECORD));
	poke_record(SP, 0, img.hdr);
	EXPECT_EQ(EH_NOT_CODE, walk(FUNC));
	EXPECT_EQ(1, chain.count);
	poke_record(SP, 0, U64_MAX);
	EXPECT_EQ(EH_NOT_CODE, walk(FUNC));
	poke_record(SP, 0, 0);
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(1, chain.count);
}

TEST_F(each, a_step_must_change_something)
{
	/* Once in a row that can be packed, and once in one that cannot. */
	int slot;

	for (slot = 1; slot < 100; slot += 60) {
		load_function(CODE(DW_CFA_def_cfa_offset, 0, DW_CFA_offset + ra, 0,
				   DW_CFA_offset + 3, slot));
		poke(SP, img.text + FUNC + 1);
		EXPECT_EQ(EH_NO_PROGRESS, walk(FUNC + 1));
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
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(3, chain.count);
}

/* Found by the fuzzer: the fast loop read past the end of the registers. */
TEST_F(each, a_cached_cfa_may_be_in_a_register_that_is_not_tracked)
{
	load_function(CODE(RECORD, DW_CFA_def_cfa_register, 100));
	EXPECT_EQ(EH_UNKNOWN_REGISTER, walk(FUNC));
}

/* Rows on both sides of what can be packed must restore the same way. */
TEST_F(each, random_saves_are_restored)
{
	int round, reg, slots[EH_NR_REGS];

	seed_random();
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

/* Seeded stacks of functions with random frames, whose true callers are written down. */
TEST_F(each, the_fast_loop_takes_the_same_steps)
{
	enum { FUNCTIONS = 12, DEPTH = 60 };
	unsigned int fast = 0;

	seed_random();
	for (int round = 0; round < 50; round++) {
		int words[FUNCTIONS], base[FUNCTIONS], saved[FUNCTIONS], f = 0;
		u64 sp = SP, want[DEPTH], slot[EH_NR_REGS] = {};
		const int bases[] = { abi->sp, abi->sp, abi->fp, 3 };

		NEW_IMAGE();
		for (int i = 0; i < FUNCTIONS; i++) {
			words[i] = 3 + random() % 12;
			base[i] = bases[random() % ARRAY_SIZE(bases)];
			saved[i] = base[i] != abi->sp ? base[i] : bases[2 + random() % 2];
			image_fde(&img, FUNC + 16 * i, 16,
				  CODE(DW_CFA_def_cfa, base[i], words[i] * word,
				       DW_CFA_offset + ra, 1,
				       DW_CFA_offset + saved[i], 2 + random() % 2));
		}
		load();

		for (int depth = 0; depth < DEPTH; depth++) {
			/* The register is where the last callee to save it put it, or is live. */
			if (slot[base[f]]) {
				poke(slot[base[f]], sp);
				poke(slot[base[f]] - word, sp);
			} else if (base[f] != abi->sp) {
				regs.val[base[f]] = sp;
			}
			sp += words[f] * word;
			slot[saved[f]] = sp - 2 * word;
			f = random() % FUNCTIONS;
			want[depth] = depth < DEPTH - 1 ? img.text + FUNC + 16 * f + 8 : ROOT_RA;
			poke(sp - word, want[depth]);
		}

		ASSERT_EQ(EH_OUTERMOST, walk(FUNC));
		ASSERT_EQ(DEPTH + 1, chain.count);
		ASSERT_EQ(0, memcmp(want, chain.ips + 1, sizeof(want)));
		fast += chain.fast;
	}
	EXPECT_LT(50 * DEPTH * 9 / 10, fast);
}

/* A ring of frames, which the tables would follow for ever. */
TEST_F(each, no_frame_is_passed_twice)
{
	for (int length = 1; length < 3 * EH_MAX_STRETCHES; length++) {
		for (int direction = -1; direction <= 1; direction += 2) {
			load_function(CODE(RECORD, DW_CFA_def_cfa_register, abi->fp));
			regs.val[abi->fp] = SP + 2048;
			for (int i = 0; i < length; i++)
				poke_record(SP + 2048 + direction * i * 32,
					    SP + 2048 + direction * ((i + 1) % length) * 32,
					    img.text + FUNC + 8);
			regs.val[abi->sp] = SP + 4000;
			EXPECT_EQ(EH_NO_PROGRESS, walk(FUNC));
			EXPECT_GE(length + 1, chain.count);
			if (direction > 0 || length <= EH_MAX_STRETCHES)
				EXPECT_EQ(length + 1, chain.count);
		}
	}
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

TEST_HARNESS_MAIN
