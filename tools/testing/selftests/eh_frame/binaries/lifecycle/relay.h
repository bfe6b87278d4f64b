/* SPDX-License-Identifier: GPL-2.0 */
/* One frame of foreign code on a stack whose truth is known. */
#ifndef EH_FRAME_LIFECYCLE_RELAY_H
#define EH_FRAME_LIFECYCLE_RELAY_H

#include "lib/events.h"

/* Calls @back with its own return address and @data. */
typedef void relay_fn(void (*back)(void *return_address, void *data), void *data);
relay_fn relay;

/* These are also the exit statuses of the "check" program. */
enum verdict {
	STACK_WHOLE,
	STACK_SHORT,
	STACK_SKIPS,
	STACK_FALSE,
	STACK_NOT_SAMPLED,
};

/*
 * Samples a stack on which @through and the caller's code alternate, and prints
 * it unless it is whole. Call from the main thread, with a SHADOW_SYSCALL event.
 */
enum verdict sample_through(struct events *events, relay_fn *through);

/* Where the last such stack returned into the relay. */
extern uintptr_t relay_return_address;

/* The kernel's chain for it. */
extern struct chain relay_chain;

#endif
