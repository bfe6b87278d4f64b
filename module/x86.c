// SPDX-License-Identifier: GPL-2.0
/*
 * What the module has to do for itself on x86.
 */
#include <linux/percpu.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/uprobes.h>

#include "compat/ftrace.h"
#include "module.h"

/* This CPU's last NMI came while the entry code may have been saving the user's registers. */
static DEFINE_PER_CPU(u8, too_early);

static void before_get_perf_callchain(unsigned long ip, unsigned long parent_ip,
				      struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	if (in_nmi() && current->mm) {
		struct pt_regs *event = (void *)*eh_ftrace_argument(fregs, 0);

		__this_cpu_write(too_early, !eh_arch_can_walk(task_pt_regs(current), event));
	}
}

struct eh_hook eh_arch_note_hook = {
	.name = "get_perf_callchain", .ops.func = before_get_perf_callchain,
};

bool eh_arch_read_note(struct unwind_immediate *stack, bool is_sample)
{
	return !in_nmi() || !__this_cpu_read(too_early);
}

#ifdef CONFIG_UPROBES
unsigned long uprobe_get_swbp_addr(struct pt_regs *regs)
{
	return instruction_pointer(regs) - UPROBE_SWBP_INSN_SIZE;
}

bool in_uprobe_trampoline_nowait(unsigned long ip)
{
	return eh_special_mapping(ip, "[uprobes-trampoline]");
}
#endif
