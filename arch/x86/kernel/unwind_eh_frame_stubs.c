// SPDX-License-Identifier: GPL-2.0
/*
 * The x86 code that has no unwind table, or a wrong one, for the .eh_frame
 * unwinder. This also builds in user space.
 */
#include <linux/args.h>
#include <linux/bits.h>
#include <linux/unwind_eh_frame_stubs.h>

#define BYTES(a, b, c, d, e, f, g, ...)					\
	((u64)(a) | (u64)(b) << 8 | (u64)(c) << 16 | (u64)(d) << 24 |	\
	 (u64)(e) << 32 | (u64)(f) << 40 | (u64)(g) << 48)

/* An instruction that starts with the given bytes, and has @n more. */
#define OP(n, ...)							\
	.value = BYTES(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0),		\
	.mask = BIT_ULL(8 * COUNT_ARGS(__VA_ARGS__)) - 1,		\
	.size = COUNT_ARGS(__VA_ARGS__) + (n)

#define PUSHED(n)	.frame = EH_AT_CALL, .offset = (n)
#define CLONED(n)	.frame = EH_AT_CLONE, .offset = (n)
#define CONTEXT(n)	.frame = EH_AT_SIGNAL, .offset = (n)
#define ROOT		.frame = EH_AT_ROOT
#define BASE		.frame = EH_AT_BASE

#define ENDBR64		OP(0, 0xf3, 0x0f, 0x1e, 0xfa)
#define ENDBR32		OP(0, 0xf3, 0x0f, 0x1e, 0xfb)
#define PUSH_IMM	OP(4, 0x68)
#define PUSH_GOT	OP(4, 0xff, 0x35)	/* push disp(%rip), or push addr */
#define PUSH_GOT_BX	OP(4, 0xff, 0xb3)	/* push disp(%ebx) */
#define JMP_GOT		OP(4, 0xff, 0x25)
#define JMP_GOT_BX	OP(4, 0xff, 0xa3)
#define JMP		OP(4, 0xe9)
#define CALL		OP(4, 0xe8)
#define NOP		OP(0, 0x90)
#define INT3		OP(0, 0xcc)
#define JL		OP(1, 0x7c)
#define JE		OP(1, 0x74)
#define RET		OP(0, 0xc3)
#define RET_IMM		OP(2, 0xc2)
#define PUSH_BP		OP(0, 0x55)
#define POP_BP		OP(0, 0x5d)
#define SYSCALL		OP(0, 0x0f, 0x05)
#define INT80		OP(0, 0xcd, 0x80)

/* "call *operand", by the mod and r/m bits of its second byte. */
#define CALL_VIA(modrm, bits, n) \
	{ .value = 0x10ff | (modrm) << 8, .mask = 0xf8ff | (bits) << 8, .size = (n) }

static const struct eh_insn calls[] = {
	{ CALL },
	CALL_VIA(0xc0, 0, 2),	/* %reg */
	CALL_VIA(0x00, 0, 2),	/* (%reg) */
	CALL_VIA(0x04, 7, 3),	/* (%base,%index) */
	CALL_VIA(0x40, 0, 3),	/* disp8(%reg) */
	CALL_VIA(0x44, 7, 4),	/* disp8(%base,%index) */
	CALL_VIA(0x05, 7, 6),	/* disp32(%rip) */
	CALL_VIA(0x80, 0, 6),	/* disp32(%reg) */
	CALL_VIA(0x04, 7, 7),	/* disp32(,%index) */
	CALL_VIA(0x84, 7, 7),	/* disp32(%base,%index) */
	{}
};

/*
 * A retpoline calls past a trap for speculation, and then overwrites or drops
 * that call's return address. Compilers' tables do not follow this.
 */
#define TRAP		OP(0, 0xf3, 0x90, 0x0f, 0xae, 0xe8, 0xeb, 0xf9)	/* pause; lfence; jmp */
#define CALL_PAST_TRAP	OP(0, 0xe8, 7, 0, 0, 0)
#define OVERWRITE_64	.value = 0x24048948, .mask = 0xffc7fffb, .size = 4 /* mov %reg, (%rsp) */
#define OVERWRITE_32	.value = 0x240489, .mask = 0xffc7ff, .size = 3

