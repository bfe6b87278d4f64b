// SPDX-License-Identifier: GPL-2.0
/* Runs the unwinding tests of glibc and GCC against the kernel: see outside.mk. */
#include <stdlib.h>
#include <sys/wait.h>

#include "kselftest.h"
#include "lib/targets.h"

static const char *const abis[] = ALL_ABIS;
static const char *const programs[] = {
	"tst-backtrace2", "tst-backtrace3", "tst-backtrace4", "tst-backtrace5",
	"tst-backtrace6", "cleanup-13",
};

/* Shows the output only of a program that fails. */
static bool passes(const char *path)
{
	FILE *output = tmpfile();
	char line[256];
	int status = -1;
	pid_t pid;

	if (!output)
		return false;
	pid = fork();
	if (!pid) {
		dup2(fileno(output), STDOUT_FILENO);
		execl(path, path, NULL);
		_exit(127);
	}
	if (pid > 0)
		waitpid(pid, &status, 0);
	rewind(output);
	while (status && fgets(line, sizeof(line), output))
		ksft_print_msg("%s", line);
	fclose(output);
	return !status;
}

int main(void)
{
	ksft_print_header();
	ksft_set_plan(ARRAY_SIZE(abis) * ARRAY_SIZE(programs));
	for (unsigned int i = 0; i < ARRAY_SIZE(abis); i++) {
		for (unsigned int j = 0; j < ARRAY_SIZE(programs); j++) {
			char *path = target_path(abis[i], programs[j]);
			char title[64];

			snprintf(title, sizeof(title), "%s %s", abis[i], programs[j]);
			if (path)
				ksft_test_result(passes(path), "%s\n", title);
			else
				ksft_test_result_code(KSFT_SKIP, title, "no source or toolchain");
			free(path);
		}
	}
	ksft_finished();
}
