/* SPDX-License-Identifier: GPL-2.0 */
/* The seed of a test's random choices. The host's tests use this header too. */
#ifndef EH_FRAME_LIB_SEED_H
#define EH_FRAME_LIB_SEED_H

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/*
 * Seeds random() from EH_FRAME_SEED, prints the seed as a TAP comment, and
 * returns it. If the variable is not set, this picks a seed and sets it, so that
 * later calls and child processes get the same one.
 */
static inline unsigned int seed_random(void)
{
	const char *text = getenv("EH_FRAME_SEED");
	unsigned long long seed;
	char picked[16];

	if (!text || !*text) {
		snprintf(picked, sizeof(picked), "%u", (unsigned int)time(NULL));
		setenv("EH_FRAME_SEED", picked, 1);
		text = picked;
	}
	seed = strtoull(text, NULL, 10);
	if (text[strspn(text, "0123456789")] || !seed || seed > UINT_MAX)
		errx(1, "EH_FRAME_SEED must be a number from 1 to %u, not '%s'", UINT_MAX, text);

	printf("# EH_FRAME_SEED=%llu\n", seed);
	fflush(stdout);
	srandom(seed);
	return seed;
}

#endif
