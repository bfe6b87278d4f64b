// SPDX-License-Identifier: GPL-2.0
/*
 * Distinct functions for the benchmark to unwind through. They differ in the
 * size of their frames and the registers that they save, and one in eight has
 * a frame of variable size.
 */
#include "bench.h"

#define OPAQUE(x)	asm volatile("" : "+r"(x) : : "memory")

static __always_inline long body(const u16 *path, long val, unsigned int n, char *locals)
{
	long kept[6], sum;
	unsigned int i;

	OPAQUE(locals);
#pragma GCC unroll 6
	for (i = 0; i < n % 7; i++) {
		kept[i] = val + i;
		OPAQUE(kept[i]);
	}
	sum = functions[*path](path + 1, val + n);
#pragma GCC unroll 6
	for (i = 0; i < n % 7; i++)
		sum += kept[i];
	OPAQUE(sum);
	return sum;
}

#define DEFINE(n)								\
	static long function_##n(const u16 *path, long val)			\
	{									\
		char locals[0##n % 8 ? 8 + 0##n % 23 * 16 : 8 + (val & 64)];	\
										\
		return body(path, val, 0##n, locals);				\
	}
#define NAME(n)		function_##n,

/* The numbers are octal. */
#define TIMES_8(f, n)	f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define TIMES_64(f, n)	TIMES_8(f, n##0) TIMES_8(f, n##1) TIMES_8(f, n##2) TIMES_8(f, n##3) \
			TIMES_8(f, n##4) TIMES_8(f, n##5) TIMES_8(f, n##6) TIMES_8(f, n##7)
#define TIMES_512(f, n)	TIMES_64(f, n##0) TIMES_64(f, n##1) TIMES_64(f, n##2) TIMES_64(f, n##3) \
			TIMES_64(f, n##4) TIMES_64(f, n##5) TIMES_64(f, n##6) TIMES_64(f, n##7)
#define ALL(f)		TIMES_512(f, 0) TIMES_512(f, 1) TIMES_512(f, 2) TIMES_512(f, 3)

ALL(DEFINE)

long (*const functions[NR_FUNCTIONS + 1])(const u16 *path, long val) = {
	ALL(NAME)
	bench_leaf,
};
