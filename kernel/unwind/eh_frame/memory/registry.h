/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tables that a process has registered for its generated code. Only their
 * addresses are kept: the tables themselves stay in its memory, and are not trusted.
 */
#ifndef _EH_FRAME_REGISTRY_H
#define _EH_FRAME_REGISTRY_H

#include <linux/unwind_table.h>
#include <linux/unwind_user_reason.h>

struct mm_struct;

/*
 * Find a registration for any of the code from @start up to @end, and copy it to @table
 * if there is one. This takes no lock and waits for no writer, so it is safe in any context.
 * Returns EH_OK, EH_NO_TABLE, or EH_UNREADABLE if another thread kept changing them.
 */
enum eh_reason eh_registry_find(struct mm_struct *mm, u64 start, u64 end,
				struct unwind_table *table);

/* These two change the current process's, and return 0 or an errno. */
int eh_registry_add(const struct unwind_table *table);
int eh_registry_remove(const struct unwind_table *table);

/* Give @mm what @old has. The caller holds @old's mmap_lock. */
int eh_registry_copy(struct mm_struct *mm, struct mm_struct *old);

/* For an address space that has no more users. */
void eh_registry_free(struct mm_struct *mm);

#endif /* _EH_FRAME_REGISTRY_H */
