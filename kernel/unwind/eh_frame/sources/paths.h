/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A search of the paths through some code, depth first. It passes each branch
 * once, so it ends even with no limit on the number of instructions.
 */
#ifndef _EH_FRAME_PATHS_H
#define _EH_FRAME_PATHS_H

#include <linux/limits.h>

#include "../memory/cursor.h"
#include "effects.h"
#include "source.h"

/**
 * struct eh_path - what is known about a path, besides its effects
 * @addr: its next instruction
 * @call_sp: the highest stack pointer at any call that may not return, from the
 *           first one; or S32_MIN
 * @call_bits: a bit for the low bits of the stack pointer at each of those calls
 * @nr_calls: how many calls it has passed. The first are in &eh_search.callees
 * @calls_before_leap: how many of them came before its last jump that was not near
 * @leaks_sp: it has stored the stack pointer outside the stack
 * @odd_start: its first push was not of a callee-saved register
 */
struct eh_path {
	u64 addr;
	s32 call_sp;
	u16 call_bits;
	u8 nr_calls;
	u8 calls_before_leap;
	bool leaks_sp;
	bool odd_start;
};

/* The target of an indirect call. */
#define EH_ANY_CALLEE	S32_MIN

/* A direction that has yet to be tried. */
struct eh_fork {
	struct eh_path path;
	struct eh_summary effects;
};

/**
 * struct eh_search - a search
 * @src: the object whose code it reads
 * @code: that code's mapping
 * @cursor: the code that was last read
 * @ip: the address that the row is wanted for
 * @start: where its paths begin
 * @left: how many more instructions it may decode
 * @may_pause: it outlasts the walk, so it need not fail when the budget runs out
 * @is_paused: it has stopped between two instructions, and can go on from there
 * @path: the current path
 * @insn: the instruction that was last decoded
 * @effects: those of @path
 * @callees: the target of each call on @path, from @ip; or EH_ANY_CALLEE
 * @nr_forks: how many of @forks are in use
 * @first_fork: the oldest, which is dropped when there is no room
 * @forks: a ring
 * @passed: a bit for each branch that has been passed, by the low bits of its address
 */
struct eh_search {
	struct eh_source *src;
	struct eh_region code;
	struct eh_cursor cursor;
	u64 ip;
	u64 start;
	int left;
	bool may_pause;
	bool is_paused;
	struct eh_path path;
	struct eh_decoded insn;
	struct eh_effects effects;
	s32 callees[EH_MAX_PATH_CALLS];
	unsigned int nr_forks;
	unsigned int first_fork;
	struct eh_fork forks[EH_MAX_FORKS];
	u64 passed[EH_BRANCH_BITS / 64];
};

/* Prepare to read the code of @src->object, at most @limit instructions in all. */
void eh_search_open(struct eh_search *s, struct eh_source *src, u64 ip, int limit);

/* Forget all paths, and begin one at @addr. */
void eh_search_start(struct eh_search *s, u64 addr);

/* Decode the instruction at @addr into @s->insn. A failure to read it gives EH_FLOW_TRAP. */
void eh_search_decode(struct eh_search *s, u64 addr);

/* Move past @s->insn, which is a branch or a jump. Returns false if the path ends there. */
bool eh_search_branch(struct eh_search *s, bool take_first);

/* Add the effects of @s->insn, which is a call at @addr, and note its target. */
void eh_search_call(struct eh_search *s, u64 addr);

/* Give up the path, and go on from the last fork. Returns false if there is none. */
bool eh_search_back(struct eh_search *s);

/* Does @s->insn, which is a call at @addr, lead straight to a return? It is left as it was. */
bool eh_search_call_returns(struct eh_search *s, u64 addr);

/*
 * Decode the call before the return address @ra, and return where it starts. The distance in
 * @s->insn is zero unless it is a direct call.
 */
u64 eh_search_decode_call(struct eh_search *s, u64 ra);

/* The eight bytes before @addr, or zero. */
u64 eh_search_bytes_before(struct eh_search *s, u64 addr);

/* The stack pointer, from where it was at the start of the path; or S32_MIN. */
static inline s32 eh_search_sp(const struct eh_search *s)
{
	struct eh_value sp = eh_effects_reg(&s->effects, s->src->abi->sp);

	return eh_value_is_from(sp, s->src->abi->sp) ? sp.offset : S32_MIN;
}

/* Is the code a JIT's? */
static inline bool eh_search_is_generated(const struct eh_search *s)
{
	const struct eh_mapping *text = &s->src->object->image.text;

	return !text->file || text->flags & EH_MAP_SHARED;
}

/* Has @s->insn pushed something other than a register's saved value? */
static inline bool eh_search_pushes_argument(const struct eh_search *s, u32 stored_before)
{
	return s->src->abi->lr == EH_REG_NONE && s->insn.nr_ops >= 2 &&
	       s->insn.ops[1].kind == EH_OP_STORE && s->effects.stored == stored_before;
}

static inline bool eh_search_is_over(const struct eh_search *s)
{
	return s->left <= 0 || s->cursor.failed;
}

/* Pause the search if it may, and the walk cannot pay for another instruction. */
static inline bool eh_search_pause(struct eh_search *s)
{
	const struct eh_reader *reader = s->src->reader;

	s->is_paused = s->may_pause && !eh_search_is_over(s) &&
		       reader->budget - reader->reserve < EH_PAUSE_MARGIN;
	return s->is_paused;
}

#endif /* _EH_FRAME_PATHS_H */
