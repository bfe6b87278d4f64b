// SPDX-License-Identifier: GPL-2.0
/*
 * Prints what a warm sample costs in a large process, in instructions when run
 * under -icount. Each sample has a new path of 30 functions, chosen at random.
 *
 *   scale sites COUNT [CHURN]          from COUNT of this program's
 *   scale libraries COUNT [CHURN]      from {0..COUNT-1}.so, one in each
 *   scale regions COUNT [CHURN]        from COUNT mappings of generated code
 *   scale generated COUNT [CHURN]      from COUNT in one such mapping
 *
 * With CHURN there is an mmap() and a munmap() between samples, which are not
 * counted themselves. It is "data" for anonymous memory, or "file".
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "frames.h"
#include "lib/controls.h"
#include "meter.h"

#define DEPTH		30
#define SAMPLES		400

/* With this many turns for each function, hardly one is new to a sample that is counted. */
#define WARM_TURNS	8

static struct hop pool[NR_HOPS];

static struct hop load_library(int number)
{
	const struct hop *theirs;
	char path[32];
	void *handle;

	snprintf(path, sizeof(path), "./%d.so", number);
	handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	theirs = handle ? dlsym(handle, "hops") : NULL;
	if (!theirs)
		errx(1, "%s", dlerror());
	return *theirs;
}

static void fill_pool(const char *kind, int count)
{
	if (!strcmp(kind, "regions"))
		return generate_hops(pool, count, 1);
	if (!strcmp(kind, "generated"))
		return generate_hops(pool, 1, count);
	if (strcmp(kind, "sites") && strcmp(kind, "libraries"))
		errx(2, "for usage, see the top of scale.c");
	for (int i = 0; i < count; i++)
		pool[i] = strcmp(kind, "sites") ? load_library(i) : hops[i * (NR_HOPS / count)];
}

static struct totals run_paths(int samples, int count, const char *churn)
{
	struct hop path[DEPTH + 1] = { [DEPTH] = { sample } };
	int fd = churn && !strcmp(churn, "file") ? open("hop.so", O_RDONLY) : -1;
	int flags = MAP_PRIVATE | (fd < 0 ? MAP_ANON : 0);

	spent = 0;
	while (samples--) {
		for (int i = 0; i < DEPTH; i++)
			path[i] = pool[random() % count];
		if (churn)
			munmap(mmap(NULL, 4096, PROT_WRITE, flags, fd, 0), 4096);
		path->call(path + 1);
	}
	return meter_read();
}

int main(int argc, char **argv)
{
	double baseline = meter_baseline();
	int count = argc > 2 ? atoi(argv[2]) : 0;
	struct totals totals;

	if (count < 1 || count > NR_HOPS)
		errx(2, "for usage, see the top of scale.c");
	fill_pool(argv[1], count);
	meter_syscalls();
	/* The worker gets only a share of the time, for all the files and the room that it adds. */
	for (long i = 0, files = 0; i < WARM_TURNS || counter_read("cache_files") > files; i++) {
		files = counter_read("cache_files");
		run_paths(SAMPLES / 32 + count / DEPTH, count, argv[3]);
		usleep(200000);
	}
	totals = run_paths(SAMPLES, count, argv[3]);
	if (totals.samples != SAMPLES || totals.frames < SAMPLES * (DEPTH + 2))
		errx(1, "%ld frames in %ld samples", totals.frames, totals.samples);
	printf("%.0f %ld\n", (double)spent / SAMPLES - baseline, totals.frames / SAMPLES);
	return 0;
}
