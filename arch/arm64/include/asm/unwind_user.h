/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __ASM_UNWIND_USER_H
#define __ASM_UNWIND_USER_H

#ifdef CONFIG_HAVE_UNWIND_USER_FP

#include <asm/compiler.h>
#include <asm/ptrace.h>

/* AArch32 frame records have several layouts, and perf has its own walk for them. */
static inline int unwind_user_word_size(struct pt_regs *regs)
{
	return compat_user_mode(regs) ? 0 : 8;
}

/*
 * A frame record can be anywhere in its frame, so this "CFA" is only the end
 * of the record. That is enough to make x29 rise.
 */
#define ARCH_INIT_USER_FP_FRAME(ws)			\
	.cfa_off	= 16,				\
	.ra_off		= -8,				\
	.fp_off		= -16,				\
	.use_fp		= true,

/* Go keeps its record one word under the stack pointer. */
#define ARCH_UNWIND_USER_FP_SLACK	8

#define unwind_user_strip_ra(ra)	ptrauth_strip_user_insn_pac(ra)

#endif /* CONFIG_HAVE_UNWIND_USER_FP */

#endif /* __ASM_UNWIND_USER_H */
