// SPDX-License-Identifier: GPL-2.0
/*
 * What the unwinder asks of uprobes. Linux exports none of it, but its headers show enough.
 */
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/uprobes.h>

#include "../kernel/unwind/eh_frame/memory/mapping.h"
#include "module.h"

void eh_mapping_hide_breakpoint(u64 addr, u64 *code)
{
	const void *insn = eh_probed_instruction(current->utask);

	if (insn && addr == instruction_pointer(current_pt_regs()))
		memcpy(code, insn, UPROBE_SWBP_INSN_SIZE);
}

/* The trampoline is the first slot of the page in which probed instructions run. */
bool eh_is_uretprobe_trampoline(u64 addr)
{
	return !offset_in_page(addr) && eh_special_mapping(addr, "[uprobes]");
}

/* The innermost return probe that was set at or above @sp. */
unsigned long uprobe_return_address(unsigned long sp)
{
	const struct return_instance *ri = current->utask ? current->utask->return_instances : NULL;
	unsigned long nearest = ULONG_MAX, address = 0;

	for (; ri; ri = ri->next) {
		if (ri->stack >= sp && ri->stack < nearest) {
			nearest = ri->stack;
			address = ri->orig_ret_vaddr;
		}
	}
	return address;
}
