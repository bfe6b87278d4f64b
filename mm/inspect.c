// SPDX-License-Identifier: GPL-2.0
/*
 * Bringing in a task's memory for an observer, such as a profiler, of which
 * the task must notice nothing: no signal, no growth of its stack, no file
 * notification and no access time.
 */
#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/mm_inspect.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <linux/shmem_fs.h>
#include <linux/userfaultfd_k.h>

/**
 * inspect_fault_in() - make a page of the current task present for reading
 * @addr: an untagged address
 * @allow: says whether a fault in a mapping is acceptable
 * @data: passed to @allow
 *
 * A fault that waits lets go of the mmap lock, and by then something else may
 * be mapped. fixup_user_fault() would take whatever that is; this asks @allow
 * again. It never faults under userfaultfd.
 *
 * Return: 1 if it waited for storage, 0 if not, -EINTR if the task was killed,
 * or -EFAULT.
 */
int inspect_fault_in(unsigned long addr,
		     bool (*allow)(struct vm_area_struct *vma, const void *data), const void *data)
{
	unsigned int flags = FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_KILLABLE;
	struct mm_struct *mm = current->mm;

	for (;;) {
		vm_fault_t ret = VM_FAULT_SIGSEGV;
		struct vm_area_struct *vma;

		if (fatal_signal_pending(current) || mmap_read_lock_killable(mm))
			return -EINTR;
		vma = vma_lookup(mm, addr);
		/* With no registers, perf does not count this as the program's fault. */
		if (vma && !userfaultfd_armed(vma) && allow(vma, data))
			ret = handle_mm_fault(vma, addr, flags, NULL);
		if (!(ret & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
			mmap_read_unlock(mm);

		if (ret & VM_FAULT_ERROR)
			return -EFAULT;
		if (!(ret & VM_FAULT_RETRY) || flags & FAULT_FLAG_TRIED)
			return ret & VM_FAULT_MAJOR || flags & FAULT_FLAG_TRIED;
		flags |= FAULT_FLAG_TRIED;
	}
}

/* As read_mapping_folio(), which cannot be killed while another task reads the folio. */
static struct folio *read_folio_killable(struct file *file, pgoff_t index)
{
	struct address_space *mapping = file->f_mapping;
	struct folio *folio;
	int err;

	if (shmem_mapping(mapping))
		return shmem_read_folio(mapping, index);

	/* As in a page fault, hole punching must stay away from a new folio. */
	if (down_read_killable(&mapping->invalidate_lock))
		return ERR_PTR(-EINTR);
	folio = __filemap_get_folio(mapping, index, FGP_CREAT | FGP_FOR_MMAP,
				    mapping_gfp_mask(mapping));
	err = PTR_ERR_OR_ZERO(folio) ?: folio_lock_killable(folio);
	if (!err && (!folio->mapping || folio_test_uptodate(folio)))
		folio_unlock(folio);
	else if (!err && !mapping->a_ops->read_folio(file, folio))
		folio_wait_locked_killable(folio);
	filemap_invalidate_unlock_shared(mapping);
	return folio;
}

static bool copy_and_put(struct folio *folio, loff_t pos, void *buf, size_t size)
{
	bool uptodate;

	if (IS_ERR(folio))
		return false;
	uptodate = folio_test_uptodate(folio);
	if (uptodate)
		memcpy_from_folio(buf, folio, offset_in_folio(folio, pos), size);
	folio_put(folio);
	return uptodate;
}

/**
 * inspect_read_file() - copy from a file's page cache
 * @file: the file
 * @pos: where in the file
 * @buf: the result; what lies past the end of the file is zero
 * @size: how many bytes, which must all be in one page
 * @may_wait: whether to read the page in; if not, this does not sleep
 *
 * Return: 1 if it waited for storage, 0 if not, -ENODATA if @pos is past the
 * end or the file has no page cache, -EINTR if the task was killed, or -EFAULT.
 */
int inspect_read_file(struct file *file, loff_t pos, void *buf, size_t size, bool may_wait)
{
	struct address_space *mapping = file->f_mapping;
	pgoff_t index = pos >> PAGE_SHIFT;

	if (pos < 0 || pos >= i_size_read(mapping->host) || !S_ISREG(mapping->host->i_mode))
		return -ENODATA;
	/* Some filesystems offer read_folio() even for DAX, whose tree holds no folios. */
	if (IS_DAX(mapping->host) || !(mapping->a_ops->read_folio || shmem_mapping(mapping)))
		return -ENODATA;

	if (copy_and_put(filemap_get_folio(mapping, index), pos, buf, size))
		return 0;
	if (may_wait && copy_and_put(read_folio_killable(file, index), pos, buf, size))
		return 1;
	return fatal_signal_pending(current) ? -EINTR : -EFAULT;
}
