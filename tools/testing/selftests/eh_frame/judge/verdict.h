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

/* One instruction of thread @tid. The kernel's chains are empty if it gave none. */
struct step {
	pid_t tid;
	const char *abi;
	const struct chain *want, *got;
	/* With the unwinder off. */
	const struct chain *frame_pointers;
};

struct totals {
	unsigned long steps, verdicts[NR_VERDICTS];
	/* The steps that were also walked with the unwinder off. */
	unsigned long compared;
	/* Misses that nothing excuses: all of them, and those of two kinds. */
	unsigned long misses, invented, worse;
};

/* Prints the chains for the first miss at each of @places places that has no excuse. */
void verdict_show(unsigned int places);

/* Prints them at the places that have an excuse too. */
void verdict_show_excused(void);

/* Excuses a chain that is short, or skips a caller, at code that no FDE covers. */
void verdict_excuse_missing_tables(void);

void verdict_add(const struct step *step);

/*
 * A jump such as longjmp()'s has arrived at @destination. Its last instructions
 * belong to both stacks, so chains that already showed this one were exact.
 */
void verdict_arrived(const struct chain *destination);

struct totals verdict_totals(void);
/* The misses, excused or not, in objects whose name starts with @prefix. */
unsigned long verdict_misses_in(const char *prefix);
unsigned long verdict_steps(void);
void verdict_print(void);

#endif
