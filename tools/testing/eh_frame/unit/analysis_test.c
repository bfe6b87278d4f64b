// SPDX-License-Identifier: GPL-2.0
/*
 * Reading code that has no tables. The "libdw" suite judges it on Debian's binaries.
 */
#include <linux/unwind_eh_frame_decoder.h>

#include "../x86_length.h"
#include "unit.h"

#define JIT		0x50000000ULL
#define WORD(x)		(x) & 0xff, (x) >> 8 & 0xff, (x) >> 16 & 0xff, (x) >> 24

/* Begin with @code at BARE, in a frame that holds @below bytes under the return address. */
static void begin(const struct eh_abi *process_abi, unsigned int below, struct code code)
{
	process_begin(process_abi);
	load();
	task.analyses = true;
	poke_call(ROOT_RA);
	poke_bytes(img.text + BARE, code);
	regs.val[abi->sp] = SP - below;
}

TEST_F(each, zeroed_code_gives_no_row)
{
	begin(abi, 0, NO_CODE);
	EXPECT_EQ(EH_NO_TABLE, walk(BARE));
	EXPECT_EQ(1, chain.count);
}

TEST(x86_64_epilogue_gives_the_frame)
{
	/* inc %eax; jne .-2; add $24, %rsp; pop %rbx; pop %r12; ret */
	begin(&eh_abi_x86_64, 40,
	      CODE(0xff, 0xc0, 0x75, 0xfc, 0x48, 0x83, 0xc4, 24, 0x5b, 0x41, 0x5c, 0xc3));
	EXPECT_TRUE(reaches_root(BARE));
	EXPECT_TRUE(reaches_root(BARE + 4));

	/* The row that was cached for the loop must not reach past the addition. */
	regs.val[abi->sp] = SP - 16;
	EXPECT_TRUE(reaches_root(BARE + 8));

	task.analyses = false;
	EXPECT_EQ(EH_NO_TABLE, walk(BARE + 8));
}

TEST(x86_64_edited_code_is_not_taken_for_the_files)
{
	static u8 copy[16 * PAGE_SIZE];
	struct area *text;

	/* add $24, %rsp; ret */
	begin(&eh_abi_x86_64, 24, CODE(0x48, 0x83, 0xc4, 24, 0xc3));
	EXPECT_TRUE(reaches_root(BARE));

	text = space_find(img.text);
	ASSERT_GE(sizeof(copy), text->map.end - text->map.start);
	text->bytes = memcpy(copy, text->bytes, text->map.end - text->map.start);
	text->map.flags |= EH_MAP_EDITED;
	space_changed();
	poke_bytes(img.text + BARE + 3, CODE(56));
	regs.val[abi->sp] = SP - 56;
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, BARE));
	EXPECT_EQ(2, chain.count);
}

/* A debugger's second write finds the page copied already, and changes no VMA. */
TEST(x86_64_a_callers_edited_code_can_be_edited_again)
{
	/* ret; and in the caller: add $24, %rsp; ret */
	begin(&eh_abi_x86_64, 32, CODE(0xc3));
	poke_bytes(img.text + BARE + 32, CODE(0x48, 0x83, 0xc4, 24, 0xc3));
	space_find(img.text)->map.flags |= EH_MAP_EDITED;
	space_changed();
	for (unsigned int size = 24; size <= 56; size += 32) {
		poke_bytes(img.text + BARE + 35, CODE(size));
		regs.val[abi->sp] = SP - size - 8;
		poke(SP - size - 8, poke_call_to(img.text + BARE + 32, img.text + BARE));
		for (int i = 0; i < 3; i++) {
			EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, BARE));
			EXPECT_EQ(3, chain.count);
		}
	}
}

