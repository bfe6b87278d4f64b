// SPDX-License-Identifier: GPL-2.0
/*
 * Comparing one row. An expression is judged by its value: libdw decodes it,
 * and it is evaluated here on the same registers and stack.
 */
#include <dwarf.h>

#include "compare.h"
#include "step/expr.h"

/**
 * struct defaults - the rules that libdw starts from, before any instruction
 * @machine: the e_machine that they are for
 * @kept: the registers that keep their value; the rest are undefined
 * @sp: the register that is the CFA
 */
struct defaults {
	u16 machine;
	u64 kept;
	unsigned int sp;
};

/*
 * libdw refuses the tables of a machine that it has no defaults for, and before
 * version 0.192 that includes MIPS. The defaults are all that it takes from the
 * machine, so any file but those of the first three is shown to it as RISC-V.
 */
static const struct defaults *defaults_of(const struct eh_abi *abi)
{
	static const struct defaults all[] = {
		{ EM_X86_64, BIT(0) | BIT(6) | GENMASK_ULL(16, 12), 7 },
		{ EM_386, BIT(3) | GENMASK_ULL(8, 5), 4 },
		{ EM_AARCH64, GENMASK_ULL(30, 19), 31 },
		{ EM_RISCV, BIT(1) | GENMASK_ULL(9, 8) | GENMASK_ULL(27, 18), 2 },
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(all) - 1 && all[i].machine != abi->elf_machine)
		i++;
	return &all[i];
}

u16 libdw_machine(const struct eh_abi *abi)
{
	return defaults_of(abi)->machine;
}

static bool same_value(const struct pair *pair, unsigned int column, const Dwarf_Op *ops,
		       size_t count)
{
	const struct eh_abi *abi = pair->abi;
	struct eh_frame frame = pair->walk->frame;
	u64 cfa = frame.regs.val[abi->sp] + 0x1230, ours = cfa, theirs;
	enum eh_reason reason = evaluate(abi, &frame, cfa, ops, count, &theirs);

	if (reason == EH_UNREADABLE) {
		/* OpenSSL uses a register as an index. */
		for (unsigned int reg = 0; reg < EH_NR_REGS; reg++)
			frame.regs.val[reg] %= reg == abi->sp || reg == abi->ip ? U64_MAX : 1000;
		reason = evaluate(abi, &frame, cfa, ops, count, &theirs);
	}
	if (reason != eh_expr_eval(abi, &pair->walk->reader, &frame, pair->row, column, &ours))
		return false;
	return reason ? reason == EH_UNKNOWN_REGISTER : ours == theirs;
}

static bool same_cfa(const struct pair *pair)
{
	const struct eh_row_head *head = &pair->row->head;
	bool is_expr = pair->row->mask & BIT_ULL(EH_COLUMN_CFA);
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(pair->frame, &ops, &count)) {
		pair->tally->after_expr++;
		return !is_expr;
	}
	if (is_expr)
		return same_value(pair, EH_COLUMN_CFA, ops, count);
	if (!count)
		return head->cfa_reg == EH_REG_NONE;
	return count == 1 && ops->atom == DW_OP_bregx && (s64)ops->number2 == head->cfa_offset &&
	       tracked(pair->abi, ops->number) == head->cfa_reg;
}

static bool same_rule(const struct pair *pair, unsigned int dwarf)
{
	const struct defaults *defaults = defaults_of(pair->abi);
	unsigned int reg = tracked(pair->abi, dwarf);
	const struct eh_rule *rule = &pair->row->rules[reg];
	bool has_rule = pair->row->mask & BIT_ULL(reg), is_value;
	Dwarf_Op simple[3], *ops;
	size_t count;
	s64 offset;

	if (dwarf_frame_register(pair->frame, dwarf, simple, &ops, &count))
		return false;
	if (!count && !ops)
		return !has_rule;
	if (!count)
		return has_rule ? rule->kind == EH_RULE_UNDEFINED :
				  !(defaults->kept & BIT_ULL(reg));

	is_value = ops[count - 1].atom == DW_OP_stack_value;
	if (ops != simple)
		return has_rule && rule->kind == (is_value ? EH_RULE_VAL_EXPR : EH_RULE_EXPR) &&
		       same_value(pair, reg, ops, count);
	if (ops->atom == DW_OP_regx)
		return has_rule && rule->kind == EH_RULE_REGISTER &&
		       rule->value == tracked(pair->abi, ops->number);

	offset = count - is_value > 1 ? ops[1].number : 0;
	if (!has_rule)
		return reg == defaults->sp && is_value && !offset;
	return rule->kind == (is_value ? EH_RULE_VAL_OFFSET : EH_RULE_OFFSET) &&
	       rule->value == offset;
}

static bool is_undefined(const struct pair *pair, unsigned int dwarf)
{
	Dwarf_Op simple[3], *ops;
	size_t count;

	return !dwarf_frame_register(pair->frame, dwarf, simple, &ops, &count) && !count && ops;
}

const char *compare_rules(const struct pair *pair)
{
	const struct eh_row_head *head = &pair->row->head;
	bool signal;
	int ra = dwarf_frame_info(pair->frame, NULL, NULL, &signal);

	/* No step is taken from the outermost frame, so its other rules are not kept. */
	if (head->kind == EH_ROW_OUTERMOST)
		return is_undefined(pair, ra) ? NULL : "outermost";
	if (tracked(pair->abi, ra) != head->ra ||
	    eh_has_rule(pair->row, head->ra, EH_RULE_UNDEFINED))
		return "return column";
	if (head->kind != (signal ? EH_ROW_SIGNAL : EH_ROW_CALL) || pair->row->lost)
		return "kind of row";
	if (!same_cfa(pair))
		return "CFA";
	for (unsigned int dwarf = 0; dwarf < pair->abi->nr_regs; dwarf++) {
		if (!same_rule(pair, dwarf))
			return "register rule";
	}
	return pair->abi->elf_machine != EM_AARCH64 || same_rule(pair, 46) ? NULL : "VG rule";
}

static bool saved_at(const struct eh_row *row, unsigned int reg, s64 offset)
{
	return eh_has_rule(row, reg, EH_RULE_OFFSET) && row->rules[reg].value == offset;
}

const char *compare_packed(const struct pair *pair, const struct eh_row *packed)
{
	const struct eh_row_head *head = &packed->head;
	const struct eh_row *row = pair->row;
	bool fast = head->kind == EH_ROW_FAST;
	u64 slots = head->slots, found = 0;
	s64 offset = eh_first_slot(head);

	if ((fast ? EH_ROW_CALL : head->kind) != row->head.kind || packed->lost)
		return "packed kind";
	if (head->cfa_reg != row->head.cfa_reg || head->cfa_offset != row->head.cfa_offset)
		return "packed CFA";
	if (head->ra != row->head.ra)
		return "packed return column";
	if (packed->mask)
		return packed->mask == row->mask && !fast && !slots ? NULL : "unpacked rules";
	if (fast && !saved_at(row, head->ra, head->anchor))
		return "packed return address";

	for (; slots; slots >>= EH_SLOT_BITS, offset += pair->abi->word_size) {
		unsigned int slot = slots % BIT(EH_SLOT_BITS);

		if (!slot)
			continue;
		if (!saved_at(row, slot - 1, offset))
			return "packed slot";
		found |= BIT_ULL(slot - 1);
	}
	if (found != head->slots_mask || (found | (fast ? BIT_ULL(head->ra) : 0)) != row->mask)
		return "packed registers";
	return NULL;
}
