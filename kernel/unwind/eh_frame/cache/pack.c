// SPDX-License-Identifier: GPL-2.0
/*
 * Moving a row's rules into its head, which is small and quick to apply.
 */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "rows.h"

/*
 * Can the fast loop step by this row? It keeps no value for the return column, and
 * takes the return address to be under the CFA and not under the stack pointer.
 */
static bool is_fast(const struct eh_abi *abi, const struct eh_row *row)
{
	const struct eh_row_head *head = &row->head;

	if (head->method == EH_BY_ANALYSIS ?
	    head->kind != EH_ROW_GUESS && head->kind != EH_ROW_LIKELY : head->kind != EH_ROW_CALL)
		return false;
	if (head->ra != eh_usual_ra(abi) ||
	    !(row->mask & BIT_ULL(head->ra)) || head->ra == head->cfa_reg || abi->cfa_to_sp)
		return false;
	return row->rules[head->ra].value <= -abi->word_size &&
	       (head->cfa_reg != abi->sp ||
		(s64)head->cfa_offset + row->rules[head->ra].value >= 0);
}

bool eh_row_pack(const struct eh_abi *abi, struct eh_row *row)
{
	const u64 packable = GENMASK_ULL(BIT(EH_SLOT_BITS) - 2, 0) & ~BIT_ULL(abi->sp);
	const unsigned int shift = __ffs64(abi->word_size), ra = row->head.ra;
	const bool fast = is_fast(abi, row);
	u64 slots = 0, used = 0, mask = row->mask;
	s32 lowest = S32_MAX;
	unsigned int reg;

	if (!mask)
		return !row->lost;
	/* A fast row has a place of its own for the return address, whatever its column. */
	if (fast)
		mask &= ~BIT_ULL(ra);
	if (row->lost || mask & ~packable)
		return false;

	eh_for_each_reg(reg, row->mask) {
		if (row->rules[reg].kind != EH_RULE_OFFSET)
			return false;
		lowest = min(lowest, row->rules[reg].value);
	}

	eh_for_each_reg(reg, mask) {
		u32 offset = (u32)row->rules[reg].value - lowest, slot = offset >> shift;

		if (slot << shift != offset || slot >= EH_NR_SLOTS || used & BIT_ULL(slot))
			return false;
		used |= BIT_ULL(slot);
		slots |= (u64)(reg + 1) << slot * EH_SLOT_BITS;
	}

	if (fast && (u32)row->rules[ra].value - lowest > U8_MAX)
		return false;

	row->head.anchor = lowest;
	if (fast) {
		row->head.anchor = row->rules[ra].value;
		row->head.below = row->head.anchor - lowest;
		row->head.is_likely = row->head.kind == EH_ROW_LIKELY;
		row->head.kind = EH_ROW_FAST;
	}
	row->head.slots = slots;
	row->head.slots_mask = mask;
	row->mask = 0;
	return true;
}
