/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SFrame as a source of rows. It is a simpler format than .eh_frame, in which the
 * rows are stored ready made, with only the CFA, the frame pointer and the return
 * address. A frame description entry (FDE) leads to a function's frame row entries (FREs).
 */
#ifndef _EH_FRAME_SFRAME_H
#define _EH_FRAME_SFRAME_H

#include "source.h"

/* As eh_table_row(), from the section of @size bytes at @section. */
enum eh_reason eh_sframe_row_from(struct eh_source *src, u64 section, u64 size, u64 ip, bool exact,
				  struct eh_row *row);

/* The same, from the object's own section. */
static inline enum eh_reason eh_sframe_row(struct eh_source *src, u64 ip, bool exact,
					   struct eh_row *row)
{
	const struct eh_table *table = &src->object->table;

	if (!table->sframe_size)
		return EH_NO_TABLE;
	return eh_sframe_row_from(src, table->sframe, table->sframe_size, ip, exact, row);
}

#endif /* _EH_FRAME_SFRAME_H */
