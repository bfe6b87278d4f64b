// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stddef.h>

#include "calls.h"
#include "lib/maps.h"

/* Spares most jumps a look at the mappings: no two stacks are this close. */
#define NEARBY 4096

static struct frame *top(struct stack *stack)
{
	return stack->depth ? &stack->frames[stack->depth - 1] : NULL;
}

static void push(struct stack *stack, struct return_point to, bool interrupted)
{
	if (stack->depth == MAX_DEPTH)
		errx(2, "more than %d calls deep", MAX_DEPTH);
	stack->frames[stack->depth++] = (struct frame) { to, interrupted };
}

static bool returns_to(struct stack *stack, const struct state *to)
{
	const struct frame *frame = top(stack);

	return frame && !frame->interrupted && frame->to.ip == to->ip;
}

static void suspend(struct calls *calls)
{
	static unsigned int victim;
	struct stack *slot = &calls->suspended[victim++ % MAX_SUSPENDED];

	for (int i = 0; i < MAX_SUSPENDED; i++)
		if (!calls->suspended[i].depth)
			slot = &calls->suspended[i];
	*slot = calls->current;
	calls->current.depth = 0;
}

/* A return from the call that switched away from another stack? */
static bool resume(struct calls *calls, const struct state *to)
{
	for (int i = 0; i < MAX_SUSPENDED; i++) {
		struct stack *slot = &calls->suspended[i];
		struct stack left;

		if (!returns_to(slot, to) || top(slot)->to.sp != to->sp)
			continue;
		left = calls->current;
		calls->current = *slot;
		calls->current.depth--;
		*slot = left;
		return true;
	}
	return false;
}

/* On x86 a function's sp is below its return point's. With a link register it can be equal. */
static bool is_inside(const struct frame *frame, const struct state *state)
{
#if defined(__aarch64__) || defined(__riscv)
	return state->sp <= frame->to.sp;
#else
	return state->sp < frame->to.sp;
#endif
}

/* A jump that may be longjmp(), an exception, or the start of a new stack. */
static bool far_jump(struct calls *calls, pid_t tid, const struct state *to)
{
	struct stack *stack = &calls->current;
	const struct mapping *home;
	struct maps maps = {};
	bool jumped = true, known = false;

	maps_read(&maps, tid);
	home = maps_find(&maps, to->sp);
	for (unsigned int i = 0; i < stack->depth; i++)
		known |= maps_find(&maps, stack->frames[i].to.sp) == home;

	if (!known) {
		suspend(calls);
		push(stack, machine_return_point(tid, to), false);
	} else if (maps_find(&maps, top(stack)->to.sp) == home && is_inside(top(stack), to)) {
		jumped = false;
	} else {
		while (stack->depth && top(stack)->to.sp &&
		       (maps_find(&maps, top(stack)->to.sp) != home ||
			top(stack)->to.sp <= to->sp))
			stack->depth--;
	}
	maps_free(&maps);
	return jumped;
}

static bool jump(struct calls *calls, pid_t tid, const struct state *from,
		 const struct state *to)
{
	struct stack *stack = &calls->current;
	const struct frame *frame = top(stack);

	/* Two stacks can wait at the same address, so try them by sp first. */
	if (resume(calls, to))
		return true;
	if (returns_to(stack, to) && (from->kind == INSN_RETURN || frame->to.sp == to->sp)) {
		stack->depth--;
		return false;
	}
	if (!frame || !frame->to.sp ||
	    (is_inside(frame, to) && frame->to.sp - to->sp < NEARBY))
		return false;
	return far_jump(calls, tid, to);
}

bool calls_step(struct calls *calls, pid_t tid, const struct state *from,
		const struct state *to)
{
	struct stack *stack = &calls->current;

	switch (from->kind) {
	case INSN_CALL:
		push(stack, machine_return_point(tid, to), false);
		break;
	case INSN_RETURN:
	case INSN_INDIRECT_JUMP:
		return jump(calls, tid, from, to);
	case INSN_SYSCALL:
		/* Only the sigreturn stub runs right on top of such a frame. */
		if (stack->depth && top(stack)->interrupted)
			stack->depth--;
		break;
	case INSN_OTHER:
		break;
	}
	return false;
}

void calls_signal(struct calls *calls, pid_t tid, const struct state *from,
		  const struct state *handler)
{
	push(&calls->current, (struct return_point) { from->ip, from->sp }, true);
	push(&calls->current, machine_return_point(tid, handler), false);
}

void calls_adopt(struct calls *calls, const struct chain *chain)
{
	calls->current.depth = 0;
	for (unsigned int i = chain->nr; i > 1; i--)
		push(&calls->current, (struct return_point) { .ip = chain->ip[i - 1] }, false);
}

void calls_chain(const struct calls *calls, u64 ip, struct chain *chain)
{
	chain->nr = 0;
	chain_add(chain, ip);
	for (unsigned int i = calls->current.depth; i; i--) {
		const struct frame *frame = &calls->current.frames[i - 1];

		/*
		 * A return address of zero marks a root, as in arm64's makecontext().
		 * A signal at zero is that of a call through a null pointer.
		 */
		if (frame->to.ip || frame->interrupted)
			chain_add(chain, frame->to.ip);
	}
}
