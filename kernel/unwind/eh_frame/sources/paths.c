// SPDX-License-Identifier: GPL-2.0
/*
 * Reading instructions, and keeping track of the branches among them.
 */
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "paths.h"

static void charge(struct eh_search *s, int cost)
{
	enum eh_reason reason = eh_charge(s->src->reader, cost);

	if (reason)
		eh_fail(&s->cursor, reason);
}

void eh_search_open(struct eh_search *s, struct eh_source *src, u64 ip, int limit)
{
	const struct eh_mapping *text = &src->object->image.text;

	s->src = src;
	s->ip = ip;
	s->left = limit;
	s->may_pause = false;
	s->is_paused = false;
	s->code = (struct eh_region){ .file = text->file, .kind = EH_REGION_CODE };
	eh_region_enter_file(src->reader, &s->code, text);
	eh_cursor_init(&s->cursor, src->reader, &s->code, ip);
	s->cursor.end = text->end;
	s->cursor.base = 0;
	charge(s, EH_COST_SEARCH);
}

void eh_search_start(struct eh_search *s, u64 addr)
{
	s->path = (struct eh_path){ .addr = addr, .call_sp = S32_MIN };
	s->start = addr;
	s->nr_forks = 0;
	s->first_fork = 0;
	memset(s->passed, 0, sizeof(s->passed));
	eh_effects_init(&s->effects, s->src->abi);
	charge(s, EH_COST_ENTRY);
}

/* Get @size bytes of the mapping. They are put in @copy only if they lie across two pages. */
static __always_inline const u8 *fetch(struct eh_search *s, u64 addr, unsigned int size, u8 *copy)
{
	struct eh_cursor *c = &s->cursor;

	if (c->failed)
		return NULL;
	c->addr = addr;
	if ((addr < c->base || addr + size > c->stop) && !eh_refill(c))
		return NULL;
	if (likely(addr + size <= c->stop))
		return eh_take(c, size);

	for (unsigned int i = 0; i < size; i++)
		copy[i] = eh_u8(c);
	charge(s, EH_COST_ENTRY);
	return c->failed ? NULL : copy;
}

void eh_search_decode(struct eh_search *s, u64 addr)
{
	const struct eh_mapping *text = &s->src->object->image.text;
	const struct eh_decoder *decoder = s->src->abi->decoder;
	const unsigned int size = min_t(u64, EH_MAX_INSN_SIZE, text->end - addr);
	u64 copy[EH_MAX_INSN_SIZE / sizeof(u64)] = {};
	const u8 *code;

	s->insn = (struct eh_decoded){ .flow = EH_FLOW_TRAP, .target = EH_REG_OTHER };
	if (eh_search_is_over(s) || !eh_mapping_holds(text, addr) ||
	    addr & (decoder->alignment - 1))
		return;
	s->left--;
	charge(s, decoder->cost);
	code = fetch(s, addr, size, (u8 *)copy);
	if (code && addr == s->ip && text->flags & EH_MAP_EDITED) {
		code = memmove(copy, code, size);
		eh_mapping_hide_breakpoint(addr, copy);
	}
	if (!code)
		return;
	s->insn.flow = EH_FLOW_UNKNOWN;
	decoder->decode(code, size, &s->insn);
}

u64 eh_search_decode_call(struct eh_search *s, u64 ra)
{
	const struct eh_decoder *decoder = s->src->abi->decoder;
	unsigned int size = decoder->call_size;

	eh_search_decode(s, ra - size);
	if (s->insn.flow == EH_FLOW_CALL && !s->insn.distance && decoder->far_call_size) {
		size = decoder->far_call_size;
		eh_search_decode(s, ra - size);
	}
	if (s->insn.flow != EH_FLOW_CALL || s->insn.size != size)
		s->insn.distance = 0;
	return ra - size;
}

