// SPDX-License-Identifier: GPL-2.0
/*
 * Many distinct functions, to build call paths from. Their frames differ in
 * size, and they keep 0 to 5 values in callee-saved registers.
 */
#include <stdalign.h>
#include <sys/cdefs.h>

#include "frames.h"

static inline long keep(long value)
{
	asm volatile("" : "+r"(value));
	return value;
}

static __always_inline long body(const struct hop *rest, int n)
{
	long a = 0, b = 0, c = 0, d = 0, e = 0, result;
	char room[8 + 16 * 6];

#ifdef REALIGNED
	/* On x86 gcc describes such a frame with expressions. */
	alignas(64) char aligned[64];

	asm volatile("" : : "r"(aligned), "r"(__builtin_alloca(keep(16))) : "memory");
#endif

	if (n % 6 > 0)
		a = keep(n);
	if (n % 6 > 1)
		b = keep(n + 1);
	if (n % 6 > 2)
		c = keep(n + 2);
	if (n % 6 > 3)
		d = keep(n + 3);
	if (n % 6 > 4)
		e = keep(n + 4);
	if (n % 5 > 2)
		asm volatile("" : : "r"(room) : "memory");

	result = keep(rest->call(rest + 1) + n);
	return keep(keep(keep(keep(keep(result + a) + b) + c) + d) + e);
}

#define TIMES_8(f, n)	f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define TIMES_64(f, n)	TIMES_8(f, n##0) TIMES_8(f, n##1) TIMES_8(f, n##2) TIMES_8(f, n##3) \
			TIMES_8(f, n##4) TIMES_8(f, n##5) TIMES_8(f, n##6) TIMES_8(f, n##7)
#define TIMES_512(f)	TIMES_64(f, 00) TIMES_64(f, 01) TIMES_64(f, 02) TIMES_64(f, 03) \
			TIMES_64(f, 04) TIMES_64(f, 05) TIMES_64(f, 06) TIMES_64(f, 07)

#define DEFINE(n)	static long frame_##n(const struct hop *rest) { return body(rest, n); }
#define LIST(n)		{ frame_##n },

TIMES_512(DEFINE)

const struct hop frames[NR_FRAMES] = { TIMES_512(LIST) };
