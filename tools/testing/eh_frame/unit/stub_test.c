// SPDX-License-Identifier: GPL-2.0
/*
 * Code that is recognised by its instructions.
 */
#include "unit.h"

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

/* gcc's row says that the thunk's own call is still on the stack at its ret. */
TEST(x86_64_return_thunk_overrides_its_table)
{
	/* lea 8(%rsp), %rsp; ret */
	process_begin(&eh_abi_x86_64);
	load_function(CODE(DW_CFA_def_cfa_offset, 16));
	poke_bytes(img.text + FUNC, CODE(0x48, 0x8d, 0x64, 0x24, 8, 0xc3));
	poke(SP + 8, poke_call(img.text + BARE));
	EXPECT_TRUE(reaches_root(FUNC + 5));
}

TEST(x86_64_signal_return_is_known_whatever_fde_covers_it)
{
	/* The context's rsp and rip, after 40 bytes of the ucontext and 15 registers. */
	const u64 context = SP + 8 + 40 + 15 * 8;

	/* mov $15, %eax; syscall */
	process_begin(&eh_abi_x86_64);
	load_function(NO_CODE);
	poke_bytes(img.text + FUNC + 32, CODE(0xb8, 15, 0, 0, 0, 0x0f, 0x05));
	poke(SP, img.text + FUNC + 32);
	poke_record(context, SP + 1024, img.text + ROOT);
	EXPECT_EQ(EH_OUTERMOST, walk(FUNC));
	EXPECT_EQ(3, chain.count);
	EXPECT_EQ(img.text + ROOT, chain.ips[2]);
}

/* The rows are gcc's for -mindirect-branch=thunk-inline, in a frame of 32 bytes. */
TEST(x86_64_inline_retpoline_does_not_spoil_the_rest_of_its_function)
{
	/* call 1f; 0: pause; lfence; jmp 0b; 1: mov %rax, (%rsp); ret */
	process_begin(&eh_abi_x86_64);
	load_function(CODE(DW_CFA_def_cfa_offset, 32, DW_CFA_advance_loc + 20,
			   DW_CFA_def_cfa_offset, 16));
	poke_bytes(img.text + FUNC + 8, CODE(0xe8, 7, 0, 0, 0, 0xf3, 0x90, 0x0f, 0xae, 0xe8, 0xeb,
					     0xf9, 0x48, 0x89, 0x04, 0x24, 0xc3));
	regs.val[abi->sp] -= 24;
	EXPECT_TRUE(reaches_root(FUNC));
	EXPECT_TRUE(reaches_root(FUNC + 40));

	/* The rows just cached must not stand in for the retpoline's own. */
	regs.val[abi->sp] = SP;
	EXPECT_TRUE(reaches_root(FUNC + 8));
	regs.val[abi->sp] = SP - 8;
	EXPECT_TRUE(reaches_root(FUNC + 20));
}

/* The function has made a frame record, but its FDE says nothing. */
TEST(arm64_row_that_keeps_x30_across_a_call_is_not_believed)
{
	process_begin(&eh_abi_arm64);
	load_function(NO_CODE);
	poke_call(img.text + FUNC + 32);
	regs.val[30] = img.text + FUNC + 32;
	regs.val[29] = SP;
	poke_record(SP, 0, ROOT_RA);
	EXPECT_TRUE(reaches_root(FUNC + 36));
}

TEST_F(each, the_core_works_without_stubs)
{
	struct eh_abi plain = *abi;

	plain.stubs = NULL;
	load_function(CODE(RECORD));
	poke_record(SP, SP + 32, img.text + BARE);
	poke_record(SP + 32, 0, ROOT_RA);
	task_walk(&plain, UNCACHED, &regs, img.text + FUNC, &chain);
	EXPECT_EQ(EH_OUTERMOST, chain.end);
	EXPECT_EQ(3, chain.count);
}

TEST_HARNESS_MAIN
