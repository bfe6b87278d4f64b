// SPDX-License-Identifier: GPL-2.0
/* Steps from under the loader's entry, where initializers run, into main(). */
#include "judge/marker.h"

static void before_libraries(void)
{
	step_toggle();
	/* The judge takes the callers an instruction later. */
	asm volatile("nop; nop");
}

[[gnu::section(".preinit_array")]] void (*hook)(void) = before_libraries;

int main(void)
{
	step_toggle();
	return 0;
}
