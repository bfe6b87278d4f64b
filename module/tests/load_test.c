// SPDX-License-Identifier: GPL-2.0
/*
 * Loading and unloading the module that EH_FRAME_MODULE names. It is loaded when each test
 * starts, and when it ends.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/klog.h>
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/forge.h"
#include "route/watch.h"

#define FTRACE_ENABLED	"/proc/sys/kernel/ftrace_enabled"
#define HOOKED		"/sys/kernel/tracing/enabled_functions"
#define TAINTED		"/proc/sys/kernel/tainted"
#define READ_LOG	3

static int load(void)
{
	int fd = open(getenv("EH_FRAME_MODULE"), O_RDONLY | O_CLOEXEC);
	int err = syscall(SYS_finit_module, fd, "", 0) ? errno : 0;

	close(fd);
	return err;
}

static int unload(void)
{
	return syscall(SYS_delete_module, "unwind_eh_frame", O_NONBLOCK) ? errno : 0;
}

/* What a sampler has seen. It shares this memory. */
struct tally {
	unsigned int marks, samples, whole, wrong;
	bool stop;
};

FIXTURE(module) {
	struct object object;
	struct route route;
	struct tally *tally;
	long long tainted;
};

FIXTURE_SETUP(module)
{
	const struct blueprint plain = {};

	if (!getenv("EH_FRAME_MODULE"))
		SKIP(return, "EH_FRAME_MODULE names no module");
	self->tainted = read_number(TAINTED);
	object_create(&self->object, &plain);
	object_seal(&self->object);
	route_through(&self->route, &self->object);
}

FIXTURE_TEARDOWN_PARENT(module)
{
	if (!getenv("EH_FRAME_MODULE"))
		return;
	write_text(FTRACE_ENABLED, "1");
	load();
	EXPECT_EQ(self->tainted, read_number(TAINTED));
}

/* Under KASAN and emulation, 200 loads and unloads take three quarters of an hour. */
#define MODULE_TEST(name) TEST_F_TIMEOUT(module, name, 8 * PATIENCE)

static bool file_mentions(const char *path, const char *word)
{
	char command[128];

	snprintf(command, sizeof(command), "grep -qw %s %s", word, path);
	return !system(command);
}

MODULE_TEST(unloading_leaves_the_stock_kernel)
{
	struct events marks;
	struct sample sample;

	ASSERT_EQ(0, open_immediate_marks(&marks, 0));
	EXPECT_TRUE(route_is_whole(&self->route, &marks));
	EXPECT_TRUE(file_mentions(HOOKED, "perf_callchain_user"));
	ASSERT_EQ(0, unload());

	/* The hops clear the frame pointer. */
	ASSERT_TRUE(route_sample(&self->route, &marks, &sample));
	EXPECT_EQ(1, sample.chain.nr);
	EXPECT_FALSE(file_mentions(HOOKED, "perf_callchain_user"));
	EXPECT_NE(0, access(SYSCTL_PATH, F_OK));
	EXPECT_NE(0, access("/sys/kernel/debug/unwind_user", F_OK));
	EXPECT_EQ(-1, tracepoint_id("unwind_user/unwind_user_walk"));

	/* The event that was open all along gets whole stacks again. */
	ASSERT_EQ(0, load());
	EXPECT_TRUE(route_is_whole(&self->route, &marks));
}

MODULE_TEST(ftrace_cannot_be_turned_off_under_it)
{
	struct events marks;

	EXPECT_NE(0, write_text(FTRACE_ENABLED, "0"));
	ASSERT_EQ(0, open_immediate_marks(&marks, 0));
	EXPECT_TRUE(route_is_whole(&self->route, &marks));
}

MODULE_TEST(says_why_if_it_cannot_set_its_hook)
{
	char log[512] = "";

	ASSERT_EQ(0, unload());
	if (write_text(FTRACE_ENABLED, "0") && errno == EOPNOTSUPP)
		SKIP(return, "this kernel cannot turn ftrace off");
	EXPECT_EQ(EBUSY, load());
	ASSERT_LT(0, klogctl(READ_LOG, log, sizeof(log) - 1));
	EXPECT_TRUE(strstr(log, "unwind_eh_frame: not loaded") && strstr(log, "ftrace_enabled=1"))
		TH_LOG("%s", log);
	EXPECT_NE(0, access(SYSCTL_PATH, F_OK));
}

