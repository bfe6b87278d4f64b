/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_TABLE_H
#define _EH_FRAME_TABLE_H

#include "elf.h"
#include "record.h"

/**
 * eh_table_open() - find where an object lists its FDEs
 * @walk: the walk
 * @elf: the current object's headers
 * @table: the result
 *
 * Return: 0; -ENOENT or -EINVAL if it has no table that can be used; -E2BIG;
 * or a failure that may pass.
 */
int eh_table_open(struct eh_walk *walk, const struct eh_elf *elf, struct eh_table *table);

/**
 * eh_table_find() - find the current object's FDE for an address
 * @walk: the walk
 * @pc: the address
 * @fde: the result
 *
 * Return: 0, -ENOENT if no FDE covers @pc, or an error from eh_fde_read().
 */
int eh_table_find(struct eh_walk *walk, u64 pc, struct eh_fde *fde);

#endif /* _EH_FRAME_TABLE_H */
