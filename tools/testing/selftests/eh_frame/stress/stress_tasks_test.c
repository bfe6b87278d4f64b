// SPDX-License-Identifier: GPL-2.0
/* Walks among signals, deaths, failed allocations and crowds of tasks. */
#include <fcntl.h>

#include "stress.h"

#define FAILSLAB "/sys/kernel/debug/failslab"
#define FAIL_PAGE "/sys/kernel/debug/fail_page_alloc"
#define THREAD_STACK (256 << 10)

/* A route whose walk is long even with a warm cache, as it has too many rows for one. */
static void make_slow_route(struct route *route, unsigned int fde_length)
{
	const struct blueprint blueprint = { .hops = 400, .fde_length = fde_length };
	struct object object;

	object_create(&object, &blueprint);
	route_init(route);
	for (unsigned int i = 0; i < blueprint.hops; i++)
		route_add(route, object_hop(&object, i), 1);
	route_end_mark(route);
}

static unsigned int signals_sent, signals_taken;

static void count_signal(int signal)
{
	__atomic_add_fetch(&signals_taken, 1, __ATOMIC_RELAXED);
}

static void send_signal(void *thread)
{
	/* These queue, and a slow kernel would never get back to the walker's own code. */
	if (signals_sent == __atomic_load_n(&signals_taken, __ATOMIC_RELAXED))
		signals_sent += !pthread_kill(*(pthread_t *)thread, SIGRTMIN);
	usleep(10000);
}

STRESS_TEST(signals_during_walks)
{
	pthread_t walker = pthread_self();
	struct meddler sender;

	NEEDS_PATCHED_KERNEL("walks that sleep");
	make_slow_route(&self->route, 32);
	signal(SIGRTMIN, count_signal);
	ASSERT_EQ(0, meddler_start(&sender, send_signal, &walker));
	for (unsigned int round = 0; round < rounds(3, 300) || signals_taken < 10; round++) {
		/* With the tables out, the walk takes faults while signals are pending. */
		const char *code = (const char *)self->route.words[1];

		madvise((void *)code, 8 * getpagesize(), MADV_DONTNEED);
		ASSERT_TRUE(route_is_whole(&self->route, &self->marks));
	}
	meddler_stop(&sender);
	sched_yield();
	TH_LOG("%u signals", signals_sent);
	EXPECT_EQ(signals_sent, signals_taken);
}

static unsigned int *laps;

static int walk_for_ever(void *route)
{
	for (;;) {
		__atomic_add_fetch(laps, 1, __ATOMIC_RELAXED);
		route_run(route);
	}
	return 0;
}

