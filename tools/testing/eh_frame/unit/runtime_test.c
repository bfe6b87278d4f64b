// SPDX-License-Identifier: GPL-2.0
/*
 * What is learnt about code that has no tables, in the shapes that runtimes give it.
 */
#include "unit.h"

#define THIRD		(SECOND + 64)
#define JIT		0x50000000ULL
#define CLD		0xfc
#define ADD_SP(n)	0x48, 0x83, 0xc4, n
#define SUB_SP(n)	0x48, 0x83, 0xec, n
#define CALL_RAX	0xff, 0xd0
#define JMP_RAX		0xff, 0xe0
#define LEAVE		0xc9
#define RET		0xc3

static void start(void)
{
	load();
	task.analyses = true;
	poke_call(ROOT_RA);
	map_pages(JIT, 16, 0, EH_MAP_READ | EH_MAP_EXEC);
	poke_bytes(img.text + BARE, CODE(RET));
	/* This brings the file into the cache. */
	walk_with(CACHED, ROOT);
}

static void begin(void)
{
	process_begin(&eh_abi_x86_64);
	start();
}

/* @count instructions that do nothing, and then @end. Returns @addr. */
static u64 poke_run(u64 addr, unsigned int count, struct code end)
{
	for (unsigned int i = 0; i < count; i++)
		poke_bytes(addr + i, CODE(CLD));
	poke_bytes(addr + count, end);
	return addr;
}

static int sample(u64 ip)
{
	return walk_at_event(CACHED, ip - img.text);
}

/* A leaf returns to @caller, whose record is over another return address, and under a record. */
static int sample_under(u64 caller)
{
	const u64 outer = poke_call(img.text + BARE + 16);

	poke_bytes(outer, CODE(LEAVE, RET));
	regs.val[abi->fp] = SP + 32;
	poke(SP, poke_call(caller));
	poke(SP + 16, outer);
	poke_record(SP + 32, SP + 64, outer);
	poke_record(SP + 64, 0, ROOT_RA);
	return sample(img.text + BARE);
}

#define LONG_CALLER(n)	poke_run(img.text + BARE + 2048 + 64 * (n), 50, CODE(LEAVE, RET))

static void gain_trust(void)
{
	for (int i = 0; i < EH_RECORDS_CALLERS + 2; i++)
		assert(sample_under(LONG_CALLER(i)) == EH_OUTERMOST && chain.count == 4);
}

TEST(callers_are_left_unread_once_records_have_proved_right)
{
	int read;

	begin();
	sample_under(LONG_CALLER(10));
	read = chain.spent;
	gain_trust();
	EXPECT_EQ(EH_OUTERMOST, sample_under(LONG_CALLER(11)));
	EXPECT_EQ(4, chain.count);
	EXPECT_LT(2 * chain.spent, read);
	sample_under(LONG_CALLER(11));
	EXPECT_EQ(0, chain.misses);
}

/* As when a program's start-up code has records, and the rest of it has none. */
TEST(a_few_callers_earn_no_trust_however_often_they_are_met)
{
	begin();
	space_find(img.text)->map.flags |= EH_MAP_EDITED;
	space_changed();
	for (int i = 0; i < 40; i++)
		sample_under(LONG_CALLER(i % 3));
	sample_under(poke_run(img.text + BARE + 64, 20, CODE(ADD_SP(8), RET)));
	EXPECT_EQ(5, chain.count);
}

TEST(a_thunk_with_no_record_is_read_all_the_same)
{
	begin();
	gain_trust();
	poke_run(img.text + BARE + 64, 1, CODE(ADD_SP(8), RET));
	EXPECT_EQ(EH_OUTERMOST, sample_under(img.text + BARE + 64));
	EXPECT_EQ(5, chain.count);
}

