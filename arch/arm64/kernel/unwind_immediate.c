// SPDX-License-Identifier: GPL-2.0
/*
 * What a walk of the user stack at the event has to know about arm64.
 */
#include <linux/compat.h>
#include <linux/cpufeature.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/sysreg.h>
#include <asm/vdso.h>

/* The entry code masks even NMIs until the user's registers are saved. */
bool eh_arch_can_walk(struct pt_regs *user, struct pt_regs *event)
{
	u64 ttbr = read_sysreg(ttbr0_el1) & ~(TTBRx_EL1_ASID_MASK | TTBRx_EL1_CnP);

	/* User access then installs the task's own page tables each time. */
	if (system_uses_ttbr0_pan())
		return true;
	/* A context switch changes the page tables before it changes the task. */
	return ttbr == phys_to_ttbr(virt_to_phys(current->mm->pgd));
}

const void *eh_arch_vdso(u64 base, u64 *size)
{
	bool here = base == (unsigned long)READ_ONCE(current->mm->context.vdso);

	*size = here && !is_compat_task() ? vdso_end - vdso_start : 0;
	return *size ? vdso_start : NULL;
}
