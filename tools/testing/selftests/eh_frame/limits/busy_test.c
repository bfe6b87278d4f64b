// SPDX-License-Identifier: GPL-2.0
/*
 * A walk does not wait for another thread's mmap_lock. The sampled thread runs in
 * real time, on the CPU of one that forks or changes protections, and so cuts in
 * while that holds the lock.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/watch.h"

#define HEAP (64 << 20)
#define SAMPLES 40

FIXTURE(busy) {
	char *heap;
	bool changing, stop;
};

FIXTURE_VARIANT(busy) {
	bool forks;
	/* Each walk starts from nothing, and finds no page of the tables mapped. */
	bool cold;
};

FIXTURE_VARIANT_ADD(busy, fork) { .forks = true };
FIXTURE_VARIANT_ADD(busy, fork_with_no_cache) { .forks = true, .cold = true };
FIXTURE_VARIANT_ADD(busy, mprotect) {};
FIXTURE_VARIANT_ADD(busy, mprotect_with_no_cache) { .cold = true };

FIXTURE_SETUP(busy)
{
	ASSERT_EQ(0, run_on_cpu(sched_getcpu()));
	self->heap = mmap(NULL, HEAP, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	ASSERT_TRUE(self->heap != MAP_FAILED);
}

FIXTURE_TEARDOWN_PARENT(busy)
{
	eh_frame_use_cache(true);
}

static bool forks;
static struct object object;

static void *change(void *arg)
{
	FIXTURE_DATA(busy) * self = arg;

	for (int round = 0; !__atomic_load_n(&self->stop, __ATOMIC_RELAXED); round++) {
		madvise(object.base + object.records, object.size - object.records, MADV_DONTNEED);
		__atomic_store_n(&self->changing, true, __ATOMIC_RELAXED);
		if (forks && !fork())
			_exit(0);
		if (!forks)
			mprotect(self->heap, HEAP, round % 2 ? PROT_READ | PROT_WRITE : PROT_READ);
		__atomic_store_n(&self->changing, false, __ATOMIC_RELAXED);
		wait(NULL);
		usleep(2000);
	}
	return NULL;
}

static long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* Until a fork is over, a write to a page that it has passed would wait for it. */
static void *unshared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	return madvise(memory, size, MADV_DONTFORK) ? NULL : memory;
}

static struct tally {
	struct events marks;
	struct route route;
	unsigned int samples, waits, whole;
} *tally;

static void *take_samples(void *arg)
{
	FIXTURE_DATA(busy) * self = arg;
	struct chain expected;
	struct sample sample;

	route_chain(&tally->route, leaf_syscall_top, &expected);
	if (events_open_syscall(&tally->marks, 0, MARK) ||
	    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 }))
		return NULL;

	/* The first rounds map this thread's own pages. */
	for (int round = 0; tally->samples < SAMPLES; round++) {
		bool counts = round > 10 && __atomic_load_n(&self->changing, __ATOMIC_RELAXED);
		long before = sleeps();

		route_run(&tally->route);
		tally->waits += counts && sleeps() != before;
		tally->samples += counts;
		tally->whole += events_last(&tally->marks, &sample) && counts &&
				chain_equal(&expected, &sample.chain);
		usleep(200);
	}
	return NULL;
}

TEST_F_TIMEOUT(busy, walks_do_not_wait_and_are_whole, PATIENCE)
{
	const struct blueprint plain = {};
	const size_t stack_size = 1 << 20;
	pthread_t changer, sampler;
	pthread_attr_t attr;
	char *code;

	tally = unshared(sizeof(*tally));
	forks = variant->forks;
	object_create(&object, &plain);
	code = mmap(NULL, HOP_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(tally && code != MAP_FAILED);
	memcpy(code, hop_bare, HOP_SIZE);
	__builtin___clear_cache(code, code + HOP_SIZE);
	route_init_abc(&tally->route, 1);
	route_add(&tally->route, object_hop(&object, 0), 1);
	route_add(&tally->route, hop_framed, 1);
	route_add(&tally->route, code, 1);
	route_add(&tally->route, hop_framed, 1);
	route_end_mark(&tally->route);
	ASSERT_EQ(0, eh_frame_use_cache(!variant->cold));

	pthread_attr_init(&attr);
	ASSERT_EQ(0, pthread_attr_setstack(&attr, unshared(stack_size), stack_size));
	ASSERT_EQ(0, pthread_create(&sampler, &attr, take_samples, self));
	ASSERT_EQ(0, pthread_create(&changer, NULL, change, self));
	pthread_join(sampler, NULL);
	__atomic_store_n(&self->stop, true, __ATOMIC_RELAXED);
	pthread_join(changer, NULL);

	TH_LOG("%u of %u stacks were whole", tally->whole, tally->samples);
	EXPECT_EQ(SAMPLES, tally->samples);
	EXPECT_EQ(0, tally->waits);
	EXPECT_LE(SAMPLES * 9 / 10, tally->whole);
}

TEST_HARNESS_MAIN
