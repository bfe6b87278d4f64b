// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what one thing costs, in instructions when run under -icount.
 *
 *   cost warm|churn DEPTH   a sample of DEPTH frames; with mmap and munmap between
 *   cost first DEPTH        the first sample of this process
 *   cost miss LIB [TWIN]    what a frame in LIB, or its TWIN, adds by missing the cache
 *   cost register COUNT     adding and removing one of COUNT tables, in no order
 *   cost total COMMAND...   how many samples COMMAND and its children get, and their depth
 *   cost bare [COMMAND...]  the same with no stacks; or what one such sample costs
 *   cost spawn              fork, exec and exit, with no event open
 *
 * With EH_FRAME_IMMEDIATE=1 stacks are taken at the event, as for plain -g.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../include/uapi/linux/unwind_table.h"
#include "frames.h"
#include "meter.h"

#define PATHS		16
#define ROUNDS		100
#define PR_SET_UNWIND_TABLE 0x554e5744

#define SPAWNS		100

static struct hop pool[NR_FRAMES], paths[PATHS][NR_FRAMES + 1];

/* Each path is a different seeded choice of @hops distinct functions. */
static void make_paths(int hops)
{
	if (hops < 0 || hops > NR_FRAMES)
		errx(1, "no path has that depth");

	srandom(1);
	for (int p = 0; p < PATHS; p++) {
		for (int i = 0; i < hops; i++) {
			int pick = i + random() % (NR_FRAMES - i);

			paths[p][i] = pool[pick];
			pool[pick] = pool[i];
			pool[i] = paths[p][i];
		}
		paths[p][hops].call = sample;
	}
}

/* Always inline, so that every walk has the same frames under its path. */
static __always_inline void run_paths(int count, bool churn)
{
	for (int i = 0; i < count; i++) {
		if (churn)
			munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0), 4096);
		paths[i % PATHS]->call(paths[i % PATHS] + 1);
	}
}

static void measure_paths(const char *mode, int depth)
{
	double baseline = meter_baseline();
	struct totals totals;
	int under;

	meter_syscalls();
	if (!strcmp(mode, "first")) {
		make_paths(depth);
		prefault();
		run_paths(1, false);
		printf("%.0f\n", spent - baseline);
		return;
	}

	/* How far a walk gets under main() depends on the method. */
	make_paths(0);
	run_paths(1, false);
	under = meter_read().frames;
	make_paths(depth > under ? depth - under : 0);

	prefault();
	/* The worker has to make room for the rows, several times over. */
	for (int i = 0; i < 8; i++) {
		run_paths(PATHS, false);
		usleep(10000);
	}
	meter_read();
	spent = 0;
	run_paths(PATHS * ROUNDS, !strcmp(mode, "churn"));
	totals = meter_read();
	if (!totals.samples || totals.frames != totals.samples * depth)
		errx(1, "%ld frames in %ld samples of depth %d", totals.frames, totals.samples,
		     depth);
	printf("%.0f\n", (double)spent / totals.samples - baseline);
}

static void run(char **command, bool sampled)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		if (sampled && (!freopen("/dev/null", "w", stdout) || raise(SIGSTOP)))
			_exit(127);
		execvp(command[0], command);
		_exit(127);
	}
	if (sampled) {
		waitpid(pid, NULL, WUNTRACED);
		meter_time(pid);
		kill(pid, SIGCONT);
	}
	if (waitpid(pid, &status, 0) != pid || status)
		errx(1, "%s failed", command[0]);
}

static void measure_total(char **command)
{
	struct totals totals;

	/* Where things land in memory changes a program's work by more than its samples cost. */
	personality(ADDR_NO_RANDOMIZE);
	run(command, true);
	totals = meter_read();
	if (!totals.samples)
		errx(1, "no samples");
	printf("%ld %.1f\n", totals.samples, (double)totals.frames / totals.samples);
}

static void measure_bare_sample(void)
{
	double baseline = meter_baseline();

	meter_syscalls();
	printf("%.0f\n", meter_baseline() - baseline);
}

static void measure_spawn(void)
{
	static const char * const command[] = { "/usr/bin/true", NULL };
	long start = 0;

	for (int i = -10; i < SPAWNS; i++) {
		if (!i)
			start = now();
		run((char **)command, false);
	}
	printf("%ld\n", (now() - start) / SPAWNS);
}

static void measure_registry(long count)
{
	struct unwind_table table = { sizeof(table), 0, UNWIND_TABLE_EH_FRAME, 0, 16, 8, 8 };
	const long start = now();

	for (unsigned long op = 0; op < 2; op++) {
		for (long i = 0; i < count; i++) {
			/* Multiples of a prime visit every range once. */
			table.code_start = 0x10000 + 16 * (i * (op ? 7919 : 104729) % count);
			if (prctl(PR_SET_UNWIND_TABLE, op, &table, 0UL, 0UL))
				err(1, "prctl");
		}
	}
	printf("%ld\n", (now() - start) / count);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	memcpy(pool, frames, sizeof(pool));
	meter_without_stacks = !strcmp(mode, "bare");
	if (!strcmp(mode, "spawn"))
		measure_spawn();
	else if (meter_without_stacks && argc == 2)
		measure_bare_sample();
	else if (argc < 3)
		errx(2, "for usage, see the top of cost.c");
	else if (!strcmp(mode, "register"))
		measure_registry(atol(argv[2]));
	else if (!strcmp(mode, "miss"))
		printf("%ld\n", miss_cost(argv[2], argv[argc - 1]));
	else if (meter_without_stacks || !strcmp(mode, "total"))
		measure_total(argv + 2);
	else
		measure_paths(mode, atoi(argv[2]));
	return 0;
}
