/* SPDX-License-Identifier: GPL-2.0 */
/* The places where a miss is the fault of the tables, and not of the kernel. */
#ifndef EH_FRAME_JUDGE_KNOWN_H
#define EH_FRAME_JUDGE_KNOWN_H

#include "site.h"

/* What can be wrong with a chain. */
#define MISS_SHORT	0x1
#define MISS_SKIPPED	0x2
#define MISS_INVENTED	0x4
/* With one of those: frame pointers alone stay true for longer. */
#define MISS_WORSE	0x8

/*
 * The name of the known error that explains all of @misses, or NULL. @site is the
 * last true address of the chain, as the step from there is the one that failed.
 */
const char *known_error(const char *abi, const struct site *site, bool innermost,
			unsigned int misses);

#endif
