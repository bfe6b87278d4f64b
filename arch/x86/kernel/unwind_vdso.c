// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's copy of the vDSO, for a walk at the event that finds a page of it unmapped.
 */
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/vdso.h>

const void *eh_arch_vdso(u64 base, u64 *size)
{
	const struct vdso_image *image = READ_ONCE(current->mm->context.vdso_image);

	if (base != (unsigned long)READ_ONCE(current->mm->context.vdso))
		image = NULL;
	*size = image ? image->size : 0;
	return image ? image->data : NULL;
}
