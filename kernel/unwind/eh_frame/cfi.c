// SPDX-License-Identifier: GPL-2.0
/*
 * The call frame instructions (DWARF 5, section 6.4.2). They have no loops or
 * branches, and run once from the start of the function to the address wanted.
 */
#include <linux/limits.h>
#include <linux/overflow.h>

#include "cfi.h"

/**
 * struct machine - the interpreter's state
 * @fde: what is being run
 * @row: the row so far; its start is the current location
 * @pc: stop at the first location past this
 * @depth: how many of @remembered are in use
 * @set_loc: DW_CFA_set_loc was run, whose effect depends on the FDE
 * @initial: the rules that the CIE set
 * @remembered: the stack of DW_CFA_remember_state
 */
struct machine {
	const struct eh_fde *fde;
	struct eh_row *row;
	u64 pc;
	unsigned int depth;
	bool set_loc;
	struct eh_rules initial;
	struct eh_rules remembered[EH_MAX_REMEMBERED];
};

/* Copies only the rules that exist, and returns what that cost. */
static __always_inline int copy_rules(struct eh_rules *to, const struct eh_rules *from)
{
	unsigned int reg, count = 0;
	u64 mask = from->mask;

	to->mask = mask;
	to->cfa_offset = from->cfa_offset;
	to->cfa_expr = from->cfa_expr;
	to->cfa_reg = from->cfa_reg;
	to->cfa_is_expr = from->cfa_is_expr;
	eh_for_each_reg(reg, mask) {
		to->reg[reg] = from->reg[reg];
		count++;
	}
	return (1 + count / 3) * EH_COST_OP;
}

/* An operand times the data alignment, or something that is not an s32. */
static __always_inline s64 scale(const struct machine *m, s64 operand)
{
	s64 offset;

	return check_mul_overflow(operand, m->fde->cie.data_align, &offset) ? S64_MAX : offset;
}

static __always_inline void set_offset(struct machine *m, unsigned int reg,
				       enum eh_rule_kind kind, s64 operand)
{
	s64 offset = scale(m, operand);

	eh_set_rule(&m->row->rules, reg, offset == (s32)offset ? kind : EH_RULE_UNKNOWN, offset);
}

/* After an expression, real tables expect the other half of the old rule back. */
static __always_inline void set_cfa_offset(struct machine *m, struct eh_cursor *c, s64 offset)
{
	if (offset != (s32)offset)
		eh_fail(c, -E2BIG);
	m->row->rules.cfa_offset = offset;
	m->row->rules.cfa_is_expr = false;
}

static __always_inline void restore(struct machine *m, unsigned int reg)
{
	struct eh_rules *rules = &m->row->rules;

	if (m->initial.mask & BIT_ULL(reg))
		eh_set_rule(rules, reg, m->initial.reg[reg].kind, m->initial.reg[reg].value);
	else
		rules->mask &= ~BIT_ULL(reg);
}

/* Step over an expression, and return its name. */
static s32 skip_expr(const struct machine *m, struct eh_cursor *c)
{
	s32 name = c->addr - m->row->origin;

	eh_skip(c, eh_uleb(c));
	return name;
}

static __always_inline unsigned int read_reg(struct eh_cursor *c)
{
	return eh_reg_number(c->walk->abi, eh_uleb(c));
}

/* Returns true when the row is complete. */
static __always_inline bool move_to(struct machine *m, u64 loc)
{
	if (loc <= m->pc) {
		m->row->start = loc;
		return false;
	}
	if (loc < m->row->end)
		m->row->end = loc;
	return true;
}

static __always_inline bool advance(struct machine *m, u64 delta)
{
	u64 loc;

	if (check_mul_overflow(delta, m->fde->cie.code_align, &loc) ||
	    check_add_overflow(loc, m->row->start, &loc))
		return true;
	return move_to(m, loc);
}

static bool set_loc(struct machine *m, struct eh_cursor *c)
{
	u64 loc = eh_pointer(c, m->fde->cie.encoding, &m->fde->bases);

	m->set_loc = true;
	if (loc < m->row->start)
		eh_fail(c, -EINVAL);
	return move_to(m, loc);
}

