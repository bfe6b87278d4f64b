// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into the programs that are stopped, so that they run the same
 * instructions each time: the clock stands still, and random bytes, such as the
 * keys of Rust's hash tables, come from EH_FRAME_SEED.
 *
 * The declarations in libc's headers are not used, as they differ by ABI and by
 * release.
 */
#include <stdlib.h>

long getrandom(unsigned char *bytes, size_t size, unsigned int flags)
{
	static unsigned int state;

	if (!state)
		state = strtoul(getenv("EH_FRAME_SEED"), NULL, 10);
	for (size_t i = 0; i < size; i++)
		bytes[i] = rand_r(&state);
	return size;
}

int clock_gettime(int clock, long now[2])
{
	now[0] = 1;
	now[1] = 0;
	return 0;
}

int gettimeofday(long now[2], void *zone)
{
	return clock_gettime(0, now);
}

long time(long *now)
{
	if (now)
		*now = 1;
	return 1;
}
