// SPDX-License-Identifier: GPL-2.0
/*
 * Applying a row to the registers and the stack.
 */
#include "expr.h"
#include "lookup.h"
#include "quirks.h"
#include "regs.h"
#include "step.h"

void eh_first_frame(struct eh_walk *walk, u64 ip)
{
	int err = eh_lookup(walk, ip, true);

	walk->lowest_sp = untagged_addr(walk->regs.val[walk->abi->sp]);
	walk->record_end = 0;
	if (err) {
		/* A task that has jumped out of its code may still have a frame pointer. */
		walk->packed.kind = eh_error_lasts(err) ? EH_PACKED_NO_TABLE : EH_PACKED_FAILED;
		walk->error = err;
	} else if (eh_is_new_thread(walk)) {
		walk->packed.kind = EH_PACKED_OUTERMOST;
	}
	eh_cache_open_stack(walk, walk->lowest_sp);
}

/* Did a frame-pointer step leave only a lower bound for the stack pointer? */
static bool sp_is_lost(const struct eh_walk *walk)
{
	return !(walk->regs.known & BIT_ULL(walk->abi->sp));
}

/*
 * A row is based on a lost stack pointer. If it saves the frame pointer and
 * the return address as a pair, @record bytes from the CFA, then that is a
 * frame record and the frame pointer points at it.
 */
static int cfa_from_record(struct eh_walk *walk, s64 record, s32 cfa_offset, u64 *cfa)
{
	u64 fp = 0;
	int err = eh_reg_get(walk, walk->abi->fp, &fp);

	*cfa = fp - record;
	if (!err && untagged_addr(*cfa - cfa_offset) < walk->regs.val[walk->abi->sp])
		return -ENXIO;
	return err;
}

static int packed_cfa(struct eh_walk *walk, u64 *cfa)
{
	const struct eh_packed_row *row = &walk->packed;
	const struct eh_abi *abi = walk->abi;
	unsigned int slot;
	int err;

	if (row->cfa_reg != abi->sp || !sp_is_lost(walk)) {
		err = eh_reg_get(walk, row->cfa_reg, cfa);
		*cfa = (*cfa + row->cfa_offset) & abi->word_mask;
		return err;
	}

	slot = row->ra_offset / abi->word_size - 1;
	if (row->kind != EH_PACKED_SAVED || slot >= EH_NR_SLOTS ||
	    (row->slots >> slot * EH_SLOT_BITS) % BIT(EH_SLOT_BITS) != abi->fp)
		return -ENXIO;
	return cfa_from_record(walk, (s64)row->base + slot * abi->word_size, row->cfa_offset, cfa);
}

static int step_packed(struct eh_walk *walk)
{
	const struct eh_packed_row *row = &walk->packed;
	const struct eh_abi *abi = walk->abi;
	struct eh_regs *regs = &walk->regs;
	u64 cfa = 0, ra;
	int err;

	err = packed_cfa(walk, &cfa);
	if (err)
		return err;
	if (row->kind == EH_PACKED_LEAF)
		err = eh_reg_get(walk, row->ra, &ra);
	else
		err = eh_read_word(walk, cfa + row->base + row->ra_offset, &ra);
	if (err)
		return err;

	ra &= regs->code_mask;
	if (cfa == regs->val[abi->sp] && ra == walk->ip)
		return -ELOOP;

	eh_regs_note_saves(regs, row, cfa, abi->word_size);
	eh_reg_set(regs, abi->sp, cfa);
	eh_reg_forget(regs, row->ra);
	return eh_lookup(walk, ra, false);
}

static int general_cfa(struct eh_walk *walk, u64 *cfa)
{
	const struct eh_row *row = &walk->row;
	const struct eh_rules *rules = &row->rules;
	const struct eh_abi *abi = walk->abi;
	int err;

	if (rules->cfa_is_expr)
		return eh_expr_eval(walk, row->origin + rules->cfa_expr, NULL, cfa);

	if (rules->cfa_reg == abi->sp && sp_is_lost(walk) && !row->signal &&
	    eh_has_rule(rules, abi->fp, EH_RULE_OFFSET) &&
	    eh_has_rule(rules, row->ra, EH_RULE_OFFSET) &&
	    (s64)rules->reg[abi->fp].value + abi->word_size == rules->reg[row->ra].value)
		return cfa_from_record(walk, rules->reg[abi->fp].value, rules->cfa_offset, cfa);

	err = eh_reg_get(walk, rules->cfa_reg, cfa);
	*cfa = (*cfa + rules->cfa_offset) & abi->word_mask;
	return err;
}

