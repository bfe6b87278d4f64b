// SPDX-License-Identifier: GPL-2.0
/*
 * The RISC-V code that has no unwind table, for the .eh_frame unwinder. This also
 * builds in user space.
 */
#include <linux/limits.h>
#include <linux/unwind_eh_frame_stubs.h>

/* An instruction, or a compressed one, whatever is in the bits of @any. */
#define OP(code, any)	.value = (code), .mask = U32_MAX & ~(any), .size = 4
#define C_OP(code, any)	.value = (code), .mask = U16_MAX & ~(any), .size = 2

#define ANY_IMM12	0xfff00000
#define ANY_IMM20	0xfffff000

#define NO_FRAME	.frame = EH_AT_CALL
/* A siginfo_t is at sp, then the ucontext: flags, link, stack_t, mask, sigcontext. */
#define IN_CONTEXT	.frame = EH_AT_SIGNAL, .offset = 128 + 176

static const struct eh_insn calls[] = {
	{ C_OP(0x9082, 0x0f00) },		/* c.jalr; but by x0 it would be c.ebreak */
	{ C_OP(0x9102, 0x0e80) },
	{ C_OP(0x9202, 0x0d80) },
	{ C_OP(0x9402, 0x0b80) },
	{ C_OP(0x9802, 0x0780) },
	{ OP(0x000000ef, ANY_IMM20) },		/* jal ra */
	{ OP(0x000000e7, 0xffff8000) },		/* jalr ra */
	{}
};

static const struct eh_insn *const signal_returns[] = {
	/* li a7, __NR_rt_sigreturn; ecall. The vDSO's has an FDE, but that has no rules. */
	EH_STUB({ OP(0x08b00893, 0), IN_CONTEXT }, { OP(0x00000073, 0), IN_CONTEXT }),
	NULL
};

static const struct eh_insn *const thunks[] = {
	/* The end of _dl_runtime_resolve(), whose FDE has no rules: addi sp, sp, n; jr t1 */
	EH_STUB({ C_OP(0x6101, 0x007c) }, { C_OP(0x8302, 0), NO_FRAME }),
	NULL
};

static const struct eh_insn *const others[] = {
	/* The PLT's header */
	EH_STUB({ OP(0x00000397, ANY_IMM20), NO_FRAME },	/* auipc t2 */
		{ OP(0x41c30333, 0), NO_FRAME },		/* sub t1, t1, t3 */
		{ OP(0x0003be03, ANY_IMM12), NO_FRAME },	/* ld t3, n(t2) */
		{ OP(0x00030313, ANY_IMM12), NO_FRAME },	/* addi t1, t1, n */
		{ OP(0x00038293, ANY_IMM12), NO_FRAME },	/* addi t0, t2, n */
		{ OP(0x00135313, 0), NO_FRAME },		/* srli t1, t1, 1 */
		{ OP(0x0082b283, 0), NO_FRAME },		/* ld t0, 8(t0) */
		{ OP(0x000e0067, 0), NO_FRAME }),		/* jr t3 */
	/* Its entries: auipc t3; ld t3, n(t3); jalr t1, t3 */
	EH_STUB({ OP(0x00000e17, ANY_IMM20), NO_FRAME }, { OP(0x000e3e03, ANY_IMM12), NO_FRAME },
		{ OP(0x000e0367, 0), NO_FRAME }),
	/* A nested function's trampoline: auipc t2; ld t0, n(t2); ld t2, n(t2); jr t0 */
	EH_STUB({ OP(0x00000397, 0), NO_FRAME }, { OP(0x0003b283, ANY_IMM12), NO_FRAME },
		{ OP(0x0003b383, ANY_IMM12), NO_FRAME }, { OP(0x00028067, 0), NO_FRAME }),
	/* ret, where a function has let its frame record go */
	EH_STUB({ C_OP(0x8082, 0), NO_FRAME }),
	EH_STUB({ OP(0x00008067, 0), NO_FRAME }),
	NULL
};

static const struct eh_insn *const roots[] = {
	NULL
};

const struct eh_stubs eh_stubs_riscv64 = {
	.signal_returns	= signal_returns,
	.thunks		= thunks,
	.others		= others,
	.roots		= roots,
	.calls		= calls,
	.longer		= { OP(3, ~3) },
	.context	= {
		0, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120,
		128, 136, 144, 152, 160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248,
	},
};
