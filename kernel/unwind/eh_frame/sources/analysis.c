// SPDX-License-Identifier: GPL-2.0
/*
 * Making a row by reading the code. A function has to undo its frame before it
 * returns, so any path from an address to a return shows the frame at that address.
 *
 * The danger is a call that never returns, as a path then runs on into other code.
 * As a rule that is the start of the next function, where the frame is empty, and
 * a function does not make calls with an empty frame.
 */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "analysis.h"
#include "paths.h"

/**
 * struct findings - what the paths from an address have shown, if none returns
 * @call_sp: as in &struct eh_path, over all of them. A store to the stack counts as a
 *           call here, as it too needs a frame
 * @calls: one of them has a call
 * @first_call_sp: the stack pointer at the first call that was met; or S32_MIN
 * @saves_lr: the path to that call saves the link register
 * @leaves: one of them ends in something other than a loop
 * @doubted: one was rejected only because a call in it may not return
 * @jumps: the row is that of a path which ends in what may be a tail call
 * @end: the row that is found holds up to here
 */
struct findings {
	s32 call_sp;
	bool calls;
	s32 first_call_sp;
	bool saves_lr;
	bool leaves;
	bool doubted;
	bool jumps;
	u64 end;
};

static s32 pushed_by_call(const struct eh_abi *abi)
{
	return abi->lr == EH_REG_NONE ? abi->word_size : 0;
}

/* The stack pointer, from where it was at the start of the path; or S32_MIN. */
static s32 sp_of(const struct eh_search *s)
{
	struct eh_value sp = eh_effects_reg(&s->effects, s->src->abi->sp);

	return eh_value_is_from(sp, s->src->abi->sp) ? sp.offset : S32_MIN;
}

/* Would @row leave room for a frame at a call that is made with the stack pointer at @sp? */
static bool allows_call(const struct eh_abi *abi, const struct eh_row *row, s32 sp)
{
	if (sp == S32_MIN || row->head.cfa_reg != abi->sp || row->mask & BIT_ULL(EH_COLUMN_CFA))
		return true;
	return (s64)row->head.cfa_offset - sp > pushed_by_call(abi);
}

/* The caller's code does not show that a callee pops its arguments, but sp is then out of step. */
static bool calls_are_aligned(const struct eh_search *s, const struct eh_row *row)
{
	const struct eh_abi *abi = s->src->abi;

	return !abi->decoder->callee_may_pop || row->head.cfa_reg != abi->sp ||
	       !(s->path.call_bits & ~BIT((u32)row->head.cfa_offset % EH_STACK_ALIGNMENT));
}

static void pass_call(struct eh_search *s, struct findings *found, bool returns)
{
	if (!returns) {
		s->path.call_sp = max(s->path.call_sp, sp_of(s));
		found->call_sp = max(found->call_sp, sp_of(s));
		if (sp_of(s) != S32_MIN)
			s->path.call_bits |= BIT((u32)sp_of(s) % EH_STACK_ALIGNMENT);
	}
	if (!found->calls) {
		found->calls = true;
		found->first_call_sp = sp_of(s);
		found->saves_lr = s->effects.stored & BIT_ULL(s->src->abi->lr);
	}
	eh_effects_call(&s->effects);
}

/* A return address comes after a call too. */
static void pass_first_call(struct eh_search *s, struct findings *found, bool prove)
{
	const unsigned int size = s->src->abi->decoder->call_size;

	if (prove)
		eh_search_decode(s, s->ip - size);
	pass_call(s, found, prove && s->insn.flow == EH_FLOW_CALL && s->insn.size == size &&
		  eh_search_call_returns(s, s->ip - size));
}

static bool try_return(struct eh_search *s, struct findings *found, struct eh_row *row)
{
	const unsigned int target = s->insn.flow == EH_FLOW_RETURN ? s->insn.target : EH_REG_OTHER;

	found->jumps = false;
	if (!eh_row_of_return(&s->effects, target, row))
		return false;
	if (allows_call(s->src->abi, row, s->path.call_sp) && calls_are_aligned(s, row))
		return true;
	found->doubted = true;
	return false;
}

