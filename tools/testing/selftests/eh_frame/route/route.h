/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call stacks made to order. A route is a list of functions, each of which
 * calls the next, so the list is itself the shadow stack. It starts at a root
 * whose return address is undefined, and ends at a leaf.
 */
#ifndef EH_FRAME_ROUTE_ROUTE_H
#define EH_FRAME_ROUTE_ROUTE_H

#include <sys/syscall.h>

#include "lib/chain.h"

/* The system call that tests sample. Nothing in libc makes it unasked. */
#define MARK SYS_getppid

/* What the deferred core keeps of a stack. */
#define FULL_CHAIN 510

/* How far above the start of a frame record the frame pointer is. */
#ifdef __riscv
#define RECORD_TO_FP 16
#else
#define RECORD_TO_FP 0
#endif

#define HOP_FRAME 16
#define HOP_SIZE (hop_a_end - hop_a)
#define HOP_RETURN (hop_a_return - hop_a)

/* Hops differ only in what they do with the frame pointer, and in their CFI. */
extern const char hop_root[], hop_a[], hop_b[], hop_c[];	/* clear it */
extern const char hop_framed[];					/* keeps it */
extern const char hop_bare[];					/* keeps it; no CFI */
extern const char hop_tail[];					/* jumps on */
extern const char hop_a_return[], hop_a_end[];

/* Leaves take the arguments named here. NAME_top is where NAME enters the kernel. */
extern const char leaf_syscall[], leaf_syscall_top[], leaf_syscall_end[]; /* nr, 3 more */
extern const char leaf_load[], leaf_load_top[];		/* address */
extern const char leaf_spin[], leaf_spin_end[];		/* turns of 2 instructions */
extern const char leaf_astray[], leaf_astray_top[];	/* sp, fp: MARK as a hop there */

/* A leaf with one instruction of each kind that uprobes treat differently. */
extern const char leaf_probed[], leaf_probed_end[];
extern const char probed_callee[], probed_callee_end[];
extern const struct probe_site {
	const char *name, *address;
} probe_sites[];

struct route {
	unsigned long *words;
	unsigned int nr, hops;
};

void route_init(struct route *route);
void route_free(struct route *route);

/* Hops go before the leaf, which then has to be given again. */
void route_add(struct route *route, const void *hop, unsigned int times);
void route_end(struct route *route, const void *leaf, unsigned long a, unsigned long b);
void route_end_syscall(struct route *route, long nr, long a, long b, long c);
void route_end_mark(struct route *route);

/* Starts a route with @depth hops after the root, that are in turn a, b and c. */
void route_init_abc(struct route *route, unsigned int depth);

/* Calls the first of @words, as a hop does. */
static inline void route_follow(const unsigned long *words)
{
	((void (*)(const unsigned long *))words[0])(words + 1);
}

static inline void route_run(const struct route *route)
{
	route_follow(route->words);
}

/* Adds the return addresses into the first @hops hops, innermost first. */
void route_callers(const struct route *route, unsigned int hops, struct chain *chain);

/* The chain when the leaf is at @top. */
void route_chain(const struct route *route, const void *top, struct chain *chain);

/* Compare @got with what is expected, and print both if they differ. */
bool chain_is(const struct chain *got, const struct chain *expected);
bool route_is(const struct route *route, const void *top, const struct chain *got);

/*
 * Judges a sample at any instruction of a route that repeats no hop, or of the
 * main thread outside it.
 */
bool route_allows(const struct route *route, const void *leaf_end, const struct chain *got);

static inline bool is_within(u64 ip, const void *start, const void *end)
{
	return (uintptr_t)start <= ip && ip < (uintptr_t)end;
}

#endif
