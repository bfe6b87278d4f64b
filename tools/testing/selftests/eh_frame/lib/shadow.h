/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's true stack, kept by the functions on it. */
#ifndef EH_FRAME_LIB_SHADOW_H
#define EH_FRAME_LIB_SHADOW_H

#include <sys/syscall.h>

#include "events.h"

/* The system call that shadow_sample() makes: see events_open_syscall(). */
#define SHADOW_SYSCALL SYS_getppid

/* Each function of a test stack is one real frame. */
#ifdef __clang__
#define SHADOWED ATTRIBUTE(__noinline__)
#else
#define SHADOWED ATTRIBUTE(__noipa__)
#endif

/*
 * Starts a SHADOWED function. The cleanup also prevents tail calls, and makes
 * up for the frames that a longjmp() to this function has dropped.
 */
#define SHADOW_FRAME()							\
	unsigned int shadow_depth ATTRIBUTE(__cleanup__(shadow_pop), __unused__) = \
		shadow_push(__builtin_return_address(0))

unsigned int shadow_push(void *return_address);
void shadow_pop(unsigned int *depth);

/* Appends the return addresses of the thread's SHADOW_FRAME()s, innermost first. */
void shadow_append(struct chain *chain);

/*
 * Makes SHADOW_SYSCALL, and returns the kernel's chain for it in @got. @want is
 * the true one, as far as the caller of the outermost SHADOW_FRAME(). Compare
 * them with chain_starts_with(), or chain_includes() if some frames between are
 * not shadowed. False if no sample came.
 */
bool shadow_sample(struct events *events, struct chain *got, struct chain *want);

#endif
