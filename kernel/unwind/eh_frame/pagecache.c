// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a part of a file that is not mapped. Only section headers need it.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/highmem.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>

#include "mapping.h"

static struct folio *get_file_folio(struct file *file, pgoff_t index)
{
	struct address_space *mapping = file->f_mapping;
	struct folio *folio = NULL;

	if (IS_ENABLED(CONFIG_SHMEM) && shmem_mapping(mapping)) {
		/* SGP_READ does not fill holes. */
		if (shmem_get_folio(mapping->host, index, 0, &folio, SGP_READ))
			return ERR_PTR(-EFAULT);
		if (!folio)
			return ERR_PTR(-ENOENT);
		folio_unlock(folio);
		return folio;
	}

	if (!S_ISREG(file_inode(file)->i_mode) || !mapping->a_ops->read_folio)
		return ERR_PTR(-ENOENT);

	/* As in a page fault, keep hole punching away from a new folio. */
	filemap_invalidate_lock_shared(mapping);
	folio = read_mapping_folio(mapping, index, file);
	filemap_invalidate_unlock_shared(mapping);
	return IS_ERR(folio) ? ERR_PTR(-EFAULT) : folio;
}

int eh_mapping_read_file(const struct eh_mapping *map, u64 offset, void *buf, size_t size)
{
	struct file *file;
	int err = 0;

	if (offset > map->size || size > map->size - offset)
		return -ENOENT;

	file = eh_mapping_get_file(map);
	if (IS_ERR(file))
		return PTR_ERR(file);

	while (size) {
		struct folio *folio = get_file_folio(file, offset >> PAGE_SHIFT);
		size_t part = min_t(size_t, size, PAGE_SIZE - offset_in_page(offset));

		if (IS_ERR(folio)) {
			err = PTR_ERR(folio);
			break;
		}
		memcpy_from_folio(buf, folio, offset_in_folio(folio, offset), part);
		folio_put(folio);
		buf += part;
		offset += part;
		size -= part;
	}
	fput(file);
	return err;
}
