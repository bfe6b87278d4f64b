// SPDX-License-Identifier: GPL-2.0
/*
 * Running the fast loop, and finding the rows that it misses.
 */
#include "uprobes.h"
#include "walk.h"

/* Once the caller is known to be code, a step by a table needs none of eh_believe()'s checks. */
static bool pass_miss(struct eh_walk *walk, struct eh_fast *run)
{
	const struct eh_row_head head = walk->row.head;

	if (!run->missed || head.method == EH_BY_ANALYSIS || walk->frame.by_record)
		return false;
	if (eh_has_uprobes()) {
		const u64 real = eh_see_through_uretprobe(walk->abi, run->missed, run->cfa);

		if (!real || (real != run->missed && eh_spend(&walk->reader, EH_COST_MAPPING, 0)))
			return false;
		run->missed = real & walk->frame.regs.code_mask;
	}
	if (eh_lookup_row(&walk->lookup, run->missed, false, &walk->row))
		return false;
	eh_step_fast_finish(walk->abi, &head, &walk->frame, run);
	return true;
}

static bool can_run(const struct eh_walk *walk)
{
	/* An interrupted frame may not have its record yet, and perf may add its link register. */
	if (walk->row.head.method == EH_BY_FRAME_POINTER)
		return !walk->frame.exact ||
		       (eh_is_unread(&walk->row.head) && walk->abi->lr == EH_REG_NONE);
	return walk->row.head.kind == EH_ROW_FAST && !walk->row.head.is_likely &&
	       walk->frame.regs.known & BIT_ULL(walk->abi->sp);
}

unsigned int eh_walk_fast(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	const struct eh_abi *abi = walk->abi;
	struct eh_fast run = { .ips = ips, .end = ips + room };

	while (run.ips != run.end && can_run(walk)) {
		const enum eh_method method = walk->row.head.method == EH_BY_ANALYSIS ?
					      EH_BY_EH_FRAME : walk->row.head.method;
		const unsigned long *from = run.ips;
		u64 ip = walk->frame.ip;

		run.guesses = 0;
		run.unconfirmed = walk->unconfirmed;
		run.ceiling = eh_history_ceiling(&walk->history, eh_frame_sp(abi, &walk->frame),
						 abi->word_mask);
		eh_step_fast(abi, &walk->reader, &walk->lookup.view, &walk->row.head, &walk->frame,
			     &run);
		walk->lookup.hits += run.ips - from;
		/* A run that misses at once is paid for by the lookup that follows it. */
		if (run.ips != from || !run.missed)
			eh_debit(&walk->reader, run.ips != from ? 2 * EH_COST_RUN : EH_COST_RUN);
		if (!pass_miss(walk, &run) && run.ips == from)
			break;

		walk->unconfirmed = run.unconfirmed;
		walk->steps[method] += run.ips - from;
		if (unlikely(run.guesses)) {
			walk->steps[method] -= hweight64(run.guesses);
			walk->steps[EH_BY_ANALYSIS] += hweight64(run.guesses);
		}
		for (; unlikely(walk->report) && from != run.ips; ip = *from++, run.guesses >>= 1)
			walk->report(walk, run.guesses & 1 ? EH_BY_ANALYSIS : method, ip, 0, EH_OK);
	}
	walk->fast_steps += run.ips - ips;
	return run.ips - ips;
}
