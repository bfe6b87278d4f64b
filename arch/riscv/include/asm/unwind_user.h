/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_RISCV_UNWIND_USER_H
#define _ASM_RISCV_UNWIND_USER_H

#ifdef CONFIG_HAVE_UNWIND_USER_FP

#include <asm/csr.h>
#include <asm/ptrace.h>

/* RV32 programs are not described, and keep the architecture's own walk. */
static inline int unwind_user_word_size(struct pt_regs *regs)
{
	return (regs->status & SR_UXL) == SR_UXL_32 ? 0 : 8;
}

/* s0 is the CFA, and the frame record lies just under it. */
#define ARCH_INIT_USER_FP_FRAME(ws)			\
	.cfa_off	= 0,				\
	.ra_off		= -8,				\
	.fp_off		= -16,				\
	.use_fp		= true,

#endif /* CONFIG_HAVE_UNWIND_USER_FP */

#endif /* _ASM_RISCV_UNWIND_USER_H */