/* The instructions that name a register in their first operand. */
static void run_register_op(struct machine *m, struct eh_cursor *c, u8 op)
{
	struct eh_rules *rules = &m->row->rules;
	unsigned int reg = read_reg(c);

	switch (op) {
	case DW_CFA_offset_extended:
		return set_offset(m, reg, EH_RULE_OFFSET, eh_uleb(c));
	case DW_CFA_offset_extended_sf:
		return set_offset(m, reg, EH_RULE_OFFSET, eh_sleb(c));
	case DW_CFA_GNU_negative_offset_extended:
		return set_offset(m, reg, EH_RULE_OFFSET, -eh_uleb(c));
	case DW_CFA_val_offset:
		return set_offset(m, reg, EH_RULE_VAL_OFFSET, eh_uleb(c));
	case DW_CFA_val_offset_sf:
		return set_offset(m, reg, EH_RULE_VAL_OFFSET, eh_sleb(c));
	case DW_CFA_register:
		return eh_set_rule(rules, reg, EH_RULE_REGISTER, read_reg(c));
	case DW_CFA_expression:
		return eh_set_rule(rules, reg, EH_RULE_EXPR, skip_expr(m, c));
	case DW_CFA_val_expression:
		return eh_set_rule(rules, reg, EH_RULE_VAL_EXPR, skip_expr(m, c));
	case DW_CFA_undefined:
		return eh_set_rule(rules, reg, EH_RULE_UNDEFINED, 0);
	case DW_CFA_restore_extended:
		return restore(m, reg);
	case DW_CFA_same_value:
		rules->mask &= ~BIT_ULL(reg);
		return;
	case DW_CFA_def_cfa_sf:
		rules->cfa_reg = reg;
		return set_cfa_offset(m, c, scale(m, eh_sleb(c)));
	default:
		return eh_fail(c, -EINVAL);
	}
}

/* Run one instruction. Returns true when the row is complete. */
static __always_inline bool run_op(struct machine *m, struct eh_cursor *c, int *cost)
{
	struct eh_rules *rules = &m->row->rules;
	u8 op = eh_u8(c), operand = op & DW_CFA_OPERAND;

	if (op >= DW_CFA_restore) {
		restore(m, eh_reg_number(c->walk->abi, operand));
		return false;
	}
	if (op >= DW_CFA_offset) {
		set_offset(m, eh_reg_number(c->walk->abi, operand), EH_RULE_OFFSET, eh_uleb(c));
		*cost += EH_COST_OP;
		return false;
	}
	if (op >= DW_CFA_advance_loc)
		return advance(m, operand);
	if (op == DW_CFA_def_cfa_offset) {
		set_cfa_offset(m, c, eh_uleb(c));
		return false;
	}
	if (op == DW_CFA_nop)
		return false;

	*cost += EH_COST_OP;
	switch (op) {
	case DW_CFA_advance_loc1:
		return advance(m, eh_u8(c));
	case DW_CFA_advance_loc2:
		return advance(m, eh_fixed(c, 2));
	case DW_CFA_advance_loc4:
		return advance(m, eh_fixed(c, 4));
	case DW_CFA_set_loc:
		return set_loc(m, c);
	case DW_CFA_def_cfa:
		rules->cfa_reg = read_reg(c);
		set_cfa_offset(m, c, eh_uleb(c));
		break;
	case DW_CFA_def_cfa_offset_sf:
		set_cfa_offset(m, c, scale(m, eh_sleb(c)));
		break;
	case DW_CFA_def_cfa_register:
		rules->cfa_reg = read_reg(c);
		rules->cfa_is_expr = false;
		break;
	case DW_CFA_def_cfa_expression:
		rules->cfa_expr = skip_expr(m, c);
		rules->cfa_is_expr = true;
		break;
	case DW_CFA_remember_state:
		if (m->depth == EH_MAX_REMEMBERED)
			eh_fail(c, -E2BIG);
		else
			*cost += copy_rules(&m->remembered[m->depth++], rules);
		break;
	case DW_CFA_restore_state:
		if (!m->depth)
			eh_fail(c, -EINVAL);
		else
			*cost += copy_rules(rules, &m->remembered[--m->depth]);
		break;
	case DW_CFA_GNU_args_size:
		eh_uleb(c);
		break;
	case DW_CFA_AARCH64_negate_ra_state:
	case DW_CFA_AARCH64_negate_ra_state_with_pc:
		/* Every return address is stripped, signed or not. */
		if (!c->walk->abi->signs_ra)
			eh_fail(c, -EINVAL);
		break;
	default:
		*cost += EH_COST_OP;
		run_register_op(m, c, op);
	}
	return false;
}

/*
 * Most instructions are pushes, pops and short advances. This runs those in
 * the cursor's block with its state in registers, which halves their cost, and
 * leaves the first other one to run_op(). Returns true when the row is complete.
 */
