// SPDX-License-Identifier: GPL-2.0
/*
 * The arm64 code that has no unwind table, for the .eh_frame unwinder. This also
 * builds in user space.
 */
#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/unwind_eh_frame_stubs.h>

/* An instruction, whatever is in the bits of @any. */
#define OP(code, any)	.value = (code), .mask = U32_MAX & ~(any), .size = 4

#define PUSHED(n)	.frame = EH_AT_CALL, .offset = (n)
#define CONTEXT(n)	.frame = EH_AT_SIGNAL, .offset = (n)
/* The return address is in x30, but the stack pointer has moved. */
#define PUSHED_SOME	PUSHED(0), .lost = BIT(31)

#define BTI_C		OP(0xd503245f, 0)
#define PAC_SP		OP(0xd503233f, 0x40)		/* paciasp, pacibsp */
#define AUT_SP		OP(0xd50323bf, 0x40)
#define AUT_1716	OP(0xd503219f, 0x40)
#define PUSH_X16_LR	OP(0xa9bf7bf0, 0)		/* stp x16, x30, [sp, #-16]! */
#define PUSH_RECORD	OP(0xa9807bfd, 0x003f8000)	/* stp x29, x30, [sp, #-n]! */
#define MOV_FP_SP	OP(0x910003fd, 0)
#define ADRP_X16	OP(0x90000010, 0x60ffffe0)
#define LDR_X17		OP(0xf9400211, 0x003ffc00)	/* ldr x17, [x16, #n] */
#define ADD_X16		OP(0x91000210, 0x003ffc00)	/* add x16, x16, #n */
#define BR_X16		OP(0xd61f0200, 0)
#define BR_X17		OP(0xd61f0220, 0)
#define RET		OP(0xd65f03c0, 0)
#define SVC		OP(0xd4000001, 0)

static const struct eh_insn calls[] = {
	{ OP(0x94000000, 0x03ffffff) },	/* bl */
	{ OP(0xd63f0000, 0x000003e0) },	/* blr */
	{ OP(0xd63f0800, 0x010007ff) },	/* blraa, blrab, blraaz, blrabz */
	{}
};

/* A siginfo_t is at sp, then the ucontext: flags, link, stack_t, mask, sigcontext. */
#define RT_CONTEXT	(128 + 176)

static const struct eh_insn *const signal_returns[] = {
	/* mov x8, #__NR_rt_sigreturn; the vDSO's has no FDE on purpose. */
	EH_STUB({ OP(0xd2801168, 0), CONTEXT(RT_CONTEXT) }, { SVC, CONTEXT(RT_CONTEXT) }),
	NULL
};

static const struct eh_insn *const others[] = {
	/* The PLT's header, then its entries. */
	EH_STUB({ PUSH_X16_LR, PUSHED(0) }, { ADRP_X16, PUSHED(16) }, { LDR_X17, PUSHED(16) },
		{ ADD_X16, PUSHED(16) }, { BR_X17, PUSHED(16) }),
	EH_STUB({ ADRP_X16, PUSHED(0) }, { LDR_X17, PUSHED(0) }, { ADD_X16, PUSHED(0) },
		{ BR_X17, PUSHED(0) }),
	EH_STUB({ ADRP_X16, PUSHED(0) }, { LDR_X17, PUSHED(0) }, { ADD_X16, PUSHED(0) },
		{ AUT_1716, PUSHED(0) }, { BR_X17, PUSHED(0) }),
	EH_STUB({ ADRP_X16, PUSHED(0) }, { LDR_X17, PUSHED(0) }, { BR_X17, PUSHED(0) }),
	/* A linker's veneer for a call that is out of range. */
	EH_STUB({ ADRP_X16, PUSHED(0) }, { ADD_X16, PUSHED(0) }, { BR_X16, PUSHED(0) }),

	/* A nested function's trampoline: ldr x17, target; ldr x18, chain; br x17 */
	EH_STUB({ OP(0x58000011, 0x00ffffe0), PUSHED(0) },
		{ OP(0x58000012, 0x00ffffe0), PUSHED(0) },
		{ BR_X17, PUSHED(0) }),

	/* Where code with frame records has yet to make its own, or has let it go. */
	EH_STUB({ BTI_C, PUSHED(0) }),
	EH_STUB({ PAC_SP, PUSHED(0) }),
	EH_STUB({ PUSH_RECORD, PUSHED(0) }),
	EH_STUB({ PUSH_RECORD }, { MOV_FP_SP, PUSHED_SOME }),
	EH_STUB({ AUT_SP, PUSHED(0) }),
	EH_STUB({ RET, PUSHED(0) }),
	/* Go's stack check: ldr x16, [x28, #16]; cmp sp, x16; b.ls */
	EH_STUB({ OP(0xf9400b90, 0), PUSHED(0) }, { OP(0xeb3063ff, 0), PUSHED(0) },
		{ OP(0x54000009, 0x00ffffe0), PUSHED(0) }),
	/* And its prologue: str x30, [sp, #-n]!; stur x29, [sp, #-8]; sub x29, sp, #8 */
	EH_STUB({ OP(0xf8000ffe, 0x001ff000), PUSHED(0) }, { OP(0xf81f83fd, 0), PUSHED_SOME },
		{ OP(0xd10023fd, 0), PUSHED_SOME }),
	/* And its epilogue: ldp x29, x30, [sp, #-8]; add sp, sp, #n */
	EH_STUB({ OP(0xa97ffbfd, 0) }, { OP(0x910003ff, 0x003ffc00), PUSHED_SOME }),
	NULL
};

static const struct eh_insn *const roots[] = {
	/* Under a goroutine, runtime.goexit(): mov x0, x0; bl */
	EH_STUB({ OP(0xaa0003e0, 0) }, { OP(0x94000000, 0x03ffffff), .frame = EH_AT_BASE }),
	/* Under a thread of Go's, with its maker's x29: blr; mov w0, #111; mov x8, #__NR_exit */
	EH_STUB({ OP(0xd63f0000, 0x000003e0) }, { OP(0x52800de0, 0), .frame = EH_AT_ROOT },
		{ OP(0xd2800ba8, 0) }, { SVC }),
	NULL
};

const struct eh_stubs eh_stubs_arm64 = {
	.signal_returns	= signal_returns,
	.others		= others,
	.roots		= roots,
	.calls		= calls,
	/* The context has 288 bytes of registers, then 4 KiB for records. */
	.signal_frame	= RT_CONTEXT + 288 + 4096,
	.context	= {
		8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136,
		144, 152, 160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256, 264,
	},
};
