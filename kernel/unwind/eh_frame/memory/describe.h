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
#include <linux/mnt_namespace.h>
#include <linux/shmem_fs.h>
#include <linux/timekeeping.h>

#include "mapping.h"
#include "registry.h"

/**
 * struct eh_file_links - what a file points to
 * @inode: its inode
 * @pages: its page cache
 * @mount: its mount
 * @opened: on overlayfs, the dentry that the user opened in its place; or NULL
 */
struct eh_file_links {
	struct inode *inode;
	struct address_space *pages;
	struct vfsmount *mount;
	struct dentry *opened;
};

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
	/* The vDSO has no file, but its vm_special_mapping names it as well. */
	if (!file && !vma_is_anonymous(vma))
		map->file.mount = (unsigned long)vma->vm_private_data;

	if (vma->vm_flags & VM_EXEC)
		map->flags |= EH_MAP_EXEC;
	if ((!file && vma_is_anonymous(vma)) || is_vm_hugetlb_page(vma))
		map->flags |= EH_MAP_MEMORY;
	/* A guard region must not be read round, by way of the page cache. */
	if (READ_ONCE(vma->anon_vma) || vma->vm_flags & VM_MAYBE_GUARD)
		map->flags |= EH_MAP_EDITED;
	if (vma->vm_flags & VM_MAYSHARE)
		map->flags |= EH_MAP_SHARED;
	if (vma->vm_flags & VM_WRITE || vma_is_anonymous(vma))
		map->flags |= EH_MAP_VOLATILE;
	if (file && file == rcu_access_pointer(mm->exe_file))
		map->flags |= EH_MAP_PROGRAM;
	/* With tables of the process's own, a file's code is like any that was generated. */
	if (file && map->flags & EH_MAP_EXEC &&
	    eh_registry_find(mm, map->start, map->end, NULL) != EH_NO_TABLE)
		map->flags |= EH_MAP_VOLATILE;
	return file;
}

static inline void eh_describe_file(const struct file *file, struct eh_file_links *links)
{
	links->inode = READ_ONCE(file->f_inode);
	links->pages = READ_ONCE(file->f_mapping);
	links->mount = READ_ONCE(file->f_path.mnt);
	links->opened = NULL;
	if (unlikely(file->f_mode & FMODE_BACKING))
		links->opened = READ_ONCE(backing_file_user_path(file)->dentry);
}

/* A write through a mapping, or in the same clock tick, leaves ctime as it is. */
static inline bool eh_may_change_unseen(struct inode *inode, const struct timespec64 *ctime,
					bool may_spin)
{
	struct timespec64 now;

	if (mapping_writably_mapped(inode->i_mapping))
		return true;
	/* No filesystem's tick is longer than FAT's two seconds. */
	if (likely(ctime->tv_sec < ktime_get_real_seconds() - 2))
		return false;
	/* current_time() waits for the clock's writer, which an NMI may have interrupted. */
	if (!may_spin)
		return true;
	now = current_time(inode);
	return timespec64_equal(&now, ctime);
}

/* A memfd can be written without having been opened for that, but it has no links. */
static inline bool eh_is_settled(struct inode *inode, struct address_space *pages)
{
	return S_ISREG(inode->i_mode) && pages == &inode->i_data && inode->i_nlink &&
	       !inode_is_open_for_write(inode) &&
	       (inspect_reads_into_cache(pages) || shmem_mapping(pages));
}

static inline bool eh_is_program(struct mm_struct *mm, const struct dentry *opened)
{
	struct file *exe;

	guard(rcu)();
	exe = rcu_dereference(mm->exe_file);
	return exe && READ_ONCE(exe->f_inode) == d_inode_rcu(opened);
}

static inline void eh_describe_inode(struct mm_struct *mm, const struct eh_file_links *links,
				     bool may_spin, struct eh_mapping *map)
{
	struct inode *inode = links->inode;
	struct timespec64 ctime = inode_get_ctime(inode);

	map->file = (struct eh_file){
		mnt_unique_id(links->mount), inode->i_ino, inode->i_generation,
		(unsigned long)inode,
	};
	map->ctime = (u64)ctime.tv_sec * NSEC_PER_SEC + ctime.tv_nsec;
	map->size = i_size_read(inode);

	/* vma_is_shmem() would miss System V segments, which wrap its operations. */
	if (S_ISREG(inode->i_mode) && shmem_mapping(links->pages))
		map->flags |= EH_MAP_MEMORY;
	if (eh_is_settled(inode, links->pages))
		map->flags |= EH_MAP_SETTLED;
	if (unlikely(links->opened) && eh_is_program(mm, links->opened))
		map->flags |= EH_MAP_PROGRAM;
	if (map->flags & EH_MAP_EXEC && S_ISREG(inode->i_mode) &&
	    eh_may_change_unseen(inode, &ctime, may_spin))
		map->flags |= EH_MAP_VOLATILE;
}

#endif /* _EH_FRAME_DESCRIBE_H */
