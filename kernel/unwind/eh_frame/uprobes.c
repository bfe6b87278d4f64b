// SPDX-License-Identifier: GPL-2.0
/*
 * Uprobes put trampolines in the process, and their addresses on its stack.
 */
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/uprobes.h>

#include "uprobes.h"

int __weak eh_arch_leave_uprobe(struct eh_walk *walk, struct eh_regs *regs, u64 *ip)
{
	return 0;
}

int eh_leave_uprobes(struct eh_walk *walk)
{
	/* If it is not known, this is still a bound on it from below. */
	const u64 *sp = &walk->regs.val[walk->abi->sp];
	const struct uprobe_task *utask = current->utask;
	int err;

	if (likely(!utask && !mm_flags_test(MMF_HAS_UPROBES, current->mm)))
		return 0;

	err = walk->exact ? eh_arch_leave_uprobe(walk, &walk->regs, &walk->ip) : 0;
	if (err || walk->ip != uprobe_get_trampoline_vaddr())
		return err;

	/* Where a call pushes its return address, the probe was set with that on the stack. */
	walk->ip = uprobe_return_address(*sp - (walk->abi->lr == EH_REG_NONE ?
						walk->abi->word_size : 0));
	walk->ip &= walk->regs.code_mask;
	return walk->ip ? eh_charge(walk, EH_COST_MAPPING) : -ENOEXEC;
}

void eh_hide_uprobe(u64 addr, u64 *code)
{
	const struct uprobe_task *utask = current->utask;

	if (utask && utask->auprobe && addr == instruction_pointer(current_pt_regs()))
		memcpy(code, &utask->auprobe->insn, UPROBE_SWBP_INSN_SIZE);
}
