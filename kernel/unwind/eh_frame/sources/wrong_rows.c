// SPDX-License-Identifier: GPL-2.0
/*
 * Rows that lead to a false caller, and that the code itself shows to be wrong.
 */
#include <linux/minmax.h>

#include "stub.h"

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
	const u64 start = row->start, first = ip - ip % EH_MAX_CALL_SEARCH;

	if (row->head.kind != EH_ROW_CALL || row->head.ra != source->abi->lr ||
	    row->mask & BIT_ULL(row->head.ra))
		return false;

	row->start = max(row->start, first);
	row->end = min(row->end, first + EH_MAX_CALL_SEARCH);
	return eh_stub_has_call(source, eh_stub_insn_start(source, start, row->start), row->end);
}

static bool has_same_frame(const struct eh_row *row, const struct eh_row_head *head, u64 origin)
{
	return row->origin == origin && row->head.cfa_reg == head->cfa_reg &&
	       row->head.cfa_offset == head->cfa_offset;
}

/*
 * Inline assembly that makes a call copies the link register, and says that the return
 * address is in the copy. But the compiler may have saved that and made calls of its
 * own, as in glibc's _Fork(). While the frame stays as it was, the saved one holds.
 */
static enum eh_reason prefer_saved_ra(struct eh_source *source, u64 ip, bool exact,
				      struct eh_row *row)
{
	const struct eh_row_head head = row->head;
	const u64 origin = row->origin;
	enum eh_reason reason;
	struct eh_rule rule;

	do {
		reason = eh_table_row(source, row->start - 1, true, row);
		if (!reason && !has_same_frame(row, &head, origin))
			reason = EH_NO_TABLE;
	} while (!reason && eh_has_rule(row, head.ra, EH_RULE_REGISTER));
	if (eh_is_transient(reason))
		return reason;
	if (reason || !eh_has_rule(row, head.ra, EH_RULE_OFFSET))
		return eh_table_row(source, ip, exact, row);

	rule = row->rules[head.ra];
	reason = eh_table_row(source, ip, exact, row);
	eh_set_rule(row, head.ra, rule.kind, rule.value);
	return reason;
}

enum eh_reason eh_check_row(struct eh_source *source, u64 ip, bool exact, struct eh_row *row)
{
	const u64 start = row->start;
	enum eh_reason reason = EH_OK;

	if (source->abi->lr == EH_REG_NONE)
		return skip_retpolines(source, ip, exact, row);
	if (row->head.cfa_offset && eh_has_rule(row, row->head.ra, EH_RULE_REGISTER))
		reason = prefer_saved_ra(source, ip, exact, row);
	if (reason || !exact)
		return reason;

	reason = eh_charge(source->reader, 2 * EH_COST_STUBS) ?:
		 spans_call(source, ip, row) ? EH_BAD_TABLE : EH_OK;
	if (!reason && IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) && source->abi->decoder)
		reason = eh_update_late_row(source, ip, start, row);
	return reason;
}
