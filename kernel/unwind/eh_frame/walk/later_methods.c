// SPDX-License-Identifier: GPL-2.0
/*
 * The methods between .eh_frame and the frame pointer. A frame has only one row
 * at hand, which is from the first source that has any. If that is not theirs and
 * has come to nothing, they make their own, which is not cached.
 */
#include "../sources/analysis.h"
#include "../sources/sframe.h"
#include "../sources/stub.h"
#include "own_record.h"
#include "walk.h"

/* Put the row that @source gives in place of the one at hand. */
static enum eh_reason ask(struct eh_walk *walk,
			  enum eh_reason (*source)(struct eh_source *src, u64 ip, bool exact,
						   struct eh_row *row))
{
	const struct eh_row_head head = walk->row.head;
	enum eh_reason reason = eh_lookup_object(&walk->lookup, walk->frame.ip);

	if (reason)
		return eh_may_pass(reason) ? reason : EH_NO_TABLE;
	reason = source(&walk->lookup.source, walk->frame.ip, walk->frame.exact, &walk->row);
	if (reason) {
		eh_row_none(&walk->row, reason);
		walk->row.head = head;
	}
	return reason;
}

enum eh_reason eh_walk_sframe(struct eh_walk *walk)
{
	const struct eh_row_head *head = &walk->row.head;
	enum eh_reason reason = EH_NO_TABLE;

	eh_debit(&walk->reader, EH_COST_METHOD);
	if (head->method == EH_BY_SFRAME)
		reason = EH_OK;
	else if (head->kind == EH_ROW_NONE && head->ask_unless == EH_ALWAYS_ASK)
		reason = ask(walk, eh_sframe_row);
	if (reason)
		return reason;
	return head->kind == EH_ROW_OUTERMOST ? EH_OUTERMOST : eh_walk_by_row(walk, false);
}

/* The test that the fast loop makes: would reading the code find only the frame record? */
static bool hint_holds(struct eh_walk *walk)
{
	const struct eh_row_head *head = &walk->row.head;
	const struct eh_abi *abi = walk->abi;
	u64 fp = 0, code;

	if (head->ask_unless &&
	    (eh_reg_get(abi, &walk->reader, &walk->frame.regs, abi->fp, &fp) ||
	     fp + abi->record_end - walk->frame.regs.val[abi->sp] != head->ask_unless))
		return false;
	return !head->rewritable ||
	       (!eh_lookup_object(&walk->lookup, walk->frame.ip) &&
		!eh_stub_read(&walk->lookup.source, walk->frame.ip, &code) && code == head->code);
}

/* A hint names one size of frame, and a function's frame can vary. */
static bool needs_analysis(struct eh_walk *walk)
{
	return !hint_holds(walk) &&
	       !(walk->row.head.rewritable && eh_own_record(&walk->lookup.source, &walk->frame));
}

/* Generated code has no cached rows, but a recursion comes back to it within one walk. */
static enum eh_reason analyse_frame(struct eh_walk *walk)
{
	struct eh_cache_view *view = &walk->lookup.view;
	/* The address itself is the key of the row that the lookup gave. */
	const u64 key = ~walk->frame.ip;
	enum eh_reason reason;

	if (!needs_analysis(walk))
		return EH_NO_TABLE;
	if (!walk->frame.exact && eh_cache_find_recent(view, key, &walk->row))
		return EH_OK;
	reason = ask(walk, eh_analysis_row);
	if (!reason && !walk->frame.exact && eh_row_pack(walk->abi, &walk->row))
		eh_cache_add_recent(view, key, &walk->row);
	return reason;
}

enum eh_reason eh_walk_analysis(struct eh_walk *walk)
{
	const struct eh_row_head *head = &walk->row.head;
	enum eh_reason reason = EH_NO_TABLE;

	if (!IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS))
		return reason;
	if (head->method == EH_BY_ANALYSIS)
		reason = EH_OK;
	else if (head->kind == EH_ROW_NONE && !walk->stopped)
		reason = analyse_frame(walk);

	walk->is_analysing = true;
	reason = reason ?: eh_walk_by_row(walk, true);
	walk->is_analysing = false;
	/* A guess that comes to nothing tells the user nothing about what to mend. */
	return !reason || reason == EH_OVER_BUDGET || reason == EH_KILLED ? reason : EH_NO_TABLE;
}