/* The ucontext is at sp, and its sigcontext follows flags, a link and a stack_t. */
#define RT_CONTEXT_64	40

static const struct eh_insn *const signal_returns_64[] = {
	EH_STUB({ OP(0, 0x48, 0xc7, 0xc0, 15, 0, 0, 0), CONTEXT(RT_CONTEXT_64) },
		{ SYSCALL, CONTEXT(RT_CONTEXT_64) }),
	EH_STUB({ OP(0, 0xb8, 15, 0, 0, 0), CONTEXT(RT_CONTEXT_64) },
		{ SYSCALL, CONTEXT(RT_CONTEXT_64) }),
	NULL
};

static const struct eh_insn *const thunks_64[] = {
	EH_STUB({ OVERWRITE_64, PUSHED(8) }, { RET, PUSHED(8) }),
	EH_STUB({ OP(0, 0x48, 0x8d, 0x64, 0x24, 8), PUSHED(8) }, { RET, PUSHED(0) }),
	EH_STUB({ CALL_PAST_TRAP, PUSHED(0) }, { TRAP }),
	NULL
};

static const struct eh_insn *const roots_64[] = {
	/* Under a makecontext() stack: mov %rbx, %rsp; mov (%rsp), %rdi */
	EH_STUB({ OP(0, 0x48, 0x89, 0xdc), ROOT }, { OP(0, 0x48, 0x8b, 0x3c, 0x24), ROOT }),
	/* Under a goroutine: runtime.goexit() */
	EH_STUB({ NOP }, { CALL, BASE }, { NOP }, { INT3 }),
	/* Under a thread of Go's: call *%r12; mov $111, %edi; mov $__NR_exit, %eax */
	EH_STUB({ OP(0, 0x41, 0xff, 0xd4) }, { OP(0, 0xbf, 0x6f, 0, 0, 0), ROOT },
		{ OP(0, 0xb8, 0x3c, 0, 0, 0) }),
	NULL
};

#define MOV_SP_BP_64	OP(0, 0x48, 0x89, 0xe5)
#define SUB_8_SP	OP(0, 0x48, 0x83, 0xec, 8)
#define ADD_8_SP	OP(0, 0x48, 0x83, 0xc4, 8)
#define LEA_DI		OP(4, 0x48, 0x8d, 0x3d)
#define GOT_TO_R11	OP(4, 0x4c, 0x8b, 0x1d)
#define JMP_R11		OP(0, 0x49, 0xff, 0xe3)
#define TEST_AX_64	OP(0, 0x48, 0x85, 0xc0)

