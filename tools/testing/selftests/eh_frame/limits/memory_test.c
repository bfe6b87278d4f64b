// SPDX-License-Identifier: GPL-2.0
/* What the cache holds, and that a process and its memory cgroup pay for none of it. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/forge.h"
#include "route/watch.h"

#define GROUP "/sys/fs/cgroup/eh_frame_memory"
#define IDLE_BYTES (3 * (EH_CACHE_MIN_ROWS + 1024))
#define THREAD_BYTES (4 << 10)
#define ROUTES 20
#define ROUTE_DEPTH 200

/* A row takes 32 bytes, in a table that is between a sixth and a half full. */
#define LEAST_BYTES (ROUTES * ROUTE_DEPTH * 32 * 2)
#define MOST_BYTES (ROUTES * ROUTE_DEPTH * 32 * 6)

/* Slab objects are charged a page at a time. */
#define SLACK getpagesize()

FIXTURE(memory) {
	struct child child;
	struct route short_route, routes[ROUTES];
	pthread_barrier_t barrier;
	unsigned int threads, nr_routes;
	long long limit;
	int marks;
	/* Not pipes, whose buffers would be charged too. */
	struct {
		sem_t go, done;
	} *turn;
};

static void *work(void *arg)
{
	FIXTURE_DATA(memory) * self = arg;

	for (;;) {
		pthread_barrier_wait(&self->barrier);
		route_run(&self->short_route);
		pthread_barrier_wait(&self->barrier);
	}
	return NULL;
}

/* At each turn, every thread makes a MARK, and this one meets thousands of rows. */
static int serve(void *arg)
{
	FIXTURE_DATA(memory) * self = arg;
	const struct blueprint blueprint = { .hops = ROUTES * ROUTE_DEPTH };
	struct object object;
	pthread_attr_t attr;
	pthread_t thread;

	object_create(&object, &blueprint);
	object_seal(&object);
	for (unsigned int i = 0; i < blueprint.hops; i++) {
		if (i < ROUTES)
			route_init(&self->routes[i]);
		route_add(&self->routes[i % ROUTES], object_hop(&object, i), 1);
		route_end_mark(&self->routes[i % ROUTES]);
	}
	route_through(&self->short_route, &object);

	/* The program's own pages are not to change between two readings. */
	if (mlockall(MCL_CURRENT))
		return KSFT_FAIL;
	pthread_barrier_init(&self->barrier, NULL, self->threads);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&attr, 0);
	for (unsigned int i = 1; i < self->threads; i++)
		if (pthread_create(&thread, &attr, work, self))
			return KSFT_FAIL;

	while (!sem_wait(&self->turn->go)) {
		pthread_barrier_wait(&self->barrier);
		if (!self->nr_routes)
			route_run(&self->short_route);
		for (unsigned int i = 0; i < self->nr_routes; i++) {
			route_run(&self->routes[i]);
			/* Let the worker make room. */
			usleep(10000);
		}
		pthread_barrier_wait(&self->barrier);
		sem_post(&self->turn->done);
	}
	return KSFT_FAIL;
}

/* False if the child has died. */
static bool take_turn(FIXTURE_DATA(memory) * self)
{
	sem_post(&self->turn->go);
	while (sem_trywait(&self->turn->done)) {
		if (waitpid(self->child.pid, NULL, WNOHANG))
			return false;
		usleep(10000);
	}
	return true;
}

/*
 * A limit below the usage makes this CPU give back what it has charged ahead. One
 * that is only just below has the shrinker take next to nothing.
 */
static long long charged(void)
{
	long long bytes, last;
	char text[24];

	/* Some memory is freed only after a grace period. */
	usleep(200000);
	last = read_number(GROUP "/memory.current");
	snprintf(text, sizeof(text), "%lld", last - getpagesize());
	write_text(GROUP "/memory.high", text);
	bytes = read_number(GROUP "/memory.current");
	write_text(GROUP "/memory.high", "max");
	return bytes;
}

