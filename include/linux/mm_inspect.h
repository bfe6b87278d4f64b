/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_MM_INSPECT_H
#define _LINUX_MM_INSPECT_H

#include <linux/fs.h>
#include <linux/maple_tree.h>

/* Some filesystems offer read_folio() even for DAX, whose tree holds no folios. */
static inline bool inspect_reads_into_cache(const struct address_space *mapping)
{
	return mapping->a_ops->read_folio && !IS_DAX(mapping->host);
}

int inspect_fault_in(struct mm_struct *mm, unsigned long addr,
		     bool (*allow)(struct vm_area_struct *vma, const void *data), const void *data);
int inspect_read_remote(struct mm_struct *mm, unsigned long addr, void *buf, size_t size);
int inspect_read_file(struct file *file, loff_t pos, void *buf, size_t size, bool may_wait);

/**
 * struct inspect_vma - a VMA that was found with no lock
 * @vma: the VMA, or NULL
 * @seq: the version of the address space
 * @certain: no other task was changing the address space
 * @mas: where in the tree it is
 */
struct inspect_vma {
	struct vm_area_struct *vma;
	unsigned int seq;
	bool certain;
	struct ma_state mas;
};

bool inspect_vma_find(struct inspect_vma *found, unsigned long addr, bool below);
bool inspect_vma_is_present(const struct inspect_vma *found);
bool inspect_vma_unchanged(const struct inspect_vma *found);

/* How many references one CPU can have at a time, that it drops by inspect_folio_put(). */
#define INSPECT_MAX_FOLIOS	133

/* The first of these is called once, before the others. */
void inspect_folio_init(void);
struct folio *inspect_folio_get(struct address_space *mapping, pgoff_t index);
void inspect_folio_put(struct folio *folio);

#endif /* _LINUX_MM_INSPECT_H */