static const struct eh_insn *const others_64[] = {
	/* The PLT's header, then its entries; mold passes the index in r11. */
	EH_STUB({ PUSH_GOT, PUSHED(8) }, { JMP_GOT, PUSHED(16) }),
	EH_STUB({ ENDBR64, PUSHED(0) }, { OP(0, 0x41, 0x53), PUSHED(0) }, { PUSH_GOT }),
	EH_STUB({ JMP_GOT, PUSHED(0) }),
	EH_STUB({ JMP_GOT }, { PUSH_IMM, PUSHED(0) }, { JMP, PUSHED(8) }),
	EH_STUB({ ENDBR64, PUSHED(0) }, { JMP_GOT }),
	EH_STUB({ ENDBR64, PUSHED(0) }, { PUSH_IMM, PUSHED(0) }, { JMP, PUSHED(8) }),
	EH_STUB({ ENDBR64, PUSHED(0) }, { .value = 0xbb41, .mask = 0xfff7, .size = 6 }),
	EH_STUB({ OP(4, 0x41, 0xbb), PUSHED(0) }, { JMP_GOT }),
	/* lld's PLT with retpolines: the header and an entry for lazy binding, then without */
	EH_STUB({ PUSH_GOT, PUSHED(8) }, { GOT_TO_R11, PUSHED(16) }, { CALL, PUSHED(16) },
		{ TRAP }),
	EH_STUB({ GOT_TO_R11, PUSHED(0) }, { CALL, PUSHED(0) }, { JMP }, { PUSH_IMM, PUSHED(0) },
		{ JMP, PUSHED(8) }),
	EH_STUB({ GOT_TO_R11, PUSHED(0) }, { JMP, PUSHED(0) }, { INT3 }),
	EH_STUB({ CALL, PUSHED(0) }, { TRAP }),

	/* A nested function's trampoline, which gcc writes on the stack */
	EH_STUB({ OP(8, 0x49, 0xbb), PUSHED(0) }, { OP(8, 0x49, 0xba), PUSHED(0) },
		{ JMP_R11, PUSHED(0) }),
	EH_STUB({ OP(4, 0x41, 0xbb), PUSHED(0) }, { OP(8, 0x49, 0xba), PUSHED(0) },
		{ JMP_R11, PUSHED(0) }),

	/* glibc ends clone()'s FDE early, as it would be wrong in the child. */
	EH_STUB({ SYSCALL, PUSHED(0) }, { TEST_AX_64, CLONED(0) }, { JL, CLONED(0) },
		{ JE, CLONED(0) }, { RET }),

	/* .init and .fini */
	EH_STUB({ SUB_8_SP, PUSHED(0) }, { OP(4, 0x48, 0x8b, 0x05), PUSHED(8) },
		{ TEST_AX_64, PUSHED(8) }, { JE, PUSHED(8) }, { OP(0, 0xff, 0xd0), PUSHED(8) },
		{ ADD_8_SP, PUSHED(8) }, { RET }),
	EH_STUB({ SUB_8_SP, PUSHED(0) }, { ADD_8_SP, PUSHED(8) }, { RET }),

	/*
	 * The starts of the C start-up files' functions: frame_dummy(), the two for
	 * transactional memory, and the one for destructors. Each library's first
	 * page fault is in one of them.
	 */
	EH_STUB({ ENDBR64, PUSHED(0) },
		{ .value = 0xffffff00e9, .mask = 0xffffff00ff, .size = 5, PUSHED(0) }),
	EH_STUB({ LEA_DI, PUSHED(0) }, { OP(4, 0x48, 0x8d, 0x05), PUSHED(0) },
		{ OP(0, 0x48, 0x39, 0xf8), PUSHED(0) }, { JE, PUSHED(0) }),
	EH_STUB({ LEA_DI, PUSHED(0) }, { OP(4, 0x48, 0x8d, 0x35), PUSHED(0) },
		{ OP(0, 0x48, 0x29, 0xfe), PUSHED(0) }, { OP(0, 0x48, 0x89, 0xf0), PUSHED(0) },
		{ OP(0, 0x48, 0xc1, 0xee, 0x3f), PUSHED(0) }),
	EH_STUB({ ENDBR64, PUSHED(0) }, { OP(5, 0x80, 0x3d), PUSHED(0) },
		{ OP(1, 0x75), PUSHED(0) }, { PUSH_BP, PUSHED(0) },
		{ OP(5, 0x48, 0x83, 0x3d), PUSHED(8) }, { MOV_SP_BP_64, PUSHED(8) }),

	/* Where code with frame pointers has yet to set its own, or has let it go. */
	EH_STUB({ PUSH_BP, PUSHED(0) }, { MOV_SP_BP_64, PUSHED(8) }),
	EH_STUB({ ENDBR64, PUSHED(0) }, { PUSH_BP }),
	EH_STUB({ POP_BP }, { JMP, PUSHED(0) }),
	EH_STUB({ RET, PUSHED(0) }),
	EH_STUB({ RET_IMM, PUSHED(0) }),
	/* Go's stack check: cmp 16(%r14), %rsp; jbe */
	EH_STUB({ OP(0, 0x49, 0x3b, 0x66, 0x10), PUSHED(0) }, { OP(1, 0x76), PUSHED(0) }),
	EH_STUB({ OP(0, 0x49, 0x3b, 0x66, 0x10), PUSHED(0) }, { OP(4, 0x0f, 0x86), PUSHED(0) }),
	NULL
};

const struct eh_stubs eh_stubs_x86_64 = {
	.signal_returns	= signal_returns_64,
	.thunks		= thunks_64,
	.others		= others_64,
	.roots		= roots_64,
	.calls		= calls,
	.trap		= { TRAP },
	.context	= { 104, 96, 112, 88, 72, 64, 80, 120, 0, 8, 16, 24, 32, 40, 48, 56, 128 },
};

