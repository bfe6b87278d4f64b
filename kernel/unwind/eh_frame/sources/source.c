// SPDX-License-Identifier: GPL-2.0
/*
 * The order in which the sources are asked for a row.
 */
#include <linux/unroll.h>

#include "analysis.h"
#include "sframe.h"
#include "stub.h"

static enum eh_reason checked_table_row(struct eh_source *src, u64 ip, bool exact,
					struct eh_row *row)
{
	enum eh_reason reason = eh_charge(src->reader, EH_COST_MISS) ?:
				eh_table_row(src, ip, exact, row);

	return reason ?: src->abi->stubs ? eh_check_row(src, ip, exact, row) : EH_OK;
}

/* If a pattern's row loses the stack pointer, the rest of the code may show the frame's size. */
static enum eh_reason stub_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row)
{
	enum eh_reason reason = eh_stub_row(src, ip, exact, row);

	if (reason || !eh_may_analyse(src) || !(row->lost & BIT_ULL(src->abi->sp)))
		return reason;
	if (eh_analysis_row(src, ip, exact, row) || eh_is_unread(&row->head))
		return eh_stub_row(src, ip, exact, row);
	return EH_OK;
}

static const struct {
	enum eh_method method;
	enum eh_reason (*row)(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);
} sources[] = {
	{ EH_BY_EH_FRAME,	eh_stub_override },
	{ EH_BY_EH_FRAME,	checked_table_row },
#ifdef CONFIG_UNWIND_USER_SFRAME
	{ EH_BY_SFRAME,		eh_sframe_row },
#endif
#ifdef CONFIG_UNWIND_USER_REGISTRY
	{ EH_BY_EH_FRAME,	eh_registered_row },
#endif
	{ EH_BY_EH_FRAME,	stub_row },
#ifdef CONFIG_UNWIND_USER_ANALYSIS
	{ EH_BY_ANALYSIS,	eh_analysis_row },
#endif
};

void eh_source_row(struct eh_source *src, u64 ip, bool exact, unsigned int methods,
		   struct eh_row *row)
{
	enum eh_reason failure = EH_NO_TABLE;

	/* Unrolling makes the calls direct ones. */
	unrolled_full
	for (unsigned int i = 0; i < ARRAY_SIZE(sources); i++) {
		enum eh_reason reason = EH_NO_TABLE;

		if (methods & BIT(sources[i].method))
			reason = sources[i].row(src, ip, exact, row);
		if (!reason)
			return;
		/* The walk must hear of a failure before it turns to a later method. */
		if (failure == EH_NO_TABLE && reason != EH_NO_TABLE) {
			failure = reason;
			methods &= BIT(sources[i].method + 1) - 1;
		}
	}
	eh_row_none(row, fls(methods) - 1, failure);
	row->start = ip;
	row->end = ip + 1;
}
