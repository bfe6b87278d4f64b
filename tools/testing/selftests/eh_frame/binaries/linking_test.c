// SPDX-License-Identifier: GPL-2.0
/* A stack is whole however its program was linked, and across exec. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kselftest.h"
#include "lib/targets.h"
#include "binaries/lifecycle/relay.h"

static const struct program {
	const char *name;
	/* The program that it then execs. */
	const char *next;
	/* The ABI, if any, on which the stack may skip callers. */
	const char *skips_on;
} programs[] = {
	{ "check-bfd-pie" },
	{ "check-bfd-no-pie" },
	{ "check-bfd-static-pie" },
	/* gold cannot link a static PIE. */
	{ "check-gold-pie" },
	{ "check-gold-no-pie" },
	{ "check-lld-pie" },
	{ "check-lld-no-pie" },
	{ "check-lld-static-pie" },
	{ "check-mold-pie" },
	{ "check-mold-no-pie" },
	{ "check-mold-static-pie" },
	{ "check-bfd-no-pie", .next = "check-other-frame" },
	{ "check-mixed" },
	/*
	 * An arm64 frame record does not give sp, which such a caller's row needs. So the
	 * walk goes on by the frame pointer, which misses the callers of such functions.
	 */
	{ "check-mixed-no-records", .skips_on = "arm64" },
};

static int run(char *path, char *next)
{
	pid_t child;
	int status;

	fflush(stdout);
	child = fork();
	if (!child) {
		execl(path, path, next, NULL);
		_exit(STACK_NOT_SAMPLED);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
		return STACK_NOT_SAMPLED;
	return WEXITSTATUS(status);
}

static void test(const char *abi, const struct program *program)
{
	char *next = program->next ? target_path(abi, program->next) : NULL;
	bool may_skip = program->skips_on && !strcmp(program->skips_on, abi);
	char *path = target_path(abi, program->name);
	int verdict;

	if (!path || (program->next && !next)) {
		ksft_test_result_skip("%s %s: no toolchain\n", abi, program->name);
	} else if (run(path, "--idle")) {
		/* As with lld 14's static PIE for i386. */
		ksft_test_result_skip("%s %s: crashes before main()\n", abi, program->name);
	} else {
		verdict = run(path, next);
		ksft_test_result(verdict == STACK_WHOLE || (may_skip && verdict == STACK_SKIPS),
				 "%s %s%s%s\n", abi, program->name, next ? " execs " : "",
				 next ? program->next : "");
	}
	free(path);
	free(next);
}

int main(void)
{
	static const char * const abis[] = ALL_ABIS;

	ksft_print_header();
	if (geteuid())
		ksft_exit_skip("needs root\n");
	ksft_set_plan(ARRAY_SIZE(abis) * ARRAY_SIZE(programs));
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++)
		for (size_t j = 0; j < ARRAY_SIZE(programs); j++)
			test(abis[i], &programs[j]);
	ksft_finished();
}
