// SPDX-License-Identifier: GPL-2.0
/*
 * What a sampled thread pays for the threads and processes around it.
 *
 *   neighbours fork|mprotect  A real-time thread takes samples under generated
 *                             code, while another does that with 128 MiB. Prints
 *                             the costliest sample, and the percentage of those
 *                             taken meanwhile that have the whole stack.
 *   neighbours crowd          Prints the bytes that the unwinder holds for each
 *                             of many idle processes after one sample, and then
 *                             after drop_caches, as their cgroup counts them.
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "frames.h"
#include "lib/controls.h"
#include "meter.h"

#define HEAP		(128 << 20)
#define CHANGES		6
#define CROWD		1000
#define GROUP		"/sys/fs/cgroup/crowd"

static atomic_bool changing, stop;
static long worst, during, whole;

static void *take_samples(void *ready)
{
	struct hop path[2] = { [1] = { sample } };
	long depth = 0;

	generate_hops(path, 1, 1);
	meter_syscalls();
	if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 50 }))
		errx(1, "cannot run in real time");

	/* The first rounds are alone, and show how deep the whole stack is. */
	for (int round = 0; !stop; round++) {
		long frames;

		spent = 0;
		path->call(path + 1);
		frames = meter_read().frames;
		if (round < 5)
			depth = frames;
		if (round == 4)
			sem_post(ready);
		if (changing) {
			worst = spent > worst ? spent : worst;
			whole += frames == depth;
			during++;
		}
		usleep(200);
	}
	return NULL;
}

static void measure_stall(bool forks)
{
	char *heap = mmap(NULL, HEAP, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	pthread_t thread;
	sem_t ready;

	sem_init(&ready, false, 0);
	if (heap == MAP_FAILED || pthread_create(&thread, NULL, take_samples, &ready))
		errx(1, "cannot start");
	sem_wait(&ready);

	for (int i = 0; i < CHANGES; i++) {
		changing = true;
		if (forks && !fork())
			_exit(0);
		if (!forks)
			mprotect(heap, HEAP, i % 2 ? PROT_READ | PROT_WRITE : PROT_READ);
		changing = false;
		wait(NULL);
		usleep(3000);
	}
	stop = true;
	pthread_join(thread, NULL);
	if (!during)
		errx(1, "no sample was taken during a change");
	printf("%ld %ld\n", worst, 100 * whole / during);
}

/* Frees wait for a grace period. A CPU charges up to 256 KiB ahead, which the crowd divides. */
static long charged(void)
{
	sleep(2);
	return read_number(GROUP "/memory.current");
}

static void measure_crowd(void)
{
	sem_t *turn = mmap(NULL, 3 * sizeof(*turn), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long before = 0, sampled;

	if (write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory") || mkdir(GROUP, 0700))
		err(1, GROUP);
	for (int i = 0; i < 3; i++)
		sem_init(&turn[i], true, 0);
	for (int i = 0; i < CROWD; i++) {
		if (fork())
			continue;
		write_text(GROUP "/cgroup.procs", "0");
		for (int round = 0; round < 2; round++) {
			sem_wait(&turn[round]);
			sampled_call();
			sem_post(&turn[2]);
		}
		pause();
	}

	/* In the first round the unwinder is off, and the core allocates its own buffers. */
	meter_all_syscalls();
	for (int round = 0; round < 2; round++) {
		write_text("/proc/sys/vm/drop_caches", "2");
		before = charged();
		eh_frame_enable(round);
		for (int i = 0; i < CROWD; i++)
			sem_post(&turn[round]);
		for (int i = 0; i < CROWD; i++)
			sem_wait(&turn[2]);
	}
	sampled = charged();
	if (meter_read().samples != 2 * CROWD)
		errx(1, "not every process was sampled");
	write_text("/proc/sys/vm/drop_caches", "2");
	printf("%ld %ld\n", (sampled - before) / CROWD, (charged() - before) / CROWD);
	write_text(GROUP "/cgroup.kill", "1");
	while (wait(NULL) > 0)
		;
	rmdir(GROUP);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "crowd"))
		measure_crowd();
	else if (!strcmp(mode, "fork") || !strcmp(mode, "mprotect"))
		measure_stall(!strcmp(mode, "fork"));
	else
		errx(2, "for usage, see the top of neighbours.c");
	return 0;
}