TEST(x86_64_saved_registers_reach_the_caller)
{
	/* pop %rbx; pop %rax; ret. The caller's CFA is in rbx. */
	process_begin(&eh_abi_x86_64);
	load_function(CODE(DW_CFA_def_cfa, 3, 8));
	task.analyses = true;
	poke_bytes(img.text + BARE, CODE(0x5b, 0x58, 0xc3));
	poke(SP, SP + 128);
	poke(SP + 16, poke_call(img.text + FUNC + 8));
	poke(SP + 128, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(3, chain.count);
}

TEST(x86_64_realigned_stack_is_followed_through_its_slot)
{
	/* mov 32(%rsp), %rsp; pop %rbx; ret */
	begin(&eh_abi_x86_64, 256, CODE(0x48, 0x8b, 0x64, 0x24, 32, 0x5b, 0xc3));
	poke(SP - 256 + 32, SP - 8);
	EXPECT_TRUE(reaches_root(BARE));
}

/* PCRE2's helpers keep their return address so. */
TEST(x86_64_return_address_may_be_in_the_callers_frame)
{
	/* mov 8(%rsp), %rdi; push %rdi; ret; then the caller: call *%rax; add $24, %rsp; ret */
	begin(&eh_abi_x86_64, 24, CODE(0x48, 0x8b, 0x7c, 0x24, 8, 0x57, 0xc3,
				       0xff, 0xd0, 0x48, 0x83, 0xc4, 24, 0xc3));
	poke(SP - 24 + 8, img.text + BARE + 9);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(3, chain.count);
}

TEST(x86_64_guess_must_follow_a_call)
{
	/* add $8, %rsp; ret. The stack holds a pointer to a function. */
	begin(&eh_abi_x86_64, 8, CODE(0x48, 0x83, 0xc4, 8, 0xc3));
	poke(SP, img.text + BARE + 256);
	regs.val[abi->fp] = SP + 64;
	poke_record(SP + 64, 0, ROOT_RA);
	EXPECT_TRUE(reaches_root(BARE));
}

/* ret; push %rbx; sub $16, %rsp; xor %edi, %edi; call *%rax; then: push %rbp; pop %rbp; ret */
#define NEVER_RETURNS	0xc3, 0x53, 0x48, 0x83, 0xec, 16, 0x31, 0xff, 0xff, 0xd0, 0x55, 0x5d, 0xc3

TEST(x86_64_function_that_never_returns_has_its_prologue)
{
	/* Running on into the next function would take this for the return address. */
	begin(&eh_abi_x86_64, 24, CODE(NEVER_RETURNS));
	poke(SP - 24, poke_call(img.text + BARE + 256));
	EXPECT_TRUE(reaches_root(BARE + 6));

	/* Without the end of the function before it, nothing shows where it starts. */
	begin(&eh_abi_x86_64, 24, CODE(NEVER_RETURNS));
	poke_bytes(img.text + BARE, CODE(0x99));
	poke(SP - 24, poke_call(img.text + BARE + 256));
	EXPECT_EQ(EH_NO_TABLE, walk(BARE + 6));
	EXPECT_EQ(1, chain.count);
}

TEST(x86_64_assembly_may_call_a_helper_with_no_frame)
{
	/* call 1f; inc %eax; ret; 1: dec %eax; ret */
	begin(&eh_abi_x86_64, 8, CODE(0xe8, 3, 0, 0, 0, 0xff, 0xc0, 0xc3, 0xff, 0xc8, 0xc3));
	poke(SP - 8, img.text + BARE + 5);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE + 8));
	EXPECT_EQ(3, chain.count);
}

TEST(x86_64_table_of_jumps_is_no_tail_call)
{
	/* add %rdx, %rax; jmp *%rax */
	begin(&eh_abi_x86_64, 0, CODE(0x48, 0x01, 0xd0, 0xff, 0xe0));
	EXPECT_EQ(EH_NO_TABLE, walk(BARE));
	/* mov 8(%rdi), %rax; jmp *%rax */
	begin(&eh_abi_x86_64, 0, CODE(0x48, 0x8b, 0x47, 8, 0xff, 0xe0));
	poke_call_to(ROOT_RA, img.text + BARE);
	EXPECT_TRUE(reaches_root(BARE));
}

