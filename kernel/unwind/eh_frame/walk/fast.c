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

	if (!run->missed)
		return false;
	if (eh_see_through_uretprobe(walk->abi, run->missed, run->cfa) != run->missed)
		return false;
	if (eh_lookup_row(&walk->lookup, run->missed, false, &walk->row)) {
		walk->row.head = head;
		return false;
	}
	eh_step_fast_finish(walk->abi, &head, &walk->frame, run);
	return true;
}

unsigned int eh_walk_fast(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	const struct eh_abi *abi = walk->abi;
	struct eh_fast run __uninitialized;

	if (walk->row.head.kind != EH_ROW_FAST || !(walk->frame.regs.known & BIT_ULL(abi->sp)))
		return 0;

	run.ips = ips;
	run.end = ips + room;
	run.ceiling = eh_history_ceiling(&walk->history, eh_frame_sp(abi, &walk->frame),
					 abi->word_mask);
	while (run.ips != run.end && walk->row.head.kind == EH_ROW_FAST) {
		const unsigned long *from = run.ips;

		eh_step_fast(abi, &walk->reader.stack, &walk->lookup.view, &walk->row.head,
			     &walk->frame, &run);
		walk->lookup.view.hits += run.ips - from;
		if (!pass_miss(walk, &run))
			break;
	}
	return run.ips - ips;
}
