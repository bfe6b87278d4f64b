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
	"  --min-exact P     fail below P percent exact (default 99)\n"
	"  --max-misses N    instead, fail if more than N are not exact\n"
	"  --max-invented P  fail if over P percent invent a caller (default 100)\n"
	"  --strict TEXT     fail on any miss in a file whose name starts with TEXT\n"
	"  --show N          print both chains at the first N places that miss\n"
	"Each SIGWINCH switches its thread's stepping off or on: see judge/marker.h.\n"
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
	{ "strict", required_argument, NULL, 'S' },
	{ "show", required_argument, NULL, 'v' },
	{}
};

static struct trace_options options;
static const char *strict;
static double min_steps = 1, min_exact = 99, max_misses = -1, max_invented = 100;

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
		max_misses = -1;
		break;
	case 'm':
		max_misses = number(optarg);
		break;
	case 'i':
		max_invented = number(optarg);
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
	double steps = verdict_steps(), exact = verdict_count(EXACT);

	if (strict && verdict_misses_in(strict))
		return false;
	if (steps < min_steps || 100.0 * verdict_count(INVENTED) > max_invented * steps)
		return false;
	return max_misses >= 0 ? steps - exact <= max_misses : 100 * exact >= min_exact * steps;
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
	stay_on_cpu();
	ran = trace_command(argv + optind, &options);
	verdict_print();
	return ran && good_enough() ? 0 : 1;
}
