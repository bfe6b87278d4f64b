// SPDX-License-Identifier: GPL-2.0
/*
 * What the module has to do for itself on arm64.
 */
#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "compat/ftrace.h"
#include "module.h"

/* For the last sample in each of task, softirq, hardirq and NMI context. */
static DEFINE_PER_CPU(u8, tool_adds_caller[PERF_NR_CONTEXTS]);

/* The perf tool asks for the link register, and not the stack, to add the caller of a leaf. */
static void before_perf_callchain(unsigned long ip, unsigned long parent_ip,
				  struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct perf_event *event = (void *)*eh_ftrace_argument(fregs, 0);
	const u64 type = event->attr.sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);

	this_cpu_write(tool_adds_caller[interrupt_context_level()],
		       type == PERF_SAMPLE_REGS_USER &&
		       event->attr.sample_regs_user & BIT_ULL(PERF_REG_ARM64_LR));
}

struct eh_hook eh_arch_note_hook = { .name = "perf_callchain", .ops.func = before_perf_callchain };

bool eh_arch_read_note(struct unwind_immediate *stack, bool is_sample)
{
	stack->tool_adds_caller = is_sample &&
				  this_cpu_read(tool_adds_caller[interrupt_context_level()]);
	return true;
}