/* The file's cache then holds what the first process has left unread. */
TEST(trust_does_not_pass_to_another_process)
{
	u64 bare;

	begin();
	gain_trust();
	bare = poke_run(img.text + BARE + 64, 20, CODE(ADD_SP(8), RET));
	sample_under(bare);
	ASSERT_EQ(4, chain.count);

	space_rename();
	EXPECT_EQ(EH_OUTERMOST, sample_under(bare));
	EXPECT_EQ(5, chain.count);
}

TEST(trust_ends_when_a_caller_turns_out_to_have_no_record)
{
	unsigned int skipped = 0;

	begin();
	gain_trust();
	for (int i = 0; i < 60; i++) {
		sample_under(poke_run(img.text + BARE + 512 + 16 * i, 8, CODE(ADD_SP(8), RET)));
		skipped += chain.count == 4;
		EXPECT_TRUE(chain.count == 5 || i < EH_RECORDS_MOST - EH_RECORDS_TRUSTED);
	}
	EXPECT_LT(0, skipped);
}

TEST(a_leaf_keeps_its_caller_where_records_are_trusted)
{
	begin();
	gain_trust();
	poke_run(img.text + BARE + 1024, 30, CODE(RET));
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE + 1024));
	EXPECT_EQ(4, chain.count);

	/* One that gets to a call with no prologue has its record, and is read no further. */
	poke_run(img.text + BARE + 1100, 3, CODE(CALL_RAX));
	poke_run(img.text + BARE + 1105, 500, CODE(LEAVE, RET));
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE + 1100));
	EXPECT_EQ(3, chain.count);
	EXPECT_EQ(0, chain.lacked);
}

/* As in .NET, whose optimised methods can have no record. */
TEST(a_caller_that_one_walk_could_not_afford_is_read_by_the_next)
{
	u64 large, small;

	begin();
	for (int i = 0; i < EH_RECORDS_CALLERS + 2; i++)
		sample_under(poke_run(JIT + 64 + 64 * i, 10, CODE(LEAVE, RET)));
	large = poke_call(poke_run(JIT + 2048, 2000, CODE(LEAVE, RET)));
	small = poke_call(poke_run(JIT + 1024, 10, CODE(ADD_SP(8), RET)));
	poke(SP, large);
	poke_record(SP + 32, SP + 96, small);
	poke(SP + 56, img.text + BARE + 16);
	poke_record(SP + 96, SP + 128, img.text + BARE + 16);
	poke_record(SP + 128, 0, ROOT_RA);
	sample(img.text + BARE);
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	EXPECT_EQ(6, chain.count);
}

TEST(a_prologue_that_makes_a_record_needs_no_return)
{
	begin();
	/* push %rbp; mov %rsp, %rbp */
	poke_run(JIT, 3, CODE(0x55, 0x48, 0x89, 0xe5));
	poke_run(JIT + 7, 500, CODE(LEAVE, RET));
	EXPECT_EQ(EH_OUTERMOST, sample(JIT));
	EXPECT_EQ(2, chain.count);
}

/* As in V8's adaptors, which make room for arguments. */
TEST(a_return_address_that_is_moved_is_followed)
{
	begin();
	/* push %rcx; push %rdi; push 16(%rsp); mov %rax, 24(%rsp); push %rbp; mov %rsp, %rbp */
	poke_bytes(JIT + 64, CODE(0x51, 0x57, 0xff, 0x74, 0x24, 16, 0x48, 0x89, 0x44, 0x24, 24,
				  0x55, 0x48, 0x89, 0xe5, CALL_RAX, LEAVE, RET));
	for (int pushes = 0; pushes <= 2; pushes++) {
		regs.val[abi->sp] = SP - 8 * pushes;
		EXPECT_TRUE(reaches_root(JIT + 64 + pushes - img.text));
	}
}

