// SPDX-License-Identifier: GPL-2.0
/*
 * The arm64 user ABI, for the .eh_frame unwinder. This also builds in user
 * space.
 */
#include <linux/bits.h>
#include <linux/elf.h>
#include <linux/errno.h>
#include <linux/limits.h>
#include <linux/unwind_eh_frame_arch.h>

#define REG_SP		31

/* An instruction, whatever is in the bits of @any. */
#define OP(code, any)	.value = (code), .mask = U32_MAX & ~(any), .size = 4

#define PUSHED(n)	.frame = EH_AT_CALL, .offset = (n)
#define CONTEXT(n)	.frame = EH_AT_SIGNAL, .offset = (n)
/* The return address is in x30, but the stack pointer has moved. */
#define PUSHED_SOME	PUSHED(0), .lost = BIT(REG_SP)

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

static const struct eh_insn *const planted[] = {
	/* mov x8, #__NR_rt_sigreturn; the vDSO's has no FDE on purpose. */
	EH_STUB({ OP(0xd2801168, 0), CONTEXT(RT_CONTEXT) }, { SVC, CONTEXT(RT_CONTEXT) }),
	NULL
};

/* The first match wins. */
static const struct eh_insn *const stubs[] = {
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

/* The records in a sigcontext; see <uapi/asm/sigcontext.h>. */
#define FIRST_RECORD	288
#define SVE_RECORD	0x53564501
/* The kernel puts only FPSIMD, ESR and GCS records in front of it. */
#define MAX_RECORDS	8

/* The interrupted code may be in streaming mode, which has its own vector length. */
static int signal_vg(struct eh_walk *walk, u64 context, u64 *vg)
{
	u64 addr = context + FIRST_RECORD, head;
	int err, i;

	for (i = 0; i < MAX_RECORDS; i++, addr += head >> 32) {
		err = eh_read_user(walk, addr, 8, &head);
		if (err)
			return err;
		if ((u32)head != SVE_RECORD)
			continue;

		err = eh_read_user(walk, addr + 8, 2, vg);
		if (!err)
			*vg /= 8;
		return err;
	}
	return -ENXIO;
}

#define NR_CLONE	220
#define NR_CLONE3	435
#define SVC_THEN_CMP	0xf100001fd4000001ULL	/* svc #0; cmp x0, #0 */

/* glibc's FDE for clone() goes on over the compare and branch after the call. */
static bool is_new_thread(struct eh_walk *walk, const struct eh_regs *regs, u64 ip)
{
	u64 code, back;

	if (regs->val[0] || (regs->val[8] != NR_CLONE && regs->val[8] != NR_CLONE3))
		return false;

	for (back = 4; back <= 8; back += 4) {
		if (!eh_read_user(walk, ip - back, 8, &code) && code == SVC_THEN_CMP)
			return true;
	}
	return false;
}

/* Registers: x0 to x30, sp, pc; and VG, the vector length in 64-bit words. */
const struct eh_abi eh_abi_arm64 = {
	.word_mask	= U64_MAX,
	.word_size	= 8,
	.nr_regs	= 33,
	.sp		= REG_SP,
	.fp		= 29,
	.ip		= 32,
	.lr		= 30,
	.extra		= 46,
	.elf_machine	= EM_AARCH64,
	.signs_ra	= true,
	.planted_first	= true,
	.sigcontext	= {
		8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136,
		144, 152, 160, 168, 176, 184, 192, 200, 208, 216, 224, 232, 240, 248, 256, 264,
	},
	.signal_extra	= signal_vg,
	.is_new_thread	= is_new_thread,
	.planted	= planted,
	.stubs		= stubs,
	.calls		= calls,
};