/* After three arguments, a siginfo_t, and the ucontext's flags, link and stack_t. */
#define RT_CONTEXT_32	(12 + 128 + 20)

static const struct eh_insn *const signal_returns_32[] = {
	/* sigreturn, which pops the signal's number first, and rt_sigreturn */
	EH_STUB({ OP(0, 0x58), CONTEXT(4) }, { OP(0, 0xb8, 119, 0, 0, 0), CONTEXT(0) },
		{ INT80, CONTEXT(0) }),
	EH_STUB({ OP(0, 0xb8, 173, 0, 0, 0), CONTEXT(RT_CONTEXT_32) },
		{ INT80, CONTEXT(RT_CONTEXT_32) }),
	NULL
};

static const struct eh_insn *const thunks_32[] = {
	EH_STUB({ OVERWRITE_32, PUSHED(4) }, { RET, PUSHED(4) }),
	EH_STUB({ OP(0, 0x8d, 0x64, 0x24, 4), PUSHED(4) }, { RET, PUSHED(0) }),
	EH_STUB({ CALL_PAST_TRAP, PUSHED(0) }, { TRAP }),
	NULL
};

static const struct eh_insn *const roots_32[] = {
	/* Under a makecontext() stack: lea (%esp,%ebx,4), %esp; cmpl $0, (%esp) */
	EH_STUB({ OP(0, 0x8d, 0x24, 0x9c), ROOT }, { OP(0, 0x83, 0x3c, 0x24, 0), ROOT }),
	NULL
};

#define EBX		BIT(3)
#define ESI		BIT(6)
#define EDI		BIT(7)

#define MOV_IMM_CX	OP(4, 0xb9)
#define JL_FAR		OP(4, 0x0f, 0x8c)
#define POP_BX		OP(0, 0x5b)
#define POP_SI		OP(0, 0x5e)
#define POP_DI		OP(0, 0x5f)
#define TEST_AX_32	OP(0, 0x85, 0xc0)
#define PUSH_AX		OP(0, 0x50)
#define PUSH_CX		OP(0, 0x51)
#define PUSH_AT_CX	OP(0, 0xff, 0x31)
#define JMP_AT_CX	OP(0, 0xff, 0x61, 4)

