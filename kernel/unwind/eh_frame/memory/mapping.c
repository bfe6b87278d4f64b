// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at a task's mappings, and bringing their pages in.
 */
#include <linux/file.h>
#include <linux/mm_inspect.h>
#include <linux/mmu_context.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/uprobes.h>

#include "describe.h"

static void describe(struct vm_area_struct *vma, struct eh_mapping *map)
{
	struct file *file = eh_describe_vma(vma->vm_mm, vma, map);

	if (file)
		eh_describe_inode(vma->vm_mm, eh_describe_file(file, map), map);
}

bool eh_mapping_find(struct mm_struct *mm, enum eh_mode mode, u64 addr, enum eh_side side,
		     struct eh_mapping *map)
{
	struct vm_area_struct *vma;

	if (IS_ENABLED(CONFIG_UNWIND_USER_NOWAIT) && mm == current->mm &&
	    eh_mapping_find_nowait(addr, side, map))
		return true;
	if (mode == EH_IMMEDIATE)
		return false;

	vma = side == EH_AT ? lock_vma_under_rcu(mm, addr) : NULL;
	if (vma) {
		describe(vma, map);
		vma_end_read(vma);
		return true;
	}

	/* That lookup also fails if the mapping is there but is being changed. */
	if (!mmap_read_trylock(mm))
		return false;
	if (side == EH_AT)
		vma = vma_lookup(mm, addr);
	else
		find_vma_prev(mm, addr, &vma);
	if (vma)
		describe(vma, map);
	else
		*map = (struct eh_mapping){};
	mmap_read_unlock(mm);
	return true;
}

static bool may_fault(struct vm_area_struct *vma, const void *own)
{
	struct eh_mapping map;

	if (!eh_vma_is_readable(vma) || !arch_vma_access_permitted(vma, false, false, false))
		return false;
	/* A driver's fault handler can do anything, so a device's file is left alone. */
	if (vma->vm_file && !S_ISREG(file_inode(vma->vm_file)->i_mode))
		return false;
	describe(vma, &map);
	if (map.flags & EH_MAP_MEMORY && !is_vm_hugetlb_page(vma))
		return true;
	return map.file && map.file == *(const u64 *)own;
}

int eh_mapping_fault(struct mm_struct *mm, u64 addr, u64 own)
{
	return inspect_fault_in(mm, addr, may_fault, &own);
}

int eh_mapping_read_remote(struct mm_struct *mm, u64 addr, void *buf, size_t size)
{
	return inspect_read_remote(mm, addr, buf, size);
}

int eh_mapping_read_file(struct mm_struct *mm, enum eh_mode mode, u64 addr, u64 file, u64 pos,
			 void *buf, size_t size)
{
	struct vm_area_struct *vma;
	struct file *held = NULL;
	int ret = -EFAULT;

	if (IS_ENABLED(CONFIG_UNWIND_USER_NOWAIT) && mm == current->mm &&
	    eh_mapping_read_nowait(addr, file, pos, buf, size))
		return 0;
	if (!mmap_read_trylock(mm))
		return ret;
	vma = vma_lookup(mm, addr);
	/* The page cache must not be a way round a protection key. */
	if (vma && vma->vm_file && (unsigned long)vma->vm_file->f_mapping == file &&
	    arch_vma_access_permitted(vma, false, false, false))
		held = get_file(vma->vm_file);
	mmap_read_unlock(mm);

	if (held) {
		ret = inspect_read_file(held, pos, buf, size, mode == EH_MAY_FAULT);
		fput(held);
	}
	return ret;
}

int eh_file_read(struct file *file, u64 pos, void *buf, size_t size)
{
	return inspect_read_file(file, pos, buf, size, true);
}

u64 eh_mapping_initial_sp(struct mm_struct *mm)
{
	return READ_ONCE(mm->start_stack);
}

void eh_mapping_hide_breakpoint(u64 addr, u64 *code)
{
#ifdef CONFIG_UPROBES
	const struct uprobe_task *utask = current->utask;

	if (utask && utask->auprobe && addr == instruction_pointer(current_pt_regs()))
		memcpy(code, &utask->auprobe->insn, UPROBE_SWBP_INSN_SIZE);
#endif
}

#ifdef CONFIG_UPROBES
bool eh_is_uretprobe_trampoline(u64 addr)
{
	return addr == uprobe_get_trampoline_vaddr();
}
#endif
