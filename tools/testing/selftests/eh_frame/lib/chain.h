/* SPDX-License-Identifier: GPL-2.0 */
/* A user stack, innermost address first. */
#ifndef EH_FRAME_LIB_CHAIN_H
#define EH_FRAME_LIB_CHAIN_H

#include <sys/types.h>

#include "base.h"

/* More than the kernel keeps. */
#define CHAIN_MAX 512

struct chain {
	unsigned int nr;
	u64 ip[CHAIN_MAX];
};

/* Addresses past CHAIN_MAX are dropped. */
void chain_add(struct chain *chain, u64 ip);

bool chain_equal(const struct chain *a, const struct chain *b);
bool chain_starts_with(const struct chain *chain, const struct chain *prefix);

/* The index of the first @ip, or -1. */
int chain_find(const struct chain *chain, u64 ip);

/* Does @chain hold all of @part in order, perhaps with other frames between? */
bool chain_includes(const struct chain *chain, const struct chain *part);

/*
 * A stack of the first thread of @pid (0 for the caller) is whole if it ends at
 * an entry point: the program's, or that of the ELF object that holds the last
 * address, such as the dynamic loader. The caller's own entry point is known
 * without a system call.
 */
bool chain_is_whole(const struct chain *chain, pid_t pid);

/* As TAP comments, named after the mappings of @pid (0 for the caller). */
void chain_print(const char *title, const struct chain *chain, pid_t pid);

#endif
