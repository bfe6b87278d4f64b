/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The only places where an FDE is not taken at its word. Both are errors in
 * glibc's arm64 assembly, which every program there runs through.
 */
#ifndef _EH_FRAME_QUIRKS_H
#define _EH_FRAME_QUIRKS_H

#include "walk.h"

/*
 * A PLT header that pushes the link register goes on to the dynamic linker,
 * and glibc's tables leave that push out of the CFA. They show it by saving
 * the return address above the CFA, where no function's own frame can be.
 */
static inline void eh_mend_row(const struct eh_abi *abi, struct eh_row *row)
{
	struct eh_rules *rules = &row->rules;

	if (row->ra == abi->lr && eh_has_rule(rules, abi->lr, EH_RULE_OFFSET) &&
	    rules->reg[abi->lr].value == abi->word_size && !row->signal &&
	    !(rules->mask & BIT_ULL(abi->sp)) && rules->cfa_reg == abi->sp)
		eh_set_rule(rules, abi->sp, EH_RULE_VAL_OFFSET, 2 * abi->word_size);
}

/*
 * Is the task a new thread, in code whose row is still its parent's? That
 * depends on registers, so it cannot be a part of the row.
 */
static inline bool eh_is_new_thread(struct eh_walk *walk)
{
	return walk->abi->is_new_thread && walk->abi->is_new_thread(walk, &walk->regs, walk->ip);
}

#endif /* _EH_FRAME_QUIRKS_H */
