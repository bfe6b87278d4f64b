// SPDX-License-Identifier: GPL-2.0
/*
 * What arm64 and RISC-V do not export, and the module works out in the same way on both.
 */
#include <linux/mm.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/uprobes.h>

#include "module.h"

/* The mapping's pages are those at vdso_start, and so are contiguous. */
const void *eh_arch_vdso(u64 base, u64 *size)
{
	const struct vm_area_struct *vma = eh_special_mapping(base, "[vdso]");
	const struct vm_special_mapping *special = vma ? vma->vm_private_data : NULL;

	*size = special && special->pages && vma->vm_start == base ? vma->vm_end - base : 0;
	return *size ? page_address(special->pages[0]) : NULL;
}

#ifdef CONFIG_UPROBES
unsigned long uprobe_get_swbp_addr(struct pt_regs *regs)
{
	return instruction_pointer(regs);
}
#endif
