// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping by one row on a made-up stack, in each way that the unwinder has. The
 * caller's registers must be those that are worked out here from libdw's row.
 */
#include <dwarf.h>

#include "compare.h"

/**
 * struct expected - the caller, according to libdw
 * @known: the registers that have a value
 * @val: their values
 * @has_ip: there is a return address
 * @ip: that address
 * @ip_slot: where on the stack it is, or NULL
 */
struct expected {
	u64 known;
	u64 val[EH_NR_REGS];
	bool has_ip;
	u64 ip;
	u8 *ip_slot;
};

static bool expect_register(const struct pair *pair, u64 cfa, unsigned int dwarf, u64 *val,
			    u8 **slot)
{
	const struct eh_frame *frame = &pair->walk->frame;
	const struct eh_abi *abi = pair->abi;
	unsigned int reg = tracked(abi, dwarf);
	Dwarf_Op simple[3], *ops;
	size_t count;

	/*
	 * libdw does not tell a rule from its own default, so compare_rules() has
	 * settled which registers have one. The default is the ABI's to give.
	 */
	if (!(pair->row->mask & BIT_ULL(reg))) {
		*val = reg == abi->sp ? (cfa + abi->cfa_to_sp) & abi->word_mask :
					frame->regs.val[reg];
		return true;
	}
	if (dwarf_frame_register(pair->frame, dwarf, simple, &ops, &count) || !count ||
	    evaluate(abi, frame, cfa, ops, count, val))
		return false;
	if (ops[count - 1].atom == DW_OP_stack_value || ops->atom == DW_OP_regx)
		return true;

	*slot = sample_stack_at(*val);
	if (*slot)
		*val = get_le(*slot, abi->word_size);
	return *slot;
}

static void expect(const struct pair *pair, u64 cfa, struct expected *want)
{
	const struct eh_abi *abi = pair->abi;
	unsigned int ra = dwarf_frame_info(pair->frame, NULL, NULL, NULL);

	want->known = 0;
	want->has_ip = false;
	want->ip_slot = NULL;
	for (unsigned int reg = 0; reg < abi->nr_regs; reg++) {
		u8 *slot = NULL;

		if (!expect_register(pair, cfa, reg, &want->val[reg], &slot))
			continue;
		/* The call overwrote the caller's own value in the return column. */
		if (reg != ra) {
			want->known |= BIT_ULL(reg);
			continue;
		}
		want->has_ip = true;
		want->ip = want->val[reg];
		want->ip_slot = slot;
	}
}

static bool is_expected(const struct pair *pair, struct eh_frame *caller,
			const struct expected *want)
{
	for (unsigned int reg = 0; reg < pair->abi->nr_regs; reg++) {
		u64 val = 0;
		bool known = !eh_reg_get(pair->abi, &pair->walk->reader, &caller->regs, reg, &val);

		if (known != !!(want->known & BIT_ULL(reg)) || (known && val != want->val[reg]))
			return false;
	}
	return caller->ip == want->ip && caller->exact == (pair->row->head.kind == EH_ROW_SIGNAL);
}

static bool general_step_agrees(const struct pair *pair, const struct eh_row *row,
				const struct expected *want)
{
	struct eh_frame frame = pair->walk->frame, caller = frame;

	if (eh_step(pair->abi, &pair->walk->reader, row, &frame, &caller))
		return !want->has_ip;
	return want->has_ip && is_expected(pair, &caller, want);
}

/* The loop steps only to an address whose row is cached, so the function returns to itself. */
static bool fast_step_agrees(const struct pair *pair, struct eh_row_head head, u64 cfa)
{
	struct eh_walk *walk = pair->walk;
	struct eh_frame frame = walk->frame;
	u64 rise = cfa - frame.regs.val[pair->abi->sp], back = frame.ip + 1;
	unsigned long ip;
	struct eh_fast run = { &ip, &ip + 1, pair->abi->word_mask };
	struct expected want;
	struct eh_row next;
	u8 word[8], *slot;
	bool agrees;

	expect(pair, cfa, &want);
	slot = want.ip_slot;
	/* It leaves some steps to the general one. The byte after a section may not be code. */
	if (!slot || !rise || rise > EH_MAX_RISE || back % PAGE_SIZE == 0)
		return true;
	/* Nor does it read under the stack pointer, where an epilogue's row can point. */
	if (slot < sample_stack_at(frame.regs.val[pair->abi->sp]))
		return true;
	/* This row has been made once already, and gcc's longest FDEs take most of a budget. */
	walk->reader.budget = EH_BUDGET;
	if (eh_lookup_row(&walk->lookup, back, false, &next))
		return false;
	/* A row that has rules is kept only in a file's table, which may be full just now. */
	if (next.mask && walk->reader.lacked & EH_LACKED_CACHE)
		return true;

	memcpy(word, slot, pair->abi->word_size);
	memcpy(slot, &back, pair->abi->word_size);
	expect(pair, cfa, &want);
	eh_step_fast(pair->abi, &walk->reader, &walk->lookup.view, &head, &frame, &run);
	agrees = run.ips == run.end && ip == back && is_expected(pair, &frame, &want);
	memcpy(slot, word, pair->abi->word_size);
	pair->tally->fast_steps++;
	return agrees;
}

const char *compare_steps(const struct pair *pair)
{
	struct eh_row packed = *pair->row;
	struct expected want;
	Dwarf_Op *ops;
	size_t count;
	u64 cfa;

	if (packed.head.kind == EH_ROW_OUTERMOST || dwarf_frame_cfa(pair->frame, &ops, &count) ||
	    !count || evaluate(pair->abi, &pair->walk->frame, 0, ops, count, &cfa))
		return NULL;

	pair->tally->steps++;
	expect(pair, cfa, &want);
	if (!general_step_agrees(pair, pair->row, &want))
		return "step";
	if (!eh_row_pack(pair->abi, &packed))
		return NULL;
	if (!general_step_agrees(pair, &packed, &want))
		return "step by the packed row";
	if (packed.head.kind == EH_ROW_FAST && !fast_step_agrees(pair, packed.head, cfa))
		return "step by the fast loop";
	return NULL;
}
