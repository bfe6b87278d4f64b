/* SPDX-License-Identifier: GPL-2.0 */
/* What the judge needs to know about an architecture. */
#ifndef EH_FRAME_JUDGE_MACHINE_H
#define EH_FRAME_JUDGE_MACHINE_H

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <unistd.h>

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

#ifdef __riscv
void machine_step(pid_t tid, int signal);
pid_t machine_wait(int *status);
void machine_stop_again(pid_t tid, int signal);
#else
/* Resume for one instruction, or until the start of @signal's handler. */
static inline void machine_step(pid_t tid, int signal)
{
	ptrace(PTRACE_SINGLESTEP, tid, NULL, signal);
}

/* Wait for any thread. */
static inline pid_t machine_wait(int *status)
{
	return waitpid(-1, status, __WALL);
}

/* Resume with @signal pending, so that the thread stops before it runs an instruction. */
static inline void machine_stop_again(pid_t tid, int signal)
{
	syscall(SYS_tkill, tid, signal);
	machine_step(tid, 0);
}
#endif

#endif
