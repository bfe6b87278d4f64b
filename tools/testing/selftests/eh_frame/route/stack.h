/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stacks that are written out and never run on, so that a test can do to their
 * memory what no running code would survive. Each frame has a page to itself.
 */
#ifndef EH_FRAME_ROUTE_STACK_H
#define EH_FRAME_ROUTE_STACK_H

#include "route.h"

/*
 * Fills @pages pages from @stack with frames that return into hop_framed, and
 * the last into hop_root. The first is laid out as that of a hop whose stack
 * pointer is @stack.
 */
void stack_write(char *stack, unsigned int pages);

/* Adds the return addresses in such a stack, innermost first. */
void stack_callers(unsigned int pages, struct chain *chain);

/* A route that makes a MARK on such a stack, and the chain of that MARK. */
void route_on_stack(struct route *route, const char *stack, unsigned int pages,
		    struct chain *chain);

/* How many of @pages pages from @start can be read without I/O, or -1. */
int pages_in_memory(const void *start, unsigned int pages);

#endif