u64 eh_search_bytes_before(struct eh_search *s, u64 addr)
{
	const u64 start = s->src->object->image.text.start;
	u8 copy[sizeof(u64)];
	const u8 *code;

	charge(s, EH_COST_SCAN);
	if (addr - start < sizeof(copy))
		return 0;
	/* This is called for one address after another, going down. */
	if (addr - sizeof(copy) < s->cursor.base && addr - start >= EH_BLOCK_SIZE - sizeof(copy))
		fetch(s, addr - (EH_BLOCK_SIZE - sizeof(copy)), 1, copy);
	code = fetch(s, addr - sizeof(copy), sizeof(copy), copy);
	return code ? get_unaligned_le64(code) : 0;
}

/* Two branches that share a bit can only make the search miss a path. */
static bool was_passed(struct eh_search *s, u64 addr)
{
	const unsigned int shift = s->src->abi->decoder->alignment / 4 + 1;
	const unsigned int bit = (addr >> shift) % EH_BRANCH_BITS;
	const bool passed = s->passed[bit / 64] & BIT_ULL(bit % 64);

	s->passed[bit / 64] |= BIT_ULL(bit % 64);
	return passed;
}

static void move_to(const struct eh_search *s, struct eh_path *path, u64 addr)
{
	const unsigned int lr = s->src->abi->lr;

	/* Once the link register is restored, a jump is a tail call and leaves no cold part. */
	if (addr - path->addr + EH_MAX_NEAR_JUMP > 2 * EH_MAX_NEAR_JUMP &&
	    (lr == EH_REG_NONE || !eh_effects_reg(&s->effects, lr).loaded))
		path->calls_before_leap = path->nr_calls;
	path->addr = addr;
}

static void add_fork(struct eh_search *s, u64 addr)
{
	struct eh_fork *fork = &s->forks[(s->first_fork + s->nr_forks) % EH_MAX_FORKS];

	if (s->nr_forks == EH_MAX_FORKS)
		s->first_fork++;
	else
		s->nr_forks++;
	fork->path = s->path;
	move_to(s, &fork->path, addr);
	eh_effects_save(&s->effects, &fork->effects);
}

bool eh_search_branch(struct eh_search *s, bool take_first)
{
	const u64 next = s->path.addr + s->insn.size, target = s->path.addr + s->insn.distance;

	if (was_passed(s, s->path.addr))
		return false;
	if (s->insn.flow == EH_FLOW_JUMP)
		take_first = true;
	else
		add_fork(s, take_first ? next : target);
	move_to(s, &s->path, take_first ? target : next);
	return true;
}

void eh_search_call(struct eh_search *s, u64 addr)
{
	const s64 target = addr + s->insn.distance - s->ip;

	if (s->path.nr_calls < EH_MAX_PATH_CALLS)
		s->callees[s->path.nr_calls] = s->insn.distance && target == (s32)target ?
					       target : EH_ANY_CALLEE;
	if (s->path.nr_calls <= EH_MAX_PATH_CALLS)
		s->path.nr_calls++;
	eh_effects_call(&s->effects);
}

bool eh_search_back(struct eh_search *s)
{
	const struct eh_fork *fork;

	if (!s->nr_forks || eh_search_is_over(s))
		return false;
	fork = &s->forks[(s->first_fork + --s->nr_forks) % EH_MAX_FORKS];
	s->path = fork->path;
	eh_effects_restore(&s->effects, &fork->effects);
	charge(s, EH_COST_ENTRY);
	return true;
}

bool eh_search_call_returns(struct eh_search *s, u64 addr)
{
	const struct eh_decoded call = s->insn;
	bool returns;

	if (!call.distance)
		return false;
	addr += call.distance;
	for (;;) {
		eh_search_decode(s, addr);
		if (s->insn.flow == EH_FLOW_JUMP && s->insn.distance > 0)
			addr += s->insn.distance;
		else if (s->insn.flow >= EH_FLOW_NEXT && s->insn.flow <= EH_FLOW_BRANCH)
			addr += s->insn.size;
		else
			break;
	}
	returns = s->insn.flow == EH_FLOW_RETURN && !s->insn.distance;
	s->insn = call;
	return returns;
}
