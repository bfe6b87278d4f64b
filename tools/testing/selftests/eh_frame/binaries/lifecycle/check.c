// SPDX-License-Identifier: GPL-2.0
/*
 * check [NEXT]
 * check --idle
 *
 * Samples its own stack, and exits with the verdict. If that is good it can
 * exec NEXT, another build, which must have its relay at the same address.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/shadow.h"
#include "relay.h"

int main(int argc, char **argv)
{
	const char *before = getenv("RELAY_BEFORE_EXEC");
	struct events events;
	enum verdict verdict;
	char address[32];

	if (argc > 1 && !strcmp(argv[1], "--idle"))
		return 0;
	if (events_open_syscall(&events, 0, SHADOW_SYSCALL)) {
		printf("# perf_event_open: %m\n");
		return STACK_NOT_SAMPLED;
	}

	/* The second walk finds its rows in the cache. */
	verdict = sample_through(&events, relay);
	if (verdict == STACK_WHOLE)
		verdict = sample_through(&events, relay);

	snprintf(address, sizeof(address), "%p", (void *)relay_return_address);
	if (before && strcmp(before, address)) {
		printf("# the relay moved from %s to %s\n", before, address);
		return STACK_NOT_SAMPLED;
	}
	if (verdict != STACK_WHOLE || argc < 2)
		return verdict;

	setenv("RELAY_BEFORE_EXEC", address, 1);
	execv(argv[1], argv + 1);
	printf("# %s: %m\n", argv[1]);
	return STACK_NOT_SAMPLED;
}
