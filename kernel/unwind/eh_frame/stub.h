/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_STUB_H
#define _EH_FRAME_STUB_H

#include "walk.h"

/**
 * eh_stub_find() - make up the row for @walk->ip, if that is in a known stub
 * @walk: the walk
 * @stubs: one of the ABI's lists. A return address matches only a stub's start
 * @row: the result
 *
 * Return: 0, -ENOENT, or a failure that may pass.
 */
int eh_stub_find(struct eh_walk *walk, const struct eh_insn *const *stubs, struct eh_row *row);

/**
 * eh_check_call() - see that @walk->ip comes straight after a call instruction
 * @walk: the walk, whose current object holds @walk->ip
 *
 * Return: 0, -ERANGE if it does not, or a failure that may pass.
 */
int eh_check_call(struct eh_walk *walk);

#endif /* _EH_FRAME_STUB_H */
