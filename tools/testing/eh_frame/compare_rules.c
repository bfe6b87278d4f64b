// SPDX-License-Identifier: GPL-2.0
/*
 * Comparing one row. An expression is judged by its value: libdw decodes it,
 * and it is evaluated here on the same registers and stack.
 */
#include <dwarf.h>

#include "compare.h"
#include "expr.h"
#include "space.h"

#define STACK		0xe0000000
#define STACK_SIZE	(4 << 20)
#define SOME_CFA	(STACK + STACK_SIZE / 2 + 0x1230)

/* Every word points at another, near the middle. */
static u64 stack[STACK_SIZE / 8];

void map_sample_stack(const struct eh_abi *abi, struct eh_regs *regs)
{
	static unsigned int filled_for;
	unsigned int i, word = abi->word_size;

	for (i = 0; filled_for != word && i < STACK_SIZE / word; i++) {
		u64 val = STACK + STACK_SIZE / 2 + hash_32(i, 14) * 8;

		memcpy((u8 *)stack + i * word, &val, word);
	}
	filled_for = word;
	space_map(&(struct area){
		.map = { STACK, STACK + STACK_SIZE, .flags = EH_MAP_READ | EH_MAP_MEMORY },
		.bytes = (u8 *)stack,
	});

	*regs = (struct eh_regs){ .known = BIT_ULL(EH_NR_REGS) - 1, .code_mask = abi->word_mask };
	for (i = 0; i < EH_NR_REGS; i++)
		regs->val[i] = STACK + STACK_SIZE / 2 + 0x148 * i;
	regs->val[EH_REG_EXTRA] = 6;
}

static unsigned int tracked(const struct eh_abi *abi, u64 dwarf)
{
	if (abi == &eh_abi_arm64 && dwarf == 46)
		return EH_REG_EXTRA;
	return dwarf < abi->nr_regs ? dwarf : EH_REG_NONE;
}

static u64 reg_value(const struct eh_walk *walk, u64 dwarf)
{
	unsigned int reg = tracked(walk->abi, dwarf);

	assert(reg != EH_REG_NONE);
	return reg == walk->abi->ip ? walk->ip : walk->regs.val[reg];
}

static bool apply_binary(u8 atom, u64 *a, u64 b)
{
	switch (atom) {
	case DW_OP_and:
		*a &= b;
		return true;
	case DW_OP_plus:
		*a += b;
		return true;
	case DW_OP_minus:
		*a -= b;
		return true;
	case DW_OP_mul:
		*a *= b;
		return true;
	case DW_OP_shl:
		*a <<= b;
		return true;
	case DW_OP_ge:
		*a = (s64)*a >= (s64)b;
		return true;
	default:
		return false;
	}
}

/* Knows only the operations that real tables use. Any other is a difference. */
static bool evaluate(const struct eh_walk *walk, const Dwarf_Op *op, size_t count, u64 *result)
{
	u64 values[64] = {}, *top = values + 16;

	for (; count && top > values && top < values + 48; count--, op++) {
		switch (op->atom) {
		case DW_OP_call_frame_cfa:
			*++top = SOME_CFA;
			break;
		case DW_OP_lit0 ... DW_OP_lit31:
			*++top = op->atom - DW_OP_lit0;
			break;
		case DW_OP_const1u ... DW_OP_consts:
			*++top = op->number;
			break;
		case DW_OP_breg0 ... DW_OP_breg31:
			*++top = reg_value(walk, op->atom - DW_OP_breg0) + op->number;
			break;
		case DW_OP_bregx:
			*++top = reg_value(walk, op->number) + op->number2;
			break;
		case DW_OP_plus_uconst:
			*top += op->number;
			break;
		case DW_OP_deref:
			if (*top - STACK > STACK_SIZE - 8)
				return false;
			*top = get_le((u8 *)stack + (*top - STACK), walk->abi->word_size);
			break;
		case DW_OP_drop:
			top--;
			break;
		case DW_OP_stack_value:
			break;
		default:
			top--;
			if (!apply_binary(op->atom, top, top[1]))
				return false;
		}
		*top &= walk->abi->word_mask;
	}
	*result = *top;
	return !count;
}

static bool same_value(const struct pair *pair, s32 name, bool has_cfa, const Dwarf_Op *ops,
		       size_t count)
{
	struct eh_walk walk = *pair->walk;
	u64 cfa = SOME_CFA, ours, theirs;
	unsigned int reg;

	if (!evaluate(&walk, ops, count, &theirs)) {
		/* OpenSSL uses a register as an index. */
		for (reg = 0; reg < EH_NR_REGS; reg++)
			walk.regs.val[reg] %= reg == walk.abi->sp ? U64_MAX : 1000;
		if (!evaluate(&walk, ops, count, &theirs))
			return false;
	}
	return !eh_expr_eval(&walk, pair->row->origin + name, has_cfa ? &cfa : NULL, &ours) &&
	       ours == theirs;
}

