// SPDX-License-Identifier: GPL-2.0
/*
 * What a walk of the user stack at the event has to know about arm64.
 */
#include <linux/cpufeature.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/sysreg.h>

/* The entry code masks even NMIs until the user's registers are saved. */
bool eh_arch_can_walk(struct pt_regs *user, struct pt_regs *event)
{
	u64 ttbr = read_sysreg(ttbr0_el1) & ~(TTBRx_EL1_ASID_MASK | TTBRx_EL1_CnP);

	if (compat_user_mode(user))
		return false;
	/* User access then installs the task's own page tables each time. */
	if (system_uses_ttbr0_pan())
		return true;
	/* A context switch changes the page tables before it changes the task. */
	return ttbr == phys_to_ttbr(virt_to_phys(current->mm->pgd));
}