/* As in HotSpot: the frame pointer is still the interpreter's, whose address follows no call. */
TEST(compiled_code_may_return_to_an_interpreter)
{
	begin();
	poke_bytes(JIT, CODE(ADD_SP(8), RET));
	poke_bytes(poke_call(JIT + 128), CODE(LEAVE, RET));
	poke(SP + 8, JIT + 64);
	regs.val[abi->fp] = SP + 32;
	poke_record(SP + 32, SP + 64, JIT + 128);
	poke_record(SP + 64, 0, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, walk(JIT - img.text));
	ASSERT_EQ(4, chain.count);
	EXPECT_EQ(JIT + 64, chain.ips[1]);

	/* With no chain of records, it is only a pointer to code. */
	regs.val[abi->fp] = 0;
	walk(JIT - img.text);
	EXPECT_EQ(1, chain.count);
}

/* As a server's main loop does. The frame pointer is still that of its caller. */
TEST(generated_code_that_never_returns_keeps_its_caller)
{
	begin();
	poke_bytes(JIT + 60, CODE(RET));
	poke_bytes(JIT + 64, CODE(SUB_SP(8), CALL_RAX, CALL_RAX, 0xeb, 0xfc));
	poke_bytes(JIT + 128, CODE(CALL_RAX, LEAVE, RET));
	poke(SP, JIT + 72);
	poke(SP + 16, JIT + 130);
	regs.val[abi->fp] = SP + 32;
	poke_record(SP + 32, 0, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	ASSERT_EQ(4, chain.count);
	EXPECT_EQ(JIT + 130, chain.ips[2]);
}

TEST(rows_of_generated_code_last_until_its_epilogue_changes)
{
	begin();
	poke(SP, poke_call(poke_run(JIT + 8, 100, CODE(ADD_SP(8), RET))));
	poke(SP + 16, ROOT_RA);
	ASSERT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	EXPECT_EQ(0, chain.misses);

	/* The old row would lead to this address. */
	poke_run(JIT + 8, 100, CODE(ADD_SP(24), RET));
	poke(SP + 16, poke_call(img.text + BARE + 64));
	poke(SP + 32, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	EXPECT_EQ(3, chain.count);
}

TEST(a_row_of_generated_code_serves_the_instructions_after_it)
{
	begin();
	sample(poke_run(JIT, 40, CODE(RET)));
	EXPECT_EQ(EH_OUTERMOST, sample(JIT + 20));
	EXPECT_EQ(0, chain.misses);
}

TEST(a_long_function_is_read_as_far_as_a_row_that_is_known)
{
	begin();
	regs.val[abi->sp] = SP - 8;
	poke_run(JIT, 1000, CODE(ADD_SP(8), RET));
	ASSERT_EQ(EH_OVER_BUDGET, sample(JIT));
	for (int at = 900; at >= 0; at -= 100)
		EXPECT_EQ(EH_OUTERMOST, sample(JIT + at));

	/* But not from before its prologue has ended. */
	poke_bytes(JIT + 1500, CODE(SUB_SP(8), 0xe9, 0x1b, 0xfa, 0xff, 0xff));
	regs.val[abi->sp] = SP;
	poke(SP + 8, poke_call(img.text + BARE + 64));
	sample(JIT + 1500);
	EXPECT_TRUE(chain.count == 1 || chain.ips[1] == ROOT_RA);
}

TEST(a_known_row_serves_code_that_writes_a_register_which_is_not_saved)
{
	begin();
	regs.val[abi->sp] = SP - 8;
	poke_run(JIT, 300, CODE(ADD_SP(8), RET));
	ASSERT_EQ(EH_OUTERMOST, sample(JIT + 150));
	/* xor %ebx, %ebx */
	poke_bytes(JIT + 40, CODE(0x31, 0xdb));
	EXPECT_EQ(EH_OUTERMOST, sample(JIT + 30));
}

#define LOOP		(JIT + 64)
#define LOOP_BRANCHES	48

/* As in HotSpot's first tier. The only way out is at the top, before all the other branches. */
static void begin_long_loop(void)
{
	const u64 end = LOOP + 6 + 16 * LOOP_BRANCHES;
	s32 distance = end + 5 - (LOOP + 6);

	begin();
	regs.val[abi->sp] = SP - 8;
	poke_bytes(LOOP, CODE(0x0f, 0x84));
	poke_bytes(LOOP + 2, (struct code){ (u8 *)&distance, 4 });
	/* jz .+2 */
	for (u64 addr = LOOP + 6; addr != end; addr += 16)
		poke_run(addr, 12, CODE(0x74, 0, CALL_RAX));
	distance = -(s32)(end + 5 - LOOP);
	poke_bytes(end, CODE(0xe9));
	poke_bytes(end + 1, (struct code){ (u8 *)&distance, 4 });
	poke_bytes(end + 5, CODE(ADD_SP(8), RET));
}

TEST(the_exit_of_a_loop_with_many_branches_is_found)
{
	begin_long_loop();
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, LOOP - img.text));
	EXPECT_EQ(2, chain.count);
}

