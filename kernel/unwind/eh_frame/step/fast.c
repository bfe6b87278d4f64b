// SPDX-License-Identifier: GPL-2.0
/*
 * The fast loop, which takes nearly all steps. It makes no call and cannot
 * fail. It changes nothing until a step is sure to succeed, so eh_step() can
 * take over at any point.
 */
#include <linux/minmax.h>

#include "../cache/cache.h"
#include "step.h"

static __always_inline bool load_reg(const struct eh_region *stack, const struct eh_regs *regs,
				     unsigned int reg, u64 *val, unsigned int word_size)
{
	if (!((regs->known | regs->saved) & BIT_ULL(reg)))
		return false;
	*val = regs->val[reg];
	return !(regs->saved & BIT_ULL(reg)) || eh_try_read(stack, *val, val, word_size);
}

static void arrive(const struct eh_abi *abi, struct eh_frame *frame, u64 sp, u64 ip)
{
	frame->regs.val[abi->sp] = sp;
	eh_regs_forget(&frame->regs, BIT_ULL(eh_usual_ra(abi)));
	frame->ip = ip;
	frame->exact = false;
	frame->by_record = false;
}

static __always_inline void loop(const struct eh_abi *abi, const struct eh_region *stack,
				 const struct eh_cache_view *view, struct eh_row_head *head,
				 struct eh_frame *frame, struct eh_fast *run,
				 const unsigned int word_size)
{
	const unsigned int sp_reg = abi->sp;
	struct eh_regs *regs = &frame->regs;
	unsigned long *ips = run->ips;
	u64 sp = regs->val[sp_reg];
	const u64 ceiling = min(run->ceiling, sp + EH_MAX_RISE);
	struct eh_cache *cache = view->cache;
	/* The last id that was found current. It starts as one that no row can have. */
	u64 current_id = U64_MAX;

	do {
		u64 cfa = sp, slots, ra, next[3], *words = (u64 *)head;
		u32 id;

		if (unlikely(head->cfa_reg != sp_reg) &&
		    !load_reg(stack, regs, head->cfa_reg, &cfa, word_size))
			break;
		cfa += head->cfa_offset;
		slots = cfa + head->slots_offset;
		/* The walk must see any step that could lead back to an earlier frame. */
		if (unlikely(cfa <= sp || cfa >= ceiling) ||
		    !eh_try_read(stack, slots + head->ra_slot, &ra, word_size))
			break;

		/* Only an address that is code has a row, so that needs no other check. */
		ra &= regs->code_mask;
		if (unlikely(!cache || !eh_cache_read_call(cache, ra, next, &id) ||
			     (id != current_id && !eh_cache_is_current(view, id)))) {
			run->missed = ra;
			run->cfa = cfa;
			break;
		}
		current_id = id;

		eh_regs_note_slots(regs, head, slots, word_size);
		words[0] = next[0];
		words[1] = next[1];
		words[2] = next[2];
		sp = cfa;
		*ips++ = ra;
	} while (ips != run->end && head->kind == EH_ROW_FAST);

	if (ips != run->ips)
		arrive(abi, frame, sp, ips[-1]);
	run->ips = ips;
}

void eh_step_fast(const struct eh_abi *abi, const struct eh_region *stack,
		  const struct eh_cache_view *view, struct eh_row_head *head,
		  struct eh_frame *frame, struct eh_fast *run)
{
	run->missed = 0;
	if (unlikely(abi->word_size == 4))
		return loop(abi, stack, view, head, frame, run, 4);
	loop(abi, stack, view, head, frame, run, 8);
}

void eh_step_fast_finish(const struct eh_abi *abi, const struct eh_row_head *head,
			 struct eh_frame *frame, struct eh_fast *run)
{
	eh_regs_note_slots(&frame->regs, head, run->cfa + head->slots_offset, abi->word_size);
	arrive(abi, frame, run->cfa, run->missed);
	*run->ips++ = run->missed;
}
