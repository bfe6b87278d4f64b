// SPDX-License-Identifier: GPL-2.0
/*
 * The call frame instructions (DWARF 5, section 6.4.2). They have no loops or
 * branches, and run once, from the start of the function to the address wanted.
 */
#include <linux/limits.h>
#include <linux/overflow.h>

#include "cfi.h"
#include "checkpoint.h"
#include "fde.h"

/* An operand times the data alignment, or something that is not an s32. */
static __always_inline s64 scale(const struct eh_cfi_machine *m, s64 operand)
{
	s64 offset;

	return check_mul_overflow(operand, m->fde->cie.data_align, &offset) ? S64_MAX : offset;
}

static void set_offset(struct eh_cfi_machine *m, unsigned int reg, enum eh_rule_kind kind,
		       s64 operand)
{
	s64 offset = scale(m, operand);

	eh_set_rule(m->row, reg, offset == (s32)offset ? kind : EH_RULE_UNKNOWN, offset);
}

/*
 * DWARF does not allow half of the CFA's rule to be set after an expression. But
 * real tables do it, and expect the other half to be what it was before.
 */
static __always_inline void set_cfa(struct eh_cfi_machine *m, struct eh_cursor *c, unsigned int reg,
				    s64 offset)
{
	if (offset != (s32)offset)
		eh_fail(c, EH_LIMIT);
	m->row->head.cfa_reg = reg;
	m->row->head.cfa_offset = offset;
	m->row->mask &= ~BIT_ULL(EH_COLUMN_CFA);
}

static void set_expr(struct eh_cfi_machine *m, struct eh_cursor *c, unsigned int column,
		     enum eh_rule_kind kind)
{
	u64 size;

	eh_set_rule(m->row, column, kind, c->addr - m->row->origin);
	size = eh_uleb(c);
	/* The exception to the above: gcc takes "sp + ..." to make sp the CFA's register. */
	if (column == EH_COLUMN_CFA && size) {
		if (eh_u8(c) == DW_OP_breg0 + m->abi->sp)
			m->row->head.cfa_reg = m->abi->sp;
		size--;
	}
	eh_skip(c, size);
}

static void restore(struct eh_cfi_machine *m, unsigned int reg)
{
	if (m->initial.mask & BIT_ULL(reg))
		eh_set_rule(m->row, reg, m->initial.rules[reg].kind, m->initial.rules[reg].value);
	else
		m->row->mask &= ~BIT_ULL(reg);
}

static __always_inline unsigned int read_reg(const struct eh_cfi_machine *m, struct eh_cursor *c)
{
	return eh_reg_number(m->abi, eh_uleb(c));
}

/* These three return true when the row is complete. */
static __always_inline bool move_to(struct eh_cfi_machine *m, u64 loc)
{
	if (loc <= m->pc)
		m->row->start = loc;
	else if (loc < m->row->end)
		m->row->end = loc;
	return loc > m->pc;
}

static __always_inline bool advance(struct eh_cfi_machine *m, u64 delta)
{
	u64 loc;

	return check_mul_overflow(delta, m->fde->cie.code_align, &loc) ||
	       check_add_overflow(loc, m->row->start, &loc) || move_to(m, loc);
}

static bool set_loc(struct eh_cfi_machine *m, struct eh_cursor *c)
{
	u64 loc = eh_pointer(c, m->abi, m->fde->cie.encoding, &m->fde->bases);

	m->moved = true;
	if (loc < m->row->start)
		eh_fail(c, EH_BAD_TABLE);
	return move_to(m, loc);
}

/* The instructions that name a register in their first operand. */
static void run_register_op(struct eh_cfi_machine *m, struct eh_cursor *c, u8 op)
{
	unsigned int reg = read_reg(m, c);

	switch (op) {
	case DW_CFA_def_cfa:
		return set_cfa(m, c, reg, eh_uleb(c));
	case DW_CFA_def_cfa_sf:
		return set_cfa(m, c, reg, scale(m, eh_sleb(c)));
	case DW_CFA_def_cfa_register:
		return set_cfa(m, c, reg, m->row->head.cfa_offset);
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
		return eh_set_rule(m->row, reg, EH_RULE_REGISTER, read_reg(m, c));
	case DW_CFA_expression:
		return set_expr(m, c, reg, EH_RULE_EXPR);
	case DW_CFA_val_expression:
		return set_expr(m, c, reg, EH_RULE_VAL_EXPR);
	case DW_CFA_undefined:
		return eh_set_rule(m->row, reg, EH_RULE_UNDEFINED, 0);
	case DW_CFA_restore_extended:
		return restore(m, reg);
	case DW_CFA_same_value:
		m->row->mask &= ~BIT_ULL(reg);
		return;
	default:
		return eh_fail(c, EH_BAD_TABLE);
	}
}