/* Sample @ip until its stack is whole. Returns how many were cut. */
static int cuts_at(u64 ip)
{
	int cut = 0;

	while (cut < 100 && sample(ip) != EH_OUTERMOST)
		cut++;
	return cut;
}

/* As when all of a query's time is in the one function that PostgreSQL's JIT has made of it. */
TEST(a_long_function_is_read_by_several_walks)
{
	int cut;

	begin();
	for (int i = 0; i < 80; i++)
		poke_run(JIT + 12 * i, 8, CODE(0x74, 0, CALL_RAX));
	poke_bytes(JIT + 12 * 80, CODE(ADD_SP(8), RET));
	regs.val[abi->sp] = SP - 8;
	cut = cuts_at(JIT + 12);
	EXPECT_LT(2, cut);
	EXPECT_GT(8, cut);
	EXPECT_EQ(2, chain.count);
}

TEST(so_is_a_long_loop)
{
	int cut;

	begin_long_loop();
	cut = cuts_at(LOOP);
	EXPECT_LT(2, cut);
	EXPECT_GT(12, cut);
	EXPECT_EQ(2, chain.count);
}

/* Each of these calls looks like the end of a function. */
TEST(and_the_way_back_to_a_prologue)
{
	const u64 loop = JIT + 68 + 24 * 30;
	int cut;

	begin();
	poke_bytes(JIT + 64, CODE(SUB_SP(8)));
	for (u64 addr = JIT + 68; addr != loop; addr += 24)
		poke_call_to(poke_run(addr, 19, NO_CODE) + 24, JIT + 8192);
	poke_bytes(loop, CODE(CALL_RAX, 0xeb, 0xfc));
	regs.val[abi->sp] = SP - 8;
	cut = cuts_at(loop);
	EXPECT_LT(2, cut);
	EXPECT_GT(12, cut);
	ASSERT_EQ(2, chain.count);
	EXPECT_EQ(ROOT_RA, chain.ips[1]);
}

/*
 * HotSpot's main loop, under a leaf: data, a probe of the stack, a frame with no record, @length
 * instructions, and calls that a nop follows. The frame pointer is still that of its caller.
 */
static void begin_main_loop(unsigned int length)
{
	const u64 loop = JIT + 76 + length;

	begin();
	poke_run(JIT, 64, CODE(0x89, 0x84, 0x24, 0, 0xc0, 0xfe, 0xff, 0x55, SUB_SP(16)));
	poke_run(JIT + 76, length, CODE(CALL_RAX, 0x0f, 0x1f, 0x40, 0, CALL_RAX, 0xeb, 0xfc));
	poke_bytes(JIT + 4096, CODE(CALL_RAX, LEAVE, RET));
	poke(SP, loop + 8);
	poke(SP + 24, SP + 48);
	poke(SP + 32, JIT + 4098);
	regs.val[abi->fp] = SP + 48;
	poke_record(SP + 48, SP + 64, JIT + 4098);
	poke_record(SP + 64, 0, ROOT_RA);
}

TEST(a_probe_of_the_stack_shows_where_a_function_starts)
{
	begin_main_loop(0);
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	ASSERT_EQ(5, chain.count);
	EXPECT_EQ(JIT + 4098, chain.ips[2]);
}

