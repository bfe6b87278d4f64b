// SPDX-License-Identifier: GPL-2.0
/*
 * Running a long FDE in stages. Checkpoint n is taken in the n-th EH_CHECKPOINT_STRIDE
 * of its instructions, counting from zero, as soon as the row holds all of the state.
 */
#include <linux/limits.h>
#include <linux/math.h>

#include "checkpoint.h"
#include "fde.h"

/*
 * While no row is remembered, the room for the first is free to hold a checkpoint.
 * After DW_CFA_set_loc, the location is no longer a distance from the function's start.
 */
static struct eh_row *spare_row(struct eh_cfi_machine *m)
{
	return m->depth || m->moved ? NULL : &m->remembered[0];
}

/* A file can change with no event, as on FUSE, so a checkpoint is checked before it is used. */
static bool lies_ahead(const struct eh_cfi_machine *m, const struct eh_cursor *c,
		       const struct eh_row_head *point)
{
	return point->code_done <= m->pc - m->fde->bases.func &&
	       m->fde->addr + point->fde_done - c->addr <= c->end - c->addr;
}

/* Any checkpoint before the address will do, so one that is missing only costs time. */
static void resume(struct eh_source *src, struct eh_cfi_machine *m, struct eh_cursor *c,
		   struct eh_row *point)
{
	unsigned int low = 1, high = (c->end - c->addr) / EH_CHECKPOINT_STRIDE + 1;

	while (low < high) {
		const unsigned int middle = (low + high) / 2;

		if (src->store->find_checkpoint(src, m->fde->addr, middle, point) &&
		    lies_ahead(m, c, &point->head)) {
			eh_debit(c->reader, eh_copy_rules(m->row, point));
			m->row->start = m->fde->bases.func + point->head.code_done;
			eh_skip(c, m->fde->addr + point->head.fde_done - c->addr);
			low = middle + 1;
		} else {
			high = middle;
		}
	}
}

static void keep(struct eh_source *src, const struct eh_cfi_machine *m, const struct eh_cursor *c,
		 unsigned int n, struct eh_row *point)
{
	const u64 code_done = m->row->start - m->fde->bases.func;

	/* A gap can hide a checkpoint from the search, and a second copy would only take room. */
	if (code_done > U32_MAX || src->store->find_checkpoint(src, m->fde->addr, n, point))
		return;
	eh_row_none(point, EH_BY_EH_FRAME, EH_NO_TABLE);
	eh_debit(c->reader, eh_copy_rules(point, m->row));
	point->origin = m->fde->addr;
	point->head.code_done = code_done;
	point->head.fde_done = c->addr - m->fde->addr;
	src->store->keep_checkpoint(src, m->fde->addr, n, point);
}

/* Where the stride after the one that holds @addr begins, if the first begins at @first. */
static u64 next_stride(u64 first, u64 addr)
{
	return first + round_up(addr - first + 1, EH_CHECKPOINT_STRIDE);
}

void eh_run_with_checkpoints(struct eh_source *src, struct eh_cfi_machine *m, struct eh_cursor *c)
{
	const u64 first = c->addr;
	struct eh_row *point = spare_row(m);
	u64 next;

	if (point)
		resume(src, m, c, point);
	next = next_stride(first, c->addr);

	/* A row is as a rule remembered only for the length of an epilogue. */
	while (!eh_cfi_run_until(m, c, next)) {
		point = spare_row(m);
		if (point)
			keep(src, m, c, (c->addr - first) / EH_CHECKPOINT_STRIDE, point);
		if (m->pc == EH_CHECKPOINTS_ONLY && c->reader->lacked & EH_LACKED_CACHE)
			break;
		next = point ? next_stride(first, c->addr) : c->addr + 1;
	}
}
