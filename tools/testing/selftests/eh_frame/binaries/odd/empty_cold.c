// SPDX-License-Identifier: GPL-2.0
/*
 * gcc moves a function's landing pads to a cold part. The first function's is
 * empty, and so starts where the second's does, but their FDEs are not adjacent:
 * that of the second function's hot part lies between.
 */
#include "odd.h"

static inline void never_by_exception(bool *throwing)
{
	if (*throwing)
		__builtin_unreachable();
}

SHADOWED void has_empty_cold_part(void (*callee)(void))
{
	bool throwing ATTRIBUTE(__cleanup__(never_by_exception)) = true;

	callee();
	throwing = false;
}

static SHADOWED ATTRIBUTE(__cold__, __section__(".text.rare")) void rare(void)
{
	busy_callee();
	keep(NULL);
}

static void clean_up(int *unused)
{
	busy_callee();
}

/* With a cleanup of its own it shares the other's CIE, as most C++ functions do. */
SHADOWED void has_cold_part(void (*callee)(void))
{
	int guard ATTRIBUTE(__cleanup__(clean_up)) = 0;

	call(busy_callee);
	if (callee) {
		rare();
		rare();
	}
	call(busy_callee);
}

static void empty_cold_part(void)
{
	descend(has_cold_part, busy_callee);
}
DECLARE_CASE(empty_cold_part, NULL);
