// SPDX-License-Identifier: GPL-2.0
/*
 * Storage that does not answer must not keep a task alive. In each variant, one
 * thing that the walk needs is only on a server that holds its reads back.
 */
#include <fcntl.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/device.h"
#include "route/server.h"
#include "route/stack.h"
#include "route/watch.h"

#define STACK_PAGES 2

/* Waits are counted in naps, not timed, so that a host that stops the guest fails no test. */
#define NAPS 500
#define NAP_US 10000

enum part { ELF_HEADER, SEARCH_TABLE, RECORDS, SECTION_HEADERS, STACK };

struct task {
	struct child child;
	struct events events;
};

FIXTURE(stalled) {
	struct server server;
	struct swap swap;
	struct object object;
	struct route route;
	struct task tasks[2];
	/* The true chain, and how much of it can be found without the server. */
	struct chain expected;
	unsigned int known;
	/* A second mapping of the file, through which parts of it are brought in. */
	char *file;
	size_t file_size;
};

FIXTURE_VARIANT(stalled) {
	enum part part;
};

FIXTURE_VARIANT_ADD(stalled, elf_header) {
	ELF_HEADER,
};

FIXTURE_VARIANT_ADD(stalled, search_table) {
	SEARCH_TABLE,
};

FIXTURE_VARIANT_ADD(stalled, records) {
	RECORDS,
};

FIXTURE_VARIANT_ADD(stalled, section_headers) {
	SECTION_HEADERS,
};

FIXTURE_VARIANT_ADD(stalled, swapped_stack) {
	STACK,
};

static size_t offset_of(const struct object *object, enum part part)
{
	const size_t offsets[] = {
		[ELF_HEADER] = 0,
		[SEARCH_TABLE] = object->table,
		[RECORDS] = object->records,
		[SECTION_HEADERS] = object->size,
	};

	return offsets[part];
}

/* Puts the object on the server, and all but one page of it in the page cache. */
static void serve_object(struct __test_metadata *_metadata, FIXTURE_DATA(stalled) * self,
			 enum part part)
{
	const struct blueprint blueprint = { .headerless = part == SECTION_HEADERS };
	size_t page = getpagesize(), missing;
	int fd;

	object_create(&self->object, &blueprint);
	missing = offset_of(&self->object, part);
	fd = server_start(&self->server, self->object.fd, true);
	if (fd < 0 && errno == ENODEV)
		SKIP(return, "no 9p in this kernel");
	ASSERT_LE(0, fd) TH_LOG("mounting the server: %m");
	object_move_to(&self->object, fd);

	self->file_size = lseek(fd, 0, SEEK_END);
	self->file = mmap(NULL, self->file_size, PROT_READ, MAP_PRIVATE, fd, 0);
	ASSERT_EQ(0, madvise(self->file, self->file_size, MADV_RANDOM));
	for (size_t at = 0; at < self->file_size; at += page)
		if (at != missing)
			ASSERT_EQ(0, madvise(self->file + at, page, MADV_POPULATE_READ));
	ASSERT_EQ(0, pages_in_memory(self->file + missing, 1));

	route_through(&self->route, &self->object);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
	self->known = FRAMES_BEFORE_OBJECT;
}

/* The object switches stacks, and the second page of its caller's is swapped out. */
static void serve_stack(struct __test_metadata *_metadata, FIXTURE_DATA(stalled) * self,
			int sharing)
{
	struct blueprint blueprint = {};
	struct bytes cfa = {};
	int fd;

	if (access("/proc/swaps", F_OK) || access("/dev/loop-control", F_OK))
		SKIP(return, "no swap or no loop devices in this kernel");
	fd = server_start(&self->server, swap_file_create(STACK_PAGES), false);
	if (fd < 0 && errno == ENODEV)
		SKIP(return, "no 9p in this kernel");
	ASSERT_LE(0, fd) TH_LOG("mounting the server: %m");
	ASSERT_EQ(0, swap_start(&self->swap, fd, STACK_PAGES, sharing)) TH_LOG("%m");
	close(fd);
	stack_write(self->swap.memory, STACK_PAGES);
	ASSERT_EQ(0, swap_out(&self->swap, 1));

	PUT(&cfa, OP_CONSTU);
	put_uleb(&cfa, (uintptr_t)self->swap.memory + HOP_FRAME);
	put_cfa_expression(&blueprint.rules, &cfa);
	object_create(&self->object, &blueprint);

	route_through(&self->route, &self->object);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
	self->expected.nr = FRAMES_BEFORE_OBJECT;
	stack_callers(STACK_PAGES, &self->expected);
	self->known = FRAMES_BEFORE_OBJECT + 1;
}

FIXTURE_SETUP(stalled)
{
	/* This keeps the program's own tables in the page cache. */
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
	if (variant->part == STACK)
		serve_stack(_metadata, self, MAP_PRIVATE);
	else
		serve_object(_metadata, self, variant->part);
	server_stall(&self->server, true);
}

