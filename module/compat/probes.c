// SPDX-License-Identifier: GPL-2.0
/*
 * Kbuild compiles this once for each PROBE_X, and defines HAVE_X if that succeeds. Vendors
 * backport, so a kernel's version does not tell what it has.
 */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sort.h>
#include <linux/sysctl.h>
#include <linux/uprobes.h>
#include <linux/workqueue.h>

#define EXISTS(name)		typeof(name) *probe
#define HAS(type, member)	EXISTS(((struct type *)NULL)->member)

#if defined(PROBE_MAPLE_TREE)
HAS(mm_struct, mm_mt);
#elif defined(PROBE_MM_LOCK_SEQ)
HAS(mm_struct, mm_lock_seq);
#elif defined(PROBE_MM_LOCK_SEQCOUNT)
HAS(mm_struct, mm_lock_seq.sequence);
#elif defined(PROBE_MM_FLAGS_TEST)
EXISTS(mm_flags_test);
#elif defined(PROBE_VMA_START_PGOFF)
EXISTS(vma_start_pgoff);
#elif defined(PROBE_FOLIO_CONTAIN_HWPOISONED_PAGE)
EXISTS(folio_contain_hwpoisoned_page);
#elif defined(PROBE_BACKING_FILE_USER_PATH)
EXISTS(backing_file_user_path);
#elif defined(PROBE_INODE_GET_CTIME_SEC)
EXISTS(inode_get_ctime_sec);
#elif defined(PROBE_FILE_REF)
HAS(file, f_ref);
#elif defined(PROBE_SHRINKER_ALLOC)
EXISTS(shrinker_alloc);
#elif defined(PROBE_SYSTEM_DFL_WQ)
EXISTS(system_dfl_wq);
#elif defined(PROBE_REGISTER_SYSCTL_SZ)
EXISTS(register_sysctl_sz);
#elif defined(PROBE_SORT_NONATOMIC)
EXISTS(sort_nonatomic);
#elif defined(PROBE_KVMEMDUP)
EXISTS(kvmemdup);
#elif defined(PROBE_VM_MAYBE_GUARD)
EXISTS(VM_MAYBE_GUARD);
#elif defined(PROBE_AUPROBE)
HAS(uprobe_task, auprobe);
#elif defined(PROBE_INSN_IS_ADD_EXT)
#include <asm/insn.h>
EXISTS(aarch64_insn_is_add_ext);
#elif defined(PROBE_INSN_IS_CLASS_BRANCH_SYS)
#include <asm/insn.h>
EXISTS(aarch64_insn_is_class_branch_sys);
#endif