/* Every return address is stripped of its signature, so whether it has one does not matter. */
static void skip_ra_state(struct eh_cfi_machine *m, struct eh_cursor *c, u8 op)
{
	if (!m->abi->signs_ra)
		eh_fail(c, EH_BAD_TABLE);
	if (op == DW_CFA_AARCH64_set_ra_state) {
		eh_uleb(c);
		eh_sleb(c);
	}
}

/* Run one instruction. Returns true when the row is complete. */
static __always_inline bool run_op(struct eh_cfi_machine *m, struct eh_cursor *c, int *cost)
{
	u8 op = eh_u8(c), operand = op & DW_CFA_OPERAND;

	switch (op) {
	case DW_CFA_advance_loc ... DW_CFA_advance_loc + DW_CFA_OPERAND:
		return advance(m, operand);
	case DW_CFA_advance_loc1:
		return advance(m, eh_u8(c));
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		return advance(m, eh_fixed_slow(c, op == DW_CFA_advance_loc2 ? 2 : 4));
	case DW_CFA_set_loc:
		return set_loc(m, c);
	case DW_CFA_offset ... DW_CFA_offset + DW_CFA_OPERAND:
		set_offset(m, eh_reg_number(m->abi, operand), EH_RULE_OFFSET, eh_uleb(c));
		break;
	case DW_CFA_restore ... DW_CFA_restore + DW_CFA_OPERAND:
		restore(m, eh_reg_number(m->abi, operand));
		break;
	case DW_CFA_def_cfa_offset:
		set_cfa(m, c, m->row->head.cfa_reg, eh_uleb(c));
		break;
	case DW_CFA_def_cfa_offset_sf:
		set_cfa(m, c, m->row->head.cfa_reg, scale(m, eh_sleb(c)));
		break;
	case DW_CFA_def_cfa_expression:
		set_expr(m, c, EH_COLUMN_CFA, EH_RULE_VAL_EXPR);
		break;
	case DW_CFA_remember_state:
		if (m->depth == EH_MAX_REMEMBERED)
			eh_fail(c, EH_LIMIT);
		else
			*cost += eh_copy_rules(&m->remembered[m->depth++], m->row);
		break;
	case DW_CFA_restore_state:
		if (!m->depth)
			eh_fail(c, EH_BAD_TABLE);
		else
			*cost += eh_copy_rules(m->row, &m->remembered[--m->depth]);
		break;
	case DW_CFA_GNU_args_size:
		eh_uleb(c);
		break;
	case DW_CFA_AARCH64_set_ra_state ... DW_CFA_AARCH64_negate_ra_state:
		skip_ra_state(m, c, op);
		break;
	case DW_CFA_nop:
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
static __always_inline bool run_common(struct eh_cfi_machine *m, struct eh_cursor *c, int *cost)
{
	const u8 *first = eh_take(c, 0), *p = first;
	const u8 *last = first + (c->stop - c->addr) - 1;
	const u64 code_align = m->fde->cie.code_align, pc = m->pc, initial = m->initial.mask;
	const s64 data_align = m->fde->cie.data_align;
	const unsigned int nr_regs = m->abi->nr_regs;
	struct eh_row *row = m->row;
	u64 loc = row->start, mask = row->mask;
	bool done = false;

	if (code_align > U8_MAX || data_align != (s8)data_align || mask & BIT_ULL(EH_COLUMN_CFA))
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
			row->head.cfa_offset = next;
			p += 2;
		} else if (op - DW_CFA_offset < nr_regs && next < 0x80) {
			unsigned int reg = array_index_nospec(op - DW_CFA_offset, nr_regs);

			mask |= BIT_ULL(reg);
			row->rules[reg] = (struct eh_rule){
				.kind = EH_RULE_OFFSET, .value = next * data_align,
			};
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
	row->start = loc;
	row->mask = mask;
	c->addr += p - first;
	*cost += (p - first) * EH_COST_OP;
	return done;
}

/* Run to the end of @c, or to its failure. Returns true if the row is complete before that. */
static bool run(struct eh_cfi_machine *m, struct eh_cursor *c)
{
	bool done = false;

	while (!done && !eh_at_end(c) && c->addr < m->pause) {
		int cost = EH_COST_SLOW_OP + EH_COST_OP;
		enum eh_reason reason;

		if (c->addr < c->stop)
			done = run_common(m, c, &cost);
		if (!done && !eh_at_end(c))
			done = run_op(m, c, &cost);
		reason = eh_charge(c->reader, cost);
		if (reason)
			eh_fail(c, reason);
	}
	return done || c->failed;
}

bool eh_cfi_run_until(struct eh_cfi_machine *m, struct eh_cursor *c, u64 until)
{
	m->pause = until;
	return run(m, c) || eh_at_end(c);
}

/* Keep the CIE that has just been run, if all that it did fits. */
static void save_cached_cie(const struct eh_cfi_machine *m, struct eh_cached_cie *cached)
{
	const struct eh_cie *cie = &m->fde->cie;
	const struct eh_row *row = m->row;
	s32 ra = eh_has_rule(row, cie->ra, EH_RULE_OFFSET) ? row->rules[cie->ra].value : 0;

	if (row->mask != (ra ? BIT_ULL(cie->ra) : 0) || cie->signal || m->depth || m->moved ||
	    row->start != m->fde->bases.func)
		return;
	if (cie->code_align != (u8)cie->code_align || cie->data_align != (s8)cie->data_align ||
	    row->head.cfa_offset != (u8)row->head.cfa_offset || ra != (s8)ra)
		return;

	*cached = (struct eh_cached_cie){
		cie->addr, cie->code_align, cie->data_align, cie->ra, cie->encoding,
		cie->has_data, row->head.cfa_reg, row->head.cfa_offset, ra,
	};
}

static bool run_cie(struct eh_cfi_machine *m, struct eh_source *src, struct eh_cie *cie)
{
	struct eh_cached_cie *cached_cie = &src->object->table.cached_cie;

	if (likely(cie->is_cached_cie)) {
		m->row->head.cfa_reg = cached_cie->cfa_reg;
		m->row->head.cfa_offset = cached_cie->cfa_offset;
		if (cached_cie->ra_offset)
			eh_set_rule(m->row, cie->ra, EH_RULE_OFFSET, cached_cie->ra_offset);
		return false;
	}

	if (run(m, &cie->insns))
		return true;
	save_cached_cie(m, cached_cie);
	return false;
}

/*
 * A PLT header that pushes the link register goes on to the dynamic linker,
 * and glibc's tables leave that push out of the CFA. They show it by saving
 * the return address above the CFA, where no function's own frame can be.
 */
static void add_plt_push(const struct eh_abi *abi, struct eh_row *row)
{
	if (abi->plt_push && row->head.kind == EH_ROW_CALL && row->head.ra == abi->lr &&
	    eh_has_rule(row, abi->lr, EH_RULE_OFFSET) &&
	    row->rules[abi->lr].value == abi->word_size && row->head.cfa_reg == abi->sp &&
	    !(row->mask & BIT_ULL(abi->sp)))
		eh_set_rule(row, abi->sp, EH_RULE_VAL_OFFSET, abi->plt_push);
}

enum eh_reason eh_cfi_run(struct eh_source *src, struct eh_fde *fde, u64 pc, struct eh_row *row)
{
	struct eh_cfi_machine *m = src->machine;
	struct eh_cursor *last = &fde->cie.insns;

	m->abi = src->abi;
	m->fde = fde;
	m->row = row;
	m->pc = pc;
	m->pause = U64_MAX;
	m->depth = 0;
	m->moved = false;
	m->initial.mask = 0;

	eh_row_init(row, fde->cie.signal ? EH_ROW_SIGNAL : EH_ROW_CALL, fde->cie.ra, EH_REG_NONE,
		    0);
	row->start = fde->bases.func;
	row->end = fde->bases.func + fde->size;
	row->origin = fde->addr;

	if (!run_cie(m, src, &fde->cie)) {
		eh_copy_rules(&m->initial, row);
		last = &fde->insns;
		if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && src->reader->layout &&
		    unlikely(eh_has_checkpoints(last)))
			eh_run_with_checkpoints(src, m, last);
		else
			run(m, last);
	}

	if (eh_has_rule(row, row->head.ra, EH_RULE_UNDEFINED))
		eh_row_init(row, EH_ROW_OUTERMOST, EH_REG_NONE, EH_REG_NONE, 0);
	add_plt_push(src->abi, row);
	return last->failed;
}
