// SPDX-License-Identifier: GPL-2.0
/*
 * Adding up the effects of instructions, and turning them into a row.
 */
#include <linux/overflow.h>

#include "../limits.h"
#include "effects.h"

static const struct eh_value unknown = { .root = EH_ROOT_UNKNOWN };

void eh_effects_init(struct eh_effects *e, const struct eh_abi *abi)
{
	e->abi = abi;
	e->changed = 0;
	e->known = 0;
	e->stored = 0;
	e->moves = 0;
	e->copy = unknown;
	e->top = unknown;
}

static void set_reg(struct eh_effects *e, unsigned int reg, struct eh_value value)
{
	/* What is saved on a realigned stack can still be followed until it is used. */
	if (reg == e->abi->sp && value.root == EH_ROOT_UNKNOWN)
		value = (struct eh_value){ .root = EH_ROOT_MOVED, .inner = ++e->moves };
	if (reg >= EH_REG_OTHER)
		return;
	e->changed |= BIT(reg);
	e->known |= BIT(reg);
	e->values[reg % EH_REG_OTHER] = value;
}

static struct eh_value plus(struct eh_value value, s32 offset)
{
	if (value.loaded) {
		if (value.indirect || value.root == EH_ROOT_MOVED ||
		    value.offset != (s16)value.offset)
			return unknown;
		value = (struct eh_value){
			.root = value.root, .inner = value.offset, .indirect = true,
		};
	}
	if (value.root == EH_ROOT_UNKNOWN ||
	    check_add_overflow(value.offset, offset, &value.offset))
		return unknown;
	return value;
}

static bool same_base(struct eh_value a, struct eh_value b)
{
	return a.root == b.root && a.indirect == b.indirect && a.inner == b.inner &&
	       a.root != EH_ROOT_UNKNOWN;
}

static bool same_place(struct eh_value a, struct eh_value b)
{
	return a.offset == b.offset && same_base(a, b);
}

/* The registers whose first values a caller may need. */
static u32 wanted(const struct eh_abi *abi)
{
	return abi->decoder->callee_saved | (u32)BIT_ULL(abi->lr);
}

/* Is @reg's @value one that an epilogue will want back? */
static bool is_save(const struct eh_effects *e, unsigned int reg, struct eh_value value)
{
	if (!(wanted(e->abi) & BIT_ULL(reg)))
		return false;
	/* After a tail call, the next prologue saves what the last epilogue has loaded. */
	if (value.loaded)
		return !(e->stored & BIT(reg)) || e->saved[reg % EH_REG_OTHER].loaded;
	/* A prologue comes first, so a later store of the same value is only a copy. */
	return eh_value_is_from(value, reg) && !value.offset && !(e->stored & BIT(reg));
}

static void store(struct eh_effects *e, struct eh_value place, unsigned int reg)
{
	const struct eh_abi *abi = e->abi;
	const struct eh_value value = eh_effects_reg(e, reg);

	if (place.root == EH_ROOT_UNKNOWN)
		return;
	if (same_place(place, e->copy))
		e->copy = unknown;
	if (same_place(place, plus(eh_effects_reg(e, abi->sp), 0))) {
		e->top = place;
		e->at_top = value;
	}

	if (place.root == EH_ROOT_MOVED && eh_value_is_from(value, abi->sp) &&
	    !(e->stored & BIT(abi->sp)))
		reg = abi->sp;
	else if (!is_save(e, reg, value))
		return;
	e->stored |= BIT(reg);
	e->places[reg % EH_REG_OTHER] = place;
	e->saved[reg % EH_REG_OTHER] = value;
}

/* What @place holds, if it is loaded into @target. */
static struct eh_value load(const struct eh_effects *e, struct eh_value place, unsigned int target)
{
	const struct eh_abi *abi = e->abi;
	unsigned int reg;

	if (place.root == EH_ROOT_UNKNOWN)
		return unknown;
	if (same_place(place, e->top))
		return e->at_top;
	if (same_place(place, e->copy))
		return e->at_copy;
	eh_for_each_reg(reg, e->stored & (BIT_ULL(target) | BIT(abi->sp))) {
		if (same_place(place, e->places[reg % EH_REG_OTHER]))
			return e->saved[reg % EH_REG_OTHER];
	}

	/* Other memory may have been written by then, and so may the stack below its pointer. */
	if (place.root != abi->fp && !same_base(place, plus(eh_effects_reg(e, abi->sp), 0)))
		return unknown;
	if (place.root == EH_ROOT_MOVED ||
	    (eh_value_is_from(place, abi->sp) && place.offset < -abi->record_slack / 2))
		return unknown;
	place.loaded = true;
	return place;
}

