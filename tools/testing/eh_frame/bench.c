// SPDX-License-Identifier: GPL-2.0
/*
 * The time a frame on the real CPU, beside libgcc and libunwind.
 *
 * The program unwinds itself once at the end of each of many random call
 * paths, so no stack is walked twice in a row. The time to run the paths alone
 * is subtracted. Loads are plain, and mappings come from an array: the kernel
 * also pays to open user access, and to look up a VMA.
 *
 * Instruction counts cannot see a cache line that threads fight over. So all of
 * it is timed with one thread, and with two that use the same cache.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#include "bench.h"
#include "cache/cache.h"
#include "space.h"
#include "task.h"

#define NR_PATHS	512
#define DEPTH		32
#define ROUNDS		40

#ifdef __aarch64__
#define OWN_ABI		(&eh_abi_arm64)
#define GET_REGS	"adr %0, .; mov %1, sp; mov %2, x29"
#else
#define OWN_ABI		(&eh_abi_x86_64)
#define GET_REGS	"lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
#endif

enum method { NOTHING, WARM, COLD, LIBUNWIND, LIBGCC, NR_METHODS };

static const char *const names[] = { "nothing", "warm", "uncached", "unw_backtrace", "libgcc" };

static u16 paths[NR_PATHS][DEPTH];
static int (*unw_backtrace)(void **ips, int size);
static __thread enum method method;
static __thread struct chain chain;
static pthread_barrier_t barrier;

static void die(const char *why)
{
	fprintf(stderr, "benchmark: %s\n", why);
	exit(1);
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *unused)
{
	u64 ip = _Unwind_GetIP(context);

	if (ip)
		chain.ips[chain.count++] = ip;
	return _URC_NO_REASON;
}

long bench_leaf(const u16 *path, long val)
{
	const struct eh_abi *abi = OWN_ABI;
	struct eh_regs regs;
	u64 ip;

	chain.count = 0;
	if (method == LIBGCC) {
		_Unwind_Backtrace(add_frame, NULL);
	} else if (method == LIBUNWIND) {
		chain.count = unw_backtrace((void **)chain.ips, MAX_FRAMES);
	} else if (method != NOTHING) {
		asm volatile(GET_REGS
			     : "=&r"(ip), "=&r"(regs.val[abi->sp]), "=&r"(regs.val[abi->fp]));
		regs.known = BIT_ULL(abi->sp) | BIT_ULL(abi->fp);
		regs.saved = 0;
		regs.code_mask = BIT_ULL(48) - 1;
		task_walk(abi, method == WARM ? CACHED : UNCACHED, &regs, ip, &chain);
	}
	return chain.count;
}

/* This stands for the page cache. */
static void map_whole_file(const char *path, struct area *area)
{
	int fd = open(path, O_RDONLY);

	area->map.size = lseek(fd, 0, SEEK_END);
	area->file = mmap(NULL, area->map.size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (area->file == MAP_FAILED || close(fd))
		die(path);
}

static void copy_own_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096], perms[5];

	space_reset();

	while (maps && fgets(line, sizeof(line), maps)) {
		struct area area = {};
		u64 ino;

		if (sscanf(line, "%llx-%llx %4s %llx %*s %llu", &area.map.start, &area.map.end,
			   perms, &area.map.offset, &ino) != 5)
			die("cannot parse /proc/self/maps");
		area.map.file = ino;
		if (ino)
			map_whole_file(strtok(strchr(line, '/'), "\n"), &area);
		area.map.flags = (perms[0] == 'r' ? EH_MAP_READ : 0) |
				 (perms[1] == 'w' ? EH_MAP_EDITED : 0) |
				 (perms[2] == 'x' ? EH_MAP_EXEC : 0) |
				 (ino ? EH_MAP_WATCHABLE : EH_MAP_MEMORY);
		space_map(&area);
	}
	if (!maps || fclose(maps))
		die("cannot read /proc/self/maps");
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

