/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stack that has been in use is full of old return addresses. Each follows a call,
 * so a wrong guess at a frame finds a caller there that looks right.
 */
#ifndef EH_FRAME_JUDGE_LITTER_H
#define EH_FRAME_JUDGE_LITTER_H

#include <stdlib.h>

#include "../lib/base.h"

#define LITTER_WORDS 4096

static ATTRIBUTE(__noinline__) void *own_return_address(void)
{
	asm volatile("");
	return __builtin_return_address(0);
}

/*
 * Fills the stack under the caller's frame with one. With EH_FRAME_LITTER=indirect it
 * follows a call by a pointer, which does not show where it has led.
 */
static ATTRIBUTE(__noinline__) void litter_stack(void)
{
	void *(*function)(void) = own_return_address;
	void *words[LITTER_WORDS], *old;

	asm volatile("" : "+r" (function));
	old = getenv("EH_FRAME_LITTER") ? function() : own_return_address();
	for (int i = 0; i < LITTER_WORDS; i++)
		words[i] = old;
	asm volatile("" : : "r" (words) : "memory");
}

#endif
