// SPDX-License-Identifier: GPL-2.0
/*
 * The step: applying a row to the registers and the stack.
 */
#include "expr.h"
#include "step.h"

static enum eh_reason add_to_base(const struct eh_abi *abi, struct eh_reader *reader,
				  const struct eh_rule *rule, struct eh_frame *frame, u64 *val)
{
	enum eh_reason reason = eh_reg_get(abi, reader, &frame->regs, rule->base, val);

	*val = (*val + rule->value) & abi->word_mask;
	return reason;
}

/* Work out the caller's @reg. Every rule speaks of @frame's registers, not the caller's. */
static enum eh_reason apply_rule(const struct eh_abi *abi, struct eh_reader *reader,
				 const struct eh_row *row, unsigned int reg, u64 cfa,
				 struct eh_frame *frame, struct eh_regs *caller)
{
	const struct eh_rule *rule = &row->rules[reg];
	enum eh_reason reason = EH_UNKNOWN_REGISTER;
	u64 val = cfa;

	if (rule->kind == EH_RULE_OFFSET || rule->kind == EH_RULE_VAL_OFFSET) {
		val = (cfa + rule->value) & abi->word_mask;
		reason = EH_OK;
	}
	if (rule->kind == EH_RULE_REGISTER)
		reason = eh_reg_get(abi, reader, &frame->regs, rule->value, &val);
	if (rule->kind == EH_RULE_BASED || rule->kind == EH_RULE_VAL_BASED)
		reason = add_to_base(abi, reader, rule, frame, &val);
	if (rule->kind == EH_RULE_EXPR || rule->kind == EH_RULE_VAL_EXPR)
		reason = eh_expr_eval(abi, reader, frame, row, reg, &val);

	if (reason) {
		eh_regs_forget(caller, BIT_ULL(reg));
		return reason;
	}
	eh_reg_set(caller, reg, val);
	if (rule->kind == EH_RULE_OFFSET || rule->kind == EH_RULE_EXPR ||
	    rule->kind == EH_RULE_BASED)
		caller->saved |= BIT_ULL(reg);
	return EH_OK;
}

static enum eh_reason find_cfa(const struct eh_abi *abi, struct eh_reader *reader,
			       const struct eh_row *row, struct eh_frame *frame, u64 *cfa)
{
	enum eh_reason reason;

	if (unlikely(eh_has_rule(row, EH_COLUMN_CFA, EH_RULE_BASED))) {
		reason = add_to_base(abi, reader, &row->rules[EH_COLUMN_CFA], frame, cfa) ?:
			 eh_read_word(abi, reader, *cfa, cfa);
		*cfa = (*cfa + row->head.cfa_offset) & abi->word_mask;
		return reason;
	}
	if (unlikely(row->mask & BIT_ULL(EH_COLUMN_CFA)))
		return eh_expr_eval(abi, reader, frame, row, EH_COLUMN_CFA, cfa);

	reason = eh_reg_get(abi, reader, &frame->regs, row->head.cfa_reg, cfa);
	*cfa = (*cfa + row->head.cfa_offset) & abi->word_mask;
	return reason;
}

enum eh_reason eh_step(const struct eh_abi *abi, struct eh_reader *reader, const struct eh_row *row,
		       struct eh_frame *frame, struct eh_frame *caller)
{
	struct eh_regs *regs = &caller->regs;
	unsigned int reg, ra = row->head.ra;
	enum eh_reason reason;
	u64 cfa = 0, sp;

	reason = find_cfa(abi, reader, row, frame, &cfa);
	if (reason)
		return reason;

	eh_regs_note_slots(regs, &row->head, cfa, abi->word_size);
	if (row->head.kind == EH_ROW_FAST) {
		regs->val[ra] = cfa + row->head.anchor;
		regs->saved |= BIT_ULL(ra);
	}
	eh_reg_set(regs, abi->sp, (cfa + abi->cfa_to_sp) & abi->word_mask);
	eh_regs_forget(regs, row->lost);

	/* A rule that fails only loses its register, unless that is the return address. */
	eh_for_each_reg(reg, row->mask & ~BIT_ULL(EH_COLUMN_CFA)) {
		reason = apply_rule(abi, reader, row, reg, cfa, frame, regs);
		if (reason && reg == ra)
			return reason;
	}

	/* A rule may have saved the stack pointer, or lost it with nothing to bound it. */
	if (row->mask & BIT_ULL(abi->sp) && eh_reg_get(abi, reader, regs, abi->sp, &sp)) {
		eh_regs_forget(regs, BIT_ULL(abi->sp));
		regs->val[abi->sp] = 0;
	}

	reason = eh_reg_get(abi, reader, regs, ra, &caller->ip);
	if (reason)
		return reason;
	/* The call overwrote the caller's own value of the register. */
	eh_regs_forget(regs, BIT_ULL(ra));
	if (row->head.frame_only)
		eh_regs_keep_frame(abi, regs);

	caller->ip &= regs->code_mask;
	caller->exact = row->head.kind == EH_ROW_SIGNAL;
	caller->by_record = false;
	caller->likely_sp = 0;
	return EH_OK;
}
