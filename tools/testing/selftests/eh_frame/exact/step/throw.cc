// SPDX-License-Identifier: GPL-2.0
/* A C++ exception, through a destructor and libgcc's own unwinder. */
#include "judge/marker.h"

static int destroyed;

struct guard {
	~guard() { destroyed++; }
};

static ATTRIBUTE(__noipa__) void thrower()
{
	guard inner;

	throw 1;
}

static ATTRIBUTE(__noipa__) void catcher()
{
	try {
		thrower();
	} catch (int) {
	}
}

int main()
{
	step_toggle();
	/* Binds the symbols. */
	catcher();
	step_toggle();
	catcher();
	step_toggle();
	return destroyed != 2;
}
