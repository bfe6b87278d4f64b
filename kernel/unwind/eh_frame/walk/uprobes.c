// SPDX-License-Identifier: GPL-2.0
/*
 * Uprobes put trampolines in the process, and their addresses on its stack.
 */
#include <linux/ptrace.h>
#include <linux/uprobes.h>

#include "remote.h"
#include "uprobes.h"

int __weak eh_arch_leave_uprobe(struct eh_walk *walk, struct eh_regs *regs, u64 *ip)
{
	return 0;
}

/*
 * A probed instruction runs from a copy. A walk at the event can come before or
 * after that, so the address can be at either end of it, or have been pushed by it.
 */
static u64 leave_copy(u64 ip)
{
	const struct uprobe_task *utask = current->utask;

	if (utask && utask->xol_vaddr && ip - utask->xol_vaddr <= UPROBE_XOL_SLOT_BYTES)
		return utask->vaddr + (ip - utask->xol_vaddr);
	return ip;
}

u64 eh_uprobes_first_address(struct pt_regs *regs)
{
	/* x86 traps past the breakpoint, and goes back only when it handles the probe. */
	if (test_thread_flag(TIF_UPROBE) && !(current->utask && current->utask->active_uprobe))
		return uprobe_get_swbp_addr(regs);
	return leave_copy(instruction_pointer(regs));
}

u64 eh_see_through_uretprobe(const struct eh_abi *abi, u64 ip, u64 sp)
{
	if (!eh_has_uprobes())
		return ip;
	if (!eh_is_uretprobe_trampoline(ip))
		return leave_copy(ip);
	/* Where a call pushes its return address, the probe was set with that pushed. */
	return uprobe_return_address(sp - (abi->lr == EH_REG_NONE ? abi->word_size : 0));
}

/* This is uprobe_return_address(), on the copy that a remote walk has. */
static enum eh_reason leave_remote(struct eh_walk *walk)
{
	const struct uprobe_returns *returns = &walk->reader.remote->returns;
	const struct eh_abi *abi = walk->abi;
	struct eh_frame *frame = &walk->frame;
	u64 sp = frame->regs.val[abi->sp] - (abi->lr == EH_REG_NONE ? abi->word_size : 0);
	u64 best = U64_MAX;

	if (!returns->count || frame->ip != returns->trampoline)
		return EH_OK;
	for (unsigned int i = 0; i < returns->count; i++) {
		if (returns->pending[i].stack >= sp && returns->pending[i].stack < best) {
			best = returns->pending[i].stack;
			frame->ip = returns->pending[i].address & frame->regs.code_mask;
		}
	}
	return best != U64_MAX || frame->exact ? EH_OK : EH_NOT_CODE;
}

enum eh_reason eh_leave_uprobes(struct eh_walk *walk)
{
	struct eh_frame *frame = &walk->frame;
	u64 ip = frame->ip, real;
	int err;

	if (IS_ENABLED(CONFIG_UNWIND_USER_REMOTE) && unlikely(walk->reader.remote))
		return leave_remote(walk);
	if (!eh_has_uprobes())
		return EH_OK;

	err = frame->exact ? eh_arch_leave_uprobe(walk, &frame->regs, &ip) : 0;
	if (err)
		return -err;

	real = eh_see_through_uretprobe(walk->abi, ip, frame->regs.val[walk->abi->sp]);
	if (real != ip && !real)
		return frame->exact ? EH_OK : EH_NOT_CODE;
	frame->ip = real == ip ? ip : real & frame->regs.code_mask;
	return real == ip && !frame->exact ? EH_OK : eh_spend(&walk->reader, EH_COST_MAPPING, 0);
}
