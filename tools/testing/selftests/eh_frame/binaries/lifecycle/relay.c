// SPDX-License-Identifier: GPL-2.0
/*
 * Built with two values of FRAME_SIZE, this gives the same addresses two
 * meanings: a row of one build cannot unwind the other. It needs no relocation,
 * so a plain mmap() can load it.
 */
#include "relay.h"

void relay(void (*back)(void *return_address, void *data), void *data)
{
	unsigned long frame[FRAME_SIZE / sizeof(long)];

	/* Leave no old return address for a stale row to find. */
	for (unsigned int i = 0; i < FRAME_SIZE / sizeof(long); i++) {
		frame[i] = 0;
		asm volatile("" : : "r" (frame) : "memory");
	}
	back(__builtin_return_address(0), data);
	asm volatile("" : : "r" (frame) : "memory");
}
