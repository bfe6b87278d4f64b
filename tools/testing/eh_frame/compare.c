// SPDX-License-Identifier: GPL-2.0
/*
 * Compares the unwinder with libdw on every ELF file under the given paths or,
 * with none, on made-up forms. Prints TAP.
 */
#include <fcntl.h>
#include <ftw.h>
#include <libelf.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compare.h"
#include "image.h"

static struct tally tallies[ARRAY_SIZE(all_abis)];
static unsigned int tests;

int report(bool passed, const char *format, ...)
{
	va_list args;

	printf("%s %u ", passed ? "ok" : "not ok", ++tests);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	return !passed;
}

static int visit(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	u8 *file;
	int fd;

	if (!S_ISREG(st->st_mode) || st->st_size < (off_t)sizeof(Elf64_Ehdr))
		return 0;

	fd = open(path, O_RDONLY);
	file = mmap(NULL, st->st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED) {
		perror(path);
		return -1;
	}
	if (!memcmp(file, ELFMAG, SELFMAG))
		compare_file(path, file, st->st_size, tallies);
	munmap(file, st->st_size);
	return close(fd);
}

static int compare_paths(char **paths)
{
	int failed = 0, tested = 0;
	size_t i;

	for (; *paths; paths++) {
		if (nftw(*paths, visit, 16, FTW_PHYS))
			failed += report(false, "read %s", *paths);
	}

	for (i = 0; i < ARRAY_SIZE(all_abis); i++) {
		const struct tally *t = &tallies[i];

		if (!t->files)
			continue;
		printf("# %lu files (%lu indexed, over %lu more walks), %lu FDEs, %lu rows\n",
		       t->files, t->indexed, t->resumed, t->fdes, t->rows);
		printf("# %lu bytes with no FDE, %lu CFAs that libdw refuses, %lu differences\n",
		       t->gaps, t->after_expr, t->differences);
		failed += report(t->rows && !t->differences, "%s rows", abi_name(all_abis[i]));
		tested++;
	}
	return tested ? failed : report(false, "find an ELF file");
}

int main(int argc, char **argv)
{
	int failed;

	elf_version(EV_CURRENT);
	setlinebuf(stdout);
	puts("TAP version 13");
	failed = argc > 1 ? compare_paths(argv + 1) : compare_forms();
	printf("1..%u\n", tests);
	return !!failed;
}
