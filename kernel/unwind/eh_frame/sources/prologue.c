// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the path from a function's start to an address in it.
 *
 * Nothing marks that start. So each place before the address that follows what can end a
 * function is tried, nearest first, until a path from there arrives with a frame that suits the
 * code ahead.
 */
#include <linux/limits.h>
#include <linux/minmax.h>

#include "prologue.h"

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
	return sp < 0 && !((eh_pushed_by_call(abi) - (u32)sp) % EH_STACK_ALIGNMENT);
}

/* Is @s->insn a system call that starts a thread, which has another stack from there on? */
static bool is_clone(const struct eh_search *s)
{
	const struct eh_decoder *decoder = s->src->abi->decoder;
	const struct eh_value nr = eh_effects_reg(&s->effects, decoder->syscall_reg);

	return s->insn.is_syscall && eh_value_is_from(nr, EH_REG_OTHER) &&
	       (nr.offset == decoder->clones[0] || nr.offset == decoder->clones[1]);
}

/* Do the bytes at @addr show by themselves that a JIT's function starts there? */
static bool is_evident_start(struct eh_search *s, u64 addr)
{
	const struct eh_decoder *decoder = s->src->abi->decoder;

	return !(addr % EH_FUNCTION_ALIGNMENT) && eh_search_is_generated(s) &&
	       decoder->begins_function &&
	       decoder->begins_function(eh_search_bytes_before(s, addr + sizeof(u64)));
}

/* Follow the current path to the address that the row is for. Returns whether it got there. */
static bool follow_to_ip(struct eh_search *s, struct eh_prologue *p)
{
	const struct eh_decoded *insn = &s->insn;
	const u64 start = s->start;

	while (s->path.addr != s->ip) {
		const u32 stored = s->effects.stored;
		const u64 addr = s->path.addr;
		const s32 sp = eh_search_sp(s);

		/* Most places that are tried are not the start of a function. */
		if (addr < start || addr > s->ip + EH_MAX_PROLOGUE_SEARCH || sp > 0 ||
		    (!sp && p->first_left - s->left > EH_MAX_BEFORE_PROLOGUE) || eh_search_pause(s))
			return false;

		eh_search_decode(s, addr);
		if (is_clone(s))
			return false;
		/* This may be the gap before another function, unless starts are evident here. */
		if (p->after_call && insn->flow == EH_FLOW_PADDING && !is_evident_start(s, start))
			return false;
		p->after_call = insn->flow == EH_FLOW_CALL;
		if (insn->flow == EH_FLOW_BRANCH || insn->flow == EH_FLOW_JUMP) {
			if (!eh_search_branch(s, insn->distance > 0 &&
					      addr + insn->distance <= s->ip))
				return false;
			continue;
		}
		if (insn->flow == EH_FLOW_CALL) {
			if (!is_whole_frame(s, sp) && (!sp || !eh_search_call_returns(s, addr)))
				return false;
			eh_search_call(s, addr);
		} else if (insn->flow != EH_FLOW_NEXT && insn->flow != EH_FLOW_PADDING) {
			return false;
		}
		eh_effects_add(&s->effects, insn);
		/* Bytes from the middle of an instruction often decode as a push. */
		if (!sp && eh_search_pushes_argument(s, stored)) {
			if (start % EH_STACK_ALIGNMENT)
				return false;
			s->path.odd_start = true;
		}
		s->path.addr += insn->size;
	}
	return true;
}

/* The frame must be whole at the next call. Only a loop that never ends can do without. */
static bool fits_what_follows(const struct eh_search *s, const struct eh_ahead *ahead)
{
	const s32 sp = eh_search_sp(s);

	if (!ahead->calls)
		return sp && !ahead->leaves;
	if (s->src->abi->lr != EH_REG_NONE)
		return is_whole_frame(s, sp) != ahead->saves_lr;
	if (sp == S32_MIN || ahead->call_sp == S32_MIN)
		return s->effects.stored & BIT(s->src->abi->fp);
	return is_whole_frame(s, (u32)sp + ahead->call_sp);
}

static bool try_start(struct eh_search *s, struct eh_prologue *p, const struct eh_ahead *ahead,
		      u64 start)
{
	bool arrives;

	if (!p->is_trying) {
		p->is_trying = true;
		p->first_left = s->left;
		eh_search_start(s, start);
	}
	do {
		arrives = follow_to_ip(s, p);
		if (s->is_paused)
			return false;
		p->after_call = false;
	} while (!arrives && eh_search_back(s));
	p->is_trying = false;
	return arrives && fits_what_follows(s, ahead);
}

/* A JIT aligns its functions in new memory, which leaves zeros between them, or else its data. */
bool eh_starts_generated_function(struct eh_search *s, u64 addr)
{
	u64 code;

	if (addr % EH_FUNCTION_ALIGNMENT || !eh_search_is_generated(s))
		return false;
	if (is_evident_start(s, addr))
		return true;
	code = eh_search_bytes_before(s, addr);
	if (!code)
		return !s->cursor.failed;
	return s->src->abi->decoder->ends_function(code << (64 - fls64(code)) / 8 * 8);
}

static bool may_start_function(struct eh_search *s, u64 addr)
{
	return addr == s->src->object->image.text.start ||
	       s->src->abi->decoder->ends_function(eh_search_bytes_before(s, addr)) ||
	       eh_starts_generated_function(s, addr);
}

void eh_prologue_begin(const struct eh_search *s, struct eh_prologue *p, bool exact)
{
	*p = (struct eh_prologue){
		.back = exact ? 0 : s->src->abi->decoder->alignment,
		.reach = EH_MAX_PROLOGUE_SEARCH,
	};
}

bool eh_prologue_find(struct eh_search *s, struct eh_prologue *p, const struct eh_ahead *ahead)
{
	const unsigned int step = s->src->abi->decoder->alignment;
	const u64 offset = s->ip - s->src->object->image.text.start;

	for (; p->back <= min_t(u64, p->reach, offset) && !eh_search_is_over(s); p->back += step) {
		const u64 start = s->ip - p->back;

		if (eh_search_pause(s))
			return false;
		if (!p->is_trying && !may_start_function(s, start))
			continue;
		if (!try_start(s, p, ahead, start)) {
			if (s->is_paused)
				return false;
			continue;
		}
		if (step > 1)
			return true;
		/* That may have been the middle of the prologue, after a byte like a return. */
		if (!p->best)
			p->reach = p->back + EH_MAX_PROLOGUE;
		p->best = start;
	}
	return p->best && !eh_search_is_over(s) && try_start(s, p, ahead, p->best);
}
