// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's copy of the vDSO, for a walk at the event that finds a page of it unmapped.
 */
#include <linux/compat.h>
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/vdso.h>

const void *eh_arch_vdso(u64 base, u64 *size)
{
	bool here = base == (unsigned long)READ_ONCE(current->mm->context.vdso);

	*size = here && !is_compat_task() ? vdso_end - vdso_start : 0;
	return *size ? vdso_start : NULL;
}