/* A writer makes walks find mmap_lock taken, or waited for, and drops files from the cache. */
static void *disturb(void *arg)
{
	for (;; usleep(random() % 2000)) {
		munmap(mmap(NULL, 1 << 16, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 16);
		if (random() % 16 == 0)
			close(object_open(arg, O_WRONLY));
	}
	return NULL;
}

/* Each MARK must give one sample, and that must be true. A timer's walks come on top. */
static int sample_all_along(void *arg)
{
	FIXTURE_DATA(module) * self = arg;
	struct tally *tally = &self->tally[sched_getcpu()];
	struct perf_event_attr timer;
	struct chain expected;
	struct sample sample;
	struct events marks;
	pthread_t writer;

	attr_timer(&timer, 199);
	timer.inherit = 1;
	route_chain(&self->route, leaf_syscall_top, &expected);
	if (open_ringless(&timer) < 0 || open_immediate_marks(&marks, 0) ||
	    pthread_create(&writer, NULL, disturb, &self->object))
		return 1;
	for (; !__atomic_load_n(&tally->stop, __ATOMIC_RELAXED); usleep(1000)) {
		route_run(&self->route);
		tally->marks++;
		while (events_next(&marks, &sample)) {
			tally->samples += !!sample.chain.nr;
			tally->whole += chain_equal(&expected, &sample.chain);
			tally->wrong += !chain_starts_with(&expected, &sample.chain);
		}
	}
	return !!marks.lost;
}

/* The kernel's own count, in kB. */
static long long memory_in_use(const char *kind)
{
	FILE *file = fopen("/proc/meminfo", "re");
	long long found = -1;
	char line[128];

	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, kind, strlen(kind)))
			found = atoll(line + strlen(kind) + 1);
	fclose(file);
	return found;
}

MODULE_TEST(is_loaded_and_unloaded_while_every_cpu_is_sampled)
{
	const int cpus = sysconf(_SC_NPROCESSORS_ONLN), cycles = rounds(12, 200);
	struct child samplers[cpus];
	long long percpu = 0;
	cpu_set_t all;

	self->tally = mmap(NULL, cpus * sizeof(*self->tally), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(self->tally != MAP_FAILED);
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(all), &all));
	for (int cpu = 0; cpu < cpus; cpu++) {
		ASSERT_EQ(0, run_on_cpu(cpu));
		ASSERT_EQ(0, child_start(&samplers[cpu], sample_all_along, self));
		child_release(&samplers[cpu]);
	}
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(all), &all));

	for (int cycle = 0; cycle < cycles; cycle++) {
		usleep(random() % 200000);
		ASSERT_EQ(0, unload());
		/* The allocator keeps some pages for itself, which the first cycles give it. */
		if (cycle == 2)
			percpu = memory_in_use("Percpu");
		/* One load takes more than 40 kB of these on each CPU. */
		EXPECT_TRUE(cycle < cycles - 1 || memory_in_use("Percpu") < percpu + 128 * cpus);
		ASSERT_EQ(0, load());
	}

	for (int cpu = 0; cpu < cpus; cpu++) {
		struct tally *tally = &self->tally[cpu];

		__atomic_store_n(&tally->stop, true, __ATOMIC_RELAXED);
		EXPECT_EQ(0, child_wait(&samplers[cpu]));
		TH_LOG("CPU %d: %u of %u stacks were whole", cpu, tally->whole, tally->marks);
		EXPECT_EQ(tally->marks, tally->samples);
		EXPECT_EQ(0, tally->wrong);
		EXPECT_LT(0, tally->whole);
		EXPECT_GT(tally->marks, tally->whole);
	}
}

TEST_HARNESS_MAIN