FIXTURE_SETUP(memory)
{
	ASSERT_EQ(0, run_on_cpu(sched_getcpu()));
	ASSERT_EQ(0, write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	self->turn = mmap(NULL, sizeof(*self->turn), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(self->turn != MAP_FAILED);
	sem_init(&self->turn->go, true, 0);
	sem_init(&self->turn->done, true, 0);
	self->nr_routes = ROUTES;
	self->limit = read_number(CACHE_LIMIT_PATH);
	self->marks = walk_marks();
	ASSERT_EQ(0, ioctl(self->marks, PERF_EVENT_IOC_DISABLE, 0));
}

FIXTURE_TEARDOWN_PARENT(memory)
{
	eh_frame_enable(true);
	eh_frame_limit_caches(self->limit);
	write_text(GROUP "/cgroup.kill", "1");
	while (rmdir(GROUP) && errno == EBUSY)
		usleep(10000);
}

#define MEMORY_TEST(name) TEST_F_TIMEOUT(memory, name, PATIENCE)

/* Starts the child in a new cgroup, and gives it a turn that is not sampled. */
static void start(struct __test_metadata *_metadata, FIXTURE_DATA(memory) * self,
		  unsigned int threads)
{
	char pid[16];

	self->threads = threads;
	ASSERT_EQ(0, mkdir(GROUP, 0700));
	ASSERT_EQ(0, child_start(&self->child, serve, self));
	snprintf(pid, sizeof(pid), "%d", self->child.pid);
	ASSERT_EQ(0, write_text(GROUP "/cgroup.procs", pid));
	child_release(&self->child);
	ASSERT_TRUE(take_turn(self));
}

/* Walks with the method off have the core allocate its page for each thread. */
static void warm_core(struct __test_metadata *_metadata, FIXTURE_DATA(memory) * self)
{
	ASSERT_EQ(0, eh_frame_enable(false));
	ASSERT_EQ(0, ioctl(self->marks, PERF_EVENT_IOC_ENABLE, 0));
	ASSERT_TRUE(take_turn(self));
	ASSERT_EQ(0, eh_frame_enable(true));
}

static long long cache_bytes(void)
{
	eh_frame_settle();
	return counter_read("cache_bytes");
}

/* Give turns until the rows of all the routes are cached. Returns what the cache has grown by. */
static long long fill_cache(FIXTURE_DATA(memory) * self)
{
	long long held = cache_bytes(), misses;
	int turns = 0;

	/* An earlier test may have left the worker some seconds in debt. */
	do {
		misses = counter_read("cache_misses");
	} while (take_turn(self) && counter_read("cache_misses") != misses && ++turns < 150);
	return cache_bytes() - held;
}

static void check_first_walks(struct __test_metadata *_metadata, FIXTURE_DATA(memory) * self,
			      unsigned int threads)
{
	long long before, added, whole;

	start(_metadata, self, threads);
	warm_core(_metadata, self);
	before = charged();
	added = -cache_bytes();
	whole = counter_read("end_outermost");
	ASSERT_TRUE(take_turn(self));
	EXPECT_EQ(threads - 1 + ROUTES, counter_read("end_outermost") - whole);
	fill_cache(self);
	added += cache_bytes();
	TH_LOG("%lld bytes for %u threads", added, threads);
	EXPECT_GE(MOST_BYTES + IDLE_BYTES, added);
	EXPECT_LE(LEAST_BYTES, added);
	EXPECT_GE(before + SLACK, charged());
}

MEMORY_TEST(grows_with_rows_for_10_threads)
{
	check_first_walks(_metadata, self, 10);
}

MEMORY_TEST(is_no_more_for_10000_threads)
{
	if (read_number("/proc/sys/kernel/threads-max") < 11000 ||
	    read_number("/proc/sys/kernel/pid_max") < 11000)
		SKIP(return, "this system allows too few threads");
	check_first_walks(_metadata, self, 10000);
}

MEMORY_TEST(is_little_after_one_sample)
{
	long long held;

	self->nr_routes = 0;
	start(_metadata, self, 1);
	warm_core(_metadata, self);
	ASSERT_EQ(0, eh_frame_drop_caches());
	held = fill_cache(self);
	TH_LOG("%lld bytes", held);
	EXPECT_LT(0, held);
	EXPECT_GE(IDLE_BYTES, held);
}

MEMORY_TEST(goes_back_at_drop_caches)
{
	long long whole;

	start(_metadata, self, 1);
	warm_core(_metadata, self);
	ASSERT_LE(LEAST_BYTES, fill_cache(self));
	write_text("/proc/sys/vm/drop_caches", "2");
	EXPECT_GE(IDLE_BYTES, cache_bytes());

	whole = counter_read("end_outermost");
	ASSERT_TRUE(take_turn(self));
	EXPECT_EQ(ROUTES, counter_read("end_outermost") - whole);
}

MEMORY_TEST(has_a_bound_for_the_whole_system)
{
	const long long limit = LEAST_BYTES / 4 + 4 * IDLE_BYTES;
	long long whole;

	start(_metadata, self, 1);
	warm_core(_metadata, self);
	ASSERT_EQ(0, eh_frame_drop_caches());
	ASSERT_EQ(0, eh_frame_limit_caches(limit));
	for (int turn = 0; turn < 3; turn++) {
		whole = counter_read("end_outermost");
		ASSERT_TRUE(take_turn(self));
		EXPECT_EQ(ROUTES, counter_read("end_outermost") - whole);
		EXPECT_GE(limit, cache_bytes());
	}
}

/* No walk at the event can make this process's hundred rows, so it needs them cached. */
MEMORY_TEST(process_that_hoards_does_not_cut_the_stacks_of_another)
{
	const struct blueprint blueprint = { .hops = 100 };
	struct events marks;
	struct object object;
	long long reclaimed;
	struct route route;

	start(_metadata, self, 1);
	object_create(&object, &blueprint);
	object_seal(&object);
	route_init(&route);
	for (unsigned int i = 0; i < blueprint.hops; i++)
		route_add(&route, object_hop(&object, i), 1);
	route_end_mark(&route);
	ASSERT_EQ(0, eh_frame_drop_caches());
	ASSERT_EQ(0, eh_frame_limit_caches(LEAST_BYTES));
	ASSERT_EQ(0, open_immediate_marks(&marks, 0));
	ASSERT_TRUE(route_warm_up(&route, &marks));

	ASSERT_EQ(0, ioctl(self->marks, PERF_EVENT_IOC_ENABLE, 0));
	reclaimed = counter_read("cache_reclaimed");
	for (int turn = 0; turn < 5; turn++) {
		ASSERT_TRUE(take_turn(self));
		EXPECT_TRUE(route_is_whole(&route, &marks));
	}
	EXPECT_LT(reclaimed, counter_read("cache_reclaimed"));
}

MEMORY_TEST(core_charges_4_kib_for_each_thread)
{
	const unsigned int threads = 100;
	long long added;

	start(_metadata, self, threads);
	added = -charged();
	warm_core(_metadata, self);
	added += charged();
	TH_LOG("%lld bytes for %u threads", added, threads);
	EXPECT_LE(threads * THREAD_BYTES - SLACK, added);
	EXPECT_GE(threads * THREAD_BYTES + 2 * SLACK, added);
}

MEMORY_TEST(process_sampled_at_the_event_holds_nothing)
{
	long long before, held;
	struct perf_event_attr attr;
	struct events marks;

	start(_metadata, self, 1);
	event_attr_init(&attr, 0, 0);
	event_attr_defer(&attr, false);
	ASSERT_EQ(0, events_open_syscall_as(&marks, attr, self->child.pid, MARK));
	ASSERT_EQ(0, eh_frame_drop_caches());
	before = charged();
	held = fill_cache(self);
	EXPECT_LT(IDLE_BYTES, held);
	EXPECT_GE(before, charged());

	/* Its file has no name, and so goes with it. */
	ASSERT_EQ(0, kill(self->child.pid, SIGKILL));
	ASSERT_EQ(SIGKILL, WTERMSIG(child_wait(&self->child)));
	EXPECT_GE(IDLE_BYTES, cache_bytes());
}

static void check_full_cgroup(struct __test_metadata *_metadata, FIXTURE_DATA(memory) * self)
{
	long long whole;
	char limit[32];

	snprintf(limit, sizeof(limit), "%lld", charged());
	ASSERT_EQ(0, write_text(GROUP "/memory.max", limit));
	ASSERT_EQ(0, ioctl(self->marks, PERF_EVENT_IOC_ENABLE, 0));
	whole = counter_read("end_outermost");
	ASSERT_TRUE(take_turn(self));
	EXPECT_EQ(self->threads - 1 + ROUTES, counter_read("end_outermost") - whole);
	EXPECT_GE(atoll(limit), charged());
}

MEMORY_TEST(full_cgroup_neither_kills_nor_cuts_stacks)
{
	start(_metadata, self, 1);
	warm_core(_metadata, self);
	check_full_cgroup(_metadata, self);
}

MEMORY_TEST(full_cgroup_has_stacks_of_threads_never_sampled_before)
{
	start(_metadata, self, 20);
	check_full_cgroup(_metadata, self);
}

/* Such a sample takes its stack from the core's page, for which there is no room. */
MEMORY_TEST(full_cgroup_has_stacks_of_samples_after_the_unwind)
{
	struct perf_event_attr attr;
	unsigned int late = 0;
	struct sample sample;
	struct events timer;

	start(_metadata, self, 1);
	check_full_cgroup(_metadata, self);
	attr_timer(&attr, 3989);
	ASSERT_EQ(0, events_open(&timer, &attr, self->child.pid, -1, 1024));
	for (int turns = 0; turns < 1000 && late < 5; turns++) {
		ASSERT_TRUE(take_turn(self));
		while (events_next(&timer, &sample))
			late += sample.source == CHAIN_INLINE;
	}
	EXPECT_LE(5, late);
}

TEST_HARNESS_MAIN
