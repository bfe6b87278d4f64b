// SPDX-License-Identifier: GPL-2.0
/*
 * Compares the unwinder with libdw on every ELF file under the given paths or,
 * with none, on made-up forms. Prints TAP.
 *
 * With "--analyse N" first, it ignores the tables and judges the analysis of the
 * code, at one address in N. With "--sframe" it judges those rows, and prints them.
 */
#include <fcntl.h>
#include <ftw.h>
#include <kselftest.h>
#include <libelf.h>
#include <linux/unwind_eh_frame_decoder.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../selftests/eh_frame/lib/seed.h"
#include "compare.h"
#include "image.h"

/* A wrong row is not yet a false stack: the walk checks where it leads. */
#define LEAST_RIGHT		0.7
#define MOST_WRONG		0.015

/* The assembler leaves out a function that the format cannot describe. */
#define SFRAME_LEAST_RIGHT	0.95

static struct tally tallies[ARRAY_SIZE(all_abis)];

static void report(bool passed, const char *subject, const char *what)
{
	ksft_test_result(passed, "%s %s\n", subject, what);
}

static int visit(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	u8 *file, *copy;
	int fd;

	if (!S_ISREG(st->st_mode) || st->st_size < (off_t)sizeof(Elf64_Ehdr))
		return 0;

	fd = open(path, O_RDONLY);
	file = mmap(NULL, st->st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	copy = mmap(NULL, st->st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED || copy == MAP_FAILED) {
		perror(path);
		return -1;
	}
	if (!memcmp(file, ELFMAG, SELFMAG))
		compare_file(path, file, copy, st->st_size, tallies);
	munmap(file, st->st_size);
	munmap(copy, st->st_size);
	return close(fd);
}

static void report_verdicts(const char *abi, const char *where, const unsigned long *verdicts)
{
	const double all = verdicts[RIGHT] + verdicts[WRONG] + verdicts[UNSURE] +
			   verdicts[UNANSWERED] + verdicts[UNDECIDED];
	bool passed;

	ksft_print_msg("| %s | %s | %.0f | %.2f%% | %.3f%% | %.3f%% | %.2f%% | %.2f%% |\n", abi,
		       where, all, 100 * verdicts[RIGHT] / all, 100 * verdicts[WRONG] / all,
		       100 * verdicts[UNSURE] / all, 100 * verdicts[UNANSWERED] / all,
		       100 * verdicts[UNDECIDED] / all);
	if (judged_method == EH_BY_SFRAME)
		passed = verdicts[RIGHT] > SFRAME_LEAST_RIGHT * all && !verdicts[WRONG];
	else
		passed = verdicts[RIGHT] > LEAST_RIGHT * all && verdicts[WRONG] < MOST_WRONG * all;
	ksft_test_result(passed, "%s rows at %s\n", abi, where);
}

static void compare_paths(char **paths)
{
	for (; *paths; paths++) {
		if (nftw(*paths, visit, 16, FTW_PHYS))
			report(false, *paths, "can be read");
	}

	for (size_t i = 0; i < ARRAY_SIZE(all_abis); i++) {
		const struct tally *t = &tallies[i];

		if (!t->files)
			continue;
		if (judged_method != EH_BY_EH_FRAME) {
			report_verdicts(abi_name(all_abis[i]), "any instruction", t->verdicts[1]);
			report_verdicts(abi_name(all_abis[i]), "return addresses", t->verdicts[0]);
			if (judged_method == EH_BY_ANALYSIS && all_abis[i]->decoder->alignment == 1)
				report(!t->wrong_lengths, abi_name(all_abis[i]),
				       "lengths of instructions");
			continue;
		}
		ksft_print_msg("%lu files (%lu indexed), %lu FDEs, %lu rows\n",
			       t->files, t->indexed, t->fdes, t->rows);
		ksft_print_msg("%lu samples of cached files\n", t->linked);
		ksft_print_msg("%lu steps, %lu of them also by the fast loop\n", t->steps,
			       t->fast_steps);
		ksft_print_msg("%lu bytes with no FDE, %lu CFAs that libdw refuses\n", t->gaps,
			       t->after_expr);
		ksft_print_msg("%lu differences\n", t->differences);
		report(t->fast_steps && t->linked && !t->differences, abi_name(all_abis[i]),
		       "rows and steps");
	}
	if (!ksft_test_num())
		report(false, "an ELF file", "is found");
}

int main(int argc, char **argv)
{
	elf_version(EV_CURRENT);
	ksft_print_header();
	if (argc > 3 && !strcmp(argv[1], "--analyse")) {
		seed_random();
		judged_method = EH_BY_ANALYSIS;
		judge_one_in = max(atoi(argv[2]), 1);
		compare_paths(argv + 3);
	} else if (argc > 2 && !strcmp(argv[1], "--sframe")) {
		judged_method = EH_BY_SFRAME;
		compare_paths(argv + 2);
	} else if (argc > 1) {
		compare_paths(argv + 1);
	} else {
		seed_random();
		compare_forms(report);
	}
	/* How many tests there are depends on the files, so the plan comes last. */
	ksft_set_plan(ksft_test_num());
	ksft_finished();
}
