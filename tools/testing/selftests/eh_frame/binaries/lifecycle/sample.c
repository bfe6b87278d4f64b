// SPDX-License-Identifier: GPL-2.0
#include "lib/shadow.h"
#include "relay.h"

#define ROUNDS 3

struct descent {
	struct events *events;
	relay_fn *through;
	unsigned int rounds;
	bool sampled;
	struct chain got, want;
};

uintptr_t relay_return_address;
struct chain relay_chain;

static SHADOWED void descend(void *relay_caller, void *data)
{
	unsigned int outside = shadow_push(relay_caller);
	struct descent *descent = data;

	relay_return_address = (uintptr_t)__builtin_return_address(0);
	shadow_push(__builtin_return_address(0));
	if (--descent->rounds)
		descent->through(descend, descent);
	else
		descent->sampled = shadow_sample(descent->events, &descent->got, &descent->want);
	shadow_pop(&outside);
}

/* The shadow stack ends with sample_through() and its caller, so later frames are not known. */
static bool only_skips(const struct chain *got, const struct chain *want)
{
	struct chain known = *got;

	while (known.nr && known.ip[known.nr - 1] != want->ip[want->nr - 2])
		known.nr--;
	return known.nr && chain_includes(want, &known) && chain_is_whole(got, 0);
}

static enum verdict judge(const struct descent *descent)
{
	const struct chain *got = &descent->got, *want = &descent->want;

	if (!descent->sampled)
		return STACK_NOT_SAMPLED;
	if (chain_starts_with(got, want))
		return chain_is_whole(got, 0) ? STACK_WHOLE : STACK_SHORT;
	if (chain_starts_with(want, got))
		return STACK_SHORT;
	return only_skips(got, want) ? STACK_SKIPS : STACK_FALSE;
}

SHADOWED enum verdict sample_through(struct events *events, relay_fn *through)
{
	SHADOW_FRAME();
	struct descent descent = { .events = events, .through = through, .rounds = ROUNDS };
	enum verdict verdict;

	through(descend, &descent);
	verdict = judge(&descent);
	relay_chain = descent.got;
	if (verdict != STACK_WHOLE) {
		chain_print("kernel", &descent.got, 0);
		chain_print("shadow stack", &descent.want, 0);
	}
	return verdict;
}
