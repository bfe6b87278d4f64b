// SPDX-License-Identifier: GPL-2.0
/*
 * Making a row by reading the code. A function has to undo its frame before it
 * returns, so any path from an address to a return shows the frame at that address.
 *
 * The danger is a call that never returns, as a path then runs on into other code.
 * Often that is the start of the next function, where the frame is empty, and a
 * function does not make calls with an empty frame. But it can be the cold part of
 * any function. So a row is certain only if each call on its path is shown to return,
 * or if the path from the function's start gives the same frame. The walk asks more
 * of the caller that any other row leads to.
 */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "analysis.h"
#include "callee.h"

/* Would @row leave room for a frame at a call that is made with the stack pointer at @sp? */
static bool allows_call(const struct eh_abi *abi, const struct eh_row *row, s32 sp)
{
	if (sp == S32_MIN || row->head.cfa_reg != abi->sp || row->mask & BIT_ULL(EH_COLUMN_CFA))
		return true;
	return (s64)row->head.cfa_offset - sp > eh_pushed_by_call(abi);
}

/* The caller's code does not show that a callee pops its arguments, but sp is then out of step. */
static bool calls_are_aligned(const struct eh_search *s, const struct eh_row *row)
{
	const struct eh_abi *abi = s->src->abi;

	return !abi->decoder->callee_may_pop || row->head.cfa_reg != abi->sp ||
	       !(s->path.call_bits & ~BIT((u32)row->head.cfa_offset % EH_STACK_ALIGNMENT));
}

static void pass_call(struct eh_search *s, struct eh_findings *found, u64 addr, bool returns)
{
	if (!returns) {
		s->path.call_sp = max(s->path.call_sp, eh_search_sp(s));
		found->call_sp = max(found->call_sp, eh_search_sp(s));
		if (eh_search_sp(s) != S32_MIN)
			s->path.call_bits |= BIT((u32)eh_search_sp(s) % EH_STACK_ALIGNMENT);
	}
	if (!found->ahead.calls) {
		found->ahead.calls = true;
		found->ahead.call_sp = eh_search_sp(s);
		found->ahead.saves_lr = s->effects.stored & BIT_ULL(s->src->abi->lr);
	}
	eh_search_call(s, addr);
}

/* A return address comes after a call too. */
static void pass_first_call(struct eh_search *s, struct eh_findings *found)
{
	const u64 call = eh_search_decode_call(s, s->ip);

	pass_call(s, found, call, found->proves && eh_search_call_returns(s, call));
}

static bool try_return(struct eh_search *s, struct eh_findings *found, struct eh_row *row)
{
	const unsigned int target = s->insn.flow == EH_FLOW_RETURN ? s->insn.target : EH_REG_OTHER;

	found->jumps = false;
	/* Code that puts one stack pointer away and takes another returns on another stack. */
	if (!eh_row_of_return(&s->effects, target, row) ||
	    (s->path.leaks_sp && eh_has_foreign_base(s->src->abi, row)))
		return false;
	row->witness = s->path.addr + s->insn.size - EH_WITNESS_SIZE;
	if (allows_call(s->src->abi, row, s->path.call_sp) && calls_are_aligned(s, row))
		return true;
	found->doubted = true;
	return false;
}

