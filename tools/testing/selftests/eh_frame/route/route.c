// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "route.h"

static void add_word(struct route *route, unsigned long word)
{
	/* The array doubles each time that its length is a power of two. */
	if (!(route->nr & (route->nr - 1)))
		route->words = reallocarray(route->words, 2 * route->nr + 1, sizeof(word));
	if (!route->words)
		abort();
	route->words[route->nr++] = word;
}

void route_init(struct route *route)
{
	*route = (struct route) {};
	route_add(route, hop_root, 1);
}

void route_init_abc(struct route *route, unsigned int depth)
{
	const char *const hops[] = { hop_a, hop_b, hop_c };

	route_init(route);
	for (unsigned int i = 0; i < depth; i++)
		route_add(route, hops[i % 3], 1);
}

void route_free(struct route *route)
{
	free(route->words);
	*route = (struct route) {};
}

void route_add(struct route *route, const void *hop, unsigned int times)
{
	route->nr = route->hops;
	while (times--)
		add_word(route, (uintptr_t)hop);
	route->hops = route->nr;
}

void route_end(struct route *route, const void *leaf, unsigned long a, unsigned long b)
{
	route->nr = route->hops;
	add_word(route, (uintptr_t)leaf);
	add_word(route, a);
	add_word(route, b);
}

void route_end_syscall(struct route *route, long nr, long a, long b, long c)
{
	route_end(route, leaf_syscall, nr, a);
	add_word(route, b);
	add_word(route, c);
}

void route_end_mark(struct route *route)
{
	route_end_syscall(route, MARK, 0, 0, 0);
}

void route_callers(const struct route *route, unsigned int hops, struct chain *chain)
{
	while (hops-- && chain->nr < FULL_CHAIN)
		if (route->words[hops] != (uintptr_t)hop_tail)
			chain_add(chain, route->words[hops] + HOP_RETURN);
}

void route_chain(const struct route *route, const void *top, struct chain *chain)
{
	chain->nr = 0;
	chain_add(chain, (uintptr_t)top);
	route_callers(route, route->hops, chain);
}

bool chain_is(const struct chain *got, const struct chain *expected)
{
	if (chain_equal(got, expected))
		return true;
	chain_print("expected", expected, 0);
	chain_print("got", got, 0);
	return false;
}

bool route_is(const struct route *route, const void *top, const struct chain *got)
{
	struct chain expected;

	route_chain(route, top, &expected);
	return chain_is(got, &expected);
}

bool route_allows(const struct route *route, const void *leaf_end, const struct chain *got)
{
	struct chain expected = {};
	u64 ip = got->nr ? got->ip[0] : 0;

	if (is_within(ip, probed_callee, probed_callee_end) && got->nr > 1 &&
	    is_within(got->ip[1], leaf_probed, leaf_probed_end)) {
		chain_add(&expected, ip);
		ip = got->ip[1];
	}
	chain_add(&expected, ip);

	for (unsigned int i = 0; i <= route->hops; i++) {
		const char *start = (const char *)route->words[i];

		if (is_within(ip, start, i < route->hops ? start + HOP_SIZE : leaf_end)) {
			route_callers(route, i, &expected);
			return chain_is(got, &expected);
		}
	}
	if (chain_is_whole(got, 0))
		return true;
	chain_print("neither on the route nor whole", got, 0);
	return false;
}
