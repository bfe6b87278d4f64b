// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "targets.h"

char *target_path(const char *abi, const char *name)
{
	char *self = realpath("/proc/self/exe", NULL);
	char *path;

	if (!self || asprintf(&path, "%s/bin/%s/%s", dirname(self), abi, name) < 0)
		abort();
	free(self);
	if (!access(path, F_OK))
		return path;
	free(path);
	return NULL;
}
