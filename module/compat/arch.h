/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of compat.h that is for one architecture.
 */
#ifndef _EH_COMPAT_ARCH_H
#define _EH_COMPAT_ARCH_H

#ifdef CONFIG_X86
/* The real one reads cpu_tlbstate, which is not exported, to learn what this asks the CPU. */
#define nmi_uaccess_okay()	(read_cr3_pa() == __pa(current->mm->pgd))

/* Clamping the address bounds speculation too, which spares each frame an lfence. */
#ifndef can_do_masked_user_access
#define can_do_masked_user_access()	true
#define masked_user_access_begin(ptr) ({						\
	typeof(ptr) clamped = (ptr);							\
											\
	asm("cmp %1, %0; cmova %1, %0" : "+r" (clamped) : "r" (TASK_SIZE_MAX) : "cc");	\
	stac();										\
	clamped;									\
})
#endif
#endif

#ifdef CONFIG_ARM64
#include <asm/insn.h>
#include <asm/sysreg.h>

#ifndef TTBRx_EL1_ASID_MASK
#define TTBRx_EL1_ASID_MASK	GENMASK(63, 48)
#define TTBRx_EL1_CnP		BIT(0)
#endif

#ifndef HAVE_INSN_IS_ADD_EXT
#define aarch64_insn_is_add_ext(code)	(((code) & 0x7fe00000) == 0x0b200000)
#define aarch64_insn_is_sub_ext(code)	(((code) & 0x7fe00000) == 0x4b200000)
#endif

#ifndef HAVE_INSN_IS_CLASS_BRANCH_SYS
#define aarch64_insn_is_class_branch_sys(code)	(((code) & 0x1c000000) == 0x14000000)
#endif

/* These two have not always been inline, and were not exported. */
static inline bool eh_is_branch_imm(u32 code)
{
	return aarch64_insn_is_b(code) || aarch64_insn_is_bl(code) || aarch64_insn_is_bcond(code) ||
	       aarch64_insn_is_tbz(code) || aarch64_insn_is_tbnz(code) ||
	       aarch64_insn_is_cbz(code) || aarch64_insn_is_cbnz(code);
}

static inline bool eh_is_branch(u32 code)
{
	return eh_is_branch_imm(code) || (code & 0xfe000000) == 0xd6000000;
}

#define aarch64_insn_is_branch_imm	eh_is_branch_imm
#define aarch64_insn_is_branch		eh_is_branch
#endif

#endif /* _EH_COMPAT_ARCH_H */
