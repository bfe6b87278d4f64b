// SPDX-License-Identifier: GPL-2.0
/*
 * Uprobes put trampolines in the process, and their addresses on its stack.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/uprobes.h>

#include "uprobes.h"

int __weak eh_arch_leave_uprobe(struct eh_walk *walk, struct eh_regs *regs, u64 *ip)
{
	return 0;
}

enum eh_reason eh_leave_uprobes(struct eh_walk *walk)
{
	const struct eh_abi *abi = walk->abi;
	struct eh_frame *frame = &walk->frame;
	u64 ip = frame->ip;
	int err;

	if (likely(!current->utask && !mm_flags_test(MMF_HAS_UPROBES, current->mm)))
		return EH_OK;

	err = frame->exact ? eh_arch_leave_uprobe(walk, &frame->regs, &ip) : 0;
	if (err)
		return -err;

	if (ip == uprobe_get_trampoline_vaddr()) {
		/* Where a call pushes its return address, the probe was set with that pushed. */
		ip = uprobe_return_address(frame->regs.val[abi->sp] -
					   (abi->lr == EH_REG_NONE ? abi->word_size : 0));
		ip &= frame->regs.code_mask;
		if (!ip)
			return frame->exact ? EH_OK : EH_NOT_CODE;
	}
	frame->ip = ip;
	return eh_spend(&walk->reader, EH_COST_MAPPING, 0);
}
