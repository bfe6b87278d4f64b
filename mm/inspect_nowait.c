// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at the current task's mappings from any context: an NMI, under a
 * runqueue lock, or inside the memory manager itself. Nothing here takes a lock,
 * wakes a task or waits for a writer, and so all of it can fail.
 *
 * The caller holds the RCU read lock.
 */
#include <linux/mm.h>
#include <linux/mm_inspect.h>

static bool walk_to(struct inspect_vma *found, unsigned long addr)
{
	void *entry;

	found->mas.index = addr;
	if (!mas_try_walk(&found->mas, &entry))
		return false;
	found->vma = entry;
	return true;
}

/* fork() marks every VMA as locked, but changes none while it copies their page tables. */
static bool writer_is_forking(struct mm_struct *mm)
{
	/* The caller has read the lock's own number, and reads it again afterwards. */
	smp_rmb();
	return raw_read_seqcount(&mm->write_protect_seq) & 1;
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
	found->certain = !(found->seq & 1) || writer_is_forking(mm);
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
