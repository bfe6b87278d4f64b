/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of compat.h that is about user access, address spaces and files.
 */
#ifndef _EH_COMPAT_MEMORY_H
#define _EH_COMPAT_MEMORY_H

/* The reader has disabled page faults. In early 6.1 the real one can take a lock, for its checks. */
#define copy_from_user_nofault(to, from, size) \
	(!access_ok(from, size) || raw_copy_from_user(to, from, size))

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
#define masked_user_access_begin(ptr)	NULL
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

#define mmap_lock_speculate_try_begin		eh_mm_version
/* This is asked only while mmap_lock is held. */
#define mmap_lock_speculate_retry(mm, seq)	false

#ifndef HAVE_MM_FLAGS_TEST
#define mm_flags_test(flag, mm)	test_bit(flag, &(mm)->flags)
#endif

#ifndef HAVE_VMA_START_PGOFF
#define vma_start_pgoff(vma)	((vma)->vm_pgoff)
#endif

#ifndef HAVE_FOLIO_CONTAIN_HWPOISONED_PAGE
#define folio_contain_hwpoisoned_page(folio) \
	(folio_test_hwpoison(folio) || (folio_test_large(folio) && folio_test_has_hwpoisoned(folio)))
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
#define shrinker_alloc(flags, text) ({					\
	static struct shrinker only = { .seeks = DEFAULT_SEEKS };	\
	&only;								\
})
#define shrinker_register(shrinker)	register_shrinker(shrinker, KBUILD_MODNAME)
#define shrinker_free			unregister_shrinker
#endif

#ifndef HAVE_FILE_REF
#define f_ref		f_count
#define file_ref_get	atomic_long_inc_not_zero
#endif

#endif /* _EH_COMPAT_MEMORY_H */