static bool same_cfa(const struct pair *pair, struct tally *tally)
{
	const struct eh_rules *rules = &pair->row->rules;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(pair->frame, &ops, &count)) {
		tally->after_expr++;
		return !rules->cfa_is_expr;
	}
	if (rules->cfa_is_expr)
		return same_value(pair, rules->cfa_expr, false, ops, count);
	if (!count)
		return rules->cfa_reg == EH_REG_NONE;
	return count == 1 && ops->atom == DW_OP_bregx && (s64)ops->number2 == rules->cfa_offset &&
	       tracked(pair->abi, ops->number) == rules->cfa_reg;
}

/* The registers that libdw calls undefined when no instruction names them. */
static bool undefined_by_default(const struct eh_abi *abi, unsigned int reg)
{
	u64 kept = BIT(0) | BIT(6) | GENMASK_ULL(16, 12);

	if (abi == &eh_abi_i386)
		kept = BIT(3) | GENMASK_ULL(8, 5);
	if (abi == &eh_abi_arm64)
		kept = GENMASK_ULL(30, 19);
	return !(kept & BIT_ULL(reg));
}

static bool same_rule(const struct pair *pair, unsigned int dwarf)
{
	const struct eh_rules *rules = &pair->row->rules;
	unsigned int reg = tracked(pair->abi, dwarf);
	const struct eh_rule *rule = &rules->reg[reg];
	bool has_rule = rules->mask & BIT_ULL(reg), is_value;
	Dwarf_Op simple[3], *ops;
	size_t count;
	s64 offset;

	if (dwarf_frame_register(pair->frame, dwarf, simple, &ops, &count))
		return false;
	if (!count && !ops)
		return !has_rule;
	if (!count)
		return has_rule ? rule->kind == EH_RULE_UNDEFINED :
				  undefined_by_default(pair->abi, reg);

	is_value = ops[count - 1].atom == DW_OP_stack_value;
	if (ops != simple)
		return has_rule && rule->kind == (is_value ? EH_RULE_VAL_EXPR : EH_RULE_EXPR) &&
		       same_value(pair, rule->value, true, ops, count);
	if (ops->atom == DW_OP_regx)
		return has_rule && rule->kind == EH_RULE_REGISTER &&
		       rule->value == tracked(pair->abi, ops->number);

	offset = count - is_value > 1 ? ops[1].number : 0;
	/* With no rule, the caller's stack pointer is the CFA. */
	if (!has_rule)
		return reg == pair->abi->sp && is_value && !offset;
	return rule->kind == (is_value ? EH_RULE_VAL_OFFSET : EH_RULE_OFFSET) &&
	       rule->value == offset;
}

const char *compare_rules(const struct pair *pair, struct tally *tally)
{
	unsigned int dwarf;
	bool signal;
	int ra = dwarf_frame_info(pair->frame, NULL, NULL, &signal);

	if (tracked(pair->abi, ra) != pair->row->ra)
		return "return column";
	if (signal != pair->row->signal)
		return "signal flag";
	if (!same_cfa(pair, tally))
		return "CFA";
	for (dwarf = 0; dwarf < pair->abi->nr_regs; dwarf++) {
		if (!same_rule(pair, dwarf))
			return "register rule";
	}
	return pair->abi != &eh_abi_arm64 || same_rule(pair, 46) ? NULL : "VG rule";
}

static bool saved_at(const struct eh_rules *rules, unsigned int reg, s64 offset)
{
	return eh_has_rule(rules, reg, EH_RULE_OFFSET) && rules->reg[reg].value == offset;
}

const char *compare_packed(const struct pair *pair, const struct eh_packed_row *packed)
{
	const struct eh_row *row = pair->row;
	const struct eh_rules *rules = &row->rules;
	u64 slots = packed->slots, found = 0;
	s64 offset = packed->base;

	if (eh_has_rule(rules, row->ra, EH_RULE_UNDEFINED))
		return packed->kind == EH_PACKED_OUTERMOST ? NULL : "packed root";
	if (packed->kind == EH_PACKED_GENERAL)
		return NULL;
	if (packed->kind != (rules->mask & BIT_ULL(row->ra) ? EH_PACKED_SAVED : EH_PACKED_LEAF) ||
	    row->signal)
		return "packed kind";
	if (rules->cfa_is_expr || packed->cfa_reg != rules->cfa_reg ||
	    packed->cfa_offset != rules->cfa_offset)
		return "packed CFA";
	if (packed->ra != row->ra)
		return "packed return column";
	if (packed->kind == EH_PACKED_SAVED &&
	    !saved_at(rules, row->ra, offset + packed->ra_offset))
		return "packed return address";

	for (; slots; slots >>= EH_SLOT_BITS, offset += pair->abi->word_size) {
		unsigned int reg = slots % BIT(EH_SLOT_BITS);

		if (reg != EH_SLOT_GAP && saved_at(rules, reg, offset))
			found |= BIT_ULL(reg);
		else if (reg != EH_SLOT_GAP)
			return "packed slot";
	}
	return found == packed->saved && found == (rules->mask & ~BIT_ULL(row->ra)) ?
	       NULL : "packed registers";
}
