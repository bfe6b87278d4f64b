// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at the current task's mappings, and bringing their pages in.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hugetlb_inline.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/shmem_fs.h>
#include <linux/timekeeping.h>
#include <linux/userfaultfd_k.h>

#include "limits.h"
#include "mapping.h"

u32 eh_mapping_seq(void)
{
	unsigned int seq;

	return mmap_lock_speculate_try_begin(current->mm, &seq) ? seq : EH_NO_SEQ;
}

static bool is_readable(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_READ | VM_IO | VM_PFNMAP)) == VM_READ;
}

static void name_file(const struct vm_area_struct *vma, struct eh_file *file)
{
	const struct inode *inode;

	/* The vDSO has no file, but its vm_special_mapping names it as well. */
	if (!vma->vm_file) {
		*file = (struct eh_file){ .sb = vma->vm_ops ? vma->vm_private_data : NULL };
		return;
	}

	inode = file_inode(vma->vm_file);
	file->sb = inode->i_sb;
	file->ino = inode->i_ino;
	file->generation = inode->i_generation;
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

static u32 describe_file(const struct vm_area_struct *vma, struct eh_mapping *map)
{
	struct inode *inode = file_inode(vma->vm_file);
	struct timespec64 ctime = inode_get_ctime(inode);
	u32 flags = 0;

	map->ctime = (u64)ctime.tv_sec * NSEC_PER_SEC + ctime.tv_nsec;
	map->size = i_size_read(inode);
	if (vma_is_shmem(vma) || is_vm_hugetlb_page(vma))
		flags |= EH_MAP_MEMORY;
	if (is_program(vma))
		flags |= EH_MAP_PROGRAM;
	if (vma->vm_flags & VM_EXEC && may_change_unseen(inode, &ctime))
		flags |= EH_MAP_UNSTABLE;
	return flags;
}

static void describe(const struct vm_area_struct *vma, struct eh_mapping *map)
{
	u32 flags = 0;

	map->start = vma->vm_start;
	map->end = vma->vm_end;
	map->offset = (u64)vma_start_pgoff(vma) << PAGE_SHIFT;
	name_file(vma, &map->file);

	if (is_readable(vma))
		flags |= EH_MAP_READ;
	if (vma->vm_flags & VM_EXEC)
		flags |= EH_MAP_EXEC;
	if (vma->vm_flags & VM_WRITE || READ_ONCE(vma->anon_vma))
		flags |= EH_MAP_UNSTABLE;

	if (vma->vm_file) {
		flags |= describe_file(vma, map);
	} else {
		map->ctime = 0;
		map->size = 0;
		if (vma_is_anonymous(vma))
			flags |= EH_MAP_MEMORY | EH_MAP_UNSTABLE;
	}
	map->flags = flags;
}

static struct vm_area_struct *find_locked(struct mm_struct *mm, u64 addr, enum eh_side side)
{
	struct vm_area_struct *prev;

	if (side == EH_AT)
		return vma_lookup(mm, addr);
	if (side == EH_ABOVE)
		return find_vma(mm, addr);
	find_vma_prev(mm, addr, &prev);
	return prev;
}

int eh_mapping_find(u64 addr, enum eh_side side, struct eh_mapping *map)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma = side == EH_AT ? lock_vma_under_rcu(mm, addr) : NULL;
	/* That also fails when the mapping is there but contended. */
	bool lock_mm = !vma;

	if (unlikely(lock_mm)) {
		if (mmap_read_lock_killable(mm))
			return -EINTR;
		vma = find_locked(mm, addr, side);
	}
	if (vma)
		describe(vma, map);
	if (unlikely(lock_mm))
		mmap_read_unlock(mm);
	else
		vma_end_read(vma);
	return vma ? 0 : -EFAULT;
}

static bool may_fault(struct vm_area_struct *vma, const struct eh_file *own)
{
	struct eh_file file;

	if (!vma || !is_readable(vma) || userfaultfd_armed(vma))
		return false;
	if (vma_is_anonymous(vma) || vma_is_shmem(vma))
		return true;
	/* A driver's fault handler can do anything. */
	if (vma->vm_file && !S_ISREG(file_inode(vma->vm_file)->i_mode))
		return false;

	name_file(vma, &file);
	return own && file.sb && eh_same_file(&file, own);
}

/*
 * Not fixup_user_fault(): when it retries, it takes whatever is mapped there
 * by then, without these checks.
 */
int eh_mapping_fault(u64 addr, const struct eh_file *own)
{
	unsigned int flags = FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_KILLABLE;
	struct mm_struct *mm = current->mm;
	int tries;

	for (tries = 0; tries < EH_MAX_FAULT_TRIES; tries++) {
		vm_fault_t ret = VM_FAULT_SIGSEGV;
		struct vm_area_struct *vma;

		if (mmap_read_lock_killable(mm))
			return -EINTR;
		vma = vma_lookup(mm, addr);
		/* With no registers, perf does not see this as the program's fault. */
		if (may_fault(vma, own))
			ret = handle_mm_fault(vma, addr, flags, NULL);
		if (!(ret & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
			mmap_read_unlock(mm);

		if (!(ret & VM_FAULT_RETRY))
			return ret & VM_FAULT_ERROR ? -EFAULT : 0;
		if (fatal_signal_pending(current))
			return -EINTR;
		flags |= FAULT_FLAG_TRIED;
	}
	return -EFAULT;
}

struct file *eh_mapping_get_file(const struct eh_mapping *map)
{
	struct mm_struct *mm = current->mm;
	struct file *file = ERR_PTR(-EFAULT);
	struct vm_area_struct *vma;

	if (mmap_read_lock_killable(mm))
		return ERR_PTR(-EINTR);
	vma = vma_lookup(mm, map->start);
	if (vma) {
		struct eh_file found;

		name_file(vma, &found);
		if (eh_same_file(&found, &map->file))
			file = vma->vm_file ? get_file(vma->vm_file) : ERR_PTR(-ENOENT);
	}
	mmap_read_unlock(mm);
	return file;
}
