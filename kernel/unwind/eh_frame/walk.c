// SPDX-License-Identifier: GPL-2.0
/*
 * Beginning a walk, and keeping it within its budget.
 */
#include <linux/sched.h>
#include <linux/sched/signal.h>

#include "index.h"
#include "walk.h"

void eh_walk_init(struct eh_walk *walk, const struct eh_abi *abi, struct eh_cache *cache)
{
	walk->abi = abi;
	walk->cache = cache;
	walk->seq = eh_mapping_seq();
	walk->stack = (struct eh_window){};
	walk->slice = EH_BUDGET_SLICE;
	walk->budget = EH_BUDGET - EH_BUDGET_SLICE;
	walk->hits = 0;
	walk->misses = 0;
	walk->nr_memos = 0;
	walk->object.map.start = 0;
	walk->object.map.end = 0;
	walk->object.window = (struct eh_window){};
	walk->object.digest.addr = 0;
	walk->index = NULL;
}

void eh_walk_finish(struct eh_walk *walk)
{
	eh_index_free(&walk->index);
}

/*
 * A fatal signal is noticed only here, so that the short walk of a task that
 * is being killed still completes.
 */
int eh_next_slice(struct eh_walk *walk)
{
	int left = eh_budget_left(walk);
	bool killed = fatal_signal_pending(current);

	if (left < 0 || killed) {
		walk->budget = -1;
		walk->slice = -1;
		return killed ? -EINTR : -ETIME;
	}

	cond_resched();
	walk->slice = left < EH_BUDGET_SLICE ? left : EH_BUDGET_SLICE;
	walk->budget = left - walk->slice;
	return 0;
}