TEST(x86_64_wrong_table_hands_the_frame_on)
{
	/* pop %rbx; ret */
	process_begin(&eh_abi_x86_64);
	load_function(CODE(DW_CFA_def_cfa_offset, 64));
	task.analyses = true;
	poke_call(ROOT_RA);
	poke_bytes(img.text + FUNC, CODE(0x5b, 0xc3));
	regs.val[abi->sp] = SP - 8;
	EXPECT_TRUE(reaches_root(FUNC));
}

TEST(x86_64_only_so_many_instructions_are_followed)
{
	/* cld, many times; ret */
	for (int count = EH_MAX_ANALYSED - 1; count <= EH_MAX_ANALYSED; count++) {
		begin(&eh_abi_x86_64, 0, NO_CODE);
		memset(map_pages(JIT, 2, 0, EH_MAP_READ | EH_MAP_EXEC)->bytes, 0xfc, count);
		poke_bytes(JIT + count, CODE(0xc3));
		EXPECT_EQ(count < EH_MAX_ANALYSED, reaches_root(JIT - img.text));
	}
}

TEST(x86_64_walk_at_the_event_says_that_it_ran_out)
{
	begin(&eh_abi_x86_64, 0, NO_CODE);
	memset(space_find(img.text)->bytes + BARE, 0xfc, 1000);
	poke_bytes(img.text + BARE + 1000, CODE(0xc3));
	EXPECT_EQ(EH_OVER_BUDGET, walk_at_event(CACHED, BARE));
	EXPECT_TRUE(chain.lacked & EH_LACKED_BUDGET);

	/* The walk that it asks for leaves a row for the whole run of instructions. */
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, BARE));
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, BARE + 100));
}

/* Call the sampled function from generated code, whose frame has @size bytes. */
static bool passes_generated(struct code after_call, unsigned int size)
{
	poke_bytes(poke_call(JIT + 8), after_call);
	/* A row that had gone stale would find one of these. */
	for (unsigned int at = 8; at < 128; at += 8)
		poke(SP + at, poke_call(img.text + BARE + 256));
	poke(SP, JIT + 8);
	poke_record(SP + size - 8, 0, ROOT_RA);
	return walk(BARE) == EH_OUTERMOST && chain.count == 3;
}

TEST(x86_64_code_that_is_rewritten_is_read_again)
{
	begin(&eh_abi_x86_64, 0, CODE(0xc3));
	map_pages(JIT, 1, 0, EH_MAP_READ | EH_MAP_EXEC);
	/* leave; ret */
	regs.val[abi->fp] = SP + 88;
	EXPECT_TRUE(passes_generated(CODE(0xc9, 0xc3), 96));

	/* cld, eight times; add $n, %rsp; ret */
	for (int n = 8; n <= 40; n += 32) {
		EXPECT_TRUE(passes_generated(CODE(WORD(0xfcfcfcfc), WORD(0xfcfcfcfc), 0x48, 0x83,
						  0xc4, n, 0xc3), n + 8));
	}
}

/* Generated code that takes long to read, in a frame of 64 bytes under a chain of two records. */
static void begin_generated(struct code end)
{
	begin(&eh_abi_x86_64, 0, NO_CODE);
	memset(map_pages(JIT, 1, 0, EH_MAP_READ | EH_MAP_EXEC)->bytes, 0xfc, 2000);
	poke_bytes(JIT + 2000, end);
	/* leave; ret */
	poke_bytes(poke_call(JIT + 3000), CODE(0xc9, 0xc3));
	regs.val[abi->fp] = SP + 64;
	poke(SP, STACK);
	poke_record(SP + 64, SP + 128, JIT + 3000);
	poke_record(SP + 128, 0, ROOT_RA);
}

TEST(x86_64_generated_code_with_its_own_record_is_not_read)
{
	/* leave; ret. A walk at the event could not afford to get that far. */
	begin_generated(CODE(0xc9, 0xc3));
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, JIT - img.text));
	EXPECT_EQ(3, chain.count);
	EXPECT_FALSE(chain.lacked & EH_LACKED_BUDGET);
}

