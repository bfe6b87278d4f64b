/* SPDX-License-Identifier: GPL-2.0 */
/* What the judge needs to know about an architecture. */
#ifndef EH_FRAME_JUDGE_MACHINE_H
#define EH_FRAME_JUDGE_MACHINE_H

#include <sys/types.h>

#include "lib/base.h"

enum insn_kind {
	INSN_OTHER,
	INSN_CALL,
	INSN_RETURN,
	INSN_INDIRECT_JUMP,
	INSN_SYSCALL,
	INSN_STORE_EXCLUSIVE,
};

/* A stopped thread. */
struct state {
	u64 ip, sp;
	const char *abi;
	unsigned int word_size;
	/* Of the instruction at ip. */
	enum insn_kind kind;
};

/* On a function's first instruction: where it returns to, and with which sp. */
struct return_point {
	u64 ip, sp;
};

int machine_read(pid_t tid, struct state *state);
struct return_point machine_return_point(pid_t tid, const struct state *state);

/* Call after a step from @before, to undo whatever the trap itself has caused. */
int machine_after_step(pid_t tid, const struct state *before);

/* @text with a breakpoint in place of its first instruction. */
long machine_breakpoint(long text);
int machine_set_ip(pid_t tid, u64 ip);

#endif
