/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of compat.h that is about user access, address spaces and files.
 */
#ifndef _EH_COMPAT_MEMORY_H
#define _EH_COMPAT_MEMORY_H

/* The reader has disabled page faults. In early 6.1 the real one takes a lock, for its checks. */
static inline long eh_copy_from_user(void *to, const void __user *from, size_t size)
{
	return !access_ok(from, size) || raw_copy_from_user(to, from, size) ? -EFAULT : 0;
}

#define copy_from_user_nofault	eh_copy_from_user

#ifndef untagged_addr
#define untagged_addr(addr)	(addr)
#endif

#ifndef HAVE_KVMEMDUP
static inline void *kvmemdup(const void *from, size_t size, gfp_t gfp)
{
	void *copy = kvmalloc(size, gfp);

	return copy ? memcpy(copy, from, size) : NULL;
}
#endif

#ifndef can_do_masked_user_access
#define can_do_masked_user_access()	false
#define masked_user_access_begin(ptr)	(ptr)
#endif

DECLARE_PER_CPU(unsigned int, eh_mm_looks);

/* With no count of changes, each look at an address space has to find it changed. */
static inline bool eh_mm_version(struct mm_struct *mm, unsigned int *seq)
{
#if defined(HAVE_MM_LOCK_SEQCOUNT)
	*seq = raw_read_seqcount(&mm->mm_lock_seq);
#elif defined(HAVE_MM_LOCK_SEQ)
	/* This pairs with the release in vma_end_write_all(). */
	*seq = 2 * smp_load_acquire(&mm->mm_lock_seq);
#else
	*seq = this_cpu_add_return(eh_mm_looks, 2);
#endif
	return true;
}

/* This is asked only while mmap_lock is held. */
static inline bool eh_mm_has_changed(struct mm_struct *mm, unsigned int seq)
{
	return false;
}

#define mmap_lock_speculate_try_begin	eh_mm_version
#define mmap_lock_speculate_retry	eh_mm_has_changed

#ifndef HAVE_MM_FLAGS_TEST
#define mm_flags_test(flag, mm)	test_bit(flag, &(mm)->flags)
#endif

#ifndef HAVE_VMA_START_PGOFF
#define vma_start_pgoff(vma)	((vma)->vm_pgoff)
#endif

#ifndef HAVE_FOLIO_CONTAIN_HWPOISONED_PAGE
#include <linux/page-flags.h>

static inline bool folio_contain_hwpoisoned_page(struct folio *folio)
{
	return (folio_test_large(folio) && folio_test_has_hwpoisoned(folio)) ||
	       folio_test_hwpoison(folio);
}
#endif

#ifndef HAVE_INODE_GET_CTIME_SEC
#define inode_get_ctime_sec(inode)	((inode)->i_ctime.tv_sec)
#define inode_get_ctime_nsec(inode)	((inode)->i_ctime.tv_nsec)
#endif

#ifndef HAVE_VM_MAYBE_GUARD
#define VM_MAYBE_GUARD	0
#endif

/* Before there was this call, the path of any file was the one that the user had opened. */
#ifndef HAVE_BACKING_FILE_USER_PATH
#include <linux/fs.h>

#undef FMODE_BACKING
#define FMODE_BACKING			FMODE_OPENED
#define backing_file_user_path(file)	(&(file)->f_path)
#endif

/* These serve one shrinker. */
#ifndef HAVE_SHRINKER_ALLOC
#include <linux/shrinker.h>

static inline struct shrinker *shrinker_alloc(unsigned int flags, const char *name)
{
	static struct shrinker only = { .seeks = DEFAULT_SEEKS };

	return &only;
}

#define shrinker_register(shrinker)	register_shrinker(shrinker, KBUILD_MODNAME)
#define shrinker_free			unregister_shrinker
#endif

#ifndef HAVE_FILE_REF
#define f_ref		f_count
#define file_ref_get	atomic_long_inc_not_zero
#endif

#endif /* _EH_COMPAT_MEMORY_H */