/* Does @insn touch anything that a row can depend on? */
static bool changes_row(const struct eh_abi *abi, const struct eh_decoded *insn)
{
	const u32 frame = BIT(abi->sp) | BIT(abi->fp) | (u32)BIT_ULL(abi->lr);
	u64 regs = insn->clobbers & ~BIT(abi->fp);

	for (unsigned int i = 0; i < insn->nr_ops; i++) {
		const struct eh_op *op = &insn->ops[i];

		if (op->kind != EH_OP_STORE)
			regs |= BIT_ULL(op->reg);
		if (op->base == abi->sp && (op->kind == EH_OP_MOVE ||
					    abi->decoder->callee_saved & BIT_ULL(op->reg)))
			return true;
	}
	return regs & frame || insn->flow > EH_FLOW_BRANCH;
}

/* Has the path restored a register just as an epilogue does? */
static bool restores_register(const struct eh_search *s)
{
	const struct eh_abi *abi = s->src->abi;
	const struct eh_decoded *insn = &s->insn;
	const u32 wanted = abi->lr == EH_REG_NONE ? abi->decoder->callee_saved : BIT(abi->lr);

	for (unsigned int i = 0; i < insn->nr_ops; i++) {
		if (insn->ops[i].kind == EH_OP_LOAD && insn->ops[i].base == abi->sp &&
		    wanted & BIT_ULL(insn->ops[i].reg))
			return insn->nr_ops > 1 || abi->lr != EH_REG_NONE;
	}
	return false;
}

/* Was that a push of something other than a register's saved value? */
static bool pushes_argument(const struct eh_search *s, u32 stored_before)
{
	return s->src->abi->lr == EH_REG_NONE && s->insn.nr_ops == 2 &&
	       s->insn.ops[1].kind == EH_OP_STORE && s->effects.stored == stored_before;
}

/* Follow the current path to its end. Returns true if it has made the row. */
static bool follow_to_return(struct eh_search *s, struct findings *found, bool prove,
			     struct eh_row *row)
{
	const struct eh_mapping *text = &s->src->object.image.text;
	const struct eh_decoded *insn = &s->insn;
	bool in_epilogue = false, after_call = s->path.call_sp != S32_MIN && s->path.addr == s->ip;
	enum { NONE_PUSHED, PUSHED, PASSED } arguments = NONE_PUSHED;
	u64 sums = 0;

	for (;;) {
		const u64 addr = s->path.addr;
		const u32 stored = s->effects.stored;
		const s32 sp = sp_of(s);

		eh_search_decode(s, addr);
		if (addr + 1 == found->end && !changes_row(s->src->abi, insn))
			found->end += insn->size;

		switch (insn->flow) {
		case EH_FLOW_PADDING:
			found->doubted |= after_call;
			if (after_call && !prove)
				return false;
			break;
		case EH_FLOW_NEXT:
			eh_effects_add(&s->effects, insn);
			in_epilogue |= restores_register(s);
			if (insn->nr_ops == 1 && insn->ops->kind == EH_OP_STORE &&
			    insn->ops->base == s->src->abi->sp && insn->ops->offset >= 0)
				found->call_sp = max(found->call_sp, sp);
			if (sp_of(s) > sp)
				arguments = NONE_PUSHED;
			else if (pushes_argument(s, stored))
				arguments = PUSHED;
			break;
		case EH_FLOW_CALL:
			pass_call(s, found, prove && eh_search_call_returns(s, addr));
			in_epilogue = false;
			if (arguments == PUSHED)
				arguments = PASSED;
			break;
		case EH_FLOW_JUMP:
			if (!eh_mapping_holds(text, addr + insn->distance))
				goto jumps_away;
			fallthrough;
		case EH_FLOW_BRANCH:
			/* A call that returns has its arguments dropped before the next branch. */
			if (arguments == PASSED || !eh_search_branch(s, false))
				return false;
			if (insn->flow == EH_FLOW_BRANCH)
				arguments = NONE_PUSHED;
			after_call = false;
			continue;
		case EH_FLOW_INDIRECT:
			/* A target that is a sum comes from a table of jumps in the function. */
			if (!(sums & BIT_ULL(insn->target)))
				goto jumps_away;
			fallthrough;
		case EH_FLOW_STOP:
			found->leaves = true;
			return false;
		default:
			found->leaves = true;
			return try_return(s, found, row);
		}
		after_call = insn->flow == EH_FLOW_CALL;
		sums = (sums & ~(u64)insn->clobbers) | (insn->is_sum ? insn->clobbers : 0);
		s->path.addr += insn->size;
	}

jumps_away:
	found->leaves = true;
	if (in_epilogue)
		return try_return(s, found, row);
	if (!found->jumps)
		found->jumps = try_return(s, found, row);
	return false;
}

