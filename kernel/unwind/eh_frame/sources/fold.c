// SPDX-License-Identifier: GPL-2.0
/*
 * Working out expressions as far as that needs no register's value.
 *
 * Compilers describe a frame that is realigned by expressions which only add to a register, and
 * load from there. Their operators are run here once, with a symbol for the register. The rule
 * that results is cached like any other, and a step by it reads nothing from the tables.
 */
#include <linux/limits.h>

#include "encoding.h"
#include "source.h"

/**
 * struct value - the top of the machine's stack
 * @base: the register that it depends on, or EH_REG_NONE before any operator
 * @offset: is added to that
 * @is_loaded: the sum is an address, and the value is the word there
 * @addend: is added to that word
 */
struct value {
	unsigned int base;
	s64 offset;
	bool is_loaded;
	s64 addend;
};

/* Returns false if the operator's result cannot be had in this form. */
static bool run_op(const struct eh_abi *abi, struct eh_cursor *c, struct value *top)
{
	const u8 op = eh_u8(c);
	u64 operand;

	switch (op) {
	case DW_OP_breg0 ... DW_OP_breg31:
		/* The machine's stack must not be able to overflow. */
		if (top->base != EH_REG_NONE)
			return false;
		top->base = eh_reg_number(abi, op - DW_OP_breg0);
		top->offset = eh_sleb(c);
		return top->base != abi->ip && top->offset == (s32)top->offset;
	case DW_OP_deref:
		if (top->is_loaded)
			return false;
		top->is_loaded = true;
		return true;
	case DW_OP_plus_uconst:
		operand = eh_uleb(c);
		top->addend += min_t(u64, operand, U32_MAX);
		return top->is_loaded && top->addend <= S32_MAX;
	}
	return false;
}

static void fold(struct eh_source *src, struct eh_row *row, unsigned int column)
{
	const struct eh_rule rule = row->rules[column];
	struct value top = { .base = EH_REG_NONE };
	struct eh_cursor c __uninitialized;

	eh_cursor_init(&c, src->reader, &src->object->image.tables, row->origin + rule.value);
	eh_narrow(&c, eh_uleb(&c), EH_MAX_EXPR_SIZE);
	do {
		if (eh_charge(src->reader, EH_COST_EXPR_OP) || !run_op(src->abi, &c, &top) ||
		    top.base == EH_REG_NONE || c.failed)
			return;
	} while (!eh_at_end(&c));

	if (column == EH_COLUMN_CFA && top.is_loaded) {
		eh_set_based_rule(row, column, EH_RULE_BASED, top.base, top.offset);
		row->head.cfa_offset = top.addend;
	} else if (column != EH_COLUMN_CFA && !top.is_loaded && rule.kind == EH_RULE_EXPR) {
		eh_set_based_rule(row, column, EH_RULE_BASED, top.base, top.offset);
	}
}

void eh_fold_expressions(struct eh_source *src, struct eh_row *row)
{
	unsigned int reg;

	eh_for_each_reg(reg, row->mask) {
		if (eh_has_rule(row, reg, EH_RULE_EXPR) || eh_has_rule(row, reg, EH_RULE_VAL_EXPR))
			fold(src, row, reg);
	}
}
