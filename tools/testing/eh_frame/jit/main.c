// SPDX-License-Identifier: GPL-2.0
/*
 * usage: main PLUG_IN local|global WAY
 *
 * Runs the JIT in a plug-in. It stands in for the kernel, and prints what that was told.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static int calls[2];

int prctl(int option, unsigned long op)
{
	calls[!!op]++;
	return 0;
}

int main(int argc, char **argv)
{
	int (*jit)(const char *way);
	void *handle;

	if (argc != 4)
		return 2;
	handle = dlopen(argv[1], RTLD_NOW | (strcmp(argv[2], "global") ? RTLD_LOCAL : RTLD_GLOBAL));
	jit = handle ? dlsym(handle, "jit") : NULL;
	if (!jit || jit(argv[3]))
		return 1;
	printf("added %d removed %d\n", calls[0], calls[1]);
	return 0;
}