static const struct eh_insn *const others_32[] = {
	/* The PLT's header, then its entries; mold passes the index in ecx. */
	EH_STUB({ PUSH_GOT, PUSHED(4) }, { JMP_GOT, PUSHED(8) }),
	EH_STUB({ PUSH_GOT_BX, PUSHED(4) }, { JMP_GOT_BX, PUSHED(8) }),
	EH_STUB({ ENDBR32, PUSHED(0) }, { PUSH_CX, PUSHED(0) }, { MOV_IMM_CX, PUSHED(4) },
		{ PUSH_AT_CX, PUSHED(4) }, { JMP_AT_CX, PUSHED(8) }),
	EH_STUB({ ENDBR32, PUSHED(0) }, { PUSH_CX, PUSHED(0) }, { OP(4, 0x8d, 0x8b), PUSHED(4) },
		{ PUSH_AT_CX, PUSHED(4) }, { JMP_AT_CX, PUSHED(8) }),
	EH_STUB({ JMP_GOT, PUSHED(0) }),
	EH_STUB({ JMP_GOT_BX, PUSHED(0) }),
	EH_STUB({ JMP_GOT }, { PUSH_IMM, PUSHED(0) }, { JMP, PUSHED(4) }),
	EH_STUB({ JMP_GOT_BX }, { PUSH_IMM, PUSHED(0) }, { JMP, PUSHED(4) }),
	EH_STUB({ ENDBR32, PUSHED(0) }, { JMP_GOT }),
	EH_STUB({ ENDBR32, PUSHED(0) }, { JMP_GOT_BX }),
	EH_STUB({ ENDBR32, PUSHED(0) }, { PUSH_IMM, PUSHED(0) }, { JMP, PUSHED(4) }),
	EH_STUB({ ENDBR32, PUSHED(0) }, { MOV_IMM_CX }),
	EH_STUB({ MOV_IMM_CX, PUSHED(0) }, { JMP_GOT }),
	EH_STUB({ MOV_IMM_CX, PUSHED(0) }, { JMP_GOT_BX }),
	/* lld's PLT with retpolines: an entry saves eax, and the header swaps in the target. */
	EH_STUB({ PUSH_AX, PUSHED(0) }, { OP(4, 0x8b, 0x83), PUSHED(4) }, { CALL, PUSHED(4) },
		{ JMP }, { PUSH_IMM, PUSHED(0) }, { JMP, PUSHED(4) }),
	EH_STUB({ PUSH_AX, PUSHED(0) }, { OP(4, 0xa1), PUSHED(4) }, { CALL, PUSHED(4) },
		{ JMP }, { PUSH_IMM, PUSHED(0) }, { JMP, PUSHED(4) }),
	EH_STUB({ PUSH_GOT_BX, PUSHED(4) }, { PUSH_AX, PUSHED(8) },
		{ OP(4, 0x8b, 0x83), PUSHED(12) }, { CALL, PUSHED(12) }, { TRAP }),
	EH_STUB({ PUSH_GOT, PUSHED(4) }, { PUSH_AX, PUSHED(8) }, { OP(4, 0xa1), PUSHED(12) },
		{ CALL, PUSHED(12) }, { TRAP }),
	EH_STUB({ OVERWRITE_32, PUSHED(8) }, { OP(0, 0x8b, 0x4c, 0x24, 4), PUSHED(8) },
		{ OP(0, 0x89, 0x44, 0x24, 4), PUSHED(8) }, { OP(0, 0x89, 0xc8), PUSHED(8) },
		{ OP(0, 0x59), PUSHED(8) }, { RET, PUSHED(4) }),
	EH_STUB({ CALL, PUSHED(0) }, { TRAP }),

	/* A nested function's trampoline, which gcc writes on the stack */
	EH_STUB({ MOV_IMM_CX, PUSHED(0) }, { JMP, PUSHED(0) }),

	/* The end of clone(), which glibc leaves out of its FDE */
	EH_STUB({ INT80, PUSHED(12), .lost = EBX | ESI | EDI },
		{ POP_DI, CLONED(12), .lost = EBX | ESI | EDI },
		{ POP_SI, CLONED(8), .lost = EBX | ESI }, { POP_BX, CLONED(4), .lost = EBX },
		{ TEST_AX_32, CLONED(0) }),
	EH_STUB({ POP_BX }, { TEST_AX_32 }, { JL_FAR, CLONED(0) }, { JE, CLONED(0) }, { RET }),
	/* clone3(), whose child leaves before the pops */
	EH_STUB({ INT80, PUSHED(8), .lost = EBX | ESI },
		{ TEST_AX_32, CLONED(8), .lost = EBX | ESI },
		{ JE, CLONED(8), .lost = EBX | ESI }, { POP_SI, PUSHED(8), .lost = EBX | ESI },
		{ POP_BX, PUSHED(4), .lost = EBX }, { JL_FAR, PUSHED(0) }, { RET }),

	/* __x86.get_pc_thunk.bx and .dx, in the C start-up files */
	EH_STUB({ OP(0, 0x8b, 0x1c, 0x24), PUSHED(0) }, { RET }),
	EH_STUB({ OP(0, 0x8b, 0x14, 0x24), PUSHED(0) }, { RET }),

	/* Where code with frame pointers has yet to set its own, or has let it go. */
	EH_STUB({ PUSH_BP, PUSHED(0) }, { OP(0, 0x89, 0xe5), PUSHED(4) }),
	EH_STUB({ ENDBR32, PUSHED(0) }, { PUSH_BP }),
	EH_STUB({ POP_BP }, { JMP, PUSHED(0) }),
	EH_STUB({ RET, PUSHED(0) }),
	EH_STUB({ RET_IMM, PUSHED(0) }),
	NULL
};

const struct eh_stubs eh_stubs_i386 = {
	.signal_returns	= signal_returns_32,
	.thunks		= thunks_32,
	.others		= others_32,
	.roots		= roots_32,
	.calls		= calls,
	.trap		= { TRAP },
	.context	= { 44, 40, 36, 32, 28, 24, 20, 16, 56 },
};
