// SPDX-License-Identifier: GPL-2.0
/*
 * A ptrace stop is a context switch, so each stop requests a deferred chain.
 * The kernel writes it on the way back to user space, before the next step. A
 * chain that is not deferred is there as soon as the thread has stopped.
 */
#include <elf.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calls.h"
#include "compare.h"
#include "lib/controls.h"
#include "lib/events.h"
#include "lib/maps.h"
#include "marker.h"
#include "tracee.h"
#include "verdict.h"

struct tracee {
	struct tracee *next;
	pid_t tid;
	struct events events;
	struct calls calls;
	/* At the last stop, and the kernel's chain for that, once it has come. */
	struct state state;
	struct chain got;
	/* Its chain there with the unwinder off. */
	struct chain frame_pointers;
	bool stepping;
	/* Nothing keeps the kernel from giving a chain for the last stop. */
	bool chain_due;
	/* The callers are unknown until the next chain. */
	bool adopting;
	/* The signal that it was last resumed with. */
	int signal;
	/* The program's entry point, and the text there while it is a breakpoint. */
	u64 entry;
	long entry_text;
	bool before_entry;
};

static const struct trace_options *options;
static struct tracee *tracees;
static bool failed, marked;

static struct tracee *tracee_find(pid_t tid)
{
	struct tracee *tracee = tracees;

	while (tracee && tracee->tid != tid)
		tracee = tracee->next;
	return tracee;
}

static struct tracee *tracee_add(pid_t tid)
{
	struct tracee *tracee = calloc(1, sizeof(*tracee));

	if (!tracee)
		err(2, "calloc");
	tracee->tid = tid;
	tracee->next = tracees;
	tracees = tracee;
	return tracee;
}

static void tracee_remove(struct tracee *tracee)
{
	struct tracee **link = &tracees;

	while (*link != tracee)
		link = &(*link)->next;
	*link = tracee->next;
	events_close(&tracee->events);
	free(tracee);
}

static void resume(struct tracee *tracee, int signal)
{
	tracee->signal = signal;
	if (tracee->stepping)
		machine_step(tracee->tid, signal);
	else
		ptrace(PTRACE_CONT, tracee->tid, NULL, signal);
}

static void start_stepping(struct tracee *tracee)
{
	if (events_open_tracee(&tracee->events, tracee->tid))
		err(2, "perf_event_open");
	machine_read(tracee->tid, &tracee->state);
	tracee->got.nr = 0;
	tracee->frame_pointers.nr = 0;
	tracee->stepping = true;
	tracee->chain_due = false;
}

static void stop_stepping(struct tracee *tracee)
{
	events_close(&tracee->events);
	tracee->stepping = false;
}

static u64 read_entry(pid_t tid, unsigned int word_size)
{
	u64 type = 0, value = 0;
	char path[32];
	FILE *auxv;

	snprintf(path, sizeof(path), "/proc/%d/auxv", tid);
	auxv = fopen(path, "re");
	while (type != AT_ENTRY)
		if (!auxv || !fread(&type, word_size, 1, auxv) ||
		    !fread(&value, word_size, 1, auxv))
			errx(2, "no entry point in %s", path);
	fclose(auxv);
	return value;
}

static void on_exec(struct tracee *tracee)
{
	pid_t tid = tracee->tid;

	stop_stepping(tracee);
	memset(&tracee->calls, 0, sizeof(tracee->calls));
	machine_read(tid, &tracee->state);
	if (options->start == START_EXEC) {
		start_stepping(tracee);
		/* The first trap only reports the end of the system call. */
		tracee->state.kind = INSN_OTHER;
	} else if (options->start == START_ENTRY) {
		tracee->entry = read_entry(tid, tracee->state.word_size);
		tracee->entry_text = ptrace(PTRACE_PEEKTEXT, tid, tracee->entry, NULL);
		if (ptrace(PTRACE_POKETEXT, tid, tracee->entry,
			   machine_breakpoint(tracee->entry_text)))
			err(2, "breakpoint");
		tracee->before_entry = true;
	}
}

static void on_entry(struct tracee *tracee)
{
	ptrace(PTRACE_POKETEXT, tracee->tid, tracee->entry, tracee->entry_text);
	machine_set_ip(tracee->tid, tracee->entry);
	tracee->before_entry = false;
	start_stepping(tracee);
}

static void on_birth(struct tracee *parent)
{
	struct tracee *child;
	unsigned long tid;

	ptrace(PTRACE_GETEVENTMSG, parent->tid, NULL, &tid);
	child = tracee_find(tid);
	if (!child) {
		child = tracee_add(tid);
		waitpid(tid, NULL, __WALL);
	}
	if (parent->stepping) {
		start_stepping(child);
		if (child->state.sp == parent->state.sp)
			child->calls = parent->calls;
	}
	resume(child, 0);
}

static bool is_judged(const struct tracee *tracee)
{
	static struct maps maps;
	const struct mapping *map;

	if (options->after_marker && !marked)
		return false;
	if (!options->only)
		return true;
	if (!maps_is_code(&maps, tracee->state.ip))
		maps_read(&maps, tracee->tid);
	map = maps_find(&maps, tracee->state.ip);
	return map && strstr(map->path, options->only);
}

static bool is_whole(const struct tracee *tracee, const struct chain *chain)
{
	if (options->marker_frames)
		return chain->nr == options->marker_frames;
	return chain_is_whole(chain, tracee->tid);
}

/* A stack that is taken on trust must at least be whole. */
static void adopt(struct tracee *tracee)
{
	const struct chain *got = &tracee->got;

	if (!is_whole(tracee, got)) {
		chain_print("the chain at the marker is not whole", got, tracee->tid);
		failed = true;
	}
	calls_adopt(&tracee->calls, got);
	tracee->adopting = false;
}

