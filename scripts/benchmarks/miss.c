// SPDX-License-Identifier: GPL-2.0
/*
 * What a frame costs when it is not in the cache. No program calls through
 * every function of a library, so this puts a return address in the middle
 * of each, on a stack in which every word leads to a root.
 */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <stdlib.h>

#include "meter.h"

#define MOST_TRIES 1000
#define STRING(x) #x
#define NUMBER(x) STRING(x)

asm(".text; .type call_from, %function; call_from: .cfi_startproc;"
#ifdef __x86_64__
	"mov %rsp, %r8; mov %rbp, %r9; mov %rsi, %rsp; mov %rsi, %rbp; mov %rdi, (%rsp);"
	"mov $" NUMBER(SYS_getppid) ", %eax; syscall; mov %r8, %rsp; mov %r9, %rbp; ret;"
	".cfi_undefined rip; call call_from; call_from_root: ret;"
#else
	"mov x9, sp; mov x10, x29; mov x11, x30; mov sp, x1; mov x29, x1; mov x30, x0;"
	"mov x8, #" NUMBER(SYS_getppid) "; svc #0; mov sp, x9; mov x29, x10; ret x11;"
	".cfi_undefined x30; bl call_from; call_from_root: ret;"
#endif
	".cfi_endproc");

static const char *stack[1 << 16];

static long time_from(unsigned long address)
{
	long start = now();

	call_from(address, (unsigned long)&stack[1 << 15] & -16);
	return now() - start;
}

static int compare(const void *a, const void *b)
{
	return *(const long *)a - *(const long *)b;
}

static struct dl_find_object open_object(const char *object)
{
	void *handle = dlopen(object, RTLD_NOW);
	struct dl_find_object found;
	struct link_map *map;

	if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map) || _dl_find_object(map->l_ld, &found))
		errx(1, "cannot load %s", object);
	return found;
}

long miss_cost(const char *object, const char *twin)
{
	const struct dl_find_object found = open_object(object);
	const long shift = open_object(twin).dlfo_map_start - found.dlfo_map_start;
	const int *header = found.dlfo_eh_frame;
	long costs[MOST_TRIES];
	int i, tries;

	if (header[0] != 0x3b031b01)
		errx(1, "%s does not have the usual search table", object);
	tries = header[2] < MOST_TRIES ? header[2] : MOST_TRIES;

	for (i = 0; i < sizeof(stack) / sizeof(*stack); i++)
		stack[i] = call_from_root;
	meter_syscalls();
	prefault();
	for (i = 0; i < tries; i++) {
		const int *entry = header + 3 + 2 * ((long)i * header[2] / tries);
		const int *fde = (const void *)((const char *)header + entry[1]);
		unsigned long middle = (unsigned long)header + entry[0] + fde[3] / 2 + 1;

		costs[i] = time_from(middle + shift);
		costs[i] -= time_from(middle + shift);
	}
	if (meter_read().frames < 2 * 2 * tries)
		errx(1, "the made-up return addresses were not unwound");

	qsort(costs, tries, sizeof(*costs), compare);
	return costs[tries / 2];
}
