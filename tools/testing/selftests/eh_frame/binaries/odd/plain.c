// SPDX-License-Identifier: GPL-2.0
/* Ordinary frames: for the other cases to run in, and for builds that are odd as a whole. */
#include "odd.h"

static SHADOWED void leaf(void)
{
	long locals[9];

	keep(locals);
}

SHADOWED void busy_callee(void)
{
	long locals[5];

	keep(locals);
	leaf();
	keep(locals);
}

SHADOWED void call(void (*callee)(void))
{
	callee();
	keep(NULL);
}

static SHADOWED void inner(relay_fn *relay, void (*callee)(void))
{
	relay(callee);
	keep(NULL);
}

SHADOWED void descend(relay_fn *relay, void (*callee)(void))
{
	inner(relay, callee);
	keep(NULL);
}

static void plain(void)
{
	descend(call, busy_callee);
	keep(NULL);
}
DECLARE_CASE(plain, NULL);