/* A method is only timed if it gives libgcc's addresses. The first is its own. */
static noinline void check_paths(void)
{
	static __thread struct chain want;
	int i;

	for (i = 0; i < NR_PATHS; i++) {
		for (method = LIBGCC; method != NOTHING; method--) {
			functions[paths[i][0]](paths[i] + 1, i);
			if (method == LIBGCC)
				want = chain;
			if (chain.count < DEPTH || chain.count != want.count ||
			    memcmp(chain.ips + 1, want.ips + 1, (want.count - 1) * sizeof(u64)))
				die("the unwinders disagree");
		}
	}
}

static noinline double time_paths(unsigned long *frames, unsigned long *hits)
{
	double start = now();
	int i;

	*frames = 0;
	*hits = 0;
	for (i = 0; i < NR_PATHS; i++) {
		functions[paths[i][0]](paths[i] + 1, i);
		*frames += chain.count;
		*hits += chain.hits;
	}
	return now() - start;
}

/* A thread's time for each frame by each method, and its share of hits when it is warm. */
struct result {
	double each[NR_METHODS];
	double hit_rate;
	unsigned long frames;
};

static void *time_methods(void *arg)
{
	unsigned long frames[NR_METHODS], hits[NR_METHODS];
	struct result *result = arg;
	double best[NR_METHODS];

	/* Both stacks are there by now, and each thread's copy of the address space needs both. */
	pthread_barrier_wait(&barrier);
	copy_own_mappings();
	check_paths();

	/* Taking turns spreads the machine's moods evenly. */
	for (int i = 0; i < ROUNDS; i++) {
		for (method = NOTHING; method < NR_METHODS; method++) {
			double time;

			pthread_barrier_wait(&barrier);
			time = time_paths(&frames[method], &hits[method]);
			best[method] = i ? min(best[method], time) : time;
		}
	}
	for (int i = WARM; i < NR_METHODS; i++)
		result->each[i] = (best[i] - best[NOTHING]) / frames[i];
	result->hit_rate = (double)hits[WARM] / frames[WARM];
	result->frames = frames[WARM] / NR_PATHS;
	return NULL;
}

static void measure(unsigned int nr_functions, unsigned int nr_threads)
{
	struct result results[2];
	const double *each = results->each;
	pthread_t threads[2];

	srandom(1);
	for (int i = 0; i < NR_PATHS; i++) {
		for (int j = 0; j < DEPTH; j++)
			paths[i][j] = j < DEPTH - 1 ? random() % nr_functions : END_OF_PATH;
	}
	pthread_barrier_init(&barrier, NULL, nr_threads);
	for (unsigned int i = 0; i < nr_threads; i++) {
		if (pthread_create(&threads[i], NULL, time_methods, &results[i]))
			die("cannot start a thread");
	}
	for (unsigned int i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	task_reclaim();

	printf("functions=%u threads=%u frames=%lu hit_rate=%.3f", nr_functions, nr_threads,
	       results->frames, results->hit_rate);
	for (int i = WARM; i < NR_METHODS; i++)
		printf(" %s_ns=%.1f", names[i], each[i]);
	printf(" warm/unw_backtrace=%.2f uncached/libgcc=%.2f\n", each[WARM] / each[LIBUNWIND],
	       each[COLD] / each[LIBGCC]);
}

int main(void)
{
	/* Linked in, it would also take over _Unwind_Backtrace(). */
	void *libunwind = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
	unsigned int nr_functions;

	unw_backtrace = libunwind ? dlsym(libunwind, "unw_backtrace") : NULL;
	if (!unw_backtrace)
		die(dlerror());

	for (nr_functions = NR_FUNCTIONS / 16; nr_functions <= NR_FUNCTIONS; nr_functions *= 4) {
		measure(nr_functions, 1);
		measure(nr_functions, 2);
	}
	return 0;
}
