/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's true call stack, from the instructions that it has run. */
#ifndef EH_FRAME_JUDGE_CALLS_H
#define EH_FRAME_JUDGE_CALLS_H

#include "lib/chain.h"
#include "machine.h"

#define MAX_DEPTH 2048
#define MAX_SUSPENDED 8

struct frame {
	/* An sp of 0 is unknown. */
	struct return_point to;
	bool interrupted;
};

struct stack {
	unsigned int depth;
	struct frame frames[MAX_DEPTH];
};

struct calls {
	struct stack current;
	/* Left by a switch of stacks. A depth of 0 marks a free slot. */
	struct stack suspended[MAX_SUSPENDED];
};

/* Takes the callers in @chain on trust. */
void calls_adopt(struct calls *calls, const struct chain *chain);

/* One instruction ran. True if it left its function by other means than a return. */
bool calls_step(struct calls *calls, pid_t tid, const struct state *from,
		const struct state *to);

/* A signal took the thread from @from to its handler. */
void calls_signal(struct calls *calls, pid_t tid, const struct state *from,
		  const struct state *handler);

/* The chain that the kernel should report at @ip. */
void calls_chain(const struct calls *calls, u64 ip, struct chain *chain);

#endif
