// SPDX-License-Identifier: GPL-2.0
/*
 * What compare.py loads into gdb: the kernel's chains, and a way to move the
 * program on. It uses ptrace directly, as gdb's own steps are far slower.
 * Functions that return int give -1 with errno set on failure.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "judge/known.h"
#include "judge/machine.h"
#include "lib/events.h"
#include "lib/seed.h"

/* gdb has asked for PTRACE_O_TRACESYSGOOD. */
#define SYSCALL_STOP (SIGTRAP | 0x80)

static struct events chains;
static pid_t tracee;

unsigned int probe_seed(void)
{
	return seed_random();
}

int probe_open(pid_t tid)
{
	tracee = tid;
	return events_open_tracee(&chains, tid);
}

void probe_close(void)
{
	events_close(&chains);
}

/* Chains are recorded only around the stops that are compared. */
int probe_record(bool on)
{
	return ioctl(chains.fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Fills @ips, which holds CHAIN_MAX, from the next chain. Its length, or -1. */
int probe_next(u64 *ips)
{
	struct chain chain;

	if (!events_next_walk(&chains, &chain))
		return -1;
	memcpy(ips, chain.ip, chain.nr * sizeof(*ips));
	return chain.nr;
}

/* Returns the signal of the next stop. */
static int resume(int request)
{
	int status;

	if (ptrace(request, tracee, NULL, NULL) ||
	    TEMP_FAILURE_RETRY(waitpid(tracee, &status, __WALL)) < 0)
		return -1;
	if (WIFSTOPPED(status) && (WSTOPSIG(status) == SIGTRAP || WSTOPSIG(status) == SYSCALL_STOP))
		return WSTOPSIG(status);
	/* The program has ended, or has been sent a signal. */
	errno = ESRCH;
	return -1;
}

/* Runs one instruction, and returns its enum insn_kind. */
static int step(void)
{
	struct state state;

	if (machine_read(tracee, &state) || resume(PTRACE_SINGLESTEP) < 0 ||
	    machine_after_step(tracee, &state))
		return -1;
	return state.kind;
}

/* Runs until @ip, or until a system call if @request is PTRACE_SYSCALL. */
static int run_to(u64 ip, int request)
{
	long text = ptrace(PTRACE_PEEKTEXT, tracee, ip, NULL);
	int signal;

	if (ptrace(PTRACE_POKETEXT, tracee, ip, machine_breakpoint(text)))
		return -1;
	signal = resume(request);
	if (signal < 0 || ptrace(PTRACE_POKETEXT, tracee, ip, text))
		return -1;
	if (signal == SYSCALL_STOP)
		return resume(PTRACE_SINGLESTEP) < 0 ? -1 : 0;
	return machine_set_ip(tracee, ip);
}

/* The caller must know that the program will get to @ip. */
int probe_run_to(u64 ip)
{
	return run_to(ip, PTRACE_CONT);
}

/*
 * From a function's first instruction. A call that throws never returns, so this
 * also ends at a system call, of which each program makes one in every round.
 */
static int skip_function(void)
{
	struct state state;

	if (machine_read(tracee, &state))
		return -1;
	return run_to(machine_return_point(tracee, &state).ip, PTRACE_SYSCALL);
}

/* Runs one instruction. Adds one to @depth if it is a call, and takes one if a return. */
int probe_step(int *depth)
{
	int kind = step();

	*depth += (kind == INSN_CALL) - (kind == INSN_RETURN);
	return kind < 0 ? -1 : 0;
}

/*
 * Runs @steps instructions, and skips over @percent of the calls among them, so
 * as to get far with few steps. Time plays no part: where the program ends up
 * depends only on the arguments and on where it was.
 */
int probe_advance(unsigned int steps, unsigned int percent, unsigned int seed)
{
	sigset_t child, old;
	int kind = 0;

	/* gdb's handler would run at every step. */
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &old);
	while (kind >= 0 && steps--) {
		kind = step();
		if (kind == INSN_CALL && rand_r(&seed) % 100 < percent)
			kind = skip_function();
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	return kind < 0 ? -1 : 0;
}

/* The name of a known error in the tables at @ip, or NULL. */
const char *probe_known_error(const char *abi, u64 ip, bool innermost)
{
	struct site site;

	/* An address that is not code makes site_at() forget the last program's mappings. */
	site_at(tracee, 0);
	site = site_at(tracee, ip);
	return known_error(abi, &site, innermost, 0);
}

bool probe_is_whole(const u64 *ips, unsigned int nr)
{
	struct chain chain = {};

	for (unsigned int i = 0; i < nr; i++)
		chain_add(&chain, ips[i]);
	return chain_is_whole(&chain, tracee);
}