static void stop_all(FIXTURE_DATA(stalled) * self)
{
	server_stall(&self->server, false);
	for (size_t i = 0; i < ARRAY_SIZE(self->tasks); i++) {
		if (self->tasks[i].child.pid) {
			kill(self->tasks[i].child.pid, SIGKILL);
			child_wait(&self->tasks[i].child);
		}
	}
	swap_stop(&self->swap);
	if (self->file)
		munmap(self->file, self->file_size);
	object_destroy(&self->object);
	server_stop(&self->server);
}

FIXTURE_TEARDOWN(stalled)
{
	stop_all(self);
}

#define STALL_TEST(name) TEST_F_TIMEOUT(stalled, name, PATIENCE)

static int run_route(void *route)
{
	route_run(route);
	return 0;
}

/* Starts @task on the route. It is sampled at system call @nr, or as it exits if that is -1. */
static bool start(FIXTURE_DATA(stalled) * self, struct task *task, long nr)
{
	struct perf_event_attr attr;

	attr_tracepoint(&attr, "sched/sched_process_exit");
	if (child_start(&task->child, run_route, &self->route))
		return false;
	if (nr < 0 ? events_open(&task->events, &attr, task->child.pid, -1, 4) :
		     events_open_syscall(&task->events, task->child.pid, nr))
		return false;
	child_release(&task->child);
	return true;
}

/* MARK itself never sleeps, so a task that sleeps there is in its walk. */
static bool waits_in_walk(FIXTURE_DATA(stalled) * self, const struct task *task)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/syscall", task->child.pid);
	for (int naps = 0; naps < NAPS; naps++) {
		if (server_held(&self->server) && read_number(path) == MARK)
			return true;
		usleep(NAP_US);
	}
	return false;
}

static bool has_ended(struct task *task, int *status)
{
	if (waitpid(task->child.pid, status, WNOHANG) > 0)
		task->child.pid = 0;
	return !task->child.pid;
}

/* The wait status of @task, or -1 if it lives on. */
static int end_of(struct task *task)
{
	int status;

	for (int naps = 0; naps < NAPS; naps++) {
		if (has_ended(task, &status))
			return status;
		usleep(NAP_US);
	}
	return -1;
}

static int end_when_killed(struct task *task)
{
	return kill(task->child.pid, SIGKILL) ?: end_of(task);
}

/* Is the chain of @task the first @frames of the true one? */
static bool has_frames(FIXTURE_DATA(stalled) * self, struct task *task, unsigned int frames)
{
	struct chain expected = self->expected;
	struct sample sample;

	events_stop(&task->events);
	if (!events_next(&task->events, &sample))
		return false;
	/* arm64 moves the pc back for a restart before it looks at the signal. */
	if (sample.chain.nr && is_within(sample.chain.ip[0], leaf_syscall, leaf_syscall_top))
		expected.ip[0] = sample.chain.ip[0];
	expected.nr = frames;
	return chain_is(&sample.chain, &expected);
}

STALL_TEST(live_task_waits_and_gets_its_whole_stack)
{
	struct task *task = self->tasks;

	ASSERT_TRUE(start(self, task, MARK));
	ASSERT_TRUE(waits_in_walk(self, task));
	server_stall(&self->server, false);
	ASSERT_EQ(0, end_of(task));
	EXPECT_TRUE(has_frames(self, task, self->expected.nr));
}

STALL_TEST(exiting_task_does_not_wait)
{
	struct task *task = self->tasks;

	route_end_syscall(&self->route, SYS_exit_group, 0, 0, 0);
	ASSERT_TRUE(start(self, task, SYS_exit_group));
	ASSERT_EQ(0, end_of(task));
	EXPECT_TRUE(has_frames(self, task, self->known));
}

STALL_TEST(killed_task_does_not_wait_as_it_exits)
{
	struct task *task = self->tasks;

	pause_route(&self->route);
	ASSERT_TRUE(start(self, task, -1));
	ASSERT_TRUE(wait_until_paused(task->child.pid));
	ASSERT_EQ(SIGKILL, end_when_killed(task));
	EXPECT_TRUE(has_frames(self, task, self->known));
}

/* This walk is asked for before the kill, and runs after it. */
STALL_TEST(killed_task_does_not_wait_for_an_earlier_sample)
{
	struct task *task = self->tasks;

	pause_route(&self->route);
	ASSERT_TRUE(start(self, task, SYS_rt_sigsuspend));
	ASSERT_TRUE(wait_until_paused(task->child.pid));
	ASSERT_EQ(SIGKILL, end_when_killed(task));
	EXPECT_TRUE(has_frames(self, task, self->known));
}

STALL_TEST(task_can_be_killed_in_its_own_read)
{
	struct task *task = self->tasks;

	ASSERT_TRUE(start(self, task, MARK));
	ASSERT_TRUE(waits_in_walk(self, task));
	ASSERT_EQ(SIGKILL, end_when_killed(task));
	EXPECT_TRUE(has_frames(self, task, self->known));
}

