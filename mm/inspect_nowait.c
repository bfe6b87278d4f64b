// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at the current task's mappings and their pages from any context: an
 * NMI, under a runqueue lock, or inside the memory manager itself. Nothing here
 * takes a lock, wakes a task or waits for a writer, and so all of it can fail.
 *
 * The caller holds the RCU read lock, and has preemption disabled while it holds a folio.
 */
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/mm_inspect.h>
#include <linux/pagemap.h>
#include <linux/percpu.h>
#include <linux/shmem_fs.h>

static bool walk_to(struct inspect_vma *found, unsigned long addr)
{
	void *entry;

	found->mas.index = addr;
	if (!mas_try_walk(&found->mas, &entry))
		return false;
	found->vma = entry;
	return true;
}

/* Does the task that has the mmap lock for writing leave the mappings alone, for now? */
static bool writer_is_harmless(struct mm_struct *mm)
{
	/* The caller has read the lock's own number, and reads it again afterwards. */
	smp_rmb();
	/* One that was interrupted cannot go on, and one that copies page tables is in fork(). */
	return rwsem_current_is_writer(&mm->mmap_lock) ||
	       raw_read_seqcount(&mm->write_protect_seq) & 1;
}

/**
 * inspect_vma_find() - look up a VMA of the current task without holding it
 * @found: the result; its VMA is NULL if there is none
 * @addr: an untagged address
 * @below: find the last VMA that ends at or before @addr, not the one there
 *
 * The VMA can be freed and used again at any time. Whatever is read from it, or
 * by way of it, counts only if inspect_vma_unchanged() is true afterwards.
 *
 * Return: false if a writer was in the way.
 */
bool inspect_vma_find(struct inspect_vma *found, unsigned long addr, bool below)
{
	struct mm_struct *mm = current->mm;

	found->seq = raw_read_seqcount(&mm->mm_lock_seq);
	found->certain = !(found->seq & 1) || writer_is_harmless(mm);
	found->mas.tree = &mm->mm_mt;
	found->mas.status = ma_start;
	if (!walk_to(found, addr))
		return false;

	/* Pass what is at the address, and then at most one gap. */
	for (int i = 0; below && (!i || !found->vma); i++) {
		found->vma = NULL;
		if (!found->mas.index)
			break;
		if (i == 2 || !walk_to(found, found->mas.index - 1))
			return false;
	}
	return true;
}

/**
 * inspect_vma_find_near() - look up another VMA, which is quick if it is a neighbour
 * @found: the result of inspect_vma_find(), which becomes that for @addr
 * @addr: an untagged address
 *
 * Return: false if a writer was in the way.
 */
bool inspect_vma_find_near(struct inspect_vma *found, unsigned long addr)
{
	return walk_to(found, addr);
}

/**
 * inspect_vma_is_present() - a weaker check of what has been read since inspect_vma_find()
 * @found: its result, with a VMA
 *
 * Another task may be changing the VMA, so its numbers can be from before or after
 * that, and none of its pointers may be followed.
 *
 * Return: true if the VMA is still one of the task's.
 */
bool inspect_vma_is_present(const struct inspect_vma *found)
{
	struct vm_area_struct *vma = found->vma;

	/* The caller's reads come before these, as they would in a seqcount section. */
	smp_rmb();
	if (!found->certain && (!vma_is_attached(vma) || READ_ONCE(vma->vm_mm) != current->mm))
		return false;
	return !mmap_lock_speculate_retry(current->mm, found->seq);
}

/**
 * inspect_vma_unchanged() - check what has been read since inspect_vma_find()
 * @found: its result, with a VMA
 *
 * Return: true if the VMA, its file and its inode have been in place all along.
 */
bool inspect_vma_unchanged(const struct inspect_vma *found)
{
	/* As above. */
	smp_rmb();
	/* A writer marks each VMA before it changes it, and leaves the others alone. */
	if (!found->certain && READ_ONCE(found->vma->vm_lock_seq) == found->seq)
		return false;
	return inspect_vma_is_present(found);
}

