// SPDX-License-Identifier: GPL-2.0
/* Stacks, code and tables in shared memory, in execute-only memory and behind protection keys. */
#include <sys/resource.h>
#include <sys/shm.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/stack.h"
#include "route/watch.h"

#define STACK_PAGES 8
#define SHARED_SIZE (STACK_PAGES * getpagesize())

FIXTURE(shared) {
	char *memory;
	struct route route;
	struct events marks;
};

FIXTURE_VARIANT(shared) {
	bool system_v;
	/* The pages exist, but the task has no page-table entries for them. */
	bool absent;
};

FIXTURE_VARIANT_ADD(shared, shmem_present) {
};

FIXTURE_VARIANT_ADD(shared, shmem_absent) {
	.absent = true,
};

FIXTURE_VARIANT_ADD(shared, system_v_present) {
	.system_v = true,
};

FIXTURE_VARIANT_ADD(shared, system_v_absent) {
	.system_v = true, .absent = true,
};

FIXTURE_SETUP(shared)
{
	if (variant->system_v) {
		int id = shmget(IPC_PRIVATE, SHARED_SIZE, 0700);

		if (id < 0 && access("/proc/sysvipc", F_OK))
			SKIP(return, "no System V IPC in this kernel");
		self->memory = shmat(id, NULL, SHM_EXEC);
		ASSERT_EQ(0, shmctl(id, IPC_RMID, NULL));
	} else {
		self->memory = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	}
	ASSERT_TRUE(self->memory != MAP_FAILED);
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(shared)
{
	events_close(&self->marks);
}

TEST_F_TIMEOUT(shared, stack_is_whole, PATIENCE)
{
	struct chain expected;
	struct sample sample;

	stack_write(self->memory, STACK_PAGES);
	route_on_stack(&self->route, self->memory, STACK_PAGES, &expected);
	if (variant->absent)
		ASSERT_EQ(0, madvise(self->memory, SHARED_SIZE, MADV_DONTNEED));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &sample));
	EXPECT_TRUE(chain_is(&sample.chain, &expected));
}

