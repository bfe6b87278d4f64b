/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A row says how to find the caller's registers at one address. Making one
 * reads only tables; applying one reads only registers and the stack.
 */
#ifndef _EH_FRAME_ROW_H
#define _EH_FRAME_ROW_H

#include <linux/bitops.h>
#include <linux/nospec.h>
#include <linux/types.h>
#include <linux/unwind_eh_frame_arch.h>

enum eh_rule_kind {
	EH_RULE_UNDEFINED,
	EH_RULE_UNKNOWN,	/* valid, but beyond what is tracked */
	EH_RULE_OFFSET,		/* saved at CFA + value */
	EH_RULE_VAL_OFFSET,	/* is CFA + value */
	EH_RULE_REGISTER,	/* is in register number value */
	EH_RULE_EXPR,		/* saved where the expression says */
	EH_RULE_VAL_EXPR,	/* is what the expression says */
};

struct eh_rule {
	enum eh_rule_kind kind;
	s32 value;
};

/**
 * struct eh_rules - the part of a row that DW_CFA_remember_state keeps
 * @mask: the registers that have an entry in @reg; the rest keep their value
 * @cfa_offset: added to @cfa_reg
 * @cfa_expr: the CFA's expression, if @cfa_is_expr
 * @cfa_reg: the register that the CFA is based on
 * @cfa_is_expr: use @cfa_expr
 * @reg: the rule for each register
 */
struct eh_rules {
	u64 mask;
	s32 cfa_offset;
	s32 cfa_expr;
	u8 cfa_reg;
	bool cfa_is_expr;
	struct eh_rule reg[EH_NR_REGS];
};

/**
 * struct eh_row - a row in its general form
 * @start: the first address that it holds for
 * @end: the address after the last
 * @origin: an expression is named by its length field's distance from here
 * @ra: the register that holds the return address
 * @signal: the "caller" was interrupted, and made no call
 * @stub: for a made-up row, its &enum eh_insn_frame; else EH_AT_UNKNOWN
 * @rules: the rules
 */
struct eh_row {
	u64 start;
	u64 end;
	u64 origin;
	u8 ra;
	bool signal;
	u8 stub;
	struct eh_rules rules;
};

enum eh_packed_kind {
	EH_PACKED_SAVED,	/* the usual return column, saved on the stack */
	EH_PACKED_LEAF,		/* the return address is still in its register */
	EH_PACKED_OUTERMOST,	/* there is no caller */
	EH_PACKED_NO_TABLE,	/* code that nothing describes */
	EH_PACKED_GENERAL,	/* does not fit: see the &struct eh_row */
	EH_PACKED_FAILED,	/* the tables gave an error */
};

#define EH_SLOT_BITS	5
#define EH_NR_SLOTS	(64 / EH_SLOT_BITS)
/* Marks an unused slot. It is a stack pointer or nothing, on every ABI. */
#define EH_SLOT_GAP	31

/**
 * struct eh_packed_row - the common row: CFA = register + n, and a few saves
 * @slots: the register saved in each word from @base upwards, lowest bits first
 * @saved: the registers in @slots, as a mask
 * @cfa_offset: added to @cfa_reg
 * @base: offset of the lowest saved word from the CFA
 * @ra_offset: offset of the return address from @base
 * @cfa_reg: the register that the CFA is based on
 * @ra: the register that holds the return address
 * @kind: an &enum eh_packed_kind; the other fields serve the first two
 */
struct eh_packed_row {
	u64 slots;
	u32 saved;
	s32 cfa_offset;
	s32 base;
	u8 ra_offset;
	u8 cfa_reg;
	u8 ra;
	u8 kind;
};

#define eh_for_each_reg(reg, mask) \
	for (u64 left = (mask); left && ((reg) = __ffs64(left), true); left &= left - 1)

/* The tracked register for a DWARF register number, or EH_REG_NONE. */
static inline unsigned int eh_reg_number(const struct eh_abi *abi, u64 dwarf)
{
	if (dwarf < abi->nr_regs)
		return array_index_nospec((unsigned int)dwarf, (unsigned int)abi->nr_regs);
	return dwarf == abi->extra ? EH_REG_EXTRA : EH_REG_NONE;
}

/* The column that compilers use for the return address. */
static inline unsigned int eh_usual_ra(const struct eh_abi *abi)
{
	return abi->lr == EH_REG_NONE ? abi->ip : abi->lr;
}

static inline bool eh_has_rule(const struct eh_rules *rules, unsigned int reg,
			       enum eh_rule_kind kind)
{
	return rules->mask & BIT_ULL(reg) && rules->reg[reg].kind == kind;
}

static inline void eh_set_rule(struct eh_rules *rules, unsigned int reg,
			       enum eh_rule_kind kind, s32 value)
{
	if (reg == EH_REG_NONE)
		return;
	rules->mask |= BIT_ULL(reg);
	rules->reg[reg] = (struct eh_rule){ kind, value };
}

/* Start with no rule but "CFA = @reg + @offset". */
static inline void eh_init_rules(struct eh_rules *rules, unsigned int reg, s32 offset)
{
	rules->mask = 0;
	rules->cfa_offset = offset;
	rules->cfa_expr = 0;
	rules->cfa_reg = reg;
	rules->cfa_is_expr = false;
}

/**
 * eh_row_pack() - give a row its compact form
 * @abi: the ABI that it is for
 * @row: the row
 * @packed: the result, of kind EH_PACKED_GENERAL if the row does not fit
 */
void eh_row_pack(const struct eh_abi *abi, const struct eh_row *row,
		 struct eh_packed_row *packed);

#endif /* _EH_FRAME_ROW_H */
