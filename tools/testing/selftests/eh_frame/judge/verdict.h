/* SPDX-License-Identifier: GPL-2.0 */
/* Classing each chain, and the totals. */
#ifndef EH_FRAME_JUDGE_VERDICT_H
#define EH_FRAME_JUDGE_VERDICT_H

#include "lib/chain.h"

enum verdict {
	EXACT,
	SHORT,		/* true as far as it goes */
	SKIPPED,	/* all true and in order, but a caller is left out */
	INVENTED,	/* holds an address that is no caller */
	ABSENT,		/* the kernel gave no chain */
	NR_VERDICTS
};

/* Prints both chains for the first miss at each of @places addresses. */
void verdict_show(unsigned int places);

/* Judges @got, which may be NULL, for the instruction at @want's first address. */
void verdict_add(pid_t tid, const struct chain *got, const struct chain *want);

/*
 * A jump such as longjmp()'s has arrived at @destination. Its last instructions
 * belong to both stacks, so chains that already showed this one were exact.
 */
void verdict_arrived(const struct chain *destination);

unsigned long verdict_count(enum verdict verdict);
/* The misses in objects whose name starts with @prefix. */
unsigned long verdict_misses_in(const char *prefix);
unsigned long verdict_steps(void);
void verdict_print(void);

#endif
