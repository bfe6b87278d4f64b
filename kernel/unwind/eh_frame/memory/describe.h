/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a VMA to a struct eh_mapping. A caller that holds no lock must check
 * that the VMA is unchanged before each pointer is followed, so this has a
 * stage for the VMA, one for its file, and one for the file's inode.
 */
#ifndef _EH_FRAME_DESCRIBE_H
#define _EH_FRAME_DESCRIBE_H

#include <linux/fs.h>
#include <linux/hugetlb_inline.h>
#include <linux/mm.h>
#include <linux/mm_inspect.h>
#include <linux/shmem_fs.h>
#include <linux/userfaultfd_k.h>

#include "mapping.h"
#include "registry.h"

static inline bool eh_vma_is_readable(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_READ | VM_IO | VM_PFNMAP)) == VM_READ;
}

/* Returns the VMA's file, if it has one. */
static inline struct file *eh_describe_vma(struct mm_struct *mm, struct vm_area_struct *vma,
					   struct eh_mapping *map)
{
	struct file *file = READ_ONCE(vma->vm_file);

	*map = (struct eh_mapping){
		.start = vma->vm_start,
		.end = vma->vm_end,
		.offset = (u64)vma_start_pgoff(vma) << PAGE_SHIFT,
		.flags = eh_vma_is_readable(vma) ? EH_MAP_READ : 0,
	};
	if (!file && !vma_is_anonymous(vma))
		map->file = (unsigned long)vma->vm_private_data;

	if (vma->vm_flags & VM_EXEC)
		map->flags |= EH_MAP_EXEC;
	if ((!file && vma_is_anonymous(vma)) || is_vm_hugetlb_page(vma))
		map->flags |= EH_MAP_MEMORY;
	if (READ_ONCE(vma->anon_vma))
		map->flags |= EH_MAP_EDITED;
	/* The page cache must not be a way round a guard region, or a userfaultfd handler. */
	if (vma->vm_flags & VM_MAYBE_GUARD || userfaultfd_armed(vma))
		map->flags |= EH_MAP_EDITED | EH_MAP_GUARDED;
	if (mm_flags_test(MMF_HAS_UPROBES, mm))
		map->flags |= EH_MAP_PROBED;
	if (vma->vm_flags & VM_MAYSHARE)
		map->flags |= EH_MAP_SHARED;
	if (vma->vm_flags & VM_WRITE || vma_is_anonymous(vma))
		map->flags |= EH_MAP_VOLATILE;
	if (file && file == rcu_access_pointer(mm->exe_file))
		map->flags |= EH_MAP_PROGRAM;
	/* A file's code that has registered tables is treated as generated code. */
	if (file && map->flags & EH_MAP_EXEC &&
	    eh_registry_find(mm, map->start, map->end, NULL) != EH_NO_TABLE)
		map->flags |= EH_MAP_VOLATILE;
	return file;
}

/* On overlayfs this returns the dentry that the user opened in place of @file, or else NULL. */
static inline struct dentry *eh_describe_file(const struct file *file, struct eh_mapping *map)
{
	map->file = (unsigned long)READ_ONCE(file->f_mapping);
	if (unlikely(file->f_mode & FMODE_BACKING))
		return READ_ONCE(backing_file_user_path(file)->dentry);
	return NULL;
}

static inline struct inode *eh_inode_of(const struct eh_mapping *map)
{
	return ((struct address_space *)(unsigned long)map->file)->host;
}

static inline u64 eh_ctime_of(const struct inode *inode)
{
	return (u64)inode_get_ctime_sec(inode) * NSEC_PER_SEC + inode_get_ctime_nsec(inode);
}

/* A memfd can be written without having been opened for that, and raises no event. */
static inline bool eh_is_watchable(struct inode *inode)
{
	if (!S_ISREG(inode->i_mode) || inode_is_open_for_write(inode))
		return false;
	return !(inode->i_sb->s_flags & SB_KERNMOUNT) ||
	       (shmem_mapping(inode->i_mapping) && SHMEM_I(inode)->seals & F_SEAL_WRITE);
}

static inline void eh_describe_inode(struct mm_struct *mm, const struct dentry *opened,
				     struct eh_mapping *map)
{
	struct inode *inode = eh_inode_of(map);

	map->ctime = eh_ctime_of(inode);
	map->size = i_size_read(inode);
	map->device = inode->i_sb->s_dev;
	map->flags |= eh_is_watchable(inode) ? EH_MAP_WATCHABLE : EH_MAP_VOLATILE;
	/* vma_is_shmem() would miss System V segments, which wrap its operations. */
	if (S_ISREG(inode->i_mode) && shmem_mapping(inode->i_mapping))
		map->flags |= EH_MAP_MEMORY;
	if (unlikely(opened)) {
		const struct file *exe;

		rcu_read_lock();
		exe = rcu_dereference(mm->exe_file);
		if (exe && READ_ONCE(exe->f_inode) == d_inode_rcu(opened))
			map->flags |= EH_MAP_PROGRAM;
		rcu_read_unlock();
	}
}

#endif /* _EH_FRAME_DESCRIBE_H */