/* Work out the caller's @reg from the current frame, and put it in @next. */
static int apply_rule(struct eh_walk *walk, unsigned int reg, u64 cfa, struct eh_regs *next)
{
	const struct eh_rule *rule = &walk->row.rules.reg[reg];
	u64 val = 0;
	int err = 0;

	switch (rule->kind) {
	case EH_RULE_OFFSET:
	case EH_RULE_VAL_OFFSET:
		val = (cfa + rule->value) & walk->abi->word_mask;
		break;
	case EH_RULE_EXPR:
	case EH_RULE_VAL_EXPR:
		err = eh_expr_eval(walk, walk->row.origin + rule->value, &cfa, &val);
		break;
	case EH_RULE_REGISTER:
		err = eh_reg_get(walk, rule->value, &val);
		break;
	default:
		err = -ENXIO;
	}

	if (err) {
		eh_reg_forget(next, reg);
		return err;
	}
	eh_reg_set(next, reg, val);
	if (rule->kind == EH_RULE_OFFSET || rule->kind == EH_RULE_EXPR)
		next->saved |= BIT_ULL(reg);
	return 0;
}

/* Replace the registers with the caller's. Only the return address must work out. */
static int apply_rules(struct eh_walk *walk, u64 cfa)
{
	const struct eh_row *row = &walk->row;
	const struct eh_abi *abi = walk->abi;
	struct eh_regs next = walk->regs;
	unsigned int reg;
	u64 val;

	eh_reg_set(&next, abi->sp, cfa);
	eh_for_each_reg(reg, row->rules.mask) {
		int err = apply_rule(walk, reg, cfa, &next);

		if (err && reg == row->ra)
			return err;
	}

	if (row->stub == EH_AT_SIGNAL && abi->signal_extra) {
		if (abi->signal_extra(walk, cfa, &val))
			eh_reg_forget(&next, EH_REG_EXTRA);
		else
			eh_reg_set(&next, EH_REG_EXTRA, val);
	}

	walk->regs = next;
	return eh_charge(walk, EH_COST_MISS);
}

static noinline_for_stack int step_general(struct eh_walk *walk)
{
	const struct eh_row *row = &walk->row;
	const struct eh_abi *abi = walk->abi;
	u64 old_sp = walk->regs.val[abi->sp], cfa = 0, sp, ra, result;
	int err;

	if (row->stub == EH_AT_CLONE && !eh_reg_get(walk, 0, &result) && !result)
		return -ENODATA;
	/* The kernel also leaves a frame record, for a handler that has no table. */
	if (row->stub == EH_AT_SIGNAL && sp_is_lost(walk))
		return -ENOENT;

	err = general_cfa(walk, &cfa) ?: apply_rules(walk, cfa) ?: eh_reg_get(walk, row->ra, &ra);
	if (err)
		return err;
	ra &= walk->regs.code_mask;

	/* The other steps count on the stack pointer's being loaded, or lost. */
	if (eh_reg_get(walk, abi->sp, &sp)) {
		eh_reg_forget(&walk->regs, abi->sp);
		walk->regs.val[abi->sp] = 0;
	} else if (sp == old_sp && ra == walk->ip) {
		return -ELOOP;
	}
	eh_reg_forget(&walk->regs, row->ra);

	return eh_lookup(walk, ra, row->signal);
}

int eh_step(struct eh_walk *walk)
{
	switch (walk->packed.kind) {
	case EH_PACKED_SAVED:
	case EH_PACKED_LEAF:
		return step_packed(walk);
	case EH_PACKED_OUTERMOST:
		return -ENODATA;
	case EH_PACKED_NO_TABLE:
		return -ENOENT;
	case EH_PACKED_GENERAL:
		return step_general(walk);
	default:
		return walk->error;
	}
}
