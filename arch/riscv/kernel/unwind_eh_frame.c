// SPDX-License-Identifier: GPL-2.0
/*
 * The current task's registers, for the .eh_frame unwinder.
 */
#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/mm_types.h>
#include <linux/ptrace.h>
#include <linux/string.h>
#include <linux/unwind_eh_frame_arch.h>

/* RV32 tasks never get here: see unwind_user_word_size(). */
const struct eh_abi *eh_arch_start(struct pt_regs *user, struct eh_regs *regs)
{
	/* &struct pt_regs starts with x1 to x31 in order, and the pc in the place of x0. */
	memcpy(regs->val, user, sizeof(struct user_regs_struct));
	regs->val[0] = 0;
	regs->known = GENMASK(31, 0);
	regs->saved = 0;
	regs->code_mask = U64_MAX;
	return &eh_abi_riscv64;
}

/* This is an ASID and its generation, or 0 on a machine that has too few ASIDs to use them. */
u64 eh_arch_mm_id(struct mm_struct *mm)
{
	return atomic_long_read(&mm->context.id);
}
