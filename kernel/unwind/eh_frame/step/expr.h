/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_EXPR_H
#define _EH_FRAME_EXPR_H

#include "frame.h"

/**
 * eh_expr_eval() - evaluate the expression in one column of a row
 * @abi: the task's ABI
 * @reader: the reader
 * @frame: the frame whose registers it can use
 * @row: the row
 * @column: a register, or EH_COLUMN_CFA
 * @val: the result. For a register it must hold the CFA, to start the stack with
 *
 * Return: EH_OK, or why it could not be evaluated.
 */
enum eh_reason eh_expr_eval(const struct eh_abi *abi, struct eh_reader *reader,
			    struct eh_frame *frame, const struct eh_row *row, unsigned int column,
			    u64 *val);

#endif /* _EH_FRAME_EXPR_H */
