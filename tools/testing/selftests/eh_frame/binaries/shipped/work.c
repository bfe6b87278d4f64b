// SPDX-License-Identifier: GPL-2.0
/*
 * The code that each kind of binary holds. It needs no libc and no relocation.
 * A linker can move .far_text away from the rest.
 */
#include "work.h"

#define USE(value) ({ asm volatile("" : : "r" (value) : "memory"); })

static FRAME long leaf(long n)
{
	USE(n);
	return n * 3 + 1;
}

[[gnu::section(".far_text")]]
static FRAME long saves_registers(long a, long b)
{
	long c = leaf(a), d = leaf(b), e = leaf(c);

	return leaf(d) + a + b + c + d + e;
}

static FRAME long large_frame(long n)
{
	char buffer[5000];

	USE(buffer);
	n = saves_registers(n, n + 1);
	USE(buffer);
	return n;
}

[[gnu::section(".far_text")]]
static FRAME long variable_frame(long n)
{
	USE(__builtin_alloca((n & 0xf0) + 16));
	n = large_frame(n);
	NO_TAIL_CALL();
	return n;
}

static FRAME long recurse(long depth, void (*back)(void))
{
	long n = variable_frame(depth);

	if (depth)
		n += recurse(depth - 1, back);
	else
		back();
	USE(n);
	return n;
}

FRAME void work(void (*back)(void))
{
	USE(recurse(5, back));
}