TEST(a_long_function_is_read_although_records_lead_past_its_caller)
{
	begin_main_loop(400);
	for (int i = 0; i < 12; i++)
		sample(img.text + BARE);
	EXPECT_EQ(5, chain.count);
	EXPECT_EQ(0, chain.misses);
}

TEST(other_stacks_finish_that_reading_and_lose_nothing_by_it)
{
	begin_long_loop();
	ASSERT_EQ(EH_OVER_BUDGET, sample(LOOP));
	for (int i = 0; i < 20; i++) {
		poke_run(JIT + 4096 + 64 * i, 50, CODE(ADD_SP(8), RET));
		EXPECT_EQ(EH_OUTERMOST, sample(JIT + 4096 + 64 * i));
		EXPECT_EQ(0, chain.lacked);
	}
	EXPECT_EQ(EH_OUTERMOST, sample(LOOP));
	EXPECT_EQ(0, chain.misses);
}

TEST(a_reading_is_not_resumed_in_code_that_has_been_replaced)
{
	begin();
	regs.val[abi->sp] = SP - 8;
	poke_run(JIT, 1000, CODE(ADD_SP(8), RET));
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(EH_OVER_BUDGET, sample(JIT));
	/* The rest of the old function is still there, and its row would give another caller. */
	poke_run(JIT, 2, CODE(ADD_SP(24), RET));
	poke(SP + 16, poke_call(poke_run(JIT + 8192, 1, CODE(ADD_SP(8), RET))));
	poke(SP + 32, ROOT_RA);
	for (int i = 0; i < 20; i++)
		sample(poke_run(JIT + 4096, 1, CODE(ADD_SP(8), RET)));
	EXPECT_EQ(EH_OUTERMOST, sample(JIT));
	EXPECT_EQ(3, chain.count);
}

/* As in HotSpot's stubs, which save and restore every register, the frame pointer too. */
TEST(a_record_is_kept_in_place_of_a_row_that_agrees_and_cannot_be)
{
	begin();
	/* mov (%rsp), %rbp */
	poke(SP, poke_call(poke_run(JIT + 8, 100, CODE(0x48, 0x8b, 0x2c, 0x24, LEAVE, RET))));
	regs.val[abi->fp] = SP + 32;
	poke(SP + 8, SP + 32);
	poke_record(SP + 32, 0, ROOT_RA);
	ASSERT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	EXPECT_EQ(3, chain.count);
	EXPECT_EQ(0, chain.misses);
}

/* As in OpenBLAS: its loops are long, and it keeps the stack pointer in rbx. */
TEST(a_long_run_with_no_call_is_left_by_a_branch)
{
	begin();
	/* jz +8000; and there: mov %rbx, %rsp; ret */
	poke_run(JIT, 100, CODE(0x0f, 0x84, 0x40, 0x1f, 0, 0));
	poke_run(JIT + 106, 8000, CODE(0x48, 0x89, 0xdc, RET));
	regs.val[3] = SP + 8 * PAGE_SIZE;
	poke(regs.val[3], ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, sample(JIT));
	EXPECT_EQ(2, chain.count);
}

/* As in Haskell, whose code only ever jumps. */
TEST(reading_that_keeps_failing_is_given_up)
{
	int first = 0, costly = 0;

	begin();
	poke(SP, 0);
	for (int i = 0; i < 200; i++) {
		/* sub $8, %rsp leaves no row that a tail call could have. */
		sample(poke_run(JIT + 128 * i, 100, CODE(SUB_SP(8), JMP_RAX)));
		first = first ?: chain.spent;
		costly += chain.spent > first / 2;
	}
	EXPECT_LT(costly, 10);
	/* It is still tried now and then. */
	EXPECT_GT(costly, -EH_READING_HOPELESS + 1);
}

