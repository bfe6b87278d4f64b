// SPDX-License-Identifier: GPL-2.0
/*
 * The module's side of the memory layer, in place of mm/inspect_nowait.c, mm/inspect.c and
 * memory/mapping.c. Its only walks are at the event, and they hold mmap_lock: see lock.c.
 */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/mm_inspect.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "../kernel/unwind/eh_frame/memory/mapping.h"
#include "module.h"

/* For eh_mm_version(). */
DEFINE_PER_CPU(unsigned int, eh_mm_looks);

bool inspect_vma_find(struct inspect_vma *found, unsigned long addr, bool below)
{
	struct mm_struct *mm = current->mm;

	if (!eh_lock_mappings())
		return false;
	found->certain = true;
	found->seq = 0;
	found->vma = mtree_load(&mm->mm_mt, addr);
	if (below)
		found->vma = mt_prev(&mm->mm_mt, found->vma ? found->vma->vm_start : addr, 0);
	return true;
}

/* No VMA changes while the lock is held. */
bool inspect_vma_is_present(const struct inspect_vma *found)
{
	return true;
}

bool inspect_vma_unchanged(const struct inspect_vma *found)
{
	return true;
}

struct vm_area_struct *eh_special_mapping(u64 addr, const char *name)
{
	struct vm_area_struct *vma = eh_lock_mappings() ? vma_lookup(current->mm, addr) : NULL;

	if (!vma || vma->vm_file || !vma->vm_ops || !vma->vm_ops->name)
		return NULL;
	return strcmp(vma->vm_ops->name(vma) ?: "", name) ? NULL : vma;
}

bool eh_mapping_find(struct mm_struct *mm, enum eh_mode mode, u64 addr, enum eh_side side,
		     struct eh_mapping *map)
{
	return mode == EH_IMMEDIATE && eh_mapping_find_nowait(addr, side, map);
}

u64 eh_mapping_initial_sp(struct mm_struct *mm)
{
	return READ_ONCE(mm->start_stack);
}

/* The reader calls these three only for a deferred or a remote walk. */
int eh_mapping_fault(struct mm_struct *mm, u64 addr, u64 own)
{
	return -EFAULT;
}

int eh_mapping_read_remote(struct mm_struct *mm, u64 addr, void *buf, size_t size)
{
	return -EFAULT;
}

int eh_mapping_read_file(struct mm_struct *mm, enum eh_mode mode, u64 addr, u64 file, u64 pos,
			 void *buf, size_t size)
{
	return -EFAULT;
}

/* A worker cannot be killed, so unlike inspect_read_file() this may wait as a read() does. */
static struct folio *read_in(struct file *file, pgoff_t index)
{
	struct address_space *mapping = file->f_mapping;
	struct file_ra_state ra = {};
	struct folio *folio;

	/* The file's own state of readahead is the task's, and is left alone. */
	file_ra_state_init(&ra, mapping);
	page_cache_sync_readahead(mapping, &ra, file, index, VM_READAHEAD_PAGES);

	/* Hole punching must stay away from a new folio. */
	filemap_invalidate_lock_shared(mapping);
	folio = (loff_t)index << PAGE_SHIFT < i_size_read(mapping->host) ?
		read_mapping_folio(mapping, index, file) : NULL;
	filemap_invalidate_unlock_shared(mapping);
	return IS_ERR(folio) ? NULL : folio;
}

int eh_file_read(struct file *file, u64 pos, void *buf, size_t size)
{
	struct address_space *mapping = file->f_mapping;
	const void *bytes = NULL;
	struct folio *folio;
	bool waits;

	if (pos >= i_size_read(mapping->host) || !S_ISREG(mapping->host->i_mode) ||
	    !(inspect_reads_into_cache(mapping) || shmem_mapping(mapping)))
		return -ENODATA;

	rcu_read_lock();
	folio = inspect_folio_get(mapping, pos >> PAGE_SHIFT);
	rcu_read_unlock();
	waits = !folio && inspect_reads_into_cache(mapping);
	if (waits)
		folio = read_in(file, pos >> PAGE_SHIFT);
	if (!folio)
		return -EFAULT;

	if (!folio_contain_hwpoisoned_page(folio))
		bytes = memcpy(buf, folio_address(folio) + offset_in_folio(folio, pos), size);
	folio_put(folio);
	return bytes ? waits : -EFAULT;
}
