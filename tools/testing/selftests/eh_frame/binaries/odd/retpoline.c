// SPDX-License-Identifier: GPL-2.0
/* Each kind of branch that a retpoline or a return thunk stands in for. */
#include <stdlib.h>

#include "odd.h"

static SHADOWED void tail_call(void (*callee)(void))
{
	callee();
}

static SHADOWED void call_libc(void)
{
	keep((void *)labs(-1));
}

static void thunks(void)
{
	descend(call, busy_callee);
	descend(tail_call, busy_callee);
	descend(call, call_libc);
}
DECLARE_CASE(thunks, NULL);