static u64 written_by(const struct eh_decoded *insn)
{
	u64 regs = insn->clobbers;

	for (unsigned int i = 0; i < insn->nr_ops; i++)
		regs |= insn->ops[i].kind == EH_OP_STORE ? 0 : BIT_ULL(insn->ops[i].reg);
	return regs;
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
		if (op->base == abi->fp && op->kind == EH_OP_STORE &&
		    abi->decoder->callee_saved & BIT_ULL(op->reg))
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

/* Does @s->insn store the stack pointer somewhere other than on the stack? */
static bool leaks_sp(const struct eh_search *s)
{
	const struct eh_abi *abi = s->src->abi;
	const struct eh_value sp = eh_effects_reg(&s->effects, abi->sp);

	for (const struct eh_op *op = s->insn.ops; op != s->insn.ops + s->insn.nr_ops; op++) {
		if (op->kind == EH_OP_STORE && op->base != abi->sp && op->base != abi->fp) {
			const struct eh_value value = eh_effects_reg(&s->effects, op->reg);

			if (eh_value_is_from(value, sp.root) && value.offset == sp.offset)
				return true;
		}
	}
	return false;
}

/*
 * Where functions have frame records at their calls, a path that gets to a call with no
 * prologue has shown that the record is there. Only a thunk calls with none, and it is short.
 */
static bool may_stop(const struct eh_search *s, const struct eh_findings *found, int left_at_call)
{
	const struct eh_abi *abi = s->src->abi;
	const struct eh_value fp = eh_effects_reg(&s->effects, abi->fp);

	return (s->insn.flow == EH_FLOW_CALL ||
		(found->ahead.calls && left_at_call - s->left > EH_MAX_THUNK)) &&
	       eh_value_is_from(fp, abi->fp) && !fp.offset &&
	       !(s->effects.stored & (BIT(abi->fp) | BIT_ULL(abi->lr)));
}

static void leave_unread(struct eh_row *row)
{
	eh_row_none(row, EH_BY_FRAME_POINTER, EH_NO_TABLE);
	row->head.frame_size = EH_UNREAD;
	row->witness = row->start;
}

/* As a rule a branch leads to a cold part. In a long run with no call, it leads past a loop. */
static bool skips_ahead(const struct eh_search *s, int left_at_call)
{
	return s->insn.distance > 0 && left_at_call - s->left > EH_LONG_RUN;
}

/*
 * A long function cannot be read to its end in one walk. But the path may get to an address
 * whose row is known, with the frame as it was. Returns true if that is now @row.
 */
static bool join(struct eh_search *s, struct eh_findings *found, bool exact, struct eh_row *row)
{
	const struct eh_abi *abi = s->src->abi;
	const struct eh_value fp = eh_effects_reg(&s->effects, abi->fp);
	u32 changed = s->effects.changed & abi->decoder->callee_saved;
	struct eh_row_head *head = &row->head;
	unsigned int reg;

	/* Most rows hold for several instructions, so it is enough to ask now and then. */
	if (exact && s->insn.flow == EH_FLOW_NEXT && s->left % EH_JOIN_STRIDE)
		return false;
	eh_debit(s->src->reader, EH_COST_JOIN);
	if (eh_search_sp(s) || !s->src->find_known(s->src, s->path.addr, exact, row))
		return false;
	found->jumps = false;
	if (eh_value_is_from(fp, abi->fp) && !fp.offset)
		changed &= ~BIT(abi->fp);
	if (changed & BIT(head->cfa_reg))
		return false;
	/* Generated code often saves no register, and then only a load can be a restore. */
	eh_for_each_reg(reg, changed & ~head->slots_mask) {
		if (reg == abi->fp || eh_effects_reg(&s->effects, reg).loaded)
			return false;
	}
	/* What the path has saved is not yet in its slot. Anything lower is only spilled. */
	eh_for_each_reg(reg, s->effects.stored) {
		const struct eh_value place = s->effects.places[reg % EH_REG_OTHER];

		if (eh_value_is_from(place, head->cfa_reg) &&
		    place.offset >= head->cfa_offset + eh_first_slot(head))
			return false;
	}
	head->is_likely |= found->ahead.calls;
	return true;
}

/* Follow the current path to its end. Returns true if it has made the row. */
static bool follow_to_return(struct eh_search *s, struct eh_findings *found, struct eh_row *row)
{
	const struct eh_mapping *text = &s->src->object->image.text;
	const struct eh_decoded *insn = &s->insn;
	struct eh_leg *leg = &found->leg;

	for (;;) {
		const u64 addr = s->path.addr;
		const u32 stored = s->effects.stored;
		const s32 sp = eh_search_sp(s);

		if (eh_search_pause(s))
			return false;
		eh_debit(s->src->reader, EH_COST_FOLLOW);
		eh_search_decode(s, addr);
		if (s->src->find_known && addr != s->ip && join(s, found, !leg->after_call, row))
			return true;
		if (addr + 1 == found->end && !changes_row(s->src->abi, insn)) {
			found->end += insn->size;
			found->written |= written_by(insn);
		}
		if (s->src->trusts_records && may_stop(s, found, leg->left_at_call)) {
			leave_unread(row);
			return true;
		}

		switch (insn->flow) {
		case EH_FLOW_PADDING:
			found->doubted |= leg->after_call;
			if (leg->after_call && !found->proves)
				return false;
			break;
		case EH_FLOW_NEXT:
			s->path.leaks_sp |= leaks_sp(s);
			eh_effects_add(&s->effects, insn);
			if (!s->path.nr_calls && eh_effects_undo_record(&s->effects))
				return try_return(s, found, row);
			leg->in_epilogue |= restores_register(s);
			if (insn->nr_ops == 1 && insn->ops->kind == EH_OP_STORE &&
			    insn->ops->base == s->src->abi->sp && insn->ops->offset >= 0)
				found->call_sp = max(found->call_sp, sp);
			if (eh_search_sp(s) > sp)
				leg->arguments = EH_NONE_PUSHED;
			else if (eh_search_pushes_argument(s, stored))
				leg->arguments = EH_PUSHED;
			break;
		case EH_FLOW_CALL:
			pass_call(s, found, addr, found->proves && eh_search_call_returns(s, addr));
			leg->in_epilogue = false;
			leg->left_at_call = s->left;
			if (leg->arguments == EH_PUSHED)
				leg->arguments = EH_PASSED;
			break;
		case EH_FLOW_JUMP:
			if (!eh_mapping_holds(text, addr + insn->distance))
				goto jumps_away;
			fallthrough;
		case EH_FLOW_BRANCH:
			/* A call that returns has its arguments dropped before the next branch. */
			if (leg->arguments == EH_PASSED ||
			    !eh_search_branch(s, skips_ahead(s, leg->left_at_call)))
				return false;
			if (insn->flow == EH_FLOW_BRANCH)
				leg->arguments = EH_NONE_PUSHED;
			leg->after_call = false;
			leg->after_jump = insn->flow == EH_FLOW_JUMP;
			continue;
		case EH_FLOW_INDIRECT:
			/* A target that is a sum comes from a table of jumps in the function. */
			if (!(leg->sums & BIT_ULL(insn->target)))
				goto jumps_away;
			fallthrough;
		case EH_FLOW_UNKNOWN:
		case EH_FLOW_TRAP:
		case EH_FLOW_SWITCH:
			found->unknown |= insn->flow == EH_FLOW_UNKNOWN;
			found->ahead.leaves = true;
			return false;
		case EH_FLOW_TAIL_CALL:
			/* A computed goto can have this form too, but nothing jumps to one. */
			if (sp <= 0 && !leg->after_jump)
				goto jumps_away;
			fallthrough;
		default:
			found->ahead.leaves = true;
			return try_return(s, found, row);
		}
		leg->after_jump &= !insn->nr_ops && !insn->clobbers;
		leg->after_call = insn->flow == EH_FLOW_CALL;
		leg->sums &= ~(u64)insn->clobbers;
		leg->sums |= insn->is_sum ? insn->clobbers : 0;
		s->path.addr += insn->size;
	}

jumps_away:
	found->ahead.leaves = true;
	if (leg->in_epilogue) {
		found->in_epilogue = try_return(s, found, row);
		return found->in_epilogue;
	}
	s->src->jumps_away = true;
	if (!found->jumps)
		found->jumps = try_return(s, found, row);
	return false;
}

static void begin_leg(const struct eh_search *s, struct eh_findings *found)
{
	found->leg = (struct eh_leg){
		.after_call = s->path.call_sp != S32_MIN && s->path.addr == s->ip,
		.left_at_call = s->left,
	};
}

static void begin_paths(struct eh_search *s, struct eh_findings *found, bool exact, bool prove)
{
	*found = (struct eh_findings){ .call_sp = S32_MIN, .end = s->ip + 1, .proves = prove };
	eh_search_start(s, s->ip);
	if (!exact)
		pass_first_call(s, found);
	begin_leg(s, found);
}

/* Follow the current path, and then the others, until one has made the row. */
static bool find_return(struct eh_search *s, struct eh_findings *found, struct eh_row *row)
{
	while (!follow_to_return(s, found, row)) {
		/* The next path leaves the straight line at some branch. */
		found->end = s->ip + 1;
		if (s->is_paused)
			return false;
		found->ahead.leaves |= s->first_fork;
		if (!eh_search_back(s))
			return false;
		begin_leg(s, found);
	}
	return true;
}

/*
 * How far can the current path be trusted to have stayed in one function? Only its first
 * @count calls matter. This ends the path.
 */
static enum eh_row_kind judge_calls(struct eh_search *s, unsigned int count)
{
	const unsigned int before_leap = s->path.calls_before_leap;

	for (unsigned int i = 0; i < count; i++) {
		const bool by_pointer = i < EH_MAX_PATH_CALLS && s->callees[i] == EH_ANY_CALLEE;

		/* Hardly any function that never returns is called by a pointer. */
		if (by_pointer && i >= before_leap)
			continue;
		/* JITs keep no cold parts aside, so a proof that a call returns would not pay. */
		if (eh_search_is_generated(s))
			return EH_ROW_LIKELY;
		if (by_pointer || i == EH_MAX_PATH_CALLS ||
		    !eh_callee_returns(s, s->ip + s->callees[i]))
			return i < before_leap ? EH_ROW_DOUBTFUL : EH_ROW_LIKELY;
	}
	return EH_ROW_GUESS;
}

/*
 * The same for a path from a prologue, which may really be from the middle of a function.
 * The call that a return address follows is in its function, whether or not it returns.
 */
static enum eh_row_kind judge_prologue(struct eh_search *s, bool exact)
{
	const unsigned int count = s->path.nr_calls;

	s->path.calls_before_leap = 0;
	if (eh_starts_generated_function(s, s->start))
		return EH_ROW_LIKELY;
	if (s->path.odd_start ||
	    judge_calls(s, count - (!exact && count && count <= EH_MAX_PATH_CALLS)) != EH_ROW_GUESS)
		return EH_ROW_DOUBTFUL;
	return EH_ROW_LIKELY;
}

/* @row is from a path to a return. Say how certain it is. */
static void judge_row(struct eh_search *s, struct eh_findings *found, bool exact,
		      struct eh_row *row)
{
	const struct eh_abi *abi = s->src->abi;

	if (eh_has_foreign_base(abi, row)) {
		if (!(row->mask & BIT_ULL(EH_COLUMN_CFA)) &&
		    !(found->written & BIT_ULL(row->head.cfa_reg)) &&
		    eh_has_rule(row, row->head.ra, EH_RULE_OFFSET))
			row->end = found->end;
		row->head.kind = EH_ROW_DOUBTFUL;
		return;
	}
	/* A row that is based on some other register holds only until that is written. */
	if (!eh_has_rule(row, row->head.ra, EH_RULE_REGISTER))
		row->end = found->end;
	/* Such a row is wrong only where the frame pointer is. */
	if (row->head.cfa_reg == abi->fp)
		return;
	row->head.kind = judge_calls(s, s->path.nr_calls);
	if (row->head.kind == EH_ROW_GUESS) {
		row->head.kind = found->in_epilogue ? EH_ROW_LIKELY : EH_ROW_GUESS;
		return;
	}

	/* The path from the prologue can have run on as well, into a frame of the same size. */
	eh_prologue_begin(s, &found->prologue, exact);
	if (eh_search_is_generated(s) || !eh_prologue_find(s, &found->prologue, &found->ahead))
		return;
	if (eh_search_sp(s) == eh_pushed_by_call(abi) - row->head.cfa_offset)
		row->head.kind = row->head.kind == EH_ROW_LIKELY ? EH_ROW_GUESS : EH_ROW_LIKELY;
	else
		row->head.kind = EH_ROW_DOUBTFUL;
}

/* Traps fill the gaps between functions and none within one. So is @row right, from the last? */
static bool fits_padded_function(struct eh_search *s, const struct eh_row *row)
{
	for (u64 start = s->ip - s->ip % EH_FUNCTION_ALIGNMENT;
	     s->ip - start <= EH_MAX_PROLOGUE_SEARCH && !eh_search_is_over(s);
	     start -= EH_FUNCTION_ALIGNMENT) {
		if (start <= s->src->object->image.text.start)
			break;
		if ((u32)(eh_search_bytes_before(s, start) >> 32) == EH_TRAP_PADDING)
			return eh_callee_leads(s, start, row->head.cfa_offset) == EH_LEAD_SHOWN;
	}
	return false;
}

/* Returns true if a path to a return has made @row. */
static bool row_by_return(struct eh_search *s, struct eh_findings *found, bool exact,
			  struct eh_row *row)
{
	while (!find_return(s, found, row)) {
		if (s->is_paused || found->proves || !found->doubted)
			return false;
		begin_paths(s, found, exact, true);
	}
	if (eh_is_unread(&row->head) || row->head.kind == EH_ROW_FAST)
		row->end = found->end;
	else
		judge_row(s, found, exact, row);
	return true;
}

/* A function that never returns still has a prologue. */
static bool row_by_prologue(struct eh_search *s, struct eh_findings *found, bool exact,
			    struct eh_row *row)
{
	if (!eh_prologue_find(s, &found->prologue, &found->ahead) ||
	    !eh_row_of_prologue(&s->effects, row))
		return false;
	row->witness = s->start;
	if (row->head.cfa_reg != s->src->abi->fp)
		row->head.kind = judge_prologue(s, exact);
	return true;
}

/*
 * What is left is a function with no frame, which jumps to another or loops for ever.
 * Or it is one with a frame, whose prologue is out of reach, as behind a computed goto.
 */
static bool row_by_jump(struct eh_search *s, struct eh_findings *found, bool exact,
			struct eh_row *row)
{
	const struct eh_abi *abi = s->src->abi;

	if (!found->ahead.leaves && !found->ahead.calls) {
		eh_search_start(s, s->ip);
		found->jumps = eh_row_of_return(&s->effects, EH_REG_OTHER, row);
	} else if (found->jumps) {
		/* Only the searches for a return and for a prologue can be resumed. */
		s->may_pause = false;
		begin_paths(s, found, exact, found->proves);
		find_return(s, found, row);
	}
	if (!found->jumps || eh_search_is_over(s) || !allows_call(abi, row, found->call_sp))
		return false;
	if (row->head.cfa_reg != abi->fp)
		row->head.kind = fits_padded_function(s, row) ? EH_ROW_LIKELY : EH_ROW_DOUBTFUL;
	return true;
}

static bool find_row(struct eh_search *s, struct eh_findings *found, bool exact,
		     struct eh_row *row)
{
	if (!found->none_returns) {
		if (row_by_return(s, found, exact, row))
			return true;
		if (s->is_paused || found->unknown)
			return false;
		found->none_returns = true;
		eh_prologue_begin(s, &found->prologue, exact);
	}
	return row_by_prologue(s, found, exact, row) ||
	       (!s->is_paused && !eh_search_is_over(s) && row_by_jump(s, found, exact, row));
}

/*
 * How many instructions the walk can pay for. One frame must leave something for those above it,
 * and more if they can do without it.
 */
static int share_of(const struct eh_source *src, bool exact)
{
	int share = src->reader->budget - src->reader->reserve;

	if (src->has_chain)
		share = exact ? share / 4 : max(share - EH_CHAIN_RESERVE, 0);
	else
		share = src->has_backlog ? share / 2 : share * 7 / 8;
	return min(share / src->abi->decoder->cost, EH_MAX_ANALYSED);
}

enum eh_reason eh_analysis_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row)
{
	struct eh_reading *kept = src->resumable;
	struct eh_findings own __uninitialized, *findings = kept ? &kept->findings : &own;
	struct eh_search *s = kept ? &kept->search : src->search;
	const bool resumes = kept && s->is_paused;
	struct eh_reader *reader = src->reader;
	enum eh_reason reason;
	bool found;
	int share;

	if (!src->abi->decoder || !(src->object->image.text.flags & EH_MAP_READ))
		return EH_NO_TABLE;

	row->start = ip;
	row->end = ip + 1;
	row->witness = ip;

	share = kept ? EH_MAX_ANALYSED : share_of(src, exact);
	eh_search_open(s, src, ip, resumes ? s->left : share);
	s->may_pause = kept;
	if (!resumes)
		begin_paths(s, findings, exact, false);
	found = find_row(s, findings, exact, row);
	if (found && (row->head.kind <= EH_ROW_GUESS || eh_is_unread(&row->head)))
		return EH_OK;

	/* A search that was cut short may have left a row less certain than it is. */
	reason = eh_is_transient(s->cursor.failed) ? s->cursor.failed : EH_NO_TABLE;
	if (s->is_paused || (s->left <= 0 && share < EH_MAX_ANALYSED))
		reason = eh_lack(reader, EH_LACKED_BUDGET);
	reader->failed_reads += eh_is_transient(reason);
	return found ? EH_OK : reason;
}
