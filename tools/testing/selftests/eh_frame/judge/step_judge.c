// SPDX-License-Identifier: GPL-2.0
/* Compares the kernel's chain with the true call stack at every instruction. */
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "judge/tracee.h"
#include "judge/verdict.h"
#include "lib/base.h"

static const char usage[] =
	"usage: step_judge [OPTION...] [--] COMMAND [ARG...]\n"
	"  --start entry     step from the program's entry point (default)\n"
	"  --start exec      step from the loader's first instruction\n"
	"  --start marker    step from the main thread's first SIGWINCH. The callers\n"
	"                    there come from the kernel, and must reach the entry point\n"
	"  --marker-frames N instead, the chain there must have N frames\n"
	"  --follow          also step threads and children made while stepping\n"
	"  --after-marker    judge nothing before the first SIGWINCH\n"
	"  --only TEXT       judge only code in files whose path holds TEXT\n"
	"  --steps N         kill the command after N judged instructions\n"
	"  --min-steps N     fail with fewer judged instructions (default 1)\n"
	"  --min-exact P     fail below P percent exact (default 99, or 0 with the next)\n"
	"  --max-misses N    fail if more than N are not exact, and have no excuse\n"
	"  --max-invented P  fail if over P percent invent a caller (default 0)\n"
	"  --compare         also walk each instruction with kernel.unwind_eh_frame=0,\n"
	"                    and fail if that chain stays true for longer\n"
	"  --settle          after each instruction, wait for the worker's fetches\n"
	"  --missing-tables  excuse a chain that is short, or skips a caller, at code\n"
	"                    that has no FDE\n"
	"  --strict TEXT     fail on any miss in a file whose name starts with TEXT\n"
	"  --show N          print the chains at the first N places that miss\n"
	"  --show-excused    among those, count the places that have an excuse\n"
	"The places in judge/known.c, where tables are wrong, always have an excuse.\n"
	"Each SIGWINCH switches its thread's stepping off or on: see judge/marker.h.\n"
	"With EH_FRAME_IMMEDIATE=1 it judges walks at the event, not deferred ones.\n"
	"Exit status: 0 passed, 1 failed, 2 could not run.\n";

static const struct option long_options[] = {
	{ "start", required_argument, NULL, 's' },
	{ "marker-frames", required_argument, NULL, 'F' },
	{ "follow", no_argument, NULL, 'f' },
	{ "after-marker", no_argument, NULL, 'a' },
	{ "only", required_argument, NULL, 'o' },
	{ "steps", required_argument, NULL, 'n' },
	{ "min-steps", required_argument, NULL, 'N' },
	{ "min-exact", required_argument, NULL, 'e' },
	{ "max-misses", required_argument, NULL, 'm' },
	{ "max-invented", required_argument, NULL, 'i' },
	{ "compare", no_argument, NULL, 'c' },
	{ "settle", no_argument, NULL, 'w' },
	{ "missing-tables", no_argument, NULL, 't' },
	{ "strict", required_argument, NULL, 'S' },
	{ "show", required_argument, NULL, 'v' },
	{ "show-excused", no_argument, NULL, 'V' },
	{}
};

static struct trace_options options;
static const char *strict;
static double min_steps = 1, min_exact = -1, max_misses = -1, max_invented;

static void ATTRIBUTE(__noreturn__) bad_usage(void)
{
	fputs(usage, stderr);
	exit(2);
}

static double number(const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || value < 0)
		bad_usage();
	return value;
}

static enum start start_named(const char *name)
{
	if (!strcmp(name, "entry"))
		return START_ENTRY;
	if (!strcmp(name, "exec"))
		return START_EXEC;
	if (!strcmp(name, "marker"))
		return START_MARKER;
	bad_usage();
}

static void set_option(int option)
{
	switch (option) {
	case 's':
		options.start = start_named(optarg);
		break;
	case 'F':
		options.marker_frames = number(optarg);
		break;
	case 'f':
		options.follow = true;
		break;
	case 'a':
		options.after_marker = true;
		break;
	case 'o':
		options.only = optarg;
		break;
	case 'n':
		options.steps = number(optarg);
		break;
	case 'N':
		min_steps = number(optarg);
		break;
	case 'e':
		min_exact = number(optarg);
		break;
	case 'm':
		max_misses = number(optarg);
		break;
	case 'i':
		max_invented = number(optarg);
		break;
	case 'c':
		options.compare = true;
		break;
	case 'w':
		options.settle = true;
		break;
	case 't':
		verdict_excuse_missing_tables();
		break;
	case 'V':
		verdict_show_excused();
		break;
	case 'S':
		strict = optarg;
		break;
	case 'v':
		verdict_show(number(optarg));
		break;
	default:
		bad_usage();
	}
}

static bool good_enough(void)
{
	struct totals totals = verdict_totals();
	double steps = totals.steps;

	if (strict && verdict_misses_in(strict))
		return false;
	if (steps < min_steps || totals.verdicts[ABSENT] || totals.worse ||
	    100.0 * totals.invented > max_invented * steps)
		return false;
	/* A stop for a signal is walked only once, but most steps must be compared. */
	if (options.compare && totals.compared < steps / 2)
		return false;
	if (max_misses >= 0 && totals.misses > max_misses)
		return false;
	return 100.0 * totals.verdicts[EXACT] >= min_exact * steps;
}

/* Tracer and tracee take turns, which is quickest on one CPU. */
static void stay_on_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

int main(int argc, char **argv)
{
	int option;
	bool ran;

	while ((option = getopt_long(argc, argv, "+", long_options, NULL)) != -1)
		set_option(option);
	if (optind == argc)
		bad_usage();
	if (min_exact < 0)
		min_exact = max_misses < 0 ? 99 : 0;
	stay_on_cpu();
	ran = trace_command(argv + optind, &options);
	verdict_print();
	return ran && good_enough() ? 0 : 1;
}