static bool is_private_entry(struct mm_struct *mm, unsigned long addr)
{
	pgd_t *pgdp = pgd_offset(mm, addr), pgd = pgdp_get(pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pte_t *ptep, pte;
	pmd_t pmd;

	if (pgd_none(pgd))
		return false;
	p4dp = p4d_offset_lockless(pgdp, pgd, addr);
	p4d = p4dp_get(p4dp);
	if (p4d_none(p4d))
		return false;
	pudp = pud_offset_lockless(p4dp, p4d, addr);
	pud = pudp_get(pudp);
	if (!pud_present(pud) || pud_leaf(pud))
		return !pud_none(pud);
	pmd = pmdp_get_lockless(pmd_offset_lockless(pudp, pud, addr));
	if (!pmd_present(pmd) || pmd_leaf(pmd))
		return !pmd_none(pmd);

	ptep = pte_offset_map(&pmd, addr);
	if (!ptep)
		return true;
	/*
	 * arm64's ptep_get_lockless() waits until all the entries of a contiguous block agree,
	 * for the sake of bits that do not matter here. Their writer may have been interrupted.
	 */
	BUILD_BUG_ON(sizeof(pte) != sizeof(long));
	pte = READ_ONCE(*ptep);
	pte_unmap(ptep);
	if (!pte_present(pte))
		return !pte_none(pte);
	return pte_special(pte) || folio_test_anon(pfn_folio(pte_pfn(pte)));
}

/**
 * inspect_page_is_private() - might the task have its own copy of a file's page?
 * @addr: an untagged address in a mapping of a file
 *
 * Return: false only if the task would read there what the page cache has.
 */
bool inspect_page_is_private(unsigned long addr)
{
	/* As for GUP-fast, this keeps the page tables from being freed. */
	guard(irqsave)();
	return is_private_entry(current->mm, addr);
}

/*
 * The last reference to a folio cannot be dropped here, as freeing it takes
 * locks. So it is parked until an interrupt, and room for that is booked before
 * the reference is taken.
 */
struct parking {
	atomic_t booked;
	struct folio *folios[INSPECT_MAX_FOLIOS];
	struct irq_work work;
};

static void put_parked(struct irq_work *work)
{
	struct parking *parking = container_of(work, struct parking, work);

	for (int i = 0; i < INSPECT_MAX_FOLIOS; i++) {
		struct folio *folio = xchg(&parking->folios[i], NULL);

		if (folio) {
			atomic_dec(&parking->booked);
			folio_put(folio);
		}
	}
}

static DEFINE_PER_CPU(struct parking, parking) = { .work = IRQ_WORK_INIT(put_parked) };

/**
 * inspect_folio_put() - drop a reference from inspect_folio_get()
 * @folio: the folio
 */
void inspect_folio_put(struct folio *folio)
{
	struct parking *here = this_cpu_ptr(&parking);

	if (likely(atomic_add_unless(&folio->_refcount, -1, 1))) {
		atomic_dec(&here->booked);
		return;
	}

	/* A place is free, though an interrupt can take it first and leave another. */
	for (int i = 0; cmpxchg(&here->folios[i], NULL, folio);)
		i = (i + 1) % INSPECT_MAX_FOLIOS;
	irq_work_queue(&here->work);
}

/**
 * inspect_folio_get() - take a reference to an up-to-date folio in the page cache
 * @mapping: the page cache of a regular file that the current task maps
 * @index: the page
 * @seq: &inspect_vma.seq, from a lookup that was certain and led to @mapping
 *
 * filemap_get_folio() would spin on a folio that reclaim has frozen.
 *
 * Return: the folio, or NULL.
 */
struct folio *inspect_folio_get(struct address_space *mapping, pgoff_t index, unsigned int seq)
{
	struct parking *here = this_cpu_ptr(&parking);
	XA_STATE(xas, &mapping->i_pages, index);
	struct folio *folio;

	/* Secret memory has neither, and is not in the kernel's own mapping. */
	if (!inspect_reads_into_cache(mapping) && !shmem_mapping(mapping))
		return NULL;
	folio = xas_load(&xas);
	if (!folio || xa_is_internal(folio) || xa_is_value(folio))
		return NULL;

	if (atomic_inc_return(&here->booked) > INSPECT_MAX_FOLIOS || !folio_try_get(folio)) {
		atomic_dec(&here->booked);
		return NULL;
	}
	/* While the address space is as it was, the inode cannot have become another. */
	if (folio == xas_reload(&xas) && folio_test_uptodate(folio) &&
	    !folio_contain_hwpoisoned_page(folio) && !mmap_lock_speculate_retry(current->mm, seq))
		return folio;
	inspect_folio_put(folio);
	return NULL;
}