/* Judges the last stop, now that the thread has left it for @now. */
static void judge(struct tracee *tracee, const struct state *now, bool stepped)
{
	static struct chain chain, early, want;

	/* A thread that is preempted on its way to a stop unwinds before it. */
	early.nr = 0;
	while (events_next_walk(&tracee->events, &chain)) {
		if (chain.nr && chain.ip[0] == tracee->state.ip)
			tracee->got = chain;
		if (chain.nr && chain.ip[0] == now->ip)
			early = chain;
	}

	if (tracee->adopting) {
		if (tracee->got.nr)
			adopt(tracee);
	} else if ((tracee->got.nr || (tracee->chain_due && stepped)) && is_judged(tracee)) {
		calls_chain(&tracee->calls, tracee->state.ip, &want);
		verdict_add(&(struct step) {
			.tid = tracee->tid,
			.abi = tracee->state.abi,
			.want = &want,
			.got = &tracee->got,
			.frame_pointers = &tracee->frame_pointers,
		});
		if (options->settle)
			eh_frame_settle();
	}
	if (stepped || now->ip != tracee->state.ip)
		tracee->frame_pointers.nr = 0;
	tracee->got = early;
}

/* The stop on a handler's first instruction is a notification, not a trap. */
static bool entered_handler(const struct tracee *tracee)
{
	siginfo_t info;

	return tracee->signal && !ptrace(PTRACE_GETSIGINFO, tracee->tid, NULL, &info) &&
	       info.si_code == SIGTRAP;
}

static void on_step(struct tracee *tracee, int signal)
{
	bool stepped = signal == SIGTRAP;
	struct chain destination;
	struct state now;

	if (machine_read(tracee->tid, &now))
		return;
	/* This takes it that no other thread has run. */
	if (stepped && !tracees->next && !tracee->signal && now.ip != tracee->state.ip &&
	    machine_after_step(tracee->tid, &tracee->state))
		err(2, "finishing a step");
	judge(tracee, &now, stepped);
	tracee->chain_due = stepped;

	if (stepped && entered_handler(tracee)) {
		calls_signal(&tracee->calls, tracee->tid, &tracee->state, &now);
		tracee->chain_due = false;
	} else if (now.ip != tracee->state.ip &&	/* arm64 can trap twice after an svc */
		   calls_step(&tracee->calls, tracee->tid, &tracee->state, &now)) {
		calls_chain(&tracee->calls, now.ip, &destination);
		verdict_arrived(&destination);
	}
	tracee->state = now;
}

static void on_marker(struct tracee *tracee)
{
	marked = true;
	if (tracee->stepping) {
		stop_stepping(tracee);
	} else {
		start_stepping(tracee);
		tracee->adopting = options->start == START_MARKER;
	}
}

/* False if the thread has another wait status to deal with, which is put in @status. */
static bool walk_frame_pointers(struct tracee *tracee, int *status)
{
	if (!options->compare || !tracee->stepping || tracee->adopting ||
	    *status != W_STOPCODE(SIGTRAP) || !is_judged(tracee))
		return true;
	/* The unwinder is about to be off for them too. */
	for (struct tracee *other = tracees; other; other = other->next)
		if (other != tracee && other->stepping)
			compare_wait_for(other->tid);
	return compare_walk(tracee->tid, &tracee->events, &tracee->frame_pointers, status);
}

static void on_stop(struct tracee *tracee, int status)
{
	int signal = WSTOPSIG(status), event = status >> 16;

	if (event == PTRACE_EVENT_EXEC)
		on_exec(tracee);
	else if (event)
		on_birth(tracee);
	else if (signal == STEP_MARKER_SIGNAL)
		on_marker(tracee);
	else if (tracee->stepping)
		on_step(tracee, signal);
	else if (signal == SIGTRAP && tracee->before_entry)
		on_entry(tracee);
}

/* Returns the last wait status: that of the thread's end, or of a stop that is over. */
static int on_status(struct tracee *tracee, int status)
{
	while (WIFSTOPPED(status)) {
		int signal = WSTOPSIG(status);
		bool is_ours = signal == SIGTRAP || signal == STEP_MARKER_SIGNAL ||
			       (options->compare && signal == COMPARE_SIGNAL);

		on_stop(tracee, status);
		if (walk_frame_pointers(tracee, &status)) {
			resume(tracee, is_ours ? 0 : signal);
			return status;
		}
	}
	tracee_remove(tracee);
	return status;
}

static pid_t launch(char **argv)
{
	long flags = PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC;
	pid_t pid = fork();

	if (pid < 0)
		err(2, "fork");
	if (!pid) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL) && !raise(SIGSTOP))
			execvp(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	if (options->follow)
		flags |= PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
	if (waitpid(pid, NULL, 0) < 0 || ptrace(PTRACE_SETOPTIONS, pid, NULL, flags))
		err(2, "ptrace");
	resume(tracee_add(pid), 0);
	return pid;
}

bool trace_command(char **argv, const struct trace_options *how)
{
	pid_t pid, tid;
	int status;

	options = how;
	pid = launch(argv);
	while ((!options->steps || verdict_steps() < options->steps) &&
	       (tid = machine_wait(&status)) > 0) {
		struct tracee *tracee = tracee_find(tid);

		if (tracee)
			status = on_status(tracee, status);
		else if (WIFSTOPPED(status))	/* It waits for its parent's stop. */
			tracee_add(tid);
		if (tid == pid && status && !WIFSTOPPED(status)) {
			printf("# %s: wait status %#x\n", argv[0], status);
			failed = true;
		}
	}
	return !failed;
}
