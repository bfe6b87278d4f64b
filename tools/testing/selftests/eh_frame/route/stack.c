// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <unistd.h>

#include "stack.h"

static unsigned long *record_in(char *stack, unsigned int page)
{
	return (unsigned long *)(stack + page * getpagesize() + HOP_FRAME) - 2;
}

static unsigned long return_address(unsigned int page, unsigned int pages)
{
	return (uintptr_t)(page + 1 < pages ? hop_framed : hop_root) + HOP_RETURN;
}

void stack_write(char *stack, unsigned int pages)
{
	for (unsigned int i = 0; i < pages; i++) {
		record_in(stack, i)[0] = i + 1 < pages ? (uintptr_t)record_in(stack, i + 1) : 0;
		record_in(stack, i)[1] = return_address(i, pages);
	}
}

void stack_callers(unsigned int pages, struct chain *chain)
{
	for (unsigned int i = 0; i < pages; i++)
		chain_add(chain, return_address(i, pages));
}

void route_on_stack(struct route *route, const char *stack, unsigned int pages,
		    struct chain *chain)
{
	route_init(route);
	route_end(route, leaf_astray, (uintptr_t)stack, 0);
	chain->nr = 0;
	chain_add(chain, (uintptr_t)leaf_astray_top);
	stack_callers(pages, chain);
}

int pages_in_memory(const void *start, unsigned int pages)
{
	unsigned char present[pages];
	int count = 0;

	if (mincore((void *)start, (size_t)pages * getpagesize(), present))
		return -1;
	for (unsigned int i = 0; i < pages; i++)
		count += present[i] & 1;
	return count;
}
