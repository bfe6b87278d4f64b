// SPDX-License-Identifier: GPL-2.0
/*
 * The mappings and the page cache, with no lock. A walk at the event can be in an
 * NMI, or inside the memory manager itself, so nothing here tries twice. Other
 * walks come here first, as it is cheaper, and works while another thread forks.
 */
#include <linux/mm_inspect.h>
#include <linux/mmu_context.h>
#include <linux/unwind_eh_frame_arch.h>

#include "describe.h"
#include "pages.h"

static bool find(u64 addr, enum eh_side side, struct eh_mapping *map, struct eh_backing *backing)
{
	struct inspect_vma found __uninitialized;
	struct dentry *opened;
	struct file *file;
	bool permitted;

	if (!inspect_vma_find(&found, addr, side == EH_BELOW))
		return false;
	if (!found.vma) {
		*map = (struct eh_mapping){};
		return true;
	}

	/* The page cache must not be a way round a protection key. */
	permitted = backing && arch_vma_access_permitted(found.vma, false, false, false);
	file = eh_describe_vma(current->mm, found.vma, map);
	/* Stacks and generated code are often being merged, or getting new protections. */
	if (!inspect_vma_unchanged(&found))
		return !file && map->flags & EH_MAP_MEMORY && inspect_vma_is_present(&found) &&
		       eh_mapping_holds(map, side == EH_AT ? addr : found.mas.index);
	if (!file)
		return true;

	opened = eh_describe_file(file, map);
	if (!inspect_vma_unchanged(&found))
		return false;
	eh_describe_inode(current->mm, opened, map);

	/* A wrong description gives only a short stack, but a wrong file would leak. */
	if (permitted && found.certain && S_ISREG(eh_inode_of(map)->i_mode)) {
		backing->has_pages = true;
		backing->seq = found.seq;
	}
	return inspect_vma_unchanged(&found);
}

bool eh_mapping_find_nowait(u64 addr, enum eh_side side, struct eh_mapping *map)
{
	bool found;

	rcu_read_lock();
	found = find(addr, side, map, NULL);
	rcu_read_unlock();
	return found;
}

bool eh_mapping_is_unchanged(const struct eh_mapping *map)
{
	const u32 from_inode = map->file ? EH_MAP_WATCHABLE | EH_MAP_MEMORY | EH_MAP_PROGRAM : 0;
	struct inspect_vma found __uninitialized;
	struct eh_mapping now __uninitialized;
	const struct file *file;

	if (!inspect_vma_find(&found, map->start, false) || !found.vma)
		return false;
	file = eh_describe_vma(current->mm, found.vma, &now);
	if (file && inspect_vma_unchanged(&found))
		eh_describe_file(file, &now);
	return now.start == map->start && now.end == map->end && now.file == map->file &&
	       now.offset == map->offset && !((now.flags ^ map->flags) & ~from_inode) &&
	       inspect_vma_unchanged(&found);
}

u64 eh_mapping_version(u32 *seq)
{
	unsigned int count = 0;

	mmap_lock_speculate_try_begin(current->mm, &count);
	*seq = count & ~1;
	return eh_arch_mm_id(current->mm);
}

struct file *eh_mapping_get_file(u64 addr)
{
	struct inspect_vma found __uninitialized;
	struct file *file = NULL;

	rcu_read_lock();
	if (inspect_vma_find(&found, addr, false) && found.vma)
		file = READ_ONCE(found.vma->vm_file);
	/* get_file_active() would call fput() if it lost a race. */
	if (file && !(inspect_vma_unchanged(&found) && file_ref_get(&file->f_ref)))
		file = NULL;
	rcu_read_unlock();
	return file;
}

bool eh_backing_find(u64 addr, struct eh_backing *backing)
{
	backing->has_pages = false;
	return find(addr, EH_AT, &backing->map, backing);
}

bool eh_backing_get_page(struct eh_page *page, const struct eh_backing *backing, u64 pos)
{
	const struct eh_mapping *map = &backing->map;
	const u8 *vdso;
	u64 size;

	if (!IS_ENABLED(CONFIG_UNWIND_USER_IMMEDIATE) || likely(backing->has_pages)) {
		if (!backing->has_pages || pos >= map->size || !eh_page_get(page, map->file, pos))
			return false;
		/* While the address space is unchanged, the inode cannot have been reused. */
		if (!mmap_lock_speculate_retry(current->mm, backing->seq))
			return true;
		eh_page_put(page, EH_IMMEDIATE);
		return false;
	}

	vdso = eh_arch_vdso(map->start - map->offset, &size);
	*page = (struct eh_page){ .bytes = vdso + pos };
	return pos < size;
}

bool eh_mapping_read_nowait(u64 addr, u64 file, u64 pos, void *buf, size_t size)
{
	struct eh_backing backing __uninitialized;
	struct eh_page page __uninitialized;
	bool found;

	preempt_disable();
	rcu_read_lock();
	found = eh_backing_find(addr, &backing) && backing.map.file == file &&
		eh_backing_get_page(&page, &backing, pos & PAGE_MASK);
	if (found) {
		memcpy(buf, page.bytes + offset_in_page(pos), size);
		eh_page_put(&page, EH_IMMEDIATE);
	}
	rcu_read_unlock();
	preempt_enable();
	return found;
}