TEST(x86_64_generated_code_under_a_callers_record_is_read)
{
	/* add $n, %rsp; ret */
	for (int n = 0; n < 64; n += 8) {
		begin_generated(CODE(0x48, 0x83, 0xc4, n, 0xc3));
		poke(SP + n, JIT + 3000);
		EXPECT_EQ(EH_OUTERMOST, walk(JIT - img.text));
		EXPECT_EQ(4, chain.count);
	}
}

TEST(x86_64_buffer_in_generated_code_is_no_record)
{
	/* add $136, %rsp; ret. The frame pointer is at a buffer with an old return address. */
	begin_generated(CODE(0x48, 0x81, 0xc4, WORD(136), 0xc3));
	poke(SP + 64, SP + 96);
	EXPECT_TRUE(reaches_root(JIT - img.text));
}

TEST(x86_64_own_record_speaks_for_later_frames_of_its_size_only)
{
	/* leave; ret. A leaf that is only a ret comes back to the start of that code. */
	begin_generated(CODE(0xc9, 0xc3));
	poke_bytes(img.text + BARE, CODE(0xc3));
	poke(SP, poke_call(JIT + 8));
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, BARE));
	EXPECT_EQ(4, chain.count);

	/* With no chain to go by, only what was cached can spare the reading. */
	poke(SP + 64, 0);
	walk_at_event(CACHED, BARE);
	EXPECT_FALSE(chain.lacked & EH_LACKED_BUDGET);
	EXPECT_EQ(JIT + 3000, chain.ips[2]);

	regs.val[abi->fp] = SP + 48;
	poke_record(SP + 48, 0, JIT + 3000);
	walk_at_event(CACHED, BARE);
	EXPECT_TRUE(chain.lacked & EH_LACKED_BUDGET);
}

TEST(x86_64_file_code_with_its_own_record_is_not_read_or_cached)
{
	/* cld, many times; add $64, %rsp; pop %rbp; ret */
	begin_generated(NO_CODE);
	walk_with(CACHED, ROOT);
	memset(space_find(img.text)->bytes + BARE, 0xfc, 1000);
	poke_bytes(img.text + BARE + 1000, CODE(0x48, 0x83, 0xc4, 64, 0x5d, 0xc3));
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, BARE));
	EXPECT_FALSE(chain.lacked & EH_LACKED_BUDGET);
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, BARE));
	EXPECT_EQ(3, chain.count);

	/* That left nothing behind, so with no chain to go by the code is read after all. */
	poke(SP + 64, 0);
	walk_at_event(CACHED, BARE);
	EXPECT_TRUE(chain.lacked & EH_LACKED_BUDGET);
}

