/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_EXPR_H
#define _EH_FRAME_EXPR_H

#include "walk.h"

/**
 * eh_expr_eval() - evaluate an expression in the current frame
 * @walk: the walk, whose current object holds the expression
 * @addr: the address of the expression's length
 * @cfa: what the stack starts with, or NULL
 * @result: the top of the stack at the end
 *
 * Return: 0, -EINVAL for a bad operation or a backward branch, -E2BIG, or an
 * error from eh_reg_get().
 */
int eh_expr_eval(struct eh_walk *walk, u64 addr, const u64 *cfa, u64 *result);

#endif /* _EH_FRAME_EXPR_H */
