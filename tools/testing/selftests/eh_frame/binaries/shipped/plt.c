// SPDX-License-Identifier: GPL-2.0
/*
 * Calls through each sort of PLT entry, before and after it is bound. The
 * loader's part is stepped, but only this file's instructions are judged.
 */
#include <unistd.h>

#include "judge/marker.h"
#include "work.h"

static pid_t chosen(void)
{
	return 1;
}

static pid_t (*choose(void))(void)
{
	return chosen;
}

pid_t indirect(void) __attribute__((__ifunc__("choose")));

/* With its address taken too, a function is called through .plt.got. */
void take_address(void)
{
	asm volatile("" : : "r" (getpgrp));
}

static FRAME void caller(void)
{
	getppid();
	getpgrp();
	indirect();
	NO_TAIL_CALL();
}

static FRAME pid_t tail_caller(void)
{
	return getppid();
}

int main(void)
{
	step_toggle();
	caller();
	caller();
	tail_caller();
	step_toggle();
	return 0;
}
