/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The search for a function's prologue, which shows the frame where no path to a return does.
 */
#ifndef _EH_FRAME_PROLOGUE_H
#define _EH_FRAME_PROLOGUE_H

#include "paths.h"

/**
 * struct eh_ahead - what the paths onward from an address have shown of the frame there
 * @calls: one of them has a call
 * @saves_lr: the path to the first call that was met saves the link register
 * @leaves: one of them ends in something other than a loop
 * @call_sp: the stack pointer at that first call; or S32_MIN
 */
struct eh_ahead {
	bool calls;
	bool saves_lr;
	bool leaves;
	s32 call_sp;
};

/**
 * struct eh_prologue - how far the search for a function's start has got
 * @back: how far before the address the next place to try is
 * @reach: how far back it may go
 * @best: the last place from which a path has led to the address, or 0
 * @first_left: &eh_search.left when the paths from the current place began
 * @is_trying: those paths have not all ended
 * @after_call: the last instruction of the current path was a call
 */
struct eh_prologue {
	u32 back;
	u32 reach;
	u64 best;
	int first_left;
	bool is_trying;
	bool after_call;
};

/* Prepare @p for a search back from @s->ip, which is a return address unless @exact. */
void eh_prologue_begin(const struct eh_search *s, struct eh_prologue *p, bool exact);

/**
 * eh_prologue_find() - try the places where the function at @s->ip may start
 * @s: the search
 * @p: from eh_prologue_begin(), or from a call that has paused
 * @ahead: what the frame must suit
 *
 * Return: true if the current path of @s leads from @s->start to @s->ip.
 */
bool eh_prologue_find(struct eh_search *s, struct eh_prologue *p, const struct eh_ahead *ahead);

/* Does a JIT's function start at @addr? */
bool eh_starts_generated_function(struct eh_search *s, u64 addr);

#endif /* _EH_FRAME_PROLOGUE_H */
