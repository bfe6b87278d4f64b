// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at the page cache from any context, under the RCU read lock. As in
 * inspect_nowait.c, nothing here takes a lock, wakes a task or tries twice.
 */
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/mm_inspect.h>
#include <linux/pagemap.h>
#include <linux/percpu.h>
#include <linux/shmem_fs.h>

/*
 * The last reference to a folio cannot be dropped here, as freeing it takes locks.
 * So it is parked until an interrupt. No new reference is given out meanwhile, which
 * bounds how many are parked.
 */
struct parking {
	atomic_t count;
	struct folio *folios[INSPECT_MAX_FOLIOS];
	struct irq_work work;
};

static void put_parked(struct irq_work *work)
{
	struct parking *parking = container_of(work, struct parking, work);

	for (int i = 0; i < INSPECT_MAX_FOLIOS; i++) {
		struct folio *folio = xchg(&parking->folios[i], NULL);

		if (folio) {
			atomic_dec(&parking->count);
			folio_put(folio);
		}
	}
}

static DEFINE_PER_CPU(struct parking, parking);

/* A static initializer would not do: older kernels do not relocate a module's per-CPU data. */
void __init inspect_folio_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		init_irq_work(&per_cpu(parking, cpu).work, put_parked);
}

/**
 * inspect_folio_put() - folio_put() for any context
 * @folio: from inspect_folio_get(), with preemption disabled ever since
 */
void inspect_folio_put(struct folio *folio)
{
	struct parking *here = this_cpu_ptr(&parking);

	if (likely(atomic_add_unless(&folio->_refcount, -1, 1)))
		return;

	atomic_inc(&here->count);
	/* An entry is free, though an interrupt can take it first and leave another. */
	for (int i = 0; cmpxchg(&here->folios[i], NULL, folio);)
		i = (i + 1) % INSPECT_MAX_FOLIOS;
	irq_work_queue(&here->work);
}

static struct folio *try_get(struct address_space *mapping, pgoff_t index)
{
	XA_STATE(xas, &mapping->i_pages, index);
	struct folio *folio;

	/* Secret memory has neither, and is not in the kernel's own mapping. */
	if ((!inspect_reads_into_cache(mapping) && !shmem_mapping(mapping)) ||
	    atomic_read(this_cpu_ptr(&parking.count)))
		return NULL;
	folio = xas_load(&xas);
	if (!folio || xa_is_internal(folio) || xa_is_value(folio) || !folio_try_get(folio))
		return NULL;
	if (folio == xas_reload(&xas) && folio_test_uptodate(folio) &&
	    !folio_contain_hwpoisoned_page(folio))
		return folio;
	inspect_folio_put(folio);
	return NULL;
}

/**
 * inspect_folio_get() - take a reference to an up-to-date folio in the page cache
 * @mapping: the page cache of a regular file. The caller does not hold its inode, and
 *           so must check afterwards that it has not been evicted
 * @index: the page
 *
 * filemap_get_folio() would spin on a folio that reclaim has frozen.
 *
 * Return: the folio, or NULL.
 */
struct folio *inspect_folio_get(struct address_space *mapping, pgoff_t index)
{
	struct folio *folio;

	preempt_disable();
	folio = try_get(mapping, index);
	preempt_enable();
	return folio;
}
