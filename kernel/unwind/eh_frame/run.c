// SPDX-License-Identifier: GPL-2.0
/*
 * The straight path: frame after frame whose row is packed and cached, and
 * whose stack is present. It makes no call and cannot fail. It changes nothing
 * until a step is sure to succeed, so eh_step() can take over at any point.
 */
#include "cache.h"
#include "regs.h"
#include "step.h"

static __always_inline bool load(const struct eh_walk *walk, u64 addr, u64 *val)
{
	return likely(eh_in_window(&walk->stack, addr) && __eh_load(addr, sizeof(*val), val));
}

static __always_inline bool load_reg(const struct eh_walk *walk, unsigned int reg, u64 *val)
{
	if (!((walk->regs.known | walk->regs.saved) & BIT_ULL(reg)))
		return false;
	*val = walk->regs.val[reg];
	return !(walk->regs.saved & BIT_ULL(reg)) || load(walk, *val, val);
}

unsigned int eh_run(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	const unsigned int sp_reg = walk->abi->sp;
	const struct eh_packed_row *row = &walk->packed;
	unsigned long *out = ips, *end = ips + room;
	struct eh_regs *regs = &walk->regs;
	u64 sp = regs->val[sp_reg];
	/* The last id found current. Not 0, which is that of an unused entry. */
	u64 checked = U64_MAX;

	if (row->kind != EH_PACKED_SAVED || !walk->cache || walk->abi->word_size != sizeof(u64) ||
	    !(regs->known & BIT_ULL(sp_reg)))
		return 0;

	pagefault_disable();
	while (out != end && row->kind == EH_PACKED_SAVED) {
		union eh_payload next;
		u64 cfa = sp, ra;
		u32 id;

		if (unlikely(row->cfa_reg != sp_reg) && !load_reg(walk, row->cfa_reg, &cfa))
			break;
		cfa += row->cfa_offset;
		if (unlikely(cfa == sp) || !load(walk, cfa + row->base + row->ra_offset, &ra))
			break;

		ra &= regs->code_mask;
		if (unlikely(ra >> EH_KEY_SHIFT) ||
		    !eh_cache_read_call(walk->cache, ra, &next, &id))
			break;
		if (unlikely(id != checked)) {
			if (!id || !eh_cache_is_current(walk, id))
				break;
			checked = id;
		}

		eh_regs_note_saves(regs, row, cfa, sizeof(u64));
		walk->packed = next.row;
		sp = cfa;
		*out++ = ra;
	}
	pagefault_enable();

	if (out != ips) {
		regs->val[sp_reg] = sp;
		eh_reg_forget(regs, eh_usual_ra(walk->abi));
		walk->ip = out[-1];
		walk->exact = false;
		walk->hits += out - ips;
	}
	return out - ips;
}
