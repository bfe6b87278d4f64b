/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_CFI_H
#define _EH_FRAME_CFI_H

#include "record.h"

/**
 * eh_cfi_run() - work out the row for an address
 * @fde: an FDE that covers @pc; its cursors are used up
 * @pc: the address
 * @row: the result
 *
 * Return: 0, -EINVAL for a bad instruction, -E2BIG, or an error from eh_read().
 */
int eh_cfi_run(struct eh_fde *fde, u64 pc, struct eh_row *row);

#endif /* _EH_FRAME_CFI_H */
