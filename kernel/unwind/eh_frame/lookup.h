/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_LOOKUP_H
#define _EH_FRAME_LOOKUP_H

#include "cache.h"

/**
 * eh_lookup() - arrive at a frame, and find its row
 * @walk: the walk, with the frame's registers in place
 * @ip: the frame's address
 * @exact: it was interrupted there, and it is not a return address
 *
 * This comes before the frame is reported, because it is also what shows that
 * the address is code. Whatever then goes wrong with the tables is left in
 * @walk->packed, and ends the next step.
 *
 * Return: 0; -ENODATA for a return address of zero; -ENOEXEC if @ip is not in
 * an executable mapping; or a failure that may pass.
 */
int eh_lookup(struct eh_walk *walk, u64 ip, bool exact);

#endif /* _EH_FRAME_LOOKUP_H */
