/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of compat.h that is for one architecture.
 */
#ifndef _EH_COMPAT_ARCH_H
#define _EH_COMPAT_ARCH_H

#ifdef CONFIG_X86
/* The real one reads cpu_tlbstate, which is not exported, to learn what this asks the CPU. */
#define nmi_uaccess_okay()	(read_cr3_pa() == __pa(current->mm->pgd))
#endif

#ifdef CONFIG_ARM64
#include <asm/sysreg.h>

#ifndef TTBRx_EL1_ASID_MASK
#define TTBRx_EL1_ASID_MASK	GENMASK(63, 48)
#define TTBRx_EL1_CnP		BIT(0)
#endif
#endif

#endif /* _EH_COMPAT_ARCH_H */
