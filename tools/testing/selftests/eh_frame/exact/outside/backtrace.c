// SPDX-License-Identifier: GPL-2.0
/* backtrace(), answered by the kernel. outside.mk links it in place of libc's. */
#include <err.h>

#include "backtrace.h"
#include "lib/shadow.h"

/* shadow_sample() and kernel_backtrace() */
#define OWN_FRAMES 2

SHADOWED int kernel_backtrace(void **addresses, int size)
{
	struct chain got, unused;
	struct events events;
	int nr = 0;

	if (events_open_syscall(&events, 0, SHADOW_SYSCALL))
		err(1, "perf_event_open");
	if (!shadow_sample(&events, &got, &unused))
		errx(1, "no sample");
	events_close(&events);

	for (unsigned int i = OWN_FRAMES; i < got.nr && nr < size; i++)
		addresses[nr++] = (void *)(uintptr_t)got.ip[i];
	return nr;
}
