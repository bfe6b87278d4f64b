// SPDX-License-Identifier: GPL-2.0
/*
 * Rows from a few .eh_frame records that have no search table, as a JIT writes them.
 */
#include "record.h"

/*
 * LuaJIT covers all of its code with one FDE that has no rules, only so that its
 * handler of exceptions is called. Such a row must not hide the other methods.
 */
static bool says_nothing(const struct eh_abi *abi, const struct eh_row *row)
{
	if (row->head.kind == EH_ROW_OUTERMOST || row->mask & BIT_ULL(EH_COLUMN_CFA))
		return false;
	return row->head.cfa_reg == EH_REG_NONE ||
	       (abi->lr == EH_REG_NONE && !(row->mask & BIT_ULL(row->head.ra)));
}

noinline_for_stack enum eh_reason eh_records_row(struct eh_source *src, u64 records, u64 size,
						 u64 ip, bool exact, struct eh_row *row)
{
	const u64 pc = exact ? ip : ip - 1;
	struct eh_fde fde __uninitialized;

	fde.cie.addr = 0;
	for (u64 addr = records; addr && addr - records < size; addr = fde.next) {
		enum eh_reason reason = eh_fde_read(src, addr, 0, &fde);

		if (eh_may_pass(reason))
			return reason;
		/* What is not a valid FDE is as a rule a CIE. */
		if (reason || !eh_fde_covers(&fde, pc))
			continue;
		return eh_cfi_run(src, &fde, pc, row) ?:
		       says_nothing(src->abi, row) ? EH_NO_TABLE : EH_OK;
	}
	return EH_NO_TABLE;
}
