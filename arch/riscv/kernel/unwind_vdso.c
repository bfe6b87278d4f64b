// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's copy of the vDSO, for a walk at the event that finds a page of it unmapped.
 */
#include <linux/compat.h>
#include <linux/cpufeature.h>
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/unwind_eh_frame_arch.h>

#include <asm/vdso.h>

const void *eh_arch_vdso(u64 base, u64 *size)
{
	const char *start = vdso_start, *end = vdso_end;

	*size = 0;
	if (base != (unsigned long)READ_ONCE(current->mm->context.vdso) || is_compat_task())
		return NULL;
	/* vdso_init() makes the same choice. */
	if (IS_ENABLED(CONFIG_RISCV_USER_CFI) &&
	    riscv_has_extension_unlikely(RISCV_ISA_EXT_ZIMOP)) {
		start = vdso_cfi_start;
		end = vdso_cfi_end;
	}
	*size = end - start;
	return start;
}
