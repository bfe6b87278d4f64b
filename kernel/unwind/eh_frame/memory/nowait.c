// SPDX-License-Identifier: GPL-2.0
/*
 * The mappings and the page cache, with no lock. A walk at the event can be in an
 * NMI, or inside the memory manager itself, so nothing here tries twice. Other
 * walks come here first, as it is cheaper, and works while another thread forks.
 */
#include <linux/mm_inspect.h>
#include <linux/mmu_context.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/userfaultfd_k.h>

#include "describe.h"
#include "peek.h"

static_assert(EH_MAX_NESTING * (EH_PEEK_PAGES + 1) + 1 <= INSPECT_MAX_FOLIOS);

/* A VMA that is locked for writing can change further, and keep its number. */
static u32 version_of(const struct inspect_vma *found)
{
	u32 version = READ_ONCE(found->vma->vm_lock_seq);

	return version == found->seq ? EH_NO_VERSION : version;
}

static bool find(u64 addr, enum eh_side side, bool may_spin, struct eh_mapping *map,
		 struct eh_backing *backing)
{
	struct eh_file_links links = {};
	struct inspect_vma found __uninitialized;
	struct file *file;
	bool permitted;

	if (!inspect_vma_find(&found, addr, side == EH_BELOW))
		return false;
	if (!found.vma) {
		*map = (struct eh_mapping){};
		return true;
	}

	/*
	 * The page cache must not be a way round a protection key. And under
	 * userfaultfd a handler may still change a page before the task gets it.
	 */
	permitted = backing && !userfaultfd_armed(found.vma) &&
		    arch_vma_access_permitted(found.vma, false, false, false);
	file = eh_describe_vma(current->mm, found.vma, map);
	map->version = version_of(&found);
	if (!inspect_vma_unchanged(&found)) {
		/* Stacks and generated code are often being merged, or getting new protections. */
		map->version = EH_NO_VERSION;
		return !file && map->flags & EH_MAP_MEMORY && inspect_vma_is_present(&found) &&
		       eh_mapping_holds(map, side == EH_AT ? addr : found.mas.index);
	}
	if (!file)
		return true;

	eh_describe_file(file, &links);
	if (!inspect_vma_unchanged(&found))
		return false;
	eh_describe_inode(current->mm, &links, may_spin, map);

	/* A wrong description gives only a short stack, but a wrong file would leak. */
	if (permitted && found.certain && S_ISREG(links.inode->i_mode)) {
		backing->pages = links.pages;
		backing->seq = found.seq;
	}
	return inspect_vma_unchanged(&found);
}

bool eh_mapping_find_nowait(u64 addr, enum eh_side side, bool may_spin, struct eh_mapping *map)
{
	guard(rcu)();
	return find(addr, side, may_spin, map, NULL);
}

/* The number alone would do, but a process can make it wrap. */
static bool is_unchanged(const struct inspect_vma *found, const struct eh_mapping *was)
{
	struct vm_area_struct *vma = found->vma;
	u32 version = READ_ONCE(was->version);
	struct file *file;
	u64 inode;

	if (!vma || version == EH_NO_VERSION || version != version_of(found) ||
	    vma->vm_start != was->start || vma->vm_end != was->end ||
	    (READ_ONCE(vma->anon_vma) && !(was->flags & EH_MAP_EDITED)))
		return false;

	file = READ_ONCE(vma->vm_file);
	if (file && ((u64)vma_start_pgoff(vma) << PAGE_SHIFT != was->offset ||
		     !inspect_vma_unchanged(found)))
		return false;
	inode = file ? (unsigned long)READ_ONCE(file->f_inode) : 0;
	return inode == was->file.inode && inspect_vma_unchanged(found);
}

bool eh_mappings_unchanged(const struct eh_mapping *first, const struct eh_mapping *second)
{
	struct inspect_vma found __uninitialized;

	guard(rcu)();
	if (!inspect_vma_find(&found, first->start, false) || !is_unchanged(&found, first))
		return false;
	return !second->end || second->start == first->start ||
	       (inspect_vma_find_near(&found, second->start) && is_unchanged(&found, second));
}

bool eh_backing_find(u64 addr, struct eh_backing *backing)
{
	backing->pages = NULL;
	return find(addr, EH_AT, false, &backing->map, backing);
}

void eh_page_put(struct eh_page *page)
{
	if (page->folio)
		inspect_folio_put(page->folio);
}

bool eh_page_at_offset(struct eh_page *page, const struct eh_backing *backing, u64 pos)
{
	pos &= PAGE_MASK;
	if (!backing->pages || pos >= backing->map.size)
		return false;
	page->folio = inspect_folio_get(backing->pages, pos >> PAGE_SHIFT, backing->seq);
	if (page->folio)
		page->bytes = folio_address(page->folio) + (pos - folio_pos(page->folio));
	return page->folio;
}

bool eh_page_at_address(struct eh_page *page, const struct eh_backing *backing, u64 addr)
{
	const struct eh_mapping *map = &backing->map;
	u64 pos = (addr & PAGE_MASK) - map->start + map->offset, size;
	const u8 *vdso;

	if (unlikely(map->flags & EH_MAP_EDITED) && inspect_page_is_private(addr))
		return false;
	if (likely(map->file.ino) || map->flags & EH_MAP_MEMORY)
		return eh_page_at_offset(page, backing, pos);

	if (!IS_ENABLED(CONFIG_UNWIND_USER_IMMEDIATE))
		return false;
	vdso = eh_arch_vdso(map->start - map->offset, &size);
	*page = (struct eh_page){ .bytes = vdso + pos };
	return pos < size;
}

bool eh_mapping_read_nowait(u64 addr, const struct eh_file *file, u64 pos, void *buf, size_t size)
{
	struct eh_backing backing __uninitialized;
	struct eh_page page __uninitialized;

	guard(preempt)();
	guard(rcu)();
	if (!eh_backing_find(addr, &backing) || !eh_same_file(&backing.map.file, file) ||
	    !eh_page_at_offset(&page, &backing, pos))
		return false;
	memcpy(buf, page.bytes + offset_in_page(pos), size);
	eh_page_put(&page);
	return true;
}
