// SPDX-License-Identifier: GPL-2.0
/*
 * What RISC-V does unlike the other ABIs. The instructions are as GNU as encodes them.
 */
#include <kselftest_harness.h>

#include "process.h"

#define HALF(x)		(x) & 0xff, (x) >> 8 & 0xff
#define WORD(x)		HALF(x), HALF((x) >> 16)

#define RET		HALF(0x8082)
#define ECALL		WORD(0x00000073)
#define NOP		HALF(0x0001)
#define LOOP		HALF(0xa001)		/* j . */
#define JR_A5		HALF(0x8782)
#define JALR_A5		HALF(0x9782)
#define CUSTOM		WORD(0x0000000b)	/* in the space for vendors' extensions */

/* Begin with @code at BARE, in a frame of @size bytes. */
static void begin(unsigned int size, struct code code)
{
	process_begin(&eh_abi_riscv64);
	load();
	task.analyses = true;
	poke_call(ROOT_RA);
	poke_bytes(img.text + BARE, code);
	regs.val[abi->sp] = SP - size;
}

TEST(frame_pointer_is_past_its_record)
{
	begin(64, NO_CODE);
	task.analyses = false;
	regs.val[abi->fp] = SP - 32;
	poke_record(SP - 48, SP, poke_call(img.text + BARE + 64));
	poke_record(SP - 16, 0, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(3, chain.count);
}

/* Java's interpreter has such a return address, which only a chain of records vouches for. */
TEST(chain_of_records_vouches_for_an_address_after_no_call)
{
	const u64 jit = 0x50000000;

	/* ld ra, 8(sp); addi sp, sp, 16; ret */
	begin(64, NO_CODE);
	map_pages(jit, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	poke_bytes(jit + 64, CODE(HALF(0x60a2), HALF(0x0141), RET));
	poke(SP - 56, jit + 256);
	regs.val[abi->fp] = SP - 32;
	poke_record(SP - 48, SP, poke_call(jit + 512));
	poke_record(SP - 16, 0, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk_with(UNCACHED, jit + 64 - img.text));
	EXPECT_EQ(4, chain.count);
}

TEST(signal_context_has_the_pc_in_the_place_of_x0)
{
	const u64 context = SP - 1024 + 304;

	/* li a7, __NR_rt_sigreturn; ecall */
	begin(1024, CODE(WORD(0x08b00893), ECALL));
	poke_bytes(img.text + BARE + 64, CODE(RET));
	poke(context, img.text + BARE + 64);
	poke(context + 8, ROOT_RA);
	poke(context + 16, SP);
	regs.val[abi->lr] = 0;
	for (int at = 0; at <= 4; at += 4) {
		EXPECT_EQ(EH_OUTERMOST, walk(BARE + at));
		EXPECT_EQ(3, chain.count);
	}
}

TEST(plt_entry_needs_no_analysis)
{
	/* auipc t3, 0x12; ld t3, -1544(t3); jalr t1, t3 */
	begin(0, CODE(WORD(0x00012e17), WORD(0x9f8e3e03), WORD(0x000e0367)));
	task.analyses = false;
	for (int at = 0; at < 12; at += 4)
		EXPECT_TRUE(reaches_root(BARE + at));
}

TEST(breakpoint_is_no_call)
{
	begin(0, CODE(RET));
	poke_bytes(ROOT_RA - 4, CODE(HALF(0x0001), HALF(0x9782)));	/* jalr a5 */
	EXPECT_TRUE(reaches_root(BARE));

	/* The caller has no table, so only a call can vouch for it. */
	begin(0, CODE(RET, HALF(0x0001), HALF(0x0001), HALF(0x9002)));
	regs.val[abi->lr] = img.text + BARE + 8;
	walk(BARE);
	EXPECT_EQ(1, chain.count);
}

TEST(large_frame_is_undone_by_a_register)
{
	/* ld ra, 8(sp); lui a0, 1; addiw a0, a0, -2032; add sp, sp, a0; ret */
	begin(2064, CODE(HALF(0x60a2), HALF(0x6505), WORD(0x8105051b), HALF(0x912a), RET));
	regs.val[abi->lr] = 0;
	poke(SP - 2056, ROOT_RA);
	ASSERT_EQ(EH_OK, step_by_code(BARE));
	EXPECT_EQ(ROOT_RA, caller_ip());
	EXPECT_EQ(SP, caller_reg(abi->sp));
}

/* The numbers of s0 and s8 have the same low four bits. */
TEST(saved_registers_are_told_apart)
{
	/* ret; addi sp, sp, -32; sd ra, 24(sp); sd s0, 16(sp); sd s8, 8(sp); jalr a5; j . */
	begin(32, CODE(RET, HALF(0x1101), HALF(0xec06), HALF(0xe822), HALF(0xe462), HALF(0x9782),
		       HALF(0xa001)));
	poke(SP - 8, ROOT_RA);
	ASSERT_EQ(EH_OK, step_by_code(BARE + 10));
	EXPECT_EQ(WORD_AT(SP - 16), caller_reg(8));
	EXPECT_EQ(WORD_AT(SP - 24), caller_reg(24));
}

TEST(far_call_shows_where_it_leads)
{
	/* jr a5, which only a call of this function can vouch for. Then another function: ret */
	for (int target = 0; target <= 2; target += 2) {
		u32 distance;

		begin(0, CODE(HALF(0x8782), RET));
		distance = img.text + BARE + target - (ROOT_RA - 8);
		/* auipc ra, 0; jalr distance(ra) */
		poke_bytes(ROOT_RA - 8, CODE(WORD(0x00000097), WORD(0x000080e7 | distance << 20)));
		EXPECT_EQ(!target, reaches_root(BARE));
	}
}

/* The kernel's own walk gives this caller. No code shows a frame, so sp is not to be trusted. */
TEST(live_link_register_is_the_caller_of_code_with_no_row)
{
	const struct code callees[] = { CODE(LOOP), CODE(JR_A5), CODE(CUSTOM, RET) };
	const u64 caller = BARE + 64;

	for (unsigned int i = 0; i < ARRAY_SIZE(callees); i++) {
		begin(64, callees[i]);
		/* jalr a5; beqz a0, .+4; jalr a5; ld ra, 8(sp); jr a5 */
		poke_bytes(img.text + caller - 4, CODE(NOP, JALR_A5, HALF(0xc111), JALR_A5,
						       HALF(0x60a2), JR_A5));
		regs.val[abi->lr] = img.text + caller;
		regs.val[abi->fp] = SP;
		poke_record(SP - 16, 0, ROOT_RA);
		poke(SP - 56, poke_call(img.text + BARE + 128));
		EXPECT_EQ(EH_OUTERMOST, walk(BARE));
		ASSERT_EQ(3, chain.count);
		EXPECT_EQ(img.text + caller, chain.ips[1]);
	}
}

TEST(link_register_that_a_call_may_have_left_is_no_caller)
{
	/* After the call the code runs on, branches, or may get to the loop in some other way. */
	const struct code ways[] = {
		CODE(NOP, NOP), CODE(HALF(0xc111), JALR_A5), CODE(JR_A5, NOP), CODE(CUSTOM),
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(ways); i++) {
		begin(64, CODE(NOP, JALR_A5, NOP, NOP, LOOP));
		poke_bytes(img.text + BARE + 4, ways[i]);
		regs.val[abi->lr] = img.text + BARE + 4;
		regs.val[abi->fp] = SP;
		poke_record(SP - 16, 0, ROOT_RA);
		EXPECT_EQ(EH_OUTERMOST, walk(BARE + 8));
		EXPECT_EQ(2, chain.count);
	}
}

TEST(caller_in_both_link_register_and_record_is_given_once)
{
	begin(64, CODE(CUSTOM, RET));
	regs.val[abi->lr] = img.text + BARE + 64;
	poke_bytes(regs.val[abi->lr] - 4, CODE(NOP, JALR_A5, JALR_A5));
	regs.val[abi->fp] = SP - 32;
	poke_record(SP - 48, SP, regs.val[abi->lr]);
	poke_record(SP - 16, 0, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(3, chain.count);
}

TEST(upper_half_of_zero_ends_no_function)
{
	/* ret; addi sp, sp, -16; auipc a0, 3; mv a1, a0; sd ra, 8(sp); jalr a5; unimp */
	begin(16, CODE(RET, HALF(0x1141), WORD(0x00003517), HALF(0x85aa), HALF(0xe406),
		       HALF(0x9782)));
	ASSERT_EQ(EH_OK, step_by_code(BARE + 10));
	EXPECT_EQ(SP, caller_reg(abi->sp));
}

/* Clang 19 writes no row for an epilogue. This one ends in a far tail call. */
TEST(late_row_is_updated_over_instructions_of_both_sizes)
{
	/* lui a0, 0x01410, whose upper half is like the next; ld ra, 8(sp); addi sp, sp, 16 */
	const struct code code = CODE(WORD(0x01410537), HALF(0x60a2), HALF(0x0141),
				      WORD(0x00000317), WORD(0x04030067));

	for (int at = 4; at <= 12; at += at < 8 ? 2 : 4) {
		process_begin(&eh_abi_riscv64);
		load_function(CODE(DW_CFA_def_cfa_offset, 16, DW_CFA_offset + ra, 1));
		poke_bytes(img.text + FUNC, code);
		regs.val[abi->sp] = at < 8 ? SP - 16 : SP;
		poke(SP - 8, ROOT_RA);
		ASSERT_EQ(EH_OK, step(FUNC + at));
		EXPECT_EQ(ROOT_RA, caller_ip());
		EXPECT_EQ(SP, caller_reg(abi->sp));
	}
}

TEST(half_of_an_instruction_is_no_call)
{
	/* bge a5, a4, .+18, whose upper half is the lower one of a jalr; and a real jalr a5 */
	for (int calls = 0; calls <= 1; calls++) {
		process_begin(&eh_abi_riscv64);
		load_function(NO_CODE);
		poke_bytes(img.text + FUNC, CODE(WORD(0x00e7d963), HALF(calls ? 0x9782 : 0x8082)));
		EXPECT_EQ(calls ? EH_BAD_TABLE : EH_OK, step(FUNC));
	}
}

TEST(new_thread_has_no_caller_but_the_child_of_vfork_has)
{
	/* ecall; bltz a0, .+10; and then beqz a0, .+12 or ret */
	for (int is_vfork = 0; is_vfork <= 1; is_vfork++) {
		process_begin(&eh_abi_riscv64);
		load_function(NO_CODE);
		poke_bytes(img.text + FUNC,
			   CODE(ECALL, WORD(0x00054563), HALF(is_vfork ? 0x8082 : 0xc511)));
		regs.val[10] = 0;
		regs.val[17] = 220;
		for (int at = 4; at <= 8; at += 4) {
			EXPECT_EQ(EH_OUTERMOST, walk(FUNC + at));
			EXPECT_EQ(1 + is_vfork, chain.count);
		}
	}
}

TEST_HARNESS_MAIN
