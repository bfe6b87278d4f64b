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

/**
 * struct eh_registration - one table
 * @table: where it is, and the code that it is for
 * @id: tells it from every other that the process has had; never 0
 */
struct eh_registration {
	struct unwind_table table;
	u64 id;
};

/*
 * Find a registration for any of the code from @start up to @end, and copy it to @found
 * if that is set. This takes no lock and waits for no writer, so it is safe in any context.
 * Returns EH_OK, EH_NO_TABLE, or EH_UNREADABLE if another thread kept changing them.
 */
#ifdef CONFIG_UNWIND_USER_REGISTRY
enum eh_reason eh_registry_find(struct mm_struct *mm, u64 start, u64 end,
				struct eh_registration *found);
#else
static inline enum eh_reason eh_registry_find(struct mm_struct *mm, u64 start, u64 end,
					      struct eh_registration *found)
{
	return EH_NO_TABLE;
}
#endif

/* These two change the current process's, and return 0 or an errno. */
int eh_registry_add(const struct unwind_table *table);
int eh_registry_remove(const struct unwind_table *table);

#endif /* _EH_FRAME_REGISTRY_H */