STALL_TEST(task_can_be_killed_behind_the_read_of_another)
{
	struct task *first = self->tasks, *second = first + 1;

	ASSERT_TRUE(start(self, first, MARK));
	ASSERT_TRUE(waits_in_walk(self, first));
	ASSERT_TRUE(start(self, second, MARK));
	ASSERT_TRUE(waits_in_walk(self, second));
	ASSERT_EQ(SIGKILL, end_when_killed(second));
	EXPECT_TRUE(has_frames(self, second, self->known));

	server_stall(&self->server, false);
	ASSERT_EQ(0, end_of(first));
	EXPECT_TRUE(has_frames(self, first, self->expected.nr));
}

/* The page is now in the cache, but locked and not yet filled. */
STALL_TEST(exiting_task_does_not_wait_behind_the_read_of_another)
{
	struct task *first = self->tasks, *second = first + 1;

	ASSERT_TRUE(start(self, first, MARK));
	ASSERT_TRUE(waits_in_walk(self, first));
	route_end_syscall(&self->route, SYS_exit_group, 0, 0, 0);
	ASSERT_TRUE(start(self, second, SYS_exit_group));
	ASSERT_EQ(0, end_of(second));
	EXPECT_TRUE(has_frames(self, second, self->known));
}

/* A new process has no page-table entries for a file that it has not read itself. */
STALL_TEST(dying_tasks_get_whole_stacks_from_what_is_in_memory)
{
	struct task *exiting = self->tasks, *killed = exiting + 1;

	server_stall(&self->server, false);
	ASSERT_EQ(0, self->file ? madvise(self->file, self->file_size, MADV_POPULATE_READ) :
				  swap_out(&self->swap, STACK_PAGES));
	server_stall(&self->server, true);

	route_end_syscall(&self->route, SYS_exit_group, 0, 0, 0);
	ASSERT_TRUE(start(self, exiting, -1));
	ASSERT_EQ(0, end_of(exiting));
	EXPECT_TRUE(has_frames(self, exiting, self->expected.nr));

	pause_route(&self->route);
	ASSERT_TRUE(start(self, killed, -1));
	ASSERT_TRUE(wait_until_paused(killed->child.pid));
	ASSERT_EQ(SIGKILL, end_when_killed(killed));
	EXPECT_TRUE(has_frames(self, killed, self->expected.nr));
}

FIXTURE(swapped_shmem) {
	FIXTURE_DATA(stalled) rig;
};

FIXTURE_SETUP(swapped_shmem)
{
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
	serve_stack(_metadata, &self->rig, MAP_SHARED);
	server_stall(&self->rig.server, true);
}

FIXTURE_TEARDOWN(swapped_shmem)
{
	stop_all(&self->rig);
}

/*
 * No signal ends the wait of an ordinary fault on shmem that is in swap. So a
 * walk must either leave such a page alone, or wait for it in some other way.
 */
TEST_F_TIMEOUT(swapped_shmem, keeps_no_task_alive, PATIENCE)
{
	struct task *task = self->rig.tasks;
	int status = 0;

	ASSERT_TRUE(start(&self->rig, task, MARK));
	while (!server_held(&self->rig.server) && !has_ended(task, &status))
		usleep(NAP_US);
	ASSERT_EQ(0, status);
	if (task->child.pid)
		ASSERT_EQ(SIGKILL, end_when_killed(task));
	EXPECT_TRUE(has_frames(&self->rig, task, self->rig.known));
}

FIXTURE(unmapped) {
	struct route route;
	struct child child;
	struct events events;
	struct sample sample;
};

/* A stack of 64 different functions, from a library of a usual size that is in memory. */
FIXTURE_SETUP(unmapped)
{
	const struct blueprint blueprint = { .hops = 4096 };
	struct object object;

	ASSERT_EQ(0, mlockall(MCL_CURRENT));
	object_create(&object, &blueprint);
	route_init(&self->route);
	for (unsigned int i = 0; i < blueprint.hops; i += 64)
		route_add(&self->route, object_hop(&object, i), 1);
	route_end_syscall(&self->route, SYS_exit_group, 0, 0, 0);
}

FIXTURE_TEARDOWN(unmapped)
{
	events_close(&self->events);
}

/* Reading the page cache costs more than reading a mapping, but must fit in the budget. */
TEST_F_TIMEOUT(unmapped, tables_give_an_exiting_task_a_deep_stack, PATIENCE)
{
	ASSERT_EQ(0, child_start(&self->child, run_route, &self->route));
	ASSERT_EQ(0, events_open_syscall(&self->events, self->child.pid, SYS_exit_group));
	child_release(&self->child);
	ASSERT_EQ(0, child_wait(&self->child));
	ASSERT_TRUE(events_next(&self->events, &self->sample));
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
