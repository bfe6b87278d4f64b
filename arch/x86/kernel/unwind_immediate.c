// SPDX-License-Identifier: GPL-2.0
/*
 * What a walk of the user stack at the event has to know about x86.
 */
#include <linux/mm_types.h>
#include <linux/preempt.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/segment.h>
#include <asm/tlbflush.h>

/*
 * An NMI can arrive while the entry code is saving the user's registers. That is over once
 * the stack pointer is on the task's stack and below them, or a handler has begun to run.
 */
static bool may_be_half_saved(struct pt_regs *user, struct pt_regs *event)
{
	if (!in_nmi() || hardirq_count() > HARDIRQ_OFFSET || in_serving_softirq())
		return false;
	return event->sp <= (unsigned long)task_stack_page(current) ||
	       event->sp > (unsigned long)user;
}

bool eh_arch_can_walk(struct pt_regs *user, struct pt_regs *event)
{
	if (event && !user_mode(event) && may_be_half_saved(user, event))
		return false;
	/* Segments from the LDT have bases, which perf's own walk adds. */
	if (!user_64bit_mode(user) && (user->cs != __USER32_CS || user->ss != __USER_DS))
		return false;
	return nmi_uaccess_okay();
}
