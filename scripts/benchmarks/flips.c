// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what a warm sample costs under 100 frames of a JIT that keeps frame records, and
 * makes its code writable and then executable again. In instructions, when run under -icount.
 *
 *   flips between   it does both between samples
 *   flips during    its code is writable when the sample is taken, as if it were compiling
 */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "frames.h"
#include "meter.h"

#define DEPTH	100
#define SAMPLES	400

static struct hop path[DEPTH + 1];
static bool during;

static void protect(int how)
{
	if (mprotect(path[0].call, (char *)path[DEPTH - 1].call - (char *)path[0].call + 1,
		     PROT_READ | how))
		err(1, "mprotect");
}

static long flip(const struct hop *rest)
{
	protect(PROT_WRITE);
	if (during)
		sample(rest);
	protect(PROT_EXEC);
	return during ? 0 : sample(rest);
}

static struct totals run(int samples)
{
	for (spent = 0; samples; samples--)
		path->call(path + 1);
	return meter_read();
}

int main(int argc, char **argv)
{
	double baseline = meter_baseline();
	struct totals totals;

	if (argc != 2)
		errx(2, "for usage, see the top of flips.c");
	during = !strcmp(argv[1], "during");
	generate_hops(path, 1, DEPTH);
	path[DEPTH].call = flip;
	meter_syscalls();
	run(SAMPLES / 4);
	totals = run(SAMPLES);
	if (totals.samples != SAMPLES || totals.frames < SAMPLES * DEPTH)
		errx(1, "%ld frames in %ld samples", totals.frames, totals.samples);
	printf("%.0f\n", (double)spent / SAMPLES - baseline);
	return 0;
}
