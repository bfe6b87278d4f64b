// SPDX-License-Identifier: GPL-2.0
/* The shapes of frame that compilers make. */
#include <alloca.h>
#include <stdarg.h>
#include <sys/prctl.h>

#include "cases.h"

#define HUGE_FRAME (200 * 1024)

static SHADOWED long leaf(long value)
{
	keep(&leaf);
	return value * 3 + 1;
}

static SHADOWED long leaf_with_locals(long value)
{
	long locals[40];

	locals[value & 31] = value;
	keep(locals);
	return locals[value & 31];
}

static SHADOWED long many_saved(long value)
{
	long a = leaf(value), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d);
	long f = leaf(e), g = leaf(f), h = leaf(g), i = leaf(h), j = leaf(i);

	return leaf(j) ^ (a * b + c * d + e * f + g * h + i * j);
}

SHADOWED void busy_callee(void)
{
	long locals[3] = { leaf(1) };

	keep(locals);
	locals[1] = leaf(locals[0]) + locals[0];
	keep(locals);
}

/* The early exits need no frame, and the others have an epilogue each. */
static SHADOWED long many_exits(long which)
{
	switch (which) {
	case 0:
		return 7;
	case 1:
		return leaf(which);
	case 2:
		return leaf(leaf(which));
	case 3:
		return leaf_with_locals(which) + which;
	case 4:
		return many_exits(which - 1) * many_exits(which - 2);
	case 5:
		return many_saved(leaf(which) + which);
	}
	return -1;
}

static SHADOWED long variadic(int count, ...)
{
	va_list args;
	long sum = 0;

	va_start(args, count);
	while (count--)
		sum += leaf(va_arg(args, long));
	va_end(args);
	return sum;
}

static SHADOWED ATTRIBUTE(__cold__) void unlikely_path(void)
{
	busy_callee();
}

/* gcc moves the cold part to another section, with an FDE of its own. */
static SHADOWED long split(long value)
{
	long result = leaf(value);

	if (value) {
		unlikely_path();
		result += leaf(result);
	}
	return result + value;
}

static void prologues(void)
{
	for (long which = 0; which < 7; which++)
		many_exits(which);
	variadic(10, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 10L);
	split(0);
	split(1);
}
DECLARE_CASE(prologues, NULL);

static SHADOWED void variable(unsigned int size)
{
	char *space = alloca(size);

	keep(space);
	if (size > 100)
		variable(size / 8);
	busy_callee();
	keep(space);
}

static void variable_frames(void)
{
	variable(20000);
}
DECLARE_CASE(variable_frames, NULL);

static SHADOWED void realigned(void)
{
	char locals[128] ATTRIBUTE(__aligned__(128));

	keep(locals);
	busy_callee();
	keep(locals);
}

/* Both at once take a third register, and an expression for the CFA. */
static SHADOWED void realigned_variable(unsigned int size, long a, long b, long c,
					long d, long e, long f, long g, long h)
{
	char locals[128] ATTRIBUTE(__aligned__(128));
	char *space = alloca(size);

	keep(locals);
	keep(space);
	realigned();
	leaf(a + b + c + d + e + f + g + h);
	keep(locals);
}

static void realigned_frames(void)
{
	realigned();
	realigned_variable(300, 1, 2, 3, 4, 5, 6, 7, 8);
}
DECLARE_CASE(realigned_frames, NULL);

static SHADOWED void huge_frame(void)
{
	char locals[HUGE_FRAME];

	keep(locals);
	busy_callee();
	keep(locals);
}
DECLARE_CASE(huge_frame, NULL);

static SHADOWED ATTRIBUTE(__noreturn__) void never_returns(void)
{
	busy_callee();
	for (;;)
		step_syscall(SYS_exit_group, 0, 0);
}

/* Its return address is past its end. */
static SHADOWED void call_at_end(void)
{
	char locals[72];

	keep(locals);
	never_returns();
}
DECLARE_CASE(call_at_end, NULL);

#ifdef RA_STATE
DECLARE_CASE(set_ra_state, NULL);
#endif

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

/* The vectors are spilled around the call, so the CFA depends on VG. */
static SHADOWED void scalable(int depth)
{
	svint64_t a = svindex_s64(depth, 1), b = svindex_s64(depth, 2);

	keep(&a);
	keep(&b);
	if (depth)
		scalable(depth - 1);
	else
		busy_callee();
	keep(&a);
}

static SHADOWED void sve_frames(void)
{
	static const int lengths[] = { 16, 256, 32, 128, 64 };

	for (int i = 0; i < 5; i++) {
		/* A length that the CPU lacks is rounded down. */
		if (prctl(PR_SVE_SET_VL, lengths[i]) < 0)
			step_syscall(SYS_exit_group, 1, 0);
		scalable(2);
	}
}
DECLARE_CASE(sve_frames, NULL);
#endif
