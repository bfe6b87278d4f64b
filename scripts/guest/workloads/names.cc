// SPDX-License-Identifier: GPL-2.0
/* Sleeps under names that are easy to lose. */
#include <unistd.h>

#define APART __attribute__((noipa))
#define NO_TAIL_CALL asm volatile("")

namespace {

inline __attribute__((always_inline)) void inlined()
{
	pause(); // in inlined()
	NO_TAIL_CALL;
}

APART void wait_here(int)
{
	inlined(); // in wait_here()
}

struct Worker {
	APART void run()
	{
		wait_here(1);
		NO_TAIL_CALL;
	}
};

}

/* The example of Rust's specification of its mangling: mycrate::foo::bar. */
void rust() asm("_RNvNtCs1234_7mycrate3foo3bar");

APART void rust()
{
	Worker().run();
	NO_TAIL_CALL;
}

int main()
{
	rust();
}