/* As HotSpot's are, which lie next to its interpreter. */
TEST(a_new_caller_is_read_even_then)
{
	begin();
	poke(SP, 0);
	for (int i = 0; i < 20; i++)
		sample(poke_run(JIT + 128 * i, 100, CODE(SUB_SP(8), JMP_RAX)));
	poke(SP, poke_call(poke_run(JIT + 8192, 4, CODE(ADD_SP(8), RET))));
	poke(SP + 16, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE));
	EXPECT_EQ(3, chain.count);
}

/* As in PHP's traces. */
TEST(but_callers_that_have_failed_share_one_retry)
{
	const int nr_callers = 8, rounds = 4;
	int costly = 0;

	begin();
	poke(SP + 8, 0);
	for (int i = 0; i < rounds * EH_READING_RETRY; i++) {
		const u64 caller = JIT + 512 * (1 + i % nr_callers);

		poke(SP, poke_call(poke_run(caller, 100, CODE(SUB_SP(8), JMP_RAX))));
		sample(img.text + BARE);
		costly += chain.spent > EH_READING_COSTLY;
	}
	EXPECT_LE(nr_callers, costly);
	EXPECT_GE(nr_callers + rounds, costly);
}

TEST(one_caller_that_keeps_failing_does_not_stop_the_reading)
{
	process_begin(&eh_abi_x86_64);
	NEW_IMAGE();
	image_fde(&img, FUNC, 64, NO_CODE);
	start();
	space_find(img.text)->map.flags |= EH_MAP_EDITED;
	space_changed();
	poke(SP, poke_call(poke_run(img.text + BARE + 64, 100, CODE(SUB_SP(8), JMP_RAX))));
	poke(SP + 8, 0);
	/* This leaf has a table, so only its caller is read. */
	for (int i = 0; i < 20; i++)
		sample(img.text + FUNC);
	/* A bare return would be known as a stub, with no reading. */
	poke_run(img.text + BARE, 4, CODE(ADD_SP(8), RET));
	poke(SP + 8, ROOT_RA);
	EXPECT_EQ(EH_OUTERMOST, sample(img.text + BARE));
}

TEST(nor_does_an_entry_point_that_is_sampled_all_along)
{
	const u64 entry = BARE + 64;

	process_begin(&eh_abi_x86_64);
	load();
	task.analyses = true;
	space.initial_sp = SP;
	poke_entry(entry);
	poke_run(img.text + entry, 200, CODE(SUB_SP(8), JMP_RAX));
	poke_run(img.text + BARE, 4, CODE(ADD_SP(8), RET));
	poke(SP, 0);
	for (int i = 0; i < 20; i++)
		walk_with(CACHED, entry + i);
	poke(SP + 8, poke_call(ROOT_RA));
	space.initial_sp = 0;
	EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, BARE));
	EXPECT_EQ(2, chain.count);
}

/*
 * A trace runs in the frame of an interpreter, whose return address is 80 bytes up. SECOND
 * called that, and the root function called SECOND. FUNC has been called too, earlier.
 */
static void begin_trace(void)
{
	process_begin(&eh_abi_x86_64);
	NEW_IMAGE();
	image_fde(&img, FUNC, 64, CODE(DW_CFA_def_cfa_offset, 32));
	image_fde(&img, SECOND, 64, CODE(DW_CFA_def_cfa_offset, 112));
	image_fde(&img, THIRD, 64, CODE(DW_CFA_def_cfa, 6, 16, DW_CFA_offset | 6, 2));
	start();
	poke_call(img.text + THIRD + 6);
	poke_bytes(img.text + FUNC, CODE(SUB_SP(24), CALL_RAX, ADD_SP(24), RET));
	poke_bytes(img.text + SECOND, CODE(SUB_SP(104), CALL_RAX, ADD_SP(104), RET));
	poke_call_to(ROOT_RA, img.text + SECOND);
	poke_run(JIT, 100, CODE(SUB_SP(8), JMP_RAX));
	poke(SP, 0);
	poke(SP + 80, img.text + SECOND + 6);
	poke(SP + 80 + 112, ROOT_RA);
}

