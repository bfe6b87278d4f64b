/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The current frame's registers. Most saved ones are never needed, so a step
 * notes where they are and they are loaded on first use.
 */
#ifndef _EH_FRAME_REGS_H
#define _EH_FRAME_REGS_H

#include "reader.h"

static inline void eh_reg_set(struct eh_regs *regs, unsigned int reg, u64 val)
{
	regs->val[reg] = val;
	regs->known |= BIT_ULL(reg);
	regs->saved &= ~BIT_ULL(reg);
}

static inline void eh_reg_forget(struct eh_regs *regs, unsigned int reg)
{
	regs->known &= ~BIT_ULL(reg);
	regs->saved &= ~BIT_ULL(reg);
}

/* Note where @row saves registers. Its gaps overwrite register EH_SLOT_GAP. */
static __always_inline void eh_regs_note_saves(struct eh_regs *regs,
					       const struct eh_packed_row *row, u64 cfa,
					       unsigned int word_size)
{
	u64 slots, addr = cfa + row->base;

	for (slots = row->slots; slots; slots >>= EH_SLOT_BITS, addr += word_size)
		regs->val[slots % BIT(EH_SLOT_BITS)] = addr;
	regs->saved |= row->saved;
}

/**
 * eh_reg_get() - the value of one of the current frame's registers
 * @walk: the walk
 * @reg: a tracked register, or EH_REG_NONE
 * @val: the result
 *
 * Return: 0, -ENXIO if it is not known, or an error from eh_read().
 */
static __always_inline int eh_reg_get(struct eh_walk *walk, unsigned int reg, u64 *val)
{
	struct eh_regs *regs = &walk->regs;

	if (regs->saved & BIT_ULL(reg)) {
		int err = eh_read_word(walk, regs->val[reg], val);

		if (!err)
			eh_reg_set(regs, reg, *val);
		return err;
	}
	if (!(regs->known & BIT_ULL(reg)))
		return -ENXIO;
	*val = regs->val[reg];
	return 0;
}

#endif /* _EH_FRAME_REGS_H */
