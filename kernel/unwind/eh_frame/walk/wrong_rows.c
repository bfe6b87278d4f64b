// SPDX-License-Identifier: GPL-2.0
/*
 * Rows that lead to a false caller, and that the code itself shows to be wrong.
 */
#include <linux/minmax.h>

#include "../sources/stub.h"
#include "lookup.h"

/*
 * Where gcc puts a retpoline inside a function, it sets the CFA's offset as if
 * the retpoline were a function of its own, and never sets it back. The row from
 * before the retpoline is the one that holds for the code after it.
 */
static enum eh_reason skip_retpolines(struct eh_source *source, u64 ip, bool exact,
				      struct eh_row *row)
{
	/* The retpoline's own instructions are stubs, which no cached range may hide. */
	bool alone = exact && eh_stub_follows_trap(source, row->end);
	enum eh_reason reason = EH_OK;

	while (!reason && row->head.cfa_offset == 2 * source->abi->word_size &&
	       eh_stub_follows_trap(source, row->start)) {
		reason = eh_table_row(source, row->start - 1, true, row);
		alone = true;
	}
	if (alone) {
		row->start = ip;
		row->end = ip + 1;
	}
	return reason;
}

/*
 * A call overwrites the link register, so a row that leaves the return address
 * there cannot hold across one. Assembly gets such rows from an early return with
 * no .cfi_remember_state, or from having no directives at all.
 */
static bool spans_call(struct eh_source *source, u64 ip, struct eh_row *row)
{
	u64 first = ip - ip % EH_MAX_CALL_SEARCH;

	if (row->head.kind != EH_ROW_CALL || row->head.ra != source->abi->lr ||
	    row->mask & BIT_ULL(row->head.ra))
		return false;

	row->start = max(row->start, first);
	row->end = min(row->end, first + EH_MAX_CALL_SEARCH);
	return eh_stub_has_call(source, row->start, row->end);
}

enum eh_reason eh_check_row(struct eh_source *source, u64 ip, bool exact, struct eh_row *row)
{
	if (source->abi->lr == EH_REG_NONE)
		return skip_retpolines(source, ip, exact, row);
	if (!exact)
		return EH_OK;
	return eh_charge(source->reader, EH_COST_MISS) ?:
	       spans_call(source, ip, row) ? EH_BAD_TABLE : EH_OK;
}
