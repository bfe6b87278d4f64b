/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A row's cost grows with its distance from the start of its FDE, and compilers write
 * FDEs that are several times what a walk at the event can run. A checkpoint is the
 * interpreter's state at some point of a long FDE, from which a later run can go on.
 */
#ifndef _EH_FRAME_CHECKPOINT_H
#define _EH_FRAME_CHECKPOINT_H

#include <linux/limits.h>

#include "cfi.h"
#include "source.h"

/* The address of a run that wants no row. It ends with the FDE, or when the cache lacks room. */
#define EH_CHECKPOINTS_ONLY	U64_MAX

static inline bool eh_has_checkpoints(const struct eh_cursor *insns)
{
	return insns->end - insns->addr > EH_CHECKPOINT_STRIDE;
}

/* Run the FDE's instructions at @c from the nearest checkpoint, and keep those that it passes. */
void eh_run_with_checkpoints(struct eh_source *src, struct eh_cfi_machine *m, struct eh_cursor *c);

#endif /* _EH_FRAME_CHECKPOINT_H */
