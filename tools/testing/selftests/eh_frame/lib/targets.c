// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "targets.h"

#define MAX_ARGS 64

static char *beside_test(const char *name)
{
	char *self = realpath("/proc/self/exe", NULL);
	char *path;

	if (!self || asprintf(&path, "%s/%s", dirname(self), name) < 0)
		abort();
	free(self);
	return path;
}

char *target_path(const char *abi, const char *name)
{
	char relative[256], *path;

	snprintf(relative, sizeof(relative), "bin/%s/%s", abi, name);
	path = beside_test(relative);
	if (!access(path, F_OK))
		return path;
	free(path);
	return NULL;
}

int step_judge(const char *const args[])
{
	char *argv[MAX_ARGS + 2] = { beside_test("step_judge") };
	int status, error;
	pid_t pid;

	for (int i = 0; args[i]; i++) {
		if (i == MAX_ARGS)
			abort();
		argv[i + 1] = (char *)args[i];
	}
	fflush(stdout);
	error = posix_spawn(&pid, argv[0], NULL, NULL, argv, environ);
	if (error)
		printf("# %s: %s\n", argv[0], strerror(error));
	free(argv[0]);
	if (error || waitpid(pid, &status, 0) < 0 || !WIFEXITED(status))
		return -1;
	return WEXITSTATUS(status);
}