static void copy(struct eh_effects *e, struct eh_value to, struct eh_value from)
{
	e->at_top = load(e, from, EH_REG_OTHER);
	if (e->copy.root == EH_ROOT_UNKNOWN) {
		e->copy = to;
		e->at_copy = e->at_top;
	}
}

static struct eh_value sum(const struct eh_effects *e, const struct eh_op *op, struct eh_value base)
{
	struct eh_value other = eh_effects_reg(e, op->offset);

	if (!eh_value_is_from(other, EH_REG_OTHER))
		return unknown;
	return plus(base, op->kind == EH_OP_ADD ? other.offset : -(u32)other.offset);
}

static void clobber(struct eh_effects *e, u32 regs)
{
	e->changed |= regs;
	e->known &= ~regs;
	if (regs & BIT(e->abi->sp))
		set_reg(e, e->abi->sp, unknown);
}

void eh_effects_add(struct eh_effects *e, const struct eh_decoded *insn)
{
	for (const struct eh_op *op = insn->ops; op != insn->ops + insn->nr_ops; op++) {
		struct eh_value base = { .root = EH_REG_OTHER };

		if (op->base != EH_REG_OTHER)
			base = eh_effects_reg(e, op->base);
		if (op->kind == EH_OP_MOVE)
			set_reg(e, op->reg, op->offset ? plus(base, op->offset) : base);
		else if (op->kind == EH_OP_LOAD)
			set_reg(e, op->reg, load(e, plus(base, op->offset), op->reg));
		else if (op->kind == EH_OP_STORE)
			store(e, plus(base, op->offset), op->reg);
		else if (op->kind == EH_OP_COPY)
			copy(e, e->top, plus(base, op->offset));
		else
			set_reg(e, op->reg, sum(e, op, base));
	}
	clobber(e, insn->clobbers);
}

void eh_effects_call(struct eh_effects *e)
{
	clobber(e, ~(e->abi->decoder->callee_saved | BIT(e->abi->sp)));
	e->top = unknown;
}

bool eh_effects_undo_record(struct eh_effects *e)
{
	const struct eh_abi *abi = e->abi;
	struct eh_value record, ra;

	if (!(e->stored & BIT(abi->fp)) || abi->lr != EH_REG_NONE)
		return false;
	record = eh_effects_reg(e, abi->fp);
	if (!same_place(record, e->places[abi->fp % EH_REG_OTHER]) || record.loaded)
		return false;
	ra = load(e, plus(record, abi->word_size), EH_REG_OTHER);
	if (!ra.loaded)
		return false;
	ra.loaded = false;
	if (!eh_value_is_from(ra, abi->sp) || ra.offset < 0)
		return false;
	set_reg(e, abi->fp, e->saved[abi->fp % EH_REG_OTHER]);
	set_reg(e, abi->sp, ra);
	e->top = unknown;
	return true;
}

void eh_effects_save(const struct eh_effects *e, struct eh_summary *summary)
{
	summary->sp = eh_effects_reg(e, e->abi->sp);
	summary->fp = eh_effects_reg(e, e->abi->fp);
	summary->lr = eh_effects_reg(e, e->abi->lr);
	summary->changed = e->changed;
	summary->stored = e->stored;
}

void eh_effects_restore(struct eh_effects *e, const struct eh_summary *summary)
{
	e->changed = summary->changed;
	e->known = 0;
	e->stored = summary->stored;
	e->copy = unknown;
	e->top = unknown;
	set_reg(e, e->abi->sp, summary->sp);
	set_reg(e, e->abi->fp, summary->fp);
	set_reg(e, e->abi->lr, summary->lr);
}

static void start_row(const struct eh_abi *abi, struct eh_row *row, unsigned int reg, s32 offset)
{
	eh_row_init(row, EH_ROW_GUESS, eh_usual_ra(abi), reg, offset);
	row->head.method = EH_BY_ANALYSIS;
}

/*
 * Give @reg the rule for @value. Returns false if there is no such rule. A leaf of
 * Go's for arm64 does not load its caller's frame pointer, but works it out from sp.
 */
static bool set_rule(struct eh_row *row, unsigned int reg, struct eh_value value,
		     struct eh_value cfa)
{
	s32 offset;

	if (value.root >= EH_REG_OTHER)
		return false;
	if (value.loaded && same_base(value, cfa) &&
	    !check_sub_overflow(value.offset, cfa.offset, &offset))
		eh_set_rule(row, reg, EH_RULE_OFFSET, offset);
	else if (value.loaded && !value.indirect)
		eh_set_based_rule(row, reg, EH_RULE_BASED, value.root, value.offset);
	else if (!value.loaded && value.offset && same_base(value, cfa) &&
		 !check_sub_overflow(value.offset, cfa.offset, &offset))
		eh_set_rule(row, reg, EH_RULE_VAL_OFFSET, offset);
	else if (!eh_value_is_from(value, value.root) || value.offset)
		return false;
	else if (value.root != reg)
		eh_set_rule(row, reg, EH_RULE_REGISTER, value.root);
	return true;
}

