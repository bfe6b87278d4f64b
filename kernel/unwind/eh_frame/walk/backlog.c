// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a function of generated code that is too long for one walk.
 *
 * The worker has no process, so it cannot make that row. Later walks of the process do, with
 * the budget that they have left when their own stacks are done. Each resumes the search where
 * the last has paused it, so together they find what one walk with a large budget would.
 */
#include "../sources/stub.h"
#include "walk.h"

static bool has_run_out(const struct eh_row *row)
{
	return row->head.kind == EH_ROW_NONE && row->head.reason == EH_OVER_BUDGET;
}

void eh_walk_leave_backlog(struct eh_walk *walk)
{
	const struct eh_view *view = &walk->lookup.view;
	struct eh_backlog *backlog = &view->recent->backlog;

	/* Two functions that kept taking it from each other would never be finished. */
	if (!has_run_out(&walk->row) ||
	    (backlog->process && view->walk - backlog->walk < EH_MAX_PAUSE))
		return;

	backlog->ip = walk->frame.ip;
	backlog->exact = walk->frame.exact;
	backlog->walk = view->walk;
	backlog->reading.search.is_paused = false;
	backlog->process = eh_stub_read(&walk->lookup.source, backlog->ip, &backlog->code) ?
			   0 : view->process;
}

static bool is_unchanged(struct eh_lookup *lookup, const struct eh_backlog *backlog)
{
	u64 code;

	return !eh_lookup_mapping(lookup, backlog->ip) &&
	       lookup->source.object->image.text.flags & EH_MAP_VOLATILE &&
	       !eh_stub_read(&lookup->source, backlog->ip, &code) && code == backlog->code;
}

/* Returns false, and leaves @walk->row alone, if the code has been replaced. */
static bool resume(struct eh_walk *walk, struct eh_backlog *backlog)
{
	struct eh_lookup *lookup = &walk->lookup;

	backlog->process = 0;
	backlog->walk = lookup->view.walk;
	if (!is_unchanged(lookup, backlog))
		return false;

	lookup->source.resumable = &backlog->reading;
	eh_lookup_code_row(lookup, backlog->ip, backlog->exact, &walk->row);
	lookup->source.resumable = NULL;
	if (has_run_out(&walk->row) && backlog->reading.search.is_paused)
		backlog->process = lookup->view.process;
	return true;
}

static bool can_resume(const struct eh_walk *walk)
{
	return walk->reader.budget - walk->reader.reserve >= 2 * EH_PAUSE_MARGIN;
}

bool eh_walk_resume_frame(struct eh_walk *walk)
{
	struct eh_backlog *backlog = &walk->lookup.view.recent->backlog;

	return backlog->ip == walk->frame.ip && backlog->exact == walk->frame.exact &&
	       can_resume(walk) && resume(walk, backlog);
}

void eh_walk_read_backlog(struct eh_walk *walk)
{
	const unsigned int lacked = walk->reader.lacked;

	if (can_resume(walk))
		resume(walk, &walk->lookup.view.recent->backlog);
	/* The counters tell of what stacks have lacked. */
	walk->reader.lacked = lacked;
}