STRESS_TEST(sigkill_during_walks)
{
	long long killed = counter_read("end_killed");
	struct route slow;

	NEEDS_PATCHED_KERNEL("walks that sleep");
	laps = mmap(NULL, sizeof(*laps), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(laps != MAP_FAILED);
	make_slow_route(&slow, 8192);
	ASSERT_LE(0, walk_marks());
	for (unsigned int round = 0; round < 200; round++) {
		struct child child;

		/* Only some kills land in a walk, so go on until one has. */
		if (round >= rounds(4, 200) && counter_read("end_killed") > killed)
			break;
		*laps = 0;
		ASSERT_EQ(0, child_start(&child, walk_for_ever, &slow));
		child_release(&child);
		while (!__atomic_load_n(laps, __ATOMIC_RELAXED))
			usleep(1000);
		usleep(random() % 20000);
		ASSERT_EQ(0, kill(child.pid, SIGKILL));
		ASSERT_EQ(SIGKILL, WTERMSIG(child_wait(&child)));
		ASSERT_TRUE(route_is_whole(&self->route, &self->marks));
	}
	killed = counter_read("end_killed") - killed;
	TH_LOG("%lld walks were cut short", killed);
	EXPECT_LT(0, killed);
}

enum { NOTHING_FAILED = 10, STILL_WHOLE, CUT_SHORT, BROKEN };

static unsigned int nth_failure;

/* A new process, so that all that a walk allocates is still to allocate. */
static int walk_with_a_failure(void *arg)
{
	FIXTURE_DATA(stress) * self = arg;
	int fd = open("/proc/thread-self/fail-nth", O_RDWR), length;
	char text[16], left[16] = "";
	struct chain expected;

	route_run(&self->route);
	route_chain(&self->route, leaf_syscall_top, &expected);
	length = snprintf(text, sizeof(text), "%u", nth_failure);
	if (events_open_syscall(&self->marks, 0, MARK) || pwrite(fd, "0", 1, 0) != 1 ||
	    pread(fd, left, 1, 0) != 1 || pwrite(fd, text, length, 0) != length)
		return BROKEN;
	route_run(&self->route);
	if (pread(fd, left, sizeof(left) - 1, 0) < 1 || pwrite(fd, "0", 1, 0) != 1 ||
	    !events_next(&self->marks, &self->sample))
		return BROKEN;

	/* No failure is remembered. */
	if (!chain_starts_with(&expected, &self->sample.chain) ||
	    !route_is_whole(&self->route, &self->marks))
		return BROKEN;
	if (!chain_equal(&expected, &self->sample.chain))
		return CUT_SHORT;
	return atoi(left) ? NOTHING_FAILED : STILL_WHOLE;
}

static int allow_failures(bool allow)
{
	return write_text(FAILSLAB "/ignore-gfp-wait", allow ? "N" : "Y") ?:
	       write_text(FAILSLAB "/verbose", allow ? "0" : "2") ?:
	       write_text(FAIL_PAGE "/ignore-gfp-wait", allow ? "N" : "Y") ?:
	       write_text(FAIL_PAGE "/verbose", allow ? "0" : "2");
}

STRESS_TEST(each_allocation_fails_in_turn)
{
	const struct blueprint headerless = { .headerless = true, .spare_fdes = 2000 };
	unsigned int outcomes[BROKEN] = {};
	struct object indexed;

	NEEDS_PATCHED_KERNEL("walks that allocate");
	if (access(FAILSLAB, F_OK))
		SKIP(return, "no fault injection in this kernel");
	stop_timers(self);
	object_create(&indexed, &headerless);
	route_init(&self->route);
	route_add(&self->route, object_hop(&indexed, 0), 1);
	route_add(&self->route, object_hop(&self->object, 0), 1);
	route_end_mark(&self->route);

	ASSERT_EQ(0, allow_failures(true));
	for (nth_failure = 1; !outcomes[NOTHING_FAILED] && nth_failure < 200; nth_failure++) {
		struct child child;
		int outcome;

		ASSERT_EQ(0, child_start(&child, walk_with_a_failure, self));
		child_release(&child);
		outcome = WEXITSTATUS(child_wait(&child));
		EXPECT_TRUE(outcome >= NOTHING_FAILED && outcome < BROKEN)
			TH_LOG("when allocation %u fails", nth_failure);
		outcomes[outcome % BROKEN]++;
	}
	EXPECT_EQ(0, allow_failures(false));
	TH_LOG("%u failures left the stack whole, and %u short", outcomes[STILL_WHOLE],
	       outcomes[CUT_SHORT]);
	EXPECT_EQ(1, outcomes[NOTHING_FAILED]);
	/* Without its cache, a walk is only slower. */
	EXPECT_LT(0, outcomes[STILL_WHOLE]);
	/* The children have left nothing broken in the caches that they share. */
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

static int check_route(void *route)
{
	struct perf_event_attr attr;
	struct events marks;
	bool whole;

	/* No filter, as setting one is slow: the route's is the only system call. */
	attr_tracepoint(&attr, "raw_syscalls/sys_enter");
	if (events_open(&marks, &attr, 0, -1, 1))
		return 1;
	events_last(&marks, &(struct sample) {});
	whole = route_is_whole(route, &marks) && route_is_whole(route, &marks);
	events_close(&marks);
	return !whole;
}

static pthread_barrier_t all_started;

static void *walk_in_a_crowd(void *route)
{
	route_run(route);
	pthread_barrier_wait(&all_started);
	route_run(route);
	return NULL;
}

STRESS_TEST(crowd_of_threads)
{
	unsigned int count = rounds(100, 4000);
	pthread_t *threads = calloc(count, sizeof(*threads));
	long long whole = counter_read("end_outermost");
	pthread_attr_t attr;

	stop_timers(self);
	ASSERT_LE(0, walk_marks());
	pthread_barrier_init(&all_started, NULL, count + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	pthread_attr_setguardsize(&attr, 0);
	for (unsigned int i = 0; i < count; i++) {
		ASSERT_EQ(0, pthread_create(&threads[i], &attr, walk_in_a_crowd, &self->route));
		ASSERT_TRUE(route_is_whole(&self->route, &self->marks));
	}
	pthread_barrier_wait(&all_started);
	for (unsigned int i = 0; i < count; i++) {
		ASSERT_TRUE(route_is_whole(&self->route, &self->marks));
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	}
	EXPECT_LE(4 * count, counter_read("end_outermost") - whole);
}

/* Its children exit, die of a signal or exec, with a request pending. */
STRESS_TEST(short_processes)
{
	static const char *const argv[] = { "/bin/true", NULL };
	unsigned int count = rounds(12, 2000), running = 0;
	int status;

	for (unsigned int i = 0; i < count || running; i++) {
		pid_t pid = i < count ? fork() : 1;

		ASSERT_LE(0, pid);
		if (!pid) {
			struct perf_event_attr attr;

			if (check_route(&self->route))
				_exit(1);
			attr_tracepoint(&attr, "raw_syscalls/sys_enter");
			open_ringless(&attr);
			if (i % 20 == 0)
				execv(*argv, (char **)argv);
			if (i % 2)
				raise(SIGKILL);
			_exit(0);
		}
		running += i < count;
		if (running < 4 && i < count)
			continue;
		ASSERT_NE(self->witness.pid, wait(&status));
		ASSERT_TRUE(!status || status == SIGKILL);
		running--;
		ASSERT_TRUE(route_is_whole(&self->route, &self->marks));
	}
}

static void flip_switches(void *arg)
{
	eh_frame_enable(random() % 2);
	eh_frame_use_cache(random() % 2);
}

#define MOST_ROUNDS 100000

/* With no witness, as no stack is whole while the method is off. */
TEST(switches_flipped_during_walks)
{
	unsigned int round, whole = 0, wrong = 0, total = rounds(100, 2000);
	struct meddler flipper;
	struct chain expected;
	struct events marks;
	struct sample sample;
	struct route route;

	seed_random();
	route_init_abc(&route, 20);
	route_end_mark(&route);
	route_chain(&route, leaf_syscall_top, &expected);
	ASSERT_EQ(0, events_open_syscall(&marks, 0, MARK));
	ASSERT_EQ(0, meddler_start(&flipper, flip_switches, NULL));
	for (round = 0; race_is_on(&flipper, round, total); round++) {
		wrong += !route_sample(&route, &marks, &sample) ||
			 !chain_starts_with(&expected, &sample.chain);
		whole += chain_equal(&expected, &sample.chain);
		/* The flipper may not have run between two walks, so go on until it has. */
		if ((!whole || whole > round) && round + 2 > total && round < MOST_ROUNDS)
			total = round + 2;
	}
	meddler_stop(&flipper);
	EXPECT_EQ(0, eh_frame_enable(true));
	EXPECT_EQ(0, eh_frame_use_cache(true));
	EXPECT_EQ(0, wrong);
	EXPECT_LT(0, whole);
	EXPECT_GT(round, whole);
}

TEST_HARNESS_MAIN