TEST(x86_64_cached_guesses_take_the_fast_loop)
{
	/* ret; and after a call: add $8, %rsp; ret */
	begin(&eh_abi_x86_64, 0, CODE(0xc3));
	poke_bytes(poke_call(img.text + BARE + 64), CODE(0x48, 0x83, 0xc4, 8, 0xc3));
	for (int i = 0; i < 20; i++)
		poke(SP + 16 * i, img.text + BARE + 64);
	poke(SP + 16 * 20, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(22, chain.count);
	EXPECT_EQ(20, chain.fast);
}

TEST(i386_realigned_main_is_found_through_ecx)
{
	/* lea -8(%ebp), %esp; pop %ecx; pop %ebx; pop %ebp; lea -4(%ecx), %esp; ret */
	begin(&eh_abi_i386, 256, CODE(0x8d, 0x65, 0xf8, 0x59, 0x5b, 0x5d, 0x8d, 0x61, 0xfc, 0xc3));
	regs.val[abi->fp] = SP - 32;
	poke(SP - 40, SP + 4);
	EXPECT_TRUE(reaches_root(BARE));
}

TEST(arm64_leaf_returns_by_the_link_register)
{
	/* subs x0, x0, #1; b.ne .-4; add sp, sp, #32; ret */
	begin(&eh_abi_arm64, 32,
	      CODE(WORD(0xf1000400), WORD(0x54ffffe1), WORD(0x910083ff), WORD(0xd65f03c0)));
	EXPECT_TRUE(reaches_root(BARE));
}

TEST(arm64_large_frame_is_undone_by_a_register)
{
	/* ldr x30, [sp]; mov x12, #2064; add sp, sp, x12; ret */
	begin(&eh_abi_arm64, 2064,
	      CODE(WORD(0xf94003fe), WORD(0xd281020c), WORD(0x8b2c63ff), WORD(0xd65f03c0)));
	regs.val[30] = 0;
	poke(SP - 2064, ROOT_RA);
	EXPECT_TRUE(reaches_root(BARE));
}

TEST(arm64_function_may_drop_any_number_of_arguments)
{
	/* add sp, sp, x16, lsl #3; ret */
	begin(&eh_abi_arm64, 0, CODE(WORD(0x8b306fff), WORD(0xd65f03c0)));
	ASSERT_EQ(EH_OK, step_by_code(BARE));
	EXPECT_EQ(ROOT_RA, caller_ip());
}

TEST(arm64_leaf_of_go_works_out_its_callers_frame_pointer)
{
	/* add sp, sp, #48; sub x29, sp, #8; ret */
	begin(&eh_abi_arm64, 48, CODE(WORD(0x9100c3ff), WORD(0xd10023fd), WORD(0xd65f03c0)));
	ASSERT_EQ(EH_OK, step_by_code(BARE));
	EXPECT_EQ(SP - 8, caller_reg(abi->fp));
}

/* V8 leaves a frame so before a tail call. */
TEST(arm64_pair_may_be_loaded_over_its_base)
{
	/* ldp x29, x30, [x29]; add sp, sp, #32; ret. The caller needs sp, which a record loses. */
	process_begin(&eh_abi_arm64);
	load_function(CODE(DW_CFA_def_cfa_offset, 16, DW_CFA_offset + 30, 1));
	task.analyses = true;
	poke_bytes(img.text + BARE, CODE(WORD(0xa9407bbd), WORD(0x910083ff), WORD(0xd65f03c0)));
	regs.val[30] = 0;
	regs.val[abi->fp] = SP + 16;
	poke_record(SP + 16, 0, poke_call(img.text + FUNC + 8));
	poke(SP + 40, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(3, chain.count);
}

TEST(arm64_function_that_never_returns_has_its_prologue)
{
	/* ret; stp x19, x30, [sp, #-32]!; blr x0; mov x0, #0; blr x1; then: ret */
	begin(&eh_abi_arm64, 32, CODE(WORD(0xd65f03c0), WORD(0xa9be7bf3), WORD(0xd63f0000),
				      WORD(0xd2800000), WORD(0xd63f0020), WORD(0xd65f03c0)));
	regs.val[30] = img.text + BARE + 12;
	poke(SP - 24, ROOT_RA);
	EXPECT_TRUE(reaches_root(BARE + 12));
}

/*
 * @code is a function, whose own directives give it a frame of @sizes[n] bytes under the
 * return address at the instruction at @offsets[n]. Does each give that caller or none?
 */
static bool is_right_or_silent(const struct eh_abi *process_abi, struct code code,
			       struct code offsets, struct code sizes)
{
	for (size_t i = 0; i < offsets.size; i++) {
		begin(process_abi, sizes.bytes[i], code);
		for (u64 at = SP - 128; at < SP + 128; at += word)
			poke(at, poke_call(img.text + SECOND));
		poke(abi->lr == EH_REG_NONE ? SP : SP - word, ROOT_RA);
		/* A caller of its own shows whether the stack pointer is right too. */
		if (step_by_code(BARE + offsets.bytes[i]) == EH_OK &&
		    (caller_ip() != ROOT_RA || caller_reg(abi->sp) != SP + pushed))
			return false;
	}
	return true;
}

TEST(x86_64_apx_gives_no_wrong_row)
{
	/* ret; push %rax; push2p %r15, %rbp; call *%rdi; pop2p %rbp, %r15; pop %rcx; ret */
	EXPECT_TRUE(is_right_or_silent(&eh_abi_x86_64,
				       CODE(0xc3, 0x50, 0x62, 0xd4, 0xd4, 0x18, 0xff, 0xf7,
					    0xff, 0xd7,
					    0x62, 0xf4, 0x84, 0x18, 0x8f, 0xc5, 0x59, 0xc3),
				       CODE(1, 2, 8, 10, 16, 17), CODE(0, 8, 24, 24, 8, 0)));
}

TEST(x86_64_any_write_to_the_stack_pointer_is_seen)
{
	const struct code writes[] = {
		CODE(0x66, 0x48, 0x0f, 0x7e, 0xc4),		/* movq %xmm0, %rsp */
		CODE(0xc4, 0xe1, 0xf9, 0x7e, 0xc4),		/* vmovq %xmm0, %rsp */
		CODE(0xc4, 0xe2, 0xf8, 0xf2, 0xe1),		/* andn %rcx, %rax, %rsp */
		CODE(0xc4, 0xe2, 0xd8, 0xf3, 0xc8),		/* blsr %rax, %rsp */
		CODE(0x48, 0x0f, 0xc1, 0xe0),			/* xadd %rsp, %rax */
		CODE(0x48, 0x0f, 0xb1, 0xcc),			/* cmpxchg %rcx, %rsp */
		CODE(0x48, 0x0f, 0xba, 0xec, 5),		/* bts $5, %rsp */
		CODE(0x40, 0x80, 0xc4, 32),			/* add $32, %spl */
		CODE(0x66, 0x48, 0x0f, 0x3a, 0x16, 0xc4, 1),	/* pextrq $1, %xmm0, %rsp */
	};

	for (size_t i = 0; i < ARRAY_SIZE(writes); i++) {
		begin(&eh_abi_x86_64, 0, writes[i]);
		poke_bytes(img.text + BARE + writes[i].size, CODE(0xc3));
		EXPECT_EQ(EH_NO_TABLE, step_by_code(BARE)) TH_LOG("instruction %zu", i);
	}
}

TEST(x86_lengths_are_those_of_linuxs_decoder)
{
	static const u8 starts[] = { 0x0f, 0x0f, 0x0f, 0x66, 0x67, 0xf3, 0x48, 0xc4, 0xc5, 0x62 };
	u8 code[EH_MAX_INSN_SIZE];

	seed_random();
	for (int round = 0; round < 400000; round++) {
		for (size_t i = 0; i < sizeof(code); i++)
			code[i] = i < round / 2 % 3 ? starts[random() % sizeof(starts)] : random();
		ASSERT_FALSE(x86_length_differs(round % 2 ? &eh_abi_i386 : &eh_abi_x86_64, code,
						sizeof(code)))
			TH_LOG("round %d: %016lx", round, be64toh(get_unaligned_le64(code)));
	}
}

TEST(arm64_memory_tags_move_the_stack_pointer)
{
	/* sub sp, sp, #32; irg x0, sp; st2g x0, [x0]; st2g sp, [sp], #32; ret */
	const struct code code = CODE(WORD(0xd10083ff), WORD(0x9adf13e0), WORD(0xd9a00800),
				      WORD(0xd9a027ff), WORD(0xd65f03c0));

	for (int at = 0; at < 20; at += 4) {
		begin(&eh_abi_arm64, at && at < 16 ? 32 : 0, code);
		ASSERT_EQ(EH_OK, step_by_code(BARE + at));
		EXPECT_EQ(SP, caller_reg(abi->sp));
	}
}

TEST(arm64_return_that_is_signed_with_its_address_is_a_return)
{
	/* paciasppc; stp x29, x30, [sp, #-16]!; ldp x29, x30, [sp], #16; retaasppc; other code */
	const struct code code = CODE(WORD(0xdac1a3fe), WORD(0xa9bf7bfd), WORD(0xa8c17bfd),
				      WORD(0x5500007f), WORD(0x910083ff), WORD(0xd65f03c0));

	for (int at = 0; at < 16; at += 4) {
		begin(&eh_abi_arm64, at == 8 ? 16 : 0, code);
		poke(SP - 8, ROOT_RA);
		ASSERT_EQ(EH_OK, step_by_code(BARE + at));
		EXPECT_EQ(ROOT_RA, caller_ip());
		EXPECT_EQ(SP, caller_reg(abi->sp));
	}
}

TEST(arm64_instruction_that_is_not_known_gives_no_row)
{
	/* ldiapp x29, x30, [sp], #16; ldraa x0, [sp, #16]!; cbgt x0, x1, .+8; a free encoding */
	const u32 unknown[] = { 0xd95e0bfd, 0xf8202fe0, 0xf4010040, 0x02000000 };

	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		begin(&eh_abi_arm64, 0, CODE(WORD(unknown[i]), WORD(0xd65f03c0)));
		EXPECT_EQ(EH_NO_TABLE, step_by_code(BARE)) TH_LOG("%#x", unknown[i]);
	}
}

TEST(arm64_thread_start_has_no_caller)
{
	/* ret; stp x19, x30, [sp, #-32]!; mov x8, #220; svc #0; blr x1; b . */
	begin(&eh_abi_arm64, 32, CODE(WORD(0xd65f03c0), WORD(0xa9be7bf3), WORD(0xd2801b88),
				      WORD(0xd4000001), WORD(0xd63f0020), WORD(0x14000000)));
	poke(SP - 24, ROOT_RA);
	EXPECT_EQ(EH_NO_TABLE, step_by_code(BARE + 16));
}

TEST(x86_64_jump_by_a_register_needs_a_call_that_leads_to_it)
{
	/* mov 8(%rdi), %rax; jmp *%rax. Then another function: ret */
	begin(&eh_abi_x86_64, 0, CODE(0x48, 0x8b, 0x47, 8, 0xff, 0xe0, 0xc3));
	EXPECT_FALSE(reaches_root(BARE));
	begin(&eh_abi_x86_64, 0, CODE(0x48, 0x8b, 0x47, 8, 0xff, 0xe0, 0xc3));
	poke_call_to(ROOT_RA, img.text + BARE + 6);
	EXPECT_FALSE(reaches_root(BARE));
}

TEST(x86_64_record_in_no_chain_needs_a_call_that_can_lead_to_the_frame)
{
	/* ud2. Then another function: ret */
	for (int target = 0; target <= 2; target += 2) {
		begin(&eh_abi_x86_64, 0, CODE(0x0f, 0x0b, 0xc3));
		regs.val[abi->fp] = SP + 64;
		poke_record(SP + 64, 0, poke_call_to(ROOT_RA, img.text + BARE + target));
		EXPECT_EQ(!target, reaches_root(BARE));
	}
}

TEST(x86_64_recursion_in_generated_code_is_read_once_in_a_walk)
{
	/* ret; and after a call: cld, 100 times; add $8, %rsp; ret */
	begin(&eh_abi_x86_64, 0, CODE(0xc3));
	memset(map_pages(JIT, 1, 0, EH_MAP_READ | EH_MAP_EXEC)->bytes, 0xfc, 108);
	poke_bytes(poke_call(JIT + 8) + 100, CODE(0x48, 0x83, 0xc4, 8, 0xc3));
	for (int i = 0; i < 20; i++)
		poke(SP + 16 * i, JIT + 8);
	poke(SP + 16 * 20, ROOT_RA);
	ASSERT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(EH_OUTERMOST, walk_at_event(CACHED, BARE));
	EXPECT_EQ(22, chain.count);
}

TEST(x86_64_only_work_that_can_be_cached_is_worth_a_fetch)
{
	begin_generated(CODE(0xc3));
	regs.val[abi->fp] = 0;
	EXPECT_EQ(EH_OVER_BUDGET, walk_at_event(CACHED, JIT - img.text));
	EXPECT_EQ(0, chain.fetches);

	memset(space_find(img.text)->bytes + BARE, 0xfc, 1000);
	EXPECT_EQ(EH_OVER_BUDGET, walk_at_event(CACHED, BARE));
	EXPECT_EQ(1, chain.fetches);
	EXPECT_EQ(1, task.helped);
}

TEST_HARNESS_MAIN
