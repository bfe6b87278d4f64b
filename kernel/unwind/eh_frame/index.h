/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_INDEX_H
#define _EH_FRAME_INDEX_H

#include "record.h"

/**
 * eh_index_find() - find an FDE in an object that has no search table
 * @walk: the walk, whose current object's table is EH_TABLE_UNSORTED
 * @pc: the address
 * @fde: the result, as for eh_fde_read(); the caller checks that it covers @pc
 *
 * Return: 0, -ENOENT, -E2BIG, or an error from eh_fde_read().
 */
int eh_index_find(struct eh_walk *walk, u64 pc, struct eh_fde *fde);

/* Free a list of chunks, and leave it empty. */
void eh_index_free(struct eh_index_chunk **list);

#endif /* _EH_FRAME_INDEX_H */
