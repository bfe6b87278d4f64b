// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping by the frame pointer, and what makes such a guess believed.
 */
#include <elf.h>

#include "unit.h"

#define JIT		0x10000000ULL
#define OTHER_STACK	0x20000000ULL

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
	poke_call(ROOT_RA);
}

TEST_F(each, tables_take_over_after_a_frame_pointer)
{
	load_bare(CODE(RECORD));
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(3, chain.count);
	load_bare(CODE(RECORD, DW_CFA_val_offset, 3, 0));
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(3, chain.count);
}

TEST_F(each, a_frame_pointer_step_loses_the_other_registers)
{
	load_bare(CODE(RECORD, DW_CFA_def_cfa_register, 3));
	regs.val[3] = SP + 32 + 2 * word;
	poke(SP + 32, 0);
	EXPECT_EQ(EH_UNKNOWN_REGISTER, walk(BARE));
	EXPECT_EQ(2, chain.count);
}

TEST_F(each, a_frame_pointer_is_doubted)
{
	load_bare(CODE(RECORD));
	regs.val[abi->fp] = SP + 33;
	EXPECT_EQ(EH_BAD_FRAME_POINTER, walk(BARE));
	regs.val[abi->fp] = STACK + STACK_SIZE;
	EXPECT_EQ(EH_BAD_FRAME_POINTER, walk(BARE));

	regs.val[abi->fp] = SP + 32;
	regs.val[abi->sp] = SP + 64;
	EXPECT_EQ(EH_BAD_FRAME_POINTER, walk(BARE));

	/* A pointer to code, but not to just after a call. */
	regs.val[abi->sp] = SP;
	poke(SP + 32 + word, img.text + SECOND + 32);
	EXPECT_EQ(EH_BAD_FRAME_POINTER, walk(BARE));
	EXPECT_EQ(1, chain.count);
}

/* As in Go's crosscall2(). */
TEST_F(each, a_record_one_word_under_another_is_passed_over)
{
	load_bare(CODE(RECORD));
	regs.val[abi->fp] -= word;
	poke(SP + 32 - word, SP + 32);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(3, chain.count);
	EXPECT_EQ(img.text + SECOND + 8, chain.ips[1]);
}

TEST_F(each, frame_records_may_not_form_a_loop)
{
	load_bare(CODE(RECORD));
	poke_record(SP + 32, SP + 32, poke_call(img.text + BARE + 8));
	EXPECT_EQ(EH_BAD_FRAME_POINTER, walk(BARE));
	EXPECT_EQ(2, chain.count);
}

