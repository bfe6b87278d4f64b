// SPDX-License-Identifier: GPL-2.0
/*
 * Tables that hold only at calls. Clang 14 describes an arm64 or RISC-V prologue once it
 * is over, and an epilogue not at all. So the code can move the register that a row's CFA
 * is based on, with no new row. This brings the row up to date, from those instructions.
 */
#include <linux/minmax.h>
#include <linux/unwind_eh_frame_decoder.h>

#include "stub.h"

static enum eh_reason decode_at(struct eh_source *source, u64 addr, struct eh_decoded *insn)
{
	const struct eh_decoder *decoder = source->abi->decoder;
	enum eh_reason reason;
	u64 code = 0;

	reason = eh_charge(source->reader, decoder->cost) ?: eh_stub_read(source, addr, &code);
	*insn = (struct eh_decoded){};
	decoder->decode((const u8 *)&code, sizeof(code), insn);
	return reason;
}

static bool writes(const struct eh_decoded *insn, unsigned int reg)
{
	for (unsigned int i = 0; i < insn->nr_ops; i++) {
		if (insn->ops[i].kind != EH_OP_STORE && insn->ops[i].reg == reg)
			return true;
	}
	return insn->clobbers & BIT_ULL(reg);
}

/* Returns false if @op leaves no way to the CFA. */
static bool apply_op(const struct eh_abi *abi, const struct eh_op *op, bool in_prologue,
		     struct eh_row *row)
{
	struct eh_row_head *head = &row->head;
	const bool on_stack = op->base == abi->sp;

	if (op->kind == EH_OP_STORE) {
		if (in_prologue && on_stack && !(row->mask & BIT_ULL(op->reg)) &&
		    (abi->decoder->callee_saved | BIT_ULL(abi->lr)) & BIT_ULL(op->reg))
			eh_set_rule(row, op->reg, EH_RULE_OFFSET,
				    (u32)op->offset - head->cfa_offset);
		return true;
	}
	/* The slot that the frame pointer is restored from shows where the CFA is. */
	if (op->kind == EH_OP_LOAD && on_stack && op->reg == head->cfa_reg &&
	    eh_has_rule(row, op->reg, EH_RULE_OFFSET)) {
		head->cfa_reg = abi->sp;
		head->cfa_offset = (u32)op->offset - row->rules[op->reg].value;
	}
	if (op->reg != head->cfa_reg)
		return true;
	head->cfa_offset = (u32)head->cfa_offset - op->offset;
	return op->kind == EH_OP_MOVE && op->base == op->reg;
}

/* Apply the instructions from @addr up to @ip, which follow one another. */
static enum eh_reason catch_up(struct eh_source *source, u64 addr, u64 ip, struct eh_row *row)
{
	const struct eh_abi *abi = source->abi;
	const bool in_prologue = !(row->mask & BIT_ULL(abi->lr));
	struct eh_decoded insn;
	unsigned int reg;

	for (; addr < ip; addr += insn.size) {
		enum eh_reason reason = decode_at(source, addr, &insn);

		for (unsigned int i = 0; !reason && i < insn.nr_ops; i++) {
			if (!apply_op(abi, &insn.ops[i], in_prologue, row))
				reason = EH_BAD_TABLE;
		}
		if (reason || insn.clobbers & BIT_ULL(row->head.cfa_reg))
			return reason ?: EH_BAD_TABLE;
	}
	/* What the stack pointer has passed is back in its register. */
	eh_for_each_reg(reg, row->head.cfa_reg == abi->sp ? row->mask : 0) {
		if (row->rules[reg].kind == EH_RULE_OFFSET &&
		    row->rules[reg].value < -(s64)row->head.cfa_offset)
			row->mask &= ~BIT_ULL(reg);
	}
	row->start = ip;
	row->end = ip + 1;
	return EH_OK;
}

enum eh_reason eh_update_late_row(struct eh_source *source, u64 ip, u64 start, struct eh_row *row)
{
	const u64 first = ip - ip % EH_MAX_CALL_SEARCH;
	u64 addr = max(start, first - EH_MAX_LATE_ROW), moved = 0;
	struct eh_decoded insn;

	/* Only the row from before a prologue, and the one that runs on to the end, can be late. */
	if (row->head.kind != EH_ROW_CALL || row->mask & BIT_ULL(EH_COLUMN_CFA) ||
	    (row->mask & BIT_ULL(row->head.ra) && !row->is_last))
		return EH_OK;

	/* The row is cached for a range, which must hold no address that needs an update. */
	row->start = max(row->start, first);
	row->end = min(row->end, first + EH_MAX_CALL_SEARCH);
	addr = eh_stub_insn_start(source, start, addr);
	for (; addr < row->end; addr += insn.size) {
		const enum eh_reason reason = decode_at(source, addr, &insn);
		const u64 next = addr + insn.size;

		/* Code that cannot be read says nothing against its table. */
		if (reason)
			return reason == EH_UNREADABLE ? EH_OK : reason;
		if (moved && next > ip)
			return catch_up(source, moved, ip, row);
		if (!moved && writes(&insn, row->head.cfa_reg))
			moved = addr;
		if (moved && addr >= ip) {
			row->end = min(row->end, next);
			break;
		}
		if (moved && (insn.flow < EH_FLOW_NEXT || insn.flow > EH_FLOW_BRANCH)) {
			moved = 0;
			row->start = max(row->start, next);
		}
	}
	return EH_OK;
}
