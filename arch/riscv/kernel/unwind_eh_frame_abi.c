// SPDX-License-Identifier: GPL-2.0
/*
 * The RV64 user ABI, for the .eh_frame unwinder. This also builds in user space.
 */
#include <linux/elf.h>
#include <linux/limits.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/unwind_eh_frame_decoder.h>
#include <linux/unwind_eh_frame_stubs.h>

#define REG_A0		10
#define REG_A7		17
#define NR_CLONE	220
#define NR_CLONE3	435

/* ecall; bltz a0, anywhere */
#define ECALL_BLTZ	0x0005406300000073ULL
#define ECALL_BLTZ_MASK	0x01fff07fffffffffULL
#define C_RET		0x8082

/* glibc's FDE for clone() goes on over the two branches after the call. vfork() has only one. */
static bool is_new_thread(struct eh_walk *walk, const struct eh_regs *regs, u64 ip)
{
	u64 code;

	if (regs->val[REG_A0] || (regs->val[REG_A7] != NR_CLONE && regs->val[REG_A7] != NR_CLONE3))
		return false;

	for (u64 call = ip - 8; call != ip; call += 4) {
		if (!eh_read_user(walk, call, 8, &code) && (code & ECALL_BLTZ_MASK) == ECALL_BLTZ)
			return !eh_read_user(walk, call + 8, 2, &code) && code != C_RET;
	}
	return false;
}

/* DWARF has no number for the pc. A signal context keeps it in the place of x0, and so do we. */
const struct eh_abi eh_abi_riscv64 = {
	.word_mask	= U64_MAX,
	.word_size	= 8,
	.nr_regs	= 32,
	.sp		= 2,
	.fp		= 8,
	.ip		= 0,
	.lr		= 1,
	.elf_machine	= EM_RISCV,
	.record_end	= 0,
	.reports_lr	= true,
	.is_new_thread	= is_new_thread,
	.stubs		= &eh_stubs_riscv64,
	.decoder	= EH_DECODER(eh_decoder_riscv64),
};