TEST_F(each, a_table_that_fails_hands_the_frame_on)
{
	const struct {
		struct code insns;
		enum eh_reason reason;
	} cases[] = {
		{ CODE(DW_CFA_restore_state), EH_BAD_TABLE },
		{ CODE(DW_CFA_def_cfa_offset, 0x80, 0x80, 0x80, 0x80, 8), EH_LIMIT },
		{ CODE(DW_CFA_def_cfa_register, 100), EH_UNKNOWN_REGISTER },
		{ CODE(RECORD, DW_CFA_def_cfa_register, 3), EH_UNREADABLE },
		/* This one also takes the frame pointer from the wrong place. */
		{ CODE(RECORD), EH_NOT_CODE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		load_function(cases[i].insns);
		EXPECT_EQ(cases[i].reason, walk(FUNC));
		regs.val[abi->fp] = SP + 32;
		poke_record(SP + 32, 0, ROOT_RA);
		EXPECT_TRUE(reaches_root(FUNC));
	}
}

/* Records from @addr upwards that return to each of @ips, and then to the root. */
static void poke_chain(u64 addr, const u64 *ips, unsigned int count)
{
	regs.val[abi->fp] = addr;
	for (unsigned int i = 0; i < count; i++, addr += 32)
		poke_record(addr, addr + 32, ips[i]);
	poke_record(addr, 0, ROOT_RA);
}

TEST_F(each, frame_pointers_go_on_when_the_tables_have_used_the_budget)
{
	u64 ips[MAX_FRAMES - 3];

	NEW_IMAGE(.frames_size = EH_MAX_FDE_SIZE + 1024);
	image_fde_begin(&img, FUNC, 64);
	img.at += EH_MAX_FDE_SIZE - 64;
	image_fde_end(&img);
	load();
	for (size_t i = 0; i < ARRAY_SIZE(ips); i++) {
		map_pages(JIT + 2 * i * PAGE_SIZE, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
		ips[i] = poke_call(JIT + 2 * i * PAGE_SIZE + 8);
	}
	poke_chain(SP + 32, ips, ARRAY_SIZE(ips));
	poke_call(ROOT_RA);
	EXPECT_EQ(EH_OVER_BUDGET, walk_with(CACHED, FUNC));
	EXPECT_EQ(ARRAY_SIZE(ips) + 2, chain.count);
}

TEST_F(each, a_zero_is_the_end_only_if_no_guess_led_to_it)
{
	load_bare(CODE(RECORD));
	poke_record(SP + 32 + 2 * word, 0, 0);
	EXPECT_NE(EH_OUTERMOST, walk(BARE));
	poke_record(SP + 32, 0, 0);
	EXPECT_EQ(EH_BAD_FRAME_POINTER, walk(BARE));

	/* A wrong row can lead to a zero too, and then the frame pointer goes on. */
	load_function(CODE(RECORD));
	poke_record(SP, 0, 0);
	poke_chain(SP + 32, NULL, 0);
	EXPECT_TRUE(reaches_root(FUNC));

	/* But not to the stack that made this one. */
	map_pages(OTHER_STACK, 1, 0, EH_MAP_READ);
	poke_chain(OTHER_STACK, NULL, 0);
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(1, chain.count);
}

TEST_F(each, writable_code_counts_only_if_the_walk_gets_past_it)
{
	u64 ips[2];

	load();
	map_pages(JIT, 1, 0, EH_MAP_READ);
	ips[0] = poke_call(JIT + 8);
	ips[1] = poke_call(JIT + 32);
	poke_chain(SP + 32, ips, 2);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(4, chain.count);

	poke(SP + 96 + word, JIT + 64);
	EXPECT_EQ(EH_NOT_CODE, walk(BARE));
	EXPECT_EQ(1, chain.count);

	/* Whatever bytes are on the stack, it is not a JIT's code. */
	ips[0] = poke_call(SP + 1024);
	poke_chain(SP + 32, ips, 1);
	EXPECT_EQ(EH_NOT_CODE, walk(BARE));
	EXPECT_EQ(1, chain.count);
}

TEST_F(each, an_address_with_no_call_counts_only_inside_a_chain)
{
	u64 ips[2];

	load();
	ips[0] = img.text + BARE + 32;
	ips[1] = img.text + BARE + 64;
	poke_chain(SP + 32, ips, 2);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(4, chain.count);

	poke(SP + 32, 0);
	EXPECT_EQ(EH_NO_TABLE, walk(BARE));
	EXPECT_EQ(1, chain.count);

	/* An executable stack makes every pointer to a local variable look like code. */
	space_find(SP)->map.flags |= EH_MAP_EXEC;
	space_changed();
	ips[0] = SP + 1024;
	poke_chain(SP + 32, ips, 1);
	EXPECT_EQ(EH_BAD_FRAME_POINTER, walk(BARE));
}

/* Erlang's JIT starts each process's stack so. */
TEST_F(each, a_chain_may_end_at_a_root_that_follows_no_call)
{
	load();
	regs.val[abi->fp] = SP + 32;
	poke_record(SP + 32, SP + 64, poke_call(img.text + BARE + 32));
	poke_record(SP + 64, 0, img.text + BARE + 64);
	EXPECT_EQ(EH_NO_TABLE, walk(BARE));
	EXPECT_EQ(3, chain.count);

	poke(SP + 64, 1);
	walk(BARE);
	EXPECT_EQ(2, chain.count);
}

TEST_F(each, two_return_addresses_side_by_side_are_no_record)
{
	load();
	regs.val[abi->fp] = SP + 32;
	poke_record(SP + 32, poke_call(ROOT_RA), ROOT_RA);
	EXPECT_EQ(EH_BAD_FRAME_POINTER, walk(BARE));
	EXPECT_EQ(1, chain.count);
}

TEST_F(each, records_may_fall_to_another_stack)
{
	load();
	map_pages(OTHER_STACK, 1, 0, EH_MAP_READ);
	regs.val[abi->fp] = SP + 32;
	poke_record(SP + 32, OTHER_STACK, poke_call(img.text + BARE + 32));
	poke_record(OTHER_STACK, SP - 512, poke_call(img.text + BARE + 64));
	poke_record(SP - 512, 0, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(4, chain.count);
}

TEST_F(each, a_call_to_what_is_not_code_keeps_its_caller)
{
	load();
	poke_call(ROOT_RA);
	EXPECT_TRUE(reaches_root(-img.text));
	EXPECT_EQ(0, chain.ips[0]);
	EXPECT_TRUE(reaches_root(img.hdr - img.text));
}

TEST_F(each, the_entry_point_is_outermost_only_on_an_empty_stack)
{
	load();
	poke_entry(BARE);
	space.initial_sp = SP + EH_MAX_ENTRY_STACK;
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(EH_OUTERMOST, walk(BARE + EH_MAX_ENTRY_CODE - 1));
	EXPECT_EQ(EH_NO_TABLE, walk(BARE + EH_MAX_ENTRY_CODE));
	EXPECT_EQ(EH_NO_TABLE, walk(BARE - 1));
	space.initial_sp++;
	EXPECT_EQ(EH_NO_TABLE, walk(BARE));
}

/* SECOND saves x29 and x30 side by side in 96 bytes, but x29 still points at FUNC's record. */
TEST(arm64_a_pair_that_is_no_record_costs_only_its_caller)
{
	u64 ips[3];

	process_begin(&eh_abi_arm64);
	image_fde(&img, FUNC, 64, CODE(DW_CFA_def_cfa_offset, 32, DW_CFA_offset + 29, 4,
				       DW_CFA_offset + 30, 3));
	image_fde(&img, SECOND, 64, CODE(DW_CFA_def_cfa_offset, 96, DW_CFA_offset + 29, 12,
					 DW_CFA_offset + 30, 11));
	load();
	ips[0] = poke_call(img.text + SECOND + 8);
	ips[1] = poke_call(img.text + FUNC + 8);
	ips[2] = poke_call(img.text + FUNC + 16);
	poke_chain(SP + 32, ips, 3);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(5, chain.count);
	EXPECT_EQ(0, memcmp(ips, chain.ips + 1, sizeof(ips)));
}

/* The next frame has no record, so only the stack pointer that was got back leads through it. */
TEST(arm64_a_record_gives_the_stack_pointer_back)
{
	process_begin(&eh_abi_arm64);
	image_fde(&img, FUNC, 64, CODE(DW_CFA_def_cfa_offset, 32, DW_CFA_offset + 30, 4));
	image_fde(&img, SECOND, 64, CODE(RECORD));
	load();
	regs.val[29] = SP + 32;
	poke_record(SP + 32, SP + 128, poke_call(img.text + SECOND + 8));
	poke_record(SP + 128, 0, poke_call(img.text + FUNC + 8));
	poke(SP + 144, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(4, chain.count);
}

TEST_HARNESS_MAIN
