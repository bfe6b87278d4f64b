// SPDX-License-Identifier: GPL-2.0
/* A function with no instructions has an empty FDE, which starts where the next one does. */
#include "odd.h"

SHADOWED void empty(void)
{
	__builtin_unreachable();
}

SHADOWED void after_empty(void (*callee)(void))
{
	long locals[7];

	keep(locals);
	callee();
	keep(locals);
}

static void empty_function(void)
{
	descend(after_empty, busy_callee);
}
DECLARE_CASE(empty_function, NULL);
