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

/*
 * Most frames save the same few registers, and only the outermost save of each
 * matters. So the loop keeps a list of its steps, and goes through that backwards
 * when the registers are wanted, or when the list is full.
 */
#define MAX_TAKEN	32

struct taken {
	union eh_cache_data row;
	u64 slots;
};

/* Note where the steps from @first up to @end have saved registers. */
static __always_inline void note_saves(struct eh_regs *regs, const struct taken *first,
				       const struct taken *end, const unsigned int word_size)
{
	u64 noted = 0;

	while (end-- != first) {
		u64 fresh = end->row.head.slots_mask & ~noted, addr = end->slots;

		if (likely(!fresh))
			continue;
		noted |= fresh;
		for (u64 slots = end->row.head.slots; slots; slots >>= EH_SLOT_BITS) {
			unsigned int slot = slots % BIT(EH_SLOT_BITS);

			if (fresh << 1 >> slot & 1)
				regs->by_slot[slot] = addr;
			addr += word_size;
		}
	}
	regs->saved |= noted;
}

/* Take up to MAX_TAKEN steps. Returns whether to go on. */
static __always_inline bool loop(const struct eh_abi *abi, const struct eh_region *stack,
				 const struct eh_cache_view *view, struct eh_row_head *head,
				 struct eh_frame *frame, struct eh_fast *run,
				 const unsigned int word_size)
{
	struct taken steps[MAX_TAKEN + 1] __uninitialized, *step = steps, *noted = steps;
	unsigned long *ips = run->ips, *const end = min(run->end, ips + MAX_TAKEN);
	const u8 sp_reg = abi->sp;
	u64 sp = frame->regs.val[sp_reg];
	/* The walk must see any step that could lead back to an earlier frame. */
	const u64 ceiling = min(min(run->ceiling, sp + EH_MAX_RISE), stack->start + stack->span);
	struct eh_cache *cache = view->cache;
	/* With no cache, no address has a row there. */
	const u64 limit = cache ? EH_KEY_LIMIT : 0;
	/* The last id that was found current. It starts as one that no row can have. */
	u32 id, current_id = EH_CACHE_CURRENT;

	if (sp - stack->start >= stack->span)
		return false;

	step->row.head = *head;
	do {
		u64 cfa = sp, ra;

		if (unlikely(step->row.head.cfa_reg != sp_reg)) {
			note_saves(&frame->regs, noted, step, word_size);
			noted = step;
			if (!load_reg(stack, &frame->regs, step->row.head.cfa_reg, &cfa, word_size))
				break;
		}
		cfa += step->row.head.cfa_offset;
		step->slots = cfa + step->row.head.slots_offset;
		ra = step->slots + step->row.head.ra_slot;
		/* The return address is under the CFA, so this keeps both in the stack, rising. */
		if (unlikely((s64)ra < (s64)sp || cfa >= ceiling) || !eh_load(ra, &ra, word_size))
			break;

		/* Only an address that is code has a row, so that needs no other check. */
		ra &= frame->regs.code_mask;
		if (unlikely(ra >= limit || !eh_cache_read_call(cache, ra, step[1].row.words, &id) ||
			     (id != current_id && !eh_cache_is_current(view, id)))) {
			run->missed = ra;
			run->cfa = cfa;
			break;
		}
		current_id = id;
		sp = cfa;
		*ips++ = ra;
		step++;
	} while (ips != end && step->row.head.kind == EH_ROW_FAST);

	if (step == steps)
		return false;
	note_saves(&frame->regs, noted, step, word_size);
	*head = step->row.head;
	arrive(abi, frame, sp, ips[-1]);
	run->ips = ips;
	return ips == end && ips != run->end && head->kind == EH_ROW_FAST;
}

void eh_step_fast(const struct eh_abi *abi, const struct eh_region *stack,
		  const struct eh_cache_view *view, struct eh_row_head *head,
		  struct eh_frame *frame, struct eh_fast *run)
{
	run->missed = 0;
	while (unlikely(abi->word_size == 4) ? loop(abi, stack, view, head, frame, run, 4) :
					       loop(abi, stack, view, head, frame, run, 8))
		;
}

void eh_step_fast_finish(const struct eh_abi *abi, const struct eh_row_head *head,
			 struct eh_frame *frame, struct eh_fast *run)
{
	eh_regs_note_slots(&frame->regs, head, run->cfa + head->slots_offset, abi->word_size);
	arrive(abi, frame, run->cfa, run->missed);
	*run->ips++ = run->missed;
}