/* With @prove, a call that leads straight to a return may be made with an empty frame. */
static bool find_return(struct eh_search *s, struct findings *found, bool exact, bool prove,
			struct eh_row *row)
{
	*found = (struct findings){ .call_sp = S32_MIN, .end = s->ip + 1 };
	eh_search_start(s, s->ip);
	if (!exact)
		pass_first_call(s, found, prove);
	do {
		if (follow_to_return(s, found, prove, row))
			return true;
		/* The next path leaves the straight line at some branch. */
		found->end = s->ip + 1;
		found->leaves |= s->first_fork;
	} while (eh_search_back(s));
	return false;
}

/*
 * A whole prologue is the only thing that turns the alignment which a function is
 * entered with into that which it needs for a call, or that saves the link register.
 */
static bool is_whole_frame(const struct eh_search *s, s32 sp)
{
	const struct eh_abi *abi = s->src->abi;

	if (abi->lr != EH_REG_NONE)
		return s->effects.stored & BIT(abi->lr);
	if (sp == S32_MIN)
		return s->effects.stored & BIT(abi->fp);
	return sp < 0 && !((pushed_by_call(abi) - (u32)sp) % EH_STACK_ALIGNMENT);
}

/* Follow the current path to the address that the row is for. Returns whether it got there. */
static bool follow_to_ip(struct eh_search *s, u64 start, int first_left)
{
	const struct eh_decoded *insn = &s->insn;
	bool after_call = false;

	while (s->path.addr != s->ip) {
		const u32 stored = s->effects.stored;
		const u64 addr = s->path.addr;
		const s32 sp = sp_of(s);

		/* Most places that are tried are not the start of a function. */
		if (addr < start || addr > s->ip + EH_MAX_PROLOGUE_SEARCH || sp > 0 ||
		    (!sp && first_left - s->left > EH_MAX_BEFORE_PROLOGUE))
			return false;

		eh_search_decode(s, addr);
		if (after_call && insn->flow == EH_FLOW_PADDING)
			return false;
		after_call = insn->flow == EH_FLOW_CALL;
		if (insn->flow == EH_FLOW_BRANCH || insn->flow == EH_FLOW_JUMP) {
			if (!eh_search_branch(s, insn->distance > 0 &&
					      addr + insn->distance <= s->ip))
				return false;
			continue;
		}
		if (insn->flow == EH_FLOW_CALL) {
			if (!is_whole_frame(s, sp) && (!sp || !eh_search_call_returns(s, addr)))
				return false;
			eh_effects_call(&s->effects);
		} else if (insn->flow != EH_FLOW_NEXT && insn->flow != EH_FLOW_PADDING) {
			return false;
		}
		eh_effects_add(&s->effects, insn);
		/* Bytes from the middle of an instruction often decode as a push. */
		if (!sp && pushes_argument(s, stored) && start % EH_STACK_ALIGNMENT)
			return false;
		s->path.addr += insn->size;
	}
	return true;
}

/* The frame must be whole at the next call. Only a loop that never ends can do without. */
static bool fits_what_follows(const struct eh_search *s, const struct findings *found)
{
	const s32 sp = sp_of(s);

	if (!found->calls)
		return sp && !found->leaves;
	if (s->src->abi->lr != EH_REG_NONE)
		return is_whole_frame(s, sp) != found->saves_lr;
	if (sp == S32_MIN || found->first_call_sp == S32_MIN)
		return s->effects.stored & BIT(s->src->abi->fp);
	return is_whole_frame(s, (u32)sp + found->first_call_sp);
}