TEST(a_trace_has_the_caller_of_its_interpreter)
{
	begin_trace();
	/* An old return address, whose own caller has been overwritten. */
	poke(SP + 8, img.text + FUNC + 6);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(EH_OUTERMOST, walk_with(CACHED, JIT + i - img.text));
		ASSERT_EQ(3, chain.count);
		EXPECT_EQ(img.text + SECOND + 6, chain.ips[1]);
	}
}

TEST(an_old_frame_is_passed_if_its_frame_pointer_is_nowhere)
{
	begin_trace();
	poke(SP + 24, img.text + THIRD + 6);
	/* The frame may be live while a saved word, or the register, points at a record. */
	poke_record(SP + 256, 0, ROOT_RA);
	for (int i = 0; i < 3; i++) {
		poke(SP + 8, i == 0 ? SP + 256 : 0);
		regs.val[abi->fp] = i == 1 ? SP + 256 : 0;
		walk_with(CACHED, JIT + i - img.text);
		EXPECT_EQ(i == 2, chain.count == 3 && chain.ips[1] == img.text + SECOND + 6);
	}
}

TEST(an_old_frame_that_ends_where_the_interpreters_does_is_not_taken)
{
	begin_trace();
	poke(SP + 80 - 32, img.text + FUNC + 6);
	for (int i = 0; i < 3; i++) {
		walk_with(CACHED, JIT + i - img.text);
		EXPECT_EQ(1, chain.count);
	}
}

/* As with python3 -X perf. */
TEST(generated_stubs_between_tables_are_afforded_at_the_event)
{
	process_begin(&eh_abi_x86_64);
	NEW_IMAGE();
	image_fde(&img, FUNC, 64, NO_CODE);
	start();
	for (int i = 0; i < 200; i++) {
		poke_bytes(poke_call(JIT + 64 * (i % 50) + 8), CODE(RET));
		poke_bytes(JIT + 64 * (i % 50) + 8, CODE(ADD_SP(8), RET));
		poke(SP + 24 * i, JIT + 64 * (i % 50) + 8);
		poke(SP + 24 * i + 16, poke_call(img.text + FUNC + 8));
	}
	poke(SP + 24 * 200, ROOT_RA);
	for (int i = 0; i < 10; i++)
		sample(img.text + BARE);
	EXPECT_EQ(EH_OUTERMOST, chain.end);
	EXPECT_EQ(402, chain.count);
	EXPECT_EQ(0, chain.lacked);
}

TEST_F(each, records_in_code_that_is_writable_take_the_fast_loop)
{
	load();
	map_pages(JIT, 1, 0, EH_MAP_READ);
	regs.val[abi->fp] = SP;
	for (int i = 0; i < 20; i++)
		poke_record(SP + 32 * i, SP + 32 * (i + 1), poke_call(JIT + 32 * i + 8));
	poke_record(SP + 32 * 20, 0, poke_call(ROOT_RA));
	EXPECT_EQ(EH_OUTERMOST, walk(BARE));
	EXPECT_EQ(22, chain.count);
	EXPECT_LE(19, chain.fast);

	/* They still count only if the walk gets past them. */
	poke(SP + 32 * 20 + word, 0);
	walk(BARE);
	EXPECT_EQ(1, chain.count);
}

/* As when i386 code has realigned its stack, so that its caller's row finds a canary. */
TEST_F(each, after_a_record_a_table_must_lead_to_a_call)
{
	load_function(CODE(DW_CFA_def_cfa_offset, 2 * word, DW_CFA_offset + ra, 1));
	regs.val[abi->fp] = SP;
	poke_record(SP, 0, poke_call(img.text + FUNC + 8));
	poke(SP + 3 * word, img.text + FUNC + 32);
	walk(BARE);
	EXPECT_EQ(2, chain.count);
}

TEST_HARNESS_MAIN