TEST_F_TIMEOUT(shared, object_is_unwound_by_its_tables, PATIENCE)
{
	const struct blueprint plain = {};
	struct object object;

	object_create(&object, &plain);
	ASSERT_GE(SHARED_SIZE, object.size);
	object.base = memcpy(self->memory, object.base, object.size);
	__builtin___clear_cache(object.base, object.base + object.records);
	route_through(&self->route, &object);
	if (variant->absent)
		ASSERT_EQ(0, madvise(self->memory, SHARED_SIZE, MADV_DONTNEED));
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

/* On x86 the kernel makes memory execute-only with a protection key of its own. */
FIXTURE(execute_only) {
	struct object object;
	struct route route;
	struct events marks;
};

FIXTURE_SETUP(execute_only)
{
	const struct blueprint plain = {};

	object_create(&self->object, &plain);
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(execute_only)
{
	events_close(&self->marks);
}

TEST_F_TIMEOUT(execute_only, code_is_unwound_by_its_tables, PATIENCE)
{
	struct object *object = &self->object;

	ASSERT_EQ(0, mprotect(object->base + object->code, object->records - object->code,
			      PROT_EXEC));
	route_through(&self->route, object);
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

TEST_F_TIMEOUT(execute_only, elf_header_hides_the_tables, PATIENCE)
{
	struct sample sample;

	ASSERT_EQ(0, mprotect(self->object.base, self->object.records, PROT_EXEC));
	route_through(&self->route, &self->object);
	EXPECT_STREQ("no_table", route_outcome(&self->route, &self->marks, &sample) ?: "");
	EXPECT_EQ(FRAMES_BEFORE_OBJECT, sample.chain.nr);
}

/* The walk cannot look for a call in front of these return addresses. */
TEST_F_TIMEOUT(execute_only, code_with_no_tables_goes_by_frame_pointers, PATIENCE)
{
	object_keep_frame_pointer(&self->object, 1);
	ASSERT_EQ(0, mprotect(self->object.base, self->object.records, PROT_EXEC));
	route_through_framed(&self->route, &self->object, 3);
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

#if !defined(__aarch64__) && !defined(__riscv)

/* A walk has the rights that the task has. A signal would end the test, and so fail it. */
FIXTURE(key) {
	int key;
	struct object object;
	struct route route;
	struct events marks;
	struct chain expected;
};

FIXTURE_VARIANT(key) {
	bool absent;
};

FIXTURE_VARIANT_ADD(key, present) {
	false,
};

FIXTURE_VARIANT_ADD(key, absent) {
	true,
};

FIXTURE_SETUP(key)
{
	const struct blueprint plain = {};

	self->key = pkey_alloc(0, 0);
	if (self->key < 0)
		SKIP(return, "no protection keys on this machine");
	/* All faults that the tests count are then on the memory that has the key. */
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
	object_create(&self->object, &plain);
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(key)
{
	events_close(&self->marks);
}

#define KEY_TEST(name) TEST_F_TIMEOUT(key, name, PATIENCE)

static int give_key(FIXTURE_DATA(key) * self, bool absent, char *start, size_t size)
{
	return madvise(start, size, absent ? MADV_DONTNEED : MADV_POPULATE_READ) ?:
	       pkey_mprotect(start, size, PROT_READ, self->key);
}

static long faults_in_walk(const struct route *route)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	route_run(route);
	getrusage(RUSAGE_THREAD, &after);
	return after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt;
}

/* The walk stops after @frames while the key denies access, and only while it does. */
static void check_rights(struct __test_metadata *_metadata, FIXTURE_DATA(key) * self,
			 unsigned int frames)
{
	struct chain cut = self->expected;
	struct sample sample;

	cut.nr = frames;
	ASSERT_EQ(0, pkey_set(self->key, PKEY_DISABLE_ACCESS));
	EXPECT_STREQ("unreadable", route_outcome(&self->route, &self->marks, &sample) ?: "");
	EXPECT_TRUE(chain_is(&sample.chain, &cut));
	EXPECT_EQ(0, faults_in_walk(&self->route));
	ASSERT_TRUE(events_next(&self->marks, &sample));
	EXPECT_TRUE(chain_is(&sample.chain, &cut));
	EXPECT_EQ(PKEY_DISABLE_ACCESS, pkey_get(self->key));

	ASSERT_EQ(0, pkey_set(self->key, PKEY_DISABLE_WRITE));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &sample));
	EXPECT_TRUE(chain_is(&sample.chain, &self->expected));
}

KEY_TEST(stack_is_not_read_while_access_is_denied)
{
	char *stack = mmap(NULL, SHARED_SIZE, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	ASSERT_TRUE(stack != MAP_FAILED);
	stack_write(stack, STACK_PAGES);
	route_on_stack(&self->route, stack, STACK_PAGES, &self->expected);
	ASSERT_EQ(0, give_key(self, variant->absent, stack + SHARED_SIZE / 2, SHARED_SIZE / 2));
	check_rights(_metadata, self, 1 + STACK_PAGES / 2);
}

KEY_TEST(tables_are_not_read_while_access_is_denied)
{
	struct object *object = &self->object;

	route_through(&self->route, object);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
	ASSERT_EQ(0, give_key(self, variant->absent, object->base + object->records,
			      object->size - object->records));
	check_rights(_metadata, self, FRAMES_BEFORE_OBJECT);
}

static int run_route(void *route)
{
	route_run(route);
	return 0;
}

/* An exiting task takes no faults, and its walk turns to the page cache instead. */
KEY_TEST(exiting_task_has_no_more_rights)
{
	struct object *object = &self->object;
	struct sample sample;
	struct events exits;
	struct child child;

	route_through(&self->route, object);
	route_end_syscall(&self->route, SYS_exit_group, 0, 0, 0);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
	self->expected.nr = FRAMES_BEFORE_OBJECT;
	ASSERT_EQ(0, give_key(self, variant->absent, object->base + object->records,
			      object->size - object->records));
	ASSERT_EQ(0, pkey_set(self->key, PKEY_DISABLE_ACCESS));

	ASSERT_EQ(0, child_start(&child, run_route, &self->route));
	ASSERT_EQ(0, events_open_syscall(&exits, child.pid, SYS_exit_group));
	child_release(&child);
	ASSERT_EQ(0, child_wait(&child));
	ASSERT_TRUE(events_next(&exits, &sample));
	EXPECT_TRUE(chain_is(&sample.chain, &self->expected));
}

KEY_TEST(denied_tables_leave_the_stack_to_frame_pointers)
{
	struct object *object = &self->object;

	object_keep_frame_pointer(object, 1);
	route_through_framed(&self->route, object, 300);
	ASSERT_EQ(0, give_key(self, variant->absent, object->base + object->records,
			      object->size - object->records));
	ASSERT_EQ(0, pkey_set(self->key, PKEY_DISABLE_ACCESS));
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

#endif

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
