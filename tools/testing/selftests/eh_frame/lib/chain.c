// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "chain.h"
#include "maps.h"

/* No libc's _start is longer. */
#define ENTRY_SIZE 64

void chain_add(struct chain *chain, u64 ip)
{
	if (chain->nr < CHAIN_MAX)
		chain->ip[chain->nr++] = ip;
}

bool chain_starts_with(const struct chain *chain, const struct chain *prefix)
{
	return prefix->nr <= chain->nr &&
	       !memcmp(chain->ip, prefix->ip, prefix->nr * sizeof(*prefix->ip));
}

bool chain_equal(const struct chain *a, const struct chain *b)
{
	return a->nr == b->nr && chain_starts_with(a, b);
}

int chain_find(const struct chain *chain, u64 ip)
{
	for (unsigned int i = 0; i < chain->nr; i++)
		if (chain->ip[i] == ip)
			return i;
	return -1;
}

bool chain_includes(const struct chain *chain, const struct chain *part)
{
	unsigned int found = 0;

	for (unsigned int i = 0; i < chain->nr && found < part->nr; i++)
		found += chain->ip[i] == part->ip[found];
	return found == part->nr;
}

bool chain_ends_at_entry(const struct chain *chain)
{
	return chain->nr &&
	       chain->ip[chain->nr - 1] - getauxval(AT_ENTRY) < ENTRY_SIZE;
}

void chain_print(const char *title, const struct chain *chain, pid_t pid)
{
	struct maps maps = {};
	char name[PLACE_MAX];

	maps_read(&maps, pid);
	printf("# %s: %u frames\n", title, chain->nr);
	for (unsigned int i = 0; i < chain->nr; i++)
		printf("#   %3u %#14jx %s\n", i, (uintmax_t)chain->ip[i],
		       maps_place(&maps, chain->ip[i], name));
	fflush(stdout);
	maps_free(&maps);
}
