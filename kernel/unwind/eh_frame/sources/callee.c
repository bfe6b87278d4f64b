// SPDX-License-Identifier: GPL-2.0
/*
 * Following a direct call into its target, for two questions. If the target never
 * returns, the code after the call can belong to any function. And if it cannot
 * get to a frame, then the address after the call is only an old return address.
 * So is one in the link register, if the code after the call can get there.
 */
#include "callee.h"

/*
 * Decode the next instruction of any path. Returns true if the caller should look at it, as
 * it is a call or leaves the code that can be followed; the caller then calls pass().
 */
static bool advance(struct eh_search *s, u64 goal)
{
	const u64 addr = s->path.addr;
	const struct eh_decoded *insn = &s->insn;

	eh_search_decode(s, addr);
	if (insn->flow == EH_FLOW_NEXT || insn->flow == EH_FLOW_PADDING) {
		eh_effects_add(&s->effects, insn);
		s->path.addr += insn->size;
		return false;
	}
	if (insn->flow != EH_FLOW_BRANCH && insn->flow != EH_FLOW_JUMP)
		return true;
	if (eh_search_branch(s, insn->distance > 0 && addr + insn->distance <= goal))
		return false;
	s->insn.flow = EH_FLOW_TRAP;
	return true;
}

/* Go on after a call, or else with another path. Returns false if there is none. */
static bool pass(struct eh_search *s)
{
	if (s->insn.flow != EH_FLOW_CALL)
		return eh_search_back(s);
	eh_effects_call(&s->effects);
	s->path.addr += s->insn.size;
	return true;
}

bool eh_callee_returns(struct eh_search *s, u64 start)
{
	const int last = s->left - EH_MAX_CALLEE_SEARCH;
	bool has_tail_call = false;

	eh_search_start(s, start);
	while (s->left > last) {
		if (!advance(s, 0))
			continue;
		/* A path that has run on into another function has a frame left over. */
		if (s->insn.flow == EH_FLOW_RETURN && !eh_search_sp(s))
			return !s->insn.distance;
		/* A PLT entry is only such a jump. Compilers make none to a noreturn function. */
		has_tail_call |= s->insn.flow >= EH_FLOW_TAIL_CALL && !eh_search_sp(s) &&
				 s->effects.changed & BIT(s->src->abi->sp);
		if (!pass(s))
			break;
	}
	return has_tail_call;
}

enum eh_lead eh_callee_leads(struct eh_search *s, u64 start, s64 size)
{
	const struct eh_mapping *text = &s->src->object->image.text;
	const s64 wanted = eh_pushed_by_call(s->src->abi) - size;
	const bool may_hold_ip = size != EH_ANY_SIZE && s->ip - start < EH_MAX_FUNCTION_SIZE;
	enum eh_lead lead = EH_LEAD_NEVER;

	eh_search_start(s, start);
	for (;;) {
		const s32 sp = eh_search_sp(s);
		u8 flow;

		if (s->path.addr == s->ip && (size == EH_ANY_SIZE || sp == wanted || sp == S32_MIN))
			return EH_LEAD_SHOWN;
		if (!advance(s, s->ip))
			continue;

		/* The rest of a large function is out of reach, but it has the same frame. */
		flow = s->insn.flow;
		if (may_hold_ip && sp == wanted &&
		    (flow == EH_FLOW_CALL || flow == EH_FLOW_INDIRECT || flow == EH_FLOW_SWITCH))
			return EH_LEAD_SHOWN;
		if (flow == EH_FLOW_UNKNOWN || flow >= EH_FLOW_TAIL_CALL ||
		    !eh_mapping_holds(text, s->path.addr))
			lead = EH_LEAD_MAYBE;
		if (!pass(s))
			return eh_search_is_over(s) || s->first_fork ? EH_LEAD_MAYBE : lead;
	}
}

enum eh_reason eh_call_leads(struct eh_source *src, u64 ra, u64 ip, s64 size, enum eh_lead *lead)
{
	struct eh_search *s = src->search;
	u64 call;

	*lead = EH_LEAD_MAYBE;
	if (!src->abi->decoder || !(src->object->image.text.flags & EH_MAP_READ))
		return EH_OK;

	eh_search_open(s, src, ip, EH_MAX_CALLER_SEARCH);
	call = eh_search_decode_call(s, ra);
	if (s->insn.distance)
		*lead = eh_callee_leads(s, call + s->insn.distance, size);
	return eh_is_transient(s->cursor.failed) ? s->cursor.failed : EH_OK;
}

bool eh_link_is_live(struct eh_source *src, u64 ra, u64 ip)
{
	const struct eh_mapping *text = &src->object->image.text;
	struct eh_search *s = src->search;

	if (!(text->flags & EH_MAP_READ))
		return false;

	eh_search_open(s, src, ip, EH_MAX_CALLER_SEARCH);
	eh_search_start(s, ra);
	for (;;) {
		if (!(s->effects.changed & BIT(src->abi->lr))) {
			if (s->path.addr == ip || !eh_mapping_holds(text, s->path.addr))
				return false;
			if (!advance(s, ip))
				continue;
			if (s->insn.flow == EH_FLOW_UNKNOWN || s->insn.flow >= EH_FLOW_TAIL_CALL)
				return false;
		}
		if (!eh_search_back(s))
			return !eh_search_is_over(s) && !s->first_fork;
	}
}