/*
 * Compilers save registers side by side. A load from elsewhere is a result, in code
 * that has no callee-saved registers, and would only keep the row from being packed.
 */
static bool is_among_saves(const struct eh_abi *abi, struct eh_value value, struct eh_value ra)
{
	const s64 reach = EH_NR_SLOTS * abi->word_size, distance = (s64)value.offset - ra.offset;

	if (!value.loaded || !ra.loaded)
		return value.loaded;
	return same_base(value, ra) && distance >= -reach &&
	       distance < (abi->record_floats ? reach - abi->word_size : 0);
}

bool eh_row_of_return(struct eh_effects *e, unsigned int target, struct eh_row *row)
{
	const struct eh_abi *abi = e->abi;
	struct eh_value cfa = plus(eh_effects_reg(e, abi->sp), 0), ra;
	bool loses_sp = false;
	unsigned int reg;

	if (abi->lr == EH_REG_NONE) {
		ra = load(e, cfa, EH_REG_OTHER);
		cfa = plus(cfa, abi->word_size);
	} else {
		ra = eh_effects_reg(e, target == EH_REG_OTHER ? abi->lr : target);
		loses_sp = cfa.root >= EH_REG_OTHER;
		/* The link register shows the caller, however many arguments are dropped. */
		if (loses_sp && eh_value_is_from(ra, abi->lr) &&
		    eh_value_is_from(eh_effects_reg(e, abi->fp), abi->fp))
			cfa = (struct eh_value){ .root = abi->sp };
	}
	/*
	 * A function that drops its arguments leaves sp further up than its caller had it.
	 * But one that has moved its return address into its caller's frame leaves sp right.
	 */
	if (ra.loaded && (abi->lr == EH_REG_NONE || loses_sp) &&
	    !(same_base(ra, cfa) && ra.offset >= cfa.offset)) {
		cfa = ra;
		cfa.loaded = false;
		cfa = plus(cfa, abi->word_size);
	}
	if (cfa.root >= EH_REG_OTHER || (eh_value_is_from(cfa, abi->sp) && cfa.offset < 0) ||
	    cfa.offset > EH_MAX_RISE)
		return false;

	start_row(abi, row, cfa.root, cfa.offset);
	if (cfa.indirect)
		eh_set_based_rule(row, EH_COLUMN_CFA, EH_RULE_BASED, cfa.root, cfa.inner);
	if (loses_sp)
		row->lost = BIT_ULL(abi->sp);
	eh_for_each_reg(reg, abi->decoder->callee_saved & e->known) {
		if (reg == abi->fp || is_among_saves(abi, e->values[reg], ra))
			set_rule(row, reg, e->values[reg], cfa);
	}
	if (!ra.loaded && (ra.root == abi->sp || ra.offset))
		return false;
	return set_rule(row, row->head.ra, ra, cfa);
}

/* Has a prologue saved @reg in its frame? */
static bool is_in_frame(const struct eh_effects *e, unsigned int reg)
{
	const struct eh_value place = e->places[reg % EH_REG_OTHER];

	return e->stored & BIT_ULL(reg) && eh_value_is_from(place, e->abi->sp) &&
	       !e->saved[reg % EH_REG_OTHER].loaded && place.offset < 0 &&
	       place.offset >= -EH_MAX_RISE;
}

bool eh_row_of_prologue(const struct eh_effects *e, struct eh_row *row)
{
	const struct eh_abi *abi = e->abi;
	const s32 pushed = eh_pushed_by_call(abi);
	unsigned int base = abi->sp, reg;
	struct eh_value value = eh_effects_reg(e, base);

	if (!eh_value_is_from(value, abi->sp)) {
		base = abi->fp;
		value = eh_effects_reg(e, base);
	}
	if (!eh_value_is_from(value, abi->sp) || value.offset > 0 || value.offset < -EH_MAX_RISE ||
	    (e->changed & BIT_ULL(abi->lr) && !is_in_frame(e, abi->lr)))
		return false;

	start_row(abi, row, base, pushed - value.offset);
	if (pushed)
		eh_set_rule(row, row->head.ra, EH_RULE_OFFSET, -pushed);
	eh_for_each_reg(reg, e->stored & wanted(abi)) {
		if (is_in_frame(e, reg))
			eh_set_rule(row, reg, EH_RULE_OFFSET,
				    e->places[reg % EH_REG_OTHER].offset - pushed);
	}
	return true;
}
