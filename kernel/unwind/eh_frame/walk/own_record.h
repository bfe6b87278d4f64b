/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_OWN_RECORD_H
#define _EH_FRAME_OWN_RECORD_H

#include "../sources/source.h"
#include "../step/frame.h"

/**
 * eh_own_record() - see from the stack that a frame record would skip no caller
 * @source: the walk's sources
 * @frame: a frame that has no table
 *
 * Return: how far above the stack pointer the frame's own record ends, or 0 if the
 * stack does not show that it has one.
 */
unsigned int eh_own_record(struct eh_source *source, struct eh_frame *frame);

/* Does @frame's frame pointer lead up the stack to a record, and that to another? */
bool eh_has_chain(struct eh_source *source, struct eh_frame *frame);

#endif /* _EH_FRAME_OWN_RECORD_H */
