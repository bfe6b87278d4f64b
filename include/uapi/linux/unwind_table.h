/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
#ifndef _UAPI_LINUX_UNWIND_TABLE_H
#define _UAPI_LINUX_UNWIND_TABLE_H

#include <linux/types.h>

/* A series of .eh_frame records, from any one of them on. */
#define UNWIND_TABLE_EH_FRAME	1
/* A whole SFrame section. */
#define UNWIND_TABLE_SFRAME	2

/**
 * struct unwind_table - the argument of prctl(PR_SET_UNWIND_TABLE)
 * @size: the size of this structure
 * @flags: must be zero
 * @format: one of the above
 * @code_start: the first address of the code
 * @code_size: how many bytes of code there are
 * @table_start: the first address of its table
 * @table_size: the most bytes that the table has
 *
 * It is the same for 32-bit programs. See Documentation/trace/unwind-eh-frame.rst.
 */
struct unwind_table {
	__u32 size;
	__u16 flags;
	__u16 format;
	__aligned_u64 code_start;
	__aligned_u64 code_size;
	__aligned_u64 table_start;
	__aligned_u64 table_size;
};

#define UNWIND_TABLE_SIZE_VER0	40

#endif /* _UAPI_LINUX_UNWIND_TABLE_H */