static __always_inline bool run_common(struct machine *m, struct eh_cursor *c, int *cost)
{
	const u8 *first = eh_take(c, 0), *p = first;
	const u8 *last = first + (c->stop - c->addr) - 1;
	const u64 code_align = m->fde->cie.code_align, pc = m->pc, initial = m->initial.mask;
	const s64 data_align = m->fde->cie.data_align;
	const unsigned int nr_regs = c->walk->abi->nr_regs;
	struct eh_rules *rules = &m->row->rules;
	u64 loc = m->row->start, mask = rules->mask;
	bool done = false;

	if (code_align > U8_MAX || data_align != (s8)data_align)
		return false;

	while (p < last) {
		unsigned int op = p[0], next = p[1];

		if (op - DW_CFA_advance_loc <= DW_CFA_OPERAND) {
			u64 to = loc + (op - DW_CFA_advance_loc) * code_align;

			if (to > pc) {
				done = move_to(m, to);
				break;
			}
			loc = to;
			p++;
		} else if (op == DW_CFA_def_cfa_offset && next < 0x80) {
			rules->cfa_offset = next;
			rules->cfa_is_expr = false;
			p += 2;
		} else if (op - DW_CFA_offset < nr_regs && next < 0x80) {
			unsigned int reg = array_index_nospec(op - DW_CFA_offset, nr_regs);

			mask |= BIT_ULL(reg);
			rules->reg[reg] = (struct eh_rule){ EH_RULE_OFFSET, next * data_align };
			p += 2;
		} else if (op - DW_CFA_restore < nr_regs &&
			   !(initial & BIT_ULL(op - DW_CFA_restore))) {
			mask &= ~BIT_ULL(op - DW_CFA_restore);
			p++;
		} else if (op == DW_CFA_nop) {
			p++;
		} else {
			break;
		}
	}
	m->row->start = loc;
	rules->mask = mask;
	c->addr += p - first;
	*cost += (p - first) * EH_COST_OP;
	return done;
}

/* Returns 1 when the row is complete, 0 at the end of @c, or an error. */
static int run(struct machine *m, struct eh_cursor *c)
{
	while (!eh_at_end(c)) {
		int err, cost = EH_COST_SLOW_OP;
		bool done = c->addr < c->stop && run_common(m, c, &cost);

		if (!done && !eh_at_end(c))
			done = run_op(m, c, &cost);
		err = eh_charge(c->walk, cost);
		if (err || done)
			return err ?: c->err ?: 1;
	}
	return c->err;
}

/* Sum up the CIE that has just been run, if all that it did fits. */
static void make_digest(const struct machine *m, struct eh_digest *digest)
{
	const struct eh_rules *rules = &m->row->rules;
	const struct eh_cie *cie = &m->fde->cie;
	s32 ra = eh_has_rule(rules, cie->ra, EH_RULE_OFFSET) ? rules->reg[cie->ra].value : 0;

	if (rules->mask != (ra ? BIT_ULL(cie->ra) : 0) || rules->cfa_is_expr || cie->signal ||
	    m->depth || m->row->start != m->fde->bases.func || m->set_loc)
		return;
	if (cie->code_align != (u8)cie->code_align || cie->data_align != (s8)cie->data_align ||
	    rules->cfa_offset != (u8)rules->cfa_offset || ra != (s8)ra)
		return;

	*digest = (struct eh_digest){
		cie->addr, cie->code_align, cie->data_align, cie->ra, cie->encoding,
		cie->has_data, rules->cfa_reg, rules->cfa_offset, ra,
	};
}

static int run_cie(struct machine *m, struct eh_fde *fde)
{
	struct eh_digest *digest = &fde->insns.walk->object.digest;
	struct eh_rules *rules = &m->row->rules;
	int ret;

	if (likely(fde->cie.digested)) {
		eh_init_rules(rules, digest->cfa_reg, digest->cfa_offset);
		if (digest->ra_offset)
			eh_set_rule(rules, digest->ra, EH_RULE_OFFSET, digest->ra_offset);
		return 0;
	}

	eh_init_rules(rules, EH_REG_NONE, 0);
	ret = run(m, &fde->cie.insns);
	if (!ret)
		make_digest(m, digest);
	return ret;
}

noinline_for_stack int eh_cfi_run(struct eh_fde *fde, u64 pc, struct eh_row *row)
{
	/* Masks say which rules exist, and clearing the rest costs more than a run. */
	struct machine m __uninitialized;
	int ret;

	m.fde = fde;
	m.row = row;
	m.pc = pc;
	m.depth = 0;
	m.set_loc = false;
	m.initial.mask = 0;

	row->start = fde->bases.func;
	row->end = fde->bases.func + fde->size;
	row->origin = fde->addr;
	row->ra = fde->cie.ra;
	row->signal = fde->cie.signal;
	row->stub = EH_AT_UNKNOWN;

	ret = run_cie(&m, fde);
	if (!ret) {
		copy_rules(&m.initial, &row->rules);
		ret = run(&m, &fde->insns);
	}
	return ret < 0 ? ret : 0;
}
