/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_CFI_H
#define _EH_FRAME_CFI_H

#include "../limits.h"
#include "../memory/cursor.h"
#include "../row.h"

/**
 * struct eh_cfi_machine - the state of the interpreter of call frame instructions
 * @abi: the task's ABI
 * @fde: what is being run
 * @row: the row so far; its start is the current location
 * @pc: stop at the first location past this
 * @pause: or else at the first instruction that starts at or after this address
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
	u64 pause;
	unsigned int depth;
	bool moved;
	struct eh_row initial;
	struct eh_row remembered[EH_MAX_REMEMBERED];
};

/* Copy only the rules that exist, and return what that cost. */
static __always_inline int eh_copy_rules(struct eh_row *to, const struct eh_row *from)
{
	unsigned int reg, count = 0;

	to->head.cfa_reg = from->head.cfa_reg;
	to->head.cfa_offset = from->head.cfa_offset;
	to->mask = from->mask;
	eh_for_each_reg(reg, from->mask) {
		to->rules[reg] = from->rules[reg];
		count++;
	}
	return (1 + count / 2) * EH_COST_OP;
}

/* Run @c up to @until, its end or its failure. Returns true if there is nothing more to run. */
bool eh_cfi_run_until(struct eh_cfi_machine *m, struct eh_cursor *c, u64 until);

#endif /* _EH_FRAME_CFI_H */
