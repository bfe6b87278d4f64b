/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_CFI_H
#define _EH_FRAME_CFI_H

#include "../limits.h"
#include "../row.h"

/**
 * struct eh_cfi_machine - the state of the interpreter of call frame instructions
 * @abi: the task's ABI
 * @fde: what is being run
 * @row: the row so far; its start is the current location
 * @pc: stop at the first location past this
 * @depth: how many of @remembered are in use
 * @moved: an instruction has set or advanced the location
 * @initial: the rules that the CIE set
 * @remembered: the stack of DW_CFA_remember_state
 */
struct eh_cfi_machine {
	const struct eh_abi *abi;
	const struct eh_fde *fde;
	struct eh_row *row;
	u64 pc;
	unsigned int depth;
	bool moved;
	struct eh_row initial;
	struct eh_row remembered[EH_MAX_REMEMBERED];
};

#endif /* _EH_FRAME_CFI_H */
