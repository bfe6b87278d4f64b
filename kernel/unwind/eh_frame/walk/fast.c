// SPDX-License-Identifier: GPL-2.0
/*
 * Running the fast loop, and finding the rows that it misses.
 */
#include "uprobes.h"
#include "walk.h"

/* Once the caller is known to be code, its step needs none of the walk's other checks. */
static bool pass_miss(struct eh_walk *walk, struct eh_fast *run)
{
	const struct eh_row_head head = walk->row.head;

	if (!run->missed || head.method == EH_BY_ANALYSIS)
		return false;
	if (eh_has_uprobes()) {
		const u64 real = eh_see_through_uretprobe(walk->abi, run->missed, run->cfa);

		if (!real || (real != run->missed && eh_spend(&walk->reader, EH_COST_MAPPING, 0)))
			return false;
		run->missed = real & walk->frame.regs.code_mask;
	}
	if (eh_lookup_row(&walk->lookup, run->missed, false, &walk->row, NULL)) {
		/* The lookup may have left another row's rules, and a fast row has none. */
		walk->row.head = head;
		walk->row.mask = 0;
		walk->row.lost = 0;
		return false;
	}
	eh_step_fast_finish(walk->abi, &head, &walk->frame, run);
	return true;
}

static void start_run(struct eh_walk *walk, struct eh_fast *run, unsigned long *ips,
		      unsigned int room)
{
	run->ips = ips;
	run->end = ips + room;
	run->analyses = walk->lookup.source.analyses;
	run->ceiling = eh_history_ceiling(&walk->history, eh_frame_sp(walk->abi, &walk->frame),
					  walk->abi->word_mask);
}

static void step_fast(struct eh_walk *walk, struct eh_fast *run)
{
	const unsigned long *from = run->ips;

	eh_step_fast(walk->abi, &walk->reader, &walk->lookup.view, &walk->row.head, &walk->frame,
		     run);
	walk->lookup.view.hits += run->ips - from;
	/* A run that misses at once is paid for by the lookup that follows it. */
	if (run->ips != from || !run->missed)
		eh_debit(&walk->reader, run->ips != from ? 2 * EH_COST_RUN : EH_COST_RUN);
}

unsigned int eh_walk_fast(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	const struct eh_row_head *head = &walk->row.head;
	const enum eh_method method = head->method;
	struct eh_fast run __uninitialized;

	if (head->kind != EH_ROW_FAST || !(walk->frame.regs.known & BIT_ULL(walk->abi->sp)))
		return 0;
	if (method == EH_BY_ANALYSIS && !walk->lookup.source.analyses)
		return 0;

	start_run(walk, &run, ips, room);
	while (run.ips != run.end && head->kind == EH_ROW_FAST && head->method == method) {
		step_fast(walk, &run);
		if (!pass_miss(walk, &run))
			break;
	}
	return run.ips - ips;
}

unsigned int eh_walk_fast_records(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	struct eh_fast run __uninitialized;

	/* An interrupted frame may not have made its record yet, which only the core knows. */
	if (walk->row.head.kind != EH_ROW_NONE || walk->frame.exact || !room)
		return 0;

	start_run(walk, &run, ips, room);
	step_fast(walk, &run);
	if (run.ips != ips)
		walk->unconfirmed = eh_walk_follows_no_call(walk);
	return run.ips - ips;
}
