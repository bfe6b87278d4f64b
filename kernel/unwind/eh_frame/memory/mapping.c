// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at the current task's mappings, and bringing their pages in.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/hugetlb_inline.h>
#include <linux/mm.h>
#include <linux/mm_inspect.h>
#include <linux/mnt_namespace.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/shmem_fs.h>
#include <linux/timekeeping.h>
#include <linux/uprobes.h>
#include <asm/mmu_context.h>

#include "mapping.h"

static bool is_readable(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_READ | VM_IO | VM_PFNMAP)) == VM_READ;
}

/* vma_is_shmem() would miss System V segments, which wrap its operations. */
static bool is_memory(struct vm_area_struct *vma)
{
	return vma->vm_file ? shmem_mapping(vma->vm_file->f_mapping) : vma_is_anonymous(vma);
}

static void name_file(const struct vm_area_struct *vma, struct eh_file *file)
{
	const struct inode *inode;

	/* The vDSO has no file, but its vm_special_mapping names it as well. */
	if (!vma->vm_file) {
		*file = (struct eh_file){ vma->vm_ops ? (unsigned long)vma->vm_private_data : 0 };
		return;
	}

	inode = file_inode(vma->vm_file);
	file->mount = mnt_unique_id(vma->vm_file->f_path.mnt);
	file->ino = inode->i_ino;
	file->generation = inode->i_generation;
	file->inode = hash32_ptr(inode);
}

static bool maps_file(const struct vm_area_struct *vma, const struct eh_file *file)
{
	struct eh_file found;

	name_file(vma, &found);
	return eh_same_file(&found, file);
}

/* A write through a mapping, or in the same clock tick, leaves ctime as it is. */
static bool may_change_unseen(struct inode *inode, const struct timespec64 *ctime)
{
	struct timespec64 now;

	if (mapping_writably_mapped(inode->i_mapping))
		return true;
	/* No filesystem's tick is longer than FAT's two seconds. */
	if (likely(ctime->tv_sec < ktime_get_real_seconds() - 2))
		return false;
	now = current_time(inode);
	return timespec64_equal(&now, ctime);
}

static void note_file_version(const struct vm_area_struct *vma, struct eh_mapping *map)
{
	struct inode *inode = file_inode(vma->vm_file);
	struct timespec64 ctime = inode_get_ctime(inode);

	map->ctime = (u64)ctime.tv_sec * NSEC_PER_SEC + ctime.tv_nsec;
	map->size = i_size_read(inode);
	if (vma->vm_flags & VM_EXEC && may_change_unseen(inode, &ctime))
		map->flags |= EH_MAP_VOLATILE;
}

static bool is_program(const struct vm_area_struct *vma)
{
	struct file *exe;

	if (likely(!(vma->vm_file->f_mode & FMODE_BACKING)))
		return vma->vm_file == rcu_access_pointer(vma->vm_mm->exe_file);

	/* On overlayfs the file that is mapped is not the one that was executed. */
	guard(rcu)();
	exe = rcu_dereference(vma->vm_mm->exe_file);
	return exe && file_inode(exe) == file_user_inode(vma->vm_file);
}

static void describe(struct vm_area_struct *vma, struct eh_mapping *map)
{
	map->start = vma->vm_start;
	map->end = vma->vm_end;
	map->offset = (u64)vma_start_pgoff(vma) << PAGE_SHIFT;
	name_file(vma, &map->file);
	map->ctime = 0;
	map->size = 0;
	map->flags = is_readable(vma) ? EH_MAP_READ : 0;

	if (vma->vm_flags & VM_EXEC)
		map->flags |= EH_MAP_EXEC;
	if (is_memory(vma) || is_vm_hugetlb_page(vma))
		map->flags |= EH_MAP_MEMORY;
	if (READ_ONCE(vma->anon_vma))
		map->flags |= EH_MAP_EDITED;
	if (vma->vm_flags & VM_MAYSHARE)
		map->flags |= EH_MAP_SHARED;
	if (vma->vm_flags & VM_WRITE || vma_is_anonymous(vma))
		map->flags |= EH_MAP_VOLATILE;
	if (vma->vm_file && is_program(vma))
		map->flags |= EH_MAP_PROGRAM;
	if (vma->vm_file)
		note_file_version(vma, map);
}

static enum eh_reason lock_mappings(enum eh_mode mode)
{
	if (mode == EH_MAY_NOT_SLEEP)
		return mmap_read_trylock(current->mm) ? EH_OK : EH_UNREADABLE;
	return mmap_read_lock_killable(current->mm) ? EH_KILLED : EH_OK;
}

enum eh_reason eh_mapping_find(enum eh_mode mode, u64 addr, enum eh_side side,
			       struct eh_mapping *map)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma = side == EH_AT ? lock_vma_under_rcu(mm, addr) : NULL;
	enum eh_reason reason;

	if (likely(vma)) {
		describe(vma, map);
		vma_end_read(vma);
		return EH_OK;
	}

	/* That lookup also fails if the mapping is there but is being changed. */
	reason = lock_mappings(mode);
	if (reason)
		return reason;
	if (side == EH_AT)
		vma = vma_lookup(mm, addr);
	else
		find_vma_prev(mm, addr, &vma);
	if (vma)
		describe(vma, map);
	else
		*map = (struct eh_mapping){};
	mmap_read_unlock(mm);
	return EH_OK;
}

static bool may_fault(struct vm_area_struct *vma, const void *own)
{
	if (!is_readable(vma) || !arch_vma_access_permitted(vma, false, false, false))
		return false;
	/* A driver's fault handler can do anything, so a device's file is left alone. */
	if (vma->vm_file && !S_ISREG(file_inode(vma->vm_file)->i_mode))
		return false;
	return is_memory(vma) || (((const struct eh_file *)own)->mount && maps_file(vma, own));
}

int eh_mapping_fault(u64 addr, const struct eh_file *own)
{
	return inspect_fault_in(addr, may_fault, own);
}

int eh_mapping_read_file(enum eh_mode mode, u64 addr, const struct eh_file *file, u64 pos,
			 void *buf, size_t size)
{
	struct vm_area_struct *vma;
	struct file *held = NULL;
	int ret = -EFAULT;

	if (lock_mappings(mode))
		return ret;
	vma = vma_lookup(current->mm, addr);
	/* The page cache must not be a way round a protection key. */
	if (vma && vma->vm_file && maps_file(vma, file) &&
	    arch_vma_access_permitted(vma, false, false, false))
		held = get_file(vma->vm_file);
	mmap_read_unlock(current->mm);

	if (held) {
		ret = inspect_read_file(held, pos, buf, size, mode == EH_MAY_FAULT);
		fput(held);
	}
	return ret;
}

u32 eh_mapping_seq(void)
{
	unsigned int seq;

	return mmap_lock_speculate_try_begin(current->mm, &seq) ? seq : EH_NO_SEQ;
}

u64 eh_mapping_initial_sp(void)
{
	return READ_ONCE(current->mm->start_stack);
}

void eh_mapping_hide_breakpoint(u64 addr, u64 *code)
{
#ifdef CONFIG_UPROBES
	const struct uprobe_task *utask = current->utask;

	if (utask && utask->auprobe && addr == instruction_pointer(current_pt_regs()))
		memcpy(code, &utask->auprobe->insn, UPROBE_SWBP_INSN_SIZE);
#endif
}
