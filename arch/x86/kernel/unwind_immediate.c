// SPDX-License-Identifier: GPL-2.0
/*
 * What a walk of the user stack at the event has to know about x86.
 */
#include <linux/mm_types.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/sections.h>
#include <asm/segment.h>
#include <asm/tlbflush.h>
#include <asm/vdso.h>

static bool is_between(unsigned long addr, const void *start, const void *end)
{
	return addr >= (unsigned long)start && addr < (unsigned long)end;
}

/*
 * An NMI can arrive while the entry code is saving the user's registers. That is
 * over once the stack pointer is on the task's stack, and below them.
 */
static bool may_be_half_saved(struct pt_regs *user, struct pt_regs *event)
{
	if (is_between(event->sp - 1, task_stack_page(current), user))
		return false;
	return is_between(event->ip, __entry_text_start, __entry_text_end) ||
	       is_between(event->ip, __noinstr_text_start, __noinstr_text_end);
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

const void *eh_arch_vdso(u64 base, u64 *size)
{
	const struct vdso_image *image = READ_ONCE(current->mm->context.vdso_image);

	if (base != (unsigned long)READ_ONCE(current->mm->context.vdso))
		image = NULL;
	*size = image ? image->size : 0;
	return image ? image->data : NULL;
}
