// SPDX-License-Identifier: GPL-2.0
/*
 * Packing a row, so that it can be cached and take the straight path.
 */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "row.h"

static bool pack_saves(const struct eh_abi *abi, const struct eh_row *row,
		       struct eh_packed_row *packed)
{
	const struct eh_rules *rules = &row->rules;
	unsigned int shift = __ffs64(abi->word_size);
	u64 used = 0, slots = 0;
	s32 base = S32_MAX;
	unsigned int reg;

	eh_for_each_reg(reg, rules->mask) {
		if (rules->reg[reg].kind != EH_RULE_OFFSET)
			return false;
		base = min(base, rules->reg[reg].value);
	}

	eh_for_each_reg(reg, rules->mask) {
		u64 offset = (s64)rules->reg[reg].value - base;
		u64 field = EH_SLOT_GAP;

		if (offset & (abi->word_size - 1) || offset >> shift >= EH_NR_SLOTS)
			return false;
		if (reg == row->ra) {
			packed->ra_offset = offset;
			continue;
		}
		field <<= (offset >> shift) * EH_SLOT_BITS;
		if (used & field)
			return false;
		used |= field;
		slots |= (u64)reg << (offset >> shift) * EH_SLOT_BITS;
	}

	/* Fill the unused slots below the last used one. */
	if (used)
		slots |= ~used & (BIT_ULL(fls64(used)) - 1);
	packed->slots = slots;
	packed->saved = rules->mask & ~BIT_ULL(row->ra);
	packed->base = base;
	return true;
}

void eh_row_pack(const struct eh_abi *abi, const struct eh_row *row,
		 struct eh_packed_row *packed)
{
	/* Register 0 would look like the end of the slots. */
	const u64 packable = GENMASK_ULL(EH_SLOT_GAP - 1, 1) & ~BIT_ULL(abi->sp);
	const struct eh_rules *rules = &row->rules;

	*packed = (struct eh_packed_row){
		.cfa_offset = rules->cfa_offset,
		.cfa_reg = rules->cfa_reg,
		.ra = row->ra,
		.kind = EH_PACKED_GENERAL,
	};

	if (eh_has_rule(rules, row->ra, EH_RULE_UNDEFINED))
		packed->kind = EH_PACKED_OUTERMOST;
	else if (row->signal || row->stub == EH_AT_CLONE || rules->cfa_is_expr ||
		 (rules->mask | BIT_ULL(row->ra)) & ~packable)
		return;
	else if (!(rules->mask & BIT_ULL(row->ra)))
		packed->kind = pack_saves(abi, row, packed) ? EH_PACKED_LEAF : EH_PACKED_GENERAL;
	else if (row->ra == eh_usual_ra(abi) && row->ra != rules->cfa_reg &&
		 pack_saves(abi, row, packed))
		packed->kind = EH_PACKED_SAVED;
}
