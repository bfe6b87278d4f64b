// SPDX-License-Identifier: GPL-2.0
/*
 * DWARF expressions (DWARF 5, section 2.5), which are programs for a small stack
 * machine. A branch backwards is refused, so each byte is run at most once.
 */
#include "../sources/encoding.h"
#include "expr.h"

/* Like its cursor, the machine holds its own failure and then yields zeros. */
struct machine {
	const struct eh_abi *abi;
	struct eh_frame *frame;
	struct eh_cursor c;
	unsigned int depth;
	u64 stack[EH_MAX_EXPR_DEPTH];
};

static void push(struct machine *m, u64 val)
{
	if (m->depth == EH_MAX_EXPR_DEPTH)
		eh_fail(&m->c, EH_LIMIT);
	else
		m->stack[m->depth++] = val & m->abi->word_mask;
}

static u64 pick(struct machine *m, unsigned int index)
{
	if (index < m->depth)
		return m->stack[m->depth - 1 - array_index_nospec(index, m->depth)];
	eh_fail(&m->c, EH_BAD_TABLE);
	return 0;
}

static u64 pop(struct machine *m)
{
	u64 val = pick(m, 0);

	if (m->depth)
		m->depth--;
	return val;
}

/* A value is one of the task's words, so its sign bit may be bit 31. */
static s64 as_signed(const struct machine *m, u64 val)
{
	return sign_extend64(val, 8 * m->abi->word_size - 1);
}

static u64 get_reg(struct machine *m, u64 dwarf)
{
	unsigned int reg = eh_reg_number(m->abi, dwarf);
	enum eh_reason reason;
	u64 val = 0;

	if (reg == m->abi->ip && reg != EH_REG_NONE)
		return m->frame->ip;

	reason = eh_reg_get(m->abi, m->c.reader, &m->frame->regs, reg, &val);
	if (reason)
		eh_fail(&m->c, reason);
	return val;
}

static void deref(struct machine *m, unsigned int size)
{
	struct eh_reader *reader = m->c.reader;
	enum eh_reason reason = EH_OK;
	u64 addr = pop(m), val = 0;

	if (!size || size > m->abi->word_size)
		reason = EH_BAD_TABLE;
	reason = m->c.failed ?: reason ?: eh_read_slow(reader, &reader->stack, addr, &val, size);
	if (reason)
		eh_fail(&m->c, reason);
	push(m, val);
}

static void branch(struct machine *m, bool taken)
{
	s16 distance = eh_fixed(&m->c, 2);

	if (taken && distance < 0)
		eh_fail(&m->c, EH_BAD_TABLE);
	else if (taken)
		eh_skip(&m->c, distance);
}

static u64 divide(struct machine *m, u8 op, u64 a, u64 b)
{
	if (!b) {
		eh_fail(&m->c, EH_BAD_TABLE);
		return 0;
	}
	if (op == DW_OP_mod)
		return a % b;
	/* The lowest number over -1 would trap. */
	return as_signed(m, b) == -1 ? -a : (u64)(as_signed(m, a) / as_signed(m, b));
}

static u64 binary(struct machine *m, u8 op)
{
	u64 b = pop(m), a = pop(m);
	s64 sa = as_signed(m, a), sb = as_signed(m, b);

	switch (op) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_div:
	case DW_OP_mod:
		return divide(m, op, a, b);
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return sa >> (b < 64 ? b : 63);
	case DW_OP_eq:
		return sa == sb;
	case DW_OP_ne:
		return sa != sb;
	case DW_OP_ge:
		return sa >= sb;
	case DW_OP_gt:
		return sa > sb;
	case DW_OP_le:
		return sa <= sb;
	case DW_OP_lt:
		return sa < sb;
	}
	eh_fail(&m->c, EH_BAD_TABLE);
	return 0;
}

/* The opcodes go 1u, 1s, 2u, 2s and so on. */
static u64 constant(struct machine *m, u8 op)
{
	unsigned int size = 1 << (op - DW_OP_const1u) / 2;
	u64 val = eh_fixed_slow(&m->c, size);

	return op & 1 ? sign_extend64(val, 8 * size - 1) : val;
}

static void run_op(struct machine *m, u8 op)
{
	static const struct eh_bases none;
	struct eh_cursor *c = &m->c;
	u64 a, b, third;

	switch (op) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(m, op - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_const8s:
		return push(m, constant(m, op));
	case DW_OP_constu:
		return push(m, eh_uleb(c));
	case DW_OP_consts:
		return push(m, eh_sleb(c));
	case DW_OP_addr:
		return push(m, eh_number(c, m->abi, DW_EH_PE_absptr));
	case DW_OP_GNU_encoded_addr:
		return push(m, eh_pointer(c, m->abi, eh_u8(c), &none));

	/* DWARF bars the first two from unwind tables, but libgcc takes them as values. */
	case DW_OP_reg0 ... DW_OP_reg31:
		return push(m, get_reg(m, op - DW_OP_reg0));
	case DW_OP_regx:
		return push(m, get_reg(m, eh_uleb(c)));
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_bregx:
		a = get_reg(m, op == DW_OP_bregx ? eh_uleb(c) : (u64)op - DW_OP_breg0);
		return push(m, a + eh_sleb(c));

	case DW_OP_deref:
		return deref(m, m->abi->word_size);
	case DW_OP_deref_size:
		return deref(m, eh_u8(c));

	case DW_OP_dup:
		return push(m, pick(m, 0));
	case DW_OP_over:
		return push(m, pick(m, 1));
	case DW_OP_pick:
		return push(m, pick(m, eh_u8(c)));
	case DW_OP_drop:
		pop(m);
		return;
	case DW_OP_swap:
		a = pop(m);
		b = pop(m);
		push(m, a);
		return push(m, b);
	case DW_OP_rot:
		a = pop(m);
		b = pop(m);
		third = pop(m);
		push(m, a);
		push(m, third);
		return push(m, b);

	case DW_OP_abs:
		a = pop(m);
		return push(m, as_signed(m, a) < 0 ? -a : a);
	case DW_OP_neg:
		return push(m, -pop(m));
	case DW_OP_not:
		return push(m, ~pop(m));
	case DW_OP_plus_uconst:
		a = pop(m);
		return push(m, a + eh_uleb(c));

	case DW_OP_skip:
		return branch(m, true);
	case DW_OP_bra:
		return branch(m, pop(m));
	case DW_OP_nop:
		return;
	default:
		return push(m, binary(m, op));
	}
}

enum eh_reason eh_expr_eval(const struct eh_abi *abi, struct eh_reader *reader,
			    struct eh_frame *frame, const struct eh_row *row, unsigned int column,
			    u64 *val)
{
	struct machine m __uninitialized;

	m.abi = abi;
	m.frame = frame;
	m.depth = 0;
	eh_cursor_init(&m.c, reader, row->tables, row->origin + row->rules[column].value);
	eh_narrow(&m.c, eh_uleb(&m.c), EH_MAX_EXPR_SIZE);
	if (column != EH_COLUMN_CFA)
		push(&m, *val);

	while (!eh_at_end(&m.c)) {
		enum eh_reason reason = eh_charge(reader, EH_COST_EXPR_OP);

		if (reason)
			return reason;
		run_op(&m, eh_u8(&m.c));
	}

	*val = pop(&m);
	return m.c.failed;
}
