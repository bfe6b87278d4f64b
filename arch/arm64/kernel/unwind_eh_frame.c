// SPDX-License-Identifier: GPL-2.0
/*
 * The current task's registers, for the .eh_frame unwinder.
 */
#include <linux/cpufeature.h>
#include <linux/mm_types.h>
#include <linux/preempt.h>
#include <linux/processor.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/memory.h>
#include <asm/sysreg.h>

static bool in_streaming_mode(void)
{
	u64 svcr;

	if (!system_supports_sme())
		return false;

	/* The saved copy is out of date while the task's state is in the registers. */
	preempt_disable();
	svcr = test_thread_flag(TIF_FOREIGN_FPSTATE) ? current->thread.svcr :
						       read_sysreg_s(SYS_SVCR);
	preempt_enable();
	return svcr & SVCR_SM_MASK;
}

/* AArch32 tasks never get here: see unwind_user_word_size(). */
const struct eh_abi *eh_arch_start(struct pt_regs *user, struct eh_regs *regs)
{
	unsigned int vl;

	memcpy(regs->val, user->regs, sizeof(user->regs));
	regs->val[eh_abi_arm64.sp] = user->sp;
	regs->known = GENMASK(eh_abi_arm64.sp, 0);
	regs->saved = 0;
	/* Signatures, by either key, and tags are all above the address. */
	regs->code_mask = GENMASK(vabits_actual - 1, 0);

	if (system_supports_sve() || system_supports_sme()) {
		vl = in_streaming_mode() ? thread_get_sme_vl(&current->thread) :
					   thread_get_sve_vl(&current->thread);
		regs->val[EH_REG_EXTRA] = vl / 8;
		regs->known |= BIT(EH_REG_EXTRA);
	}
	return &eh_abi_arm64;
}

/* An ASID is given out once in each generation, and this is both. */
u64 eh_arch_mm_id(struct mm_struct *mm)
{
	return atomic64_read(&mm->context.id);
}

/* A task that is not running has had its streaming mode saved. */
void eh_arch_start_remote(struct task_struct *task, struct eh_regs *regs)
{
	if (regs->known & BIT(EH_REG_EXTRA))
		regs->val[EH_REG_EXTRA] = thread_get_cur_vl(&task->thread) / 8;
}