static bool try_start(struct eh_search *s, const struct findings *found, u64 start,
		      struct eh_row *row)
{
	const int first_left = s->left;

	eh_search_start(s, start);
	while (!follow_to_ip(s, start, first_left)) {
		if (!eh_search_back(s))
			return false;
	}

	return fits_what_follows(s, found) && eh_row_of_prologue(&s->effects, row);
}

/* A function that never returns still has a prologue. Try the places where it may start. */
static bool find_prologue(struct eh_search *s, const struct findings *found, bool exact,
			  struct eh_row *row)
{
	const struct eh_decoder *decoder = s->src->abi->decoder;
	const u64 first = s->src->object.image.text.start;
	u64 reach = EH_MAX_PROLOGUE_SEARCH, best = 0;

	for (u64 back = exact ? 0 : decoder->alignment; back <= min(reach, s->ip - first) &&
	     !eh_search_is_over(s); back += decoder->alignment) {
		const u64 start = s->ip - back;

		if ((start != first && !decoder->ends_function(eh_search_bytes_before(s, start))) ||
		    !try_start(s, found, start, row))
			continue;
		if (decoder->alignment > 1)
			return true;
		/* That may have been the middle of the prologue, after a byte like a return. */
		if (!best)
			reach = back + EH_MAX_PROLOGUE;
		best = start;
	}
	return best && !eh_search_is_over(s) && try_start(s, found, best, row);
}

static bool find_row(struct eh_search *s, bool exact, struct eh_row *row)
{
	const struct eh_abi *abi = s->src->abi;
	struct findings found;
	bool prove = false;

	while (!find_return(s, &found, exact, prove, row)) {
		if (prove || !found.doubted)
			goto no_return;
		prove = true;
	}
	/* A row that is based on some other register holds only until that is written. */
	if (row->head.cfa_reg == abi->sp && !eh_has_rule(row, row->head.ra, EH_RULE_REGISTER))
		row->end = found.end;
	return true;

no_return:
	if (find_prologue(s, &found, exact, row))
		return true;
	if (eh_search_is_over(s))
		return false;

	/* What is left is a function with no frame, which jumps to another or loops for ever. */
	if (!found.leaves && !found.calls) {
		eh_search_start(s, s->ip);
		return eh_row_of_return(&s->effects, EH_REG_OTHER, row);
	}
	if (!found.jumps)
		return false;
	find_return(s, &found, exact, prove, row);
	return found.jumps && !eh_search_is_over(s) && allows_call(abi, row, found.call_sp);
}

static enum eh_reason analyse(struct eh_source *src, u64 ip, bool exact, struct eh_row *row,
			      struct eh_search *s)
{
	struct eh_reader *reader = src->reader;
	/* One frame must leave something for the frames above it. */
	const int share = (reader->budget - reader->reserve) / 2 / src->abi->decoder->cost;

	row->start = ip;
	row->end = ip + 1;
	eh_search_open(s, src, ip, min(share, EH_MAX_ANALYSED));
	if (find_row(s, exact, row))
		return EH_OK;
	if (eh_may_pass(s->cursor.failed))
		return s->cursor.failed;
	return s->left <= 0 && share < EH_MAX_ANALYSED ? eh_lack_budget(reader) : EH_NO_TABLE;
}

static noinline_for_stack enum eh_reason analyse_on_stack(struct eh_source *src, u64 ip, bool exact,
							  struct eh_row *row)
{
	struct eh_search s __uninitialized;

	return analyse(src, ip, exact, row, &s);
}

enum eh_reason eh_analysis_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row)
{
	if (!src->abi->decoder || !(src->object.image.text.flags & EH_MAP_READ))
		return EH_NO_TABLE;
	if (src->search)
		return analyse(src, ip, exact, row, src->search);
	return analyse_on_stack(src, ip, exact, row);
}
