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

#include "internal.h"

/* Is the page at @pos in memory, and sound? If so, and there is a @buf, copy from it. */
static bool copy_cached(struct address_space *mapping, loff_t pos, void *buf, size_t size)
{
	struct folio *folio = filemap_get_folio(mapping, pos >> PAGE_SHIFT);
	bool uptodate;

	if (IS_ERR(folio))
		return false;
	uptodate = folio_test_uptodate(folio) && !folio_contain_hwpoisoned_page(folio);
	if (uptodate && buf)
		memcpy_from_folio(buf, folio, offset_in_folio(folio, pos), size);
	folio_put(folio);
	return uptodate;
}

/* Some filesystems keep data of their own past the end of a file, which no fault may reach. */
static bool is_past_end(struct address_space *mapping, pgoff_t index)
{
	return index >= DIV_ROUND_UP(i_size_read(mapping->host), PAGE_SIZE);
}

static bool is_absent(struct address_space *mapping, pgoff_t index)
{
	void *entry = xa_load(&mapping->i_pages, index);

	return !entry || xa_is_value(entry);
}

/*
 * Readahead starts one read for each gap in the page cache, even once the task has
 * been killed, and some filesystems then wait for good. So fill only one gap.
 */
static void read_gap(struct file *file, pgoff_t index)
{
	pgoff_t start = index, end = index + 1;

	while (start % VM_READAHEAD_PAGES && is_absent(file->f_mapping, start - 1))
		start--;
	while (end % VM_READAHEAD_PAGES && is_absent(file->f_mapping, end))
		end++;
	force_page_cache_readahead(file->f_mapping, file, start, end - start);
}

/*
 * Read a page and its neighbours into the page cache. read_mapping_folio()
 * cannot be killed while another task reads the page, and a page fault answers
 * a read that a kill has interrupted by starting another.
 */
static void read_killable(struct file *file, pgoff_t index)
{
	struct address_space *mapping = file->f_mapping;
	struct folio *folio;

	read_gap(file, index);

	/* As in a page fault, hole punching must stay away from a new folio. */
	if (fatal_signal_pending(current) || down_read_killable(&mapping->invalidate_lock))
		return;
	folio = is_past_end(mapping, index) ? ERR_PTR(-ENODATA) :
		__filemap_get_folio(mapping, index, FGP_CREAT | FGP_FOR_MMAP,
				    mapping_gfp_mask(mapping));
	if (!IS_ERR(folio) && !folio_lock_killable(folio)) {
		if (!folio->mapping || folio_test_uptodate(folio))
			folio_unlock(folio);
		else if (!mapping->a_ops->read_folio(file, folio))
			folio_wait_locked_killable(folio);
	}
	filemap_invalidate_unlock_shared(mapping);
	if (!IS_ERR(folio))
		folio_put(folio);
}

static void unlock(struct mm_struct *mm, struct vm_area_struct *vma, unsigned int flags)
{
	if (flags & FAULT_FLAG_VMA_LOCK)
		vma_end_read(vma);
	else
		mmap_read_unlock(mm);
}

/* Returns as handle_mm_fault() does, but always lets go of the lock. */
static vm_fault_t fault_once(struct vm_area_struct *vma, unsigned long addr, unsigned int flags)
{
	struct address_space *mapping = vma->vm_file ? vma->vm_file->f_mapping : NULL;
	pgoff_t index = linear_page_index(vma, addr);
	vm_fault_t ret = VM_FAULT_SIGBUS;
	struct file *file = NULL;

	if (mapping && inspect_reads_into_cache(mapping) &&
	    !copy_cached(mapping, (loff_t)index << PAGE_SHIFT, NULL, 0))
		file = flags & FAULT_FLAG_TRIED || is_past_end(mapping, index) ?
		       NULL : get_file(vma->vm_file);
	/* The wait for shmem to come back from swap cannot be killed. */
	else if (!mapping || !shmem_mapping(mapping) ||
		 !xa_is_value(xa_load(&mapping->i_pages, index)))
		/* With no registers, perf does not count this as the program's fault. */
		ret = handle_mm_fault(vma, addr, flags, NULL);

	if (!(ret & (VM_FAULT_RETRY | VM_FAULT_COMPLETED)))
		unlock(vma->vm_mm, vma, flags);
	if (!file)
		return ret;
	read_killable(file, index);
	fput(file);
	return VM_FAULT_RETRY;
}

