// SPDX-License-Identifier: GPL-2.0
/*
 * Where generated code registers its tables.
 */
#include <linux/overflow.h>
#include <linux/prctl.h>
#include <linux/uaccess.h>
#include <linux/unwind_eh_frame.h>

#include "../memory/registry.h"

static bool is_user_range(u64 start, u64 size)
{
	u64 end;

	return size && !check_add_overflow(start, size, &end) && end <= TASK_SIZE_MAX;
}

static bool is_known_format(unsigned int format)
{
	return format == UNWIND_TABLE_EH_FRAME ||
	       (format == UNWIND_TABLE_SFRAME && IS_ENABLED(CONFIG_UNWIND_USER_SFRAME));
}

int unwind_eh_frame_prctl(unsigned long op, const void __user *arg)
{
	struct unwind_table table;
	u32 size;
	int err;

	if (op != PR_UNWIND_TABLE_ADD && op != PR_UNWIND_TABLE_REMOVE)
		return -EINVAL;
	if (get_user(size, (const u32 __user *)arg))
		return -EFAULT;
	if (size < UNWIND_TABLE_SIZE_VER0)
		return -EINVAL;
	err = size > PAGE_SIZE ? -E2BIG : copy_struct_from_user(&table, sizeof(table), arg, size);
	if (err)
		return err;

	table.code_start = untagged_addr(table.code_start);
	table.table_start = untagged_addr(table.table_start);
	if (table.flags || !is_user_range(table.code_start, table.code_size))
		return -EINVAL;
	if (op == PR_UNWIND_TABLE_REMOVE)
		return eh_registry_remove(&table);

	if (!is_user_range(table.table_start, table.table_size) || table.table_size > U32_MAX)
		return -EINVAL;
	return is_known_format(table.format) ? eh_registry_add(&table) : -EOPNOTSUPP;
}
