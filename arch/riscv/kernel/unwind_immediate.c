// SPDX-License-Identifier: GPL-2.0
/*
 * What a walk of the user stack at the event has to know about RISC-V.
 */
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/csr.h>

/* No event can come before the entry code has saved the user's registers. */
bool eh_arch_can_walk(struct pt_regs *user, struct pt_regs *event)
{
	if ((user->status & SR_UXL) == SR_UXL_32)
		return false;
	/* A context switch changes the page tables before it changes the task. */
	return (csr_read(CSR_SATP) & SATP_PPN) == virt_to_pfn(current->mm->pgd);
}