/**
 * inspect_fault_in() - make a page present for reading
 * @mm: the address space
 * @addr: an untagged address
 * @allow: says whether a fault in a mapping is acceptable
 * @data: passed to @allow
 *
 * A fault that waits lets go of the mmap lock, and by then something else may
 * be mapped. fixup_user_fault() would take whatever that is; this asks @allow
 * again. It never faults under userfaultfd, or waits for another thread's lock.
 *
 * Return: 1 if it waited for storage, 0 if not, -EINTR if the task was killed,
 * -EAGAIN if another thread had the mapping locked, or -EFAULT.
 */
int inspect_fault_in(struct mm_struct *mm, unsigned long addr,
		     bool (*allow)(struct vm_area_struct *vma, const void *data), const void *data)
{
	unsigned int flags = FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_KILLABLE;

	if (mm != current->mm)
		flags |= FAULT_FLAG_REMOTE;
	for (;; flags |= FAULT_FLAG_TRIED) {
		struct vm_area_struct *vma;
		vm_fault_t ret;

		if (fatal_signal_pending(current))
			return -EINTR;
		flags &= ~FAULT_FLAG_VMA_LOCK;
		if (mmap_read_trylock(mm)) {
			vma = vma_lookup(mm, addr);
		} else {
			/* Most faults can do with the VMA's own lock. */
			vma = lock_vma_under_rcu(mm, addr);
			if (!vma)
				return -EAGAIN;
			flags |= FAULT_FLAG_VMA_LOCK;
		}
		if (!vma || userfaultfd_armed(vma) || !allow(vma, data)) {
			unlock(mm, vma, flags);
			return -EFAULT;
		}

		ret = fault_once(vma, addr, flags);
		if (ret & VM_FAULT_ERROR)
			return -EFAULT;
		if (!(ret & VM_FAULT_RETRY) || flags & FAULT_FLAG_TRIED)
			return ret & VM_FAULT_MAJOR || flags & FAULT_FLAG_TRIED;
	}
}

/**
 * inspect_read_remote() - copy from a page of another address space, if it is present
 * @mm: the address space
 * @addr: an untagged address
 * @buf: the result
 * @size: how many bytes, which must all be in one page
 *
 * access_remote_vm() would wait for the lock, grow a stack, and call a driver.
 *
 * Return: 0, -EAGAIN if the mappings are being changed, or -EFAULT.
 */
int inspect_read_remote(struct mm_struct *mm, unsigned long addr, void *buf, size_t size)
{
	struct page *page;
	long count = 0;
	bool poisoned;

	if (!mmap_read_trylock(mm))
		return -EAGAIN;
	if (vma_lookup(mm, addr))
		count = get_user_pages_remote(mm, addr, 1, FOLL_NOFAULT, &page, NULL);
	mmap_read_unlock(mm);
	if (count != 1)
		return -EFAULT;

	poisoned = PageHWPoison(page);
	if (!poisoned)
		memcpy_from_page(buf, page, offset_in_page(addr), size);
	put_page(page);
	return poisoned ? -EFAULT : 0;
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

	if (pos < 0 || pos >= i_size_read(mapping->host) || !S_ISREG(mapping->host->i_mode) ||
	    !(inspect_reads_into_cache(mapping) || shmem_mapping(mapping)))
		return -ENODATA;
	if (copy_cached(mapping, pos, buf, size))
		return 0;

	if (may_wait && inspect_reads_into_cache(mapping)) {
		read_killable(file, pos >> PAGE_SHIFT);
		if (copy_cached(mapping, pos, buf, size))
			return 1;
	}
	return fatal_signal_pending(current) ? -EINTR : -EFAULT;
}
