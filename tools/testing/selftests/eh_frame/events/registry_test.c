// SPDX-License-Identifier: GPL-2.0
/* Tables that generated code registers, with prctl() or through libgcc's functions. */
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "../../../../../include/uapi/linux/unwind_table.h"
#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "../../../../unwind/unwinders.h"
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/watch.h"

/* These are the ABI, so they do not come from a header. */
#define OPTION 0x554e5744
enum { ADD, REMOVE };

#define GROUP "/sys/fs/cgroup/eh_frame_registry"
#define MANY 40000
/* Prime, so that multiples of it visit every range once. */
#define SCATTER 7919

/* Returns errno, or 0. */
static int change(unsigned long op, const void *table)
{
	return prctl(OPTION, op, table, 0UL, 0UL) ? errno : 0;
}

static struct unwind_table table_of(const struct object *object)
{
	return (struct unwind_table){
		.size = sizeof(struct unwind_table),
		.format = UNWIND_TABLE_EH_FRAME,
		.code_start = (uintptr_t)object_hop(object, 0),
		.code_size = HOP_STRIDE,
		.table_start = (uintptr_t)object->base + object->records,
		.table_size = object->records_size,
	};
}

/* Nothing is mapped at these. */
static struct unwind_table nth_range(unsigned int n)
{
	return (struct unwind_table){
		sizeof(struct unwind_table), 0, UNWIND_TABLE_EH_FRAME, 0x10000 + 16 * n, 16, 8, 8,
	};
}

static int change_nth(unsigned long op, unsigned int n)
{
	const struct unwind_table table = nth_range(n);

	return change(op, &table);
}

FIXTURE(jit) {
	struct events marks;
	struct object object;
	struct route route;
	struct unwind_table table;
};

FIXTURE_VARIANT(jit) {
	bool immediate;
};

FIXTURE_VARIANT_ADD(jit, deferred) {};
FIXTURE_VARIANT_ADD(jit, immediate) { true };

static int open_marks(struct events *marks, bool immediate)
{
	return immediate ? open_immediate_marks(marks, 0) : events_open_syscall(marks, 0, MARK);
}

FIXTURE_SETUP(jit)
{
	const struct blueprint plain = {};

	object_create(&self->object, &plain);
	object_make_generated(&self->object);
	route_through(&self->route, &self->object);
	self->table = table_of(&self->object);
	ASSERT_EQ(0, open_marks(&self->marks, variant->immediate));
}

FIXTURE_TEARDOWN(jit)
{
	events_close(&self->marks);
}

/* Both of these ask twice, so that the second answer comes from the cache. */
static bool is_whole(FIXTURE_DATA(jit) * self)
{
	return route_is_whole(&self->route, &self->marks) &&
	       route_is_whole(&self->route, &self->marks);
}

static bool is_cut(FIXTURE_DATA(jit) * self)
{
	struct sample sample;
	struct chain expected;

	route_chain(&self->route, leaf_syscall_top, &expected);
	expected.nr = FRAMES_BEFORE_OBJECT;
	for (int i = 0; i < 2; i++)
		if (!route_sample(&self->route, &self->marks, &sample) ||
		    !chain_is(&sample.chain, &expected))
			return false;
	return true;
}

#define JIT_TEST(name) TEST_F_TIMEOUT(jit, name, PATIENCE)

JIT_TEST(is_whole_only_while_it_is_registered)
{
	for (int round = 0; round < 3; round++) {
		ASSERT_TRUE(is_cut(self));
		ASSERT_EQ(0, change(ADD, &self->table));
		ASSERT_TRUE(is_whole(self));
		ASSERT_EQ(0, change(REMOVE, &self->table));
	}
}

JIT_TEST(has_no_row_outside_its_range)
{
	self->table.code_size = 1;
	ASSERT_EQ(0, change(ADD, &self->table));
	EXPECT_TRUE(is_cut(self));
}

JIT_TEST(is_read_at_the_walk_and_not_before)
{
	char *records = self->object.base + self->object.records;

	ASSERT_EQ(0, mprotect(records, self->table.table_size, PROT_NONE));
	ASSERT_EQ(0, change(ADD, &self->table));
	EXPECT_TRUE(is_cut(self));
	ASSERT_EQ(0, mprotect(records, self->table.table_size, PROT_READ));
	EXPECT_TRUE(is_whole(self));
}

JIT_TEST(with_noise_for_a_table_is_cut)
{
	memset(self->object.base + self->object.records, 0xa5, self->table.table_size);
	for (int format = UNWIND_TABLE_EH_FRAME; format <= UNWIND_TABLE_SFRAME; format++) {
		self->table.format = format;
		ASSERT_EQ(0, change(ADD, &self->table));
		EXPECT_TRUE(is_cut(self));
		ASSERT_EQ(0, change(REMOVE, &self->table));
	}
}

/* A walk at the event cannot afford to make this many rows. */
JIT_TEST(keeps_its_rows_while_other_code_is_registered)
{
	const struct blueprint blueprint = { .hops = 50 };

	object_create(&self->object, &blueprint);
	object_make_generated(&self->object);
	self->table = table_of(&self->object);
	self->table.code_size *= blueprint.hops - 1;
	ASSERT_EQ(0, change(ADD, &self->table));
	route_init(&self->route);
	for (unsigned int i = 0; i < blueprint.hops - 1; i++)
		route_add(&self->route, object_hop(&self->object, i), 1);
	route_end_mark(&self->route);
	/* Each CPU has rows of its own for such code. */
	ASSERT_EQ(0, run_on_cpu(sched_getcpu()));
	ASSERT_TRUE(route_warm_up(&self->route, &self->marks));

	self->table.code_start += self->table.code_size;
	self->table.code_size = 1;
	for (int i = 0; i < HOP_STRIDE; i++, self->table.code_start++) {
		const long long misses = counter_read("cache_misses");

		ASSERT_EQ(0, change(ADD, &self->table));
		EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
		EXPECT_EQ(misses, counter_read("cache_misses"));
	}
}

JIT_TEST(is_copied_by_fork)
{
	int status;

	ASSERT_EQ(0, change(ADD, &self->table));
	if (!fork())
		_exit(open_marks(&self->marks, variant->immediate) || !is_whole(self) ||
		      change(REMOVE, &self->table) || !is_cut(self));
	wait(&status);
	EXPECT_EQ(0, status);
	EXPECT_TRUE(is_whole(self));
}

#define EXPECT_FORWARDED(add, remove) do {	\
	add;					\
	EXPECT_TRUE(is_whole(self));		\
	remove;					\
	EXPECT_TRUE(is_cut(self));		\
} while (0)

JIT_TEST(is_forwarded_from_libgcc)
{
	void *begin = self->object.base + self->object.records, *list[] = { begin, NULL };
	const void *code = object_hop(&self->object, 0);
	void *object[16], *bases[3];

	/* libgcc must still get each call. Only then can it give the object back. */
	EXPECT_FORWARDED(__register_frame(begin); EXPECT_TRUE(_Unwind_Find_FDE(code, bases)),
			 __deregister_frame(begin));
	EXPECT_FALSE(_Unwind_Find_FDE(code, bases));
	EXPECT_FORWARDED(__register_frame_info(begin, object),
			 EXPECT_TRUE(__deregister_frame_info(begin) == object));
	EXPECT_FORWARDED(__register_frame_info_bases(begin, object, NULL, NULL),
			 EXPECT_TRUE(__deregister_frame_info_bases(begin) == object));
	EXPECT_FORWARDED(__register_frame_table(list), __deregister_frame(list));
	EXPECT_FORWARDED(__register_frame_info_table(list, object),
			 EXPECT_TRUE(__deregister_frame_info(list) == object));
	EXPECT_FORWARDED(__register_frame_info_table_bases(list, object, NULL, NULL),
			 EXPECT_TRUE(__deregister_frame_info_bases(list) == object));
}

#define EXPECT_REFUSED(error, member, value) do {	\
	struct unwind_table table = nth_range(0);	\
							\
	table.member = value;				\
	EXPECT_EQ(error, change(ADD, &table));		\
} while (0)

TEST(bad_arguments_are_refused)
{
	const struct unwind_table good = nth_range(0);

	EXPECT_EQ(40, sizeof(good));
	EXPECT_EQ(EINVAL, change(2, &good));
	EXPECT_EQ(EFAULT, change(ADD, NULL));
	EXPECT_TRUE(prctl(OPTION, ADD, &good, 1UL, 0UL) && errno == EINVAL);
	EXPECT_TRUE(prctl(OPTION, ADD, &good, 0UL, 1UL) && errno == EINVAL);
	EXPECT_REFUSED(EINVAL, size, 39);
	EXPECT_REFUSED(E2BIG, size, 1 << 20);
	EXPECT_REFUSED(EINVAL, flags, 1);
	EXPECT_REFUSED(EOPNOTSUPP, format, 0);
	EXPECT_REFUSED(EOPNOTSUPP, format, 3);
	EXPECT_REFUSED(EINVAL, code_size, 0);
	EXPECT_REFUSED(EINVAL, code_size, -8ULL);
	EXPECT_REFUSED(EINVAL, code_start, -4096ULL);
	EXPECT_REFUSED(EINVAL, table_size, 0);
	EXPECT_REFUSED(EINVAL, table_size, 1ULL << 32);
	EXPECT_REFUSED(EINVAL, table_start, -4096ULL);
	EXPECT_EQ(ENOENT, change(REMOVE, &good));
}

TEST(a_longer_structure_must_end_in_zeroes)
{
	struct {
		struct unwind_table table;
		u64 later;
	} longer = { nth_range(0), 1 };

	longer.table.size = sizeof(longer);
	EXPECT_EQ(E2BIG, change(ADD, &longer));
	longer.later = 0;
	EXPECT_EQ(0, change(ADD, &longer));
}

TEST(ranges_may_touch_but_not_overlap)
{
	struct unwind_table part = nth_range(1);

	ASSERT_EQ(0, change_nth(ADD, 1));
	EXPECT_REFUSED(EEXIST, code_size, 17);
	EXPECT_REFUSED(EEXIST, code_size, 4096);
	EXPECT_REFUSED(EEXIST, code_start, part.code_start + 15);
	EXPECT_EQ(0, change_nth(ADD, 0));
	EXPECT_EQ(0, change_nth(ADD, 2));
	part.code_size--;
	EXPECT_EQ(ENOENT, change(REMOVE, &part));
}

static void ATTRIBUTE(__constructor__) after_exec(void)
{
	if (getenv("REMOVE_AFTER_EXEC"))
		_exit(change_nth(REMOVE, 0));
}

TEST(exec_drops_them)
{
	int status;

	ASSERT_EQ(0, change_nth(ADD, 0));
	if (!fork()) {
		setenv("REMOVE_AFTER_EXEC", "1", true);
		_exit(execl("/proc/self/exe", "registry_test", NULL));
	}
	wait(&status);
	EXPECT_EQ(ENOENT, WEXITSTATUS(status));
}

FIXTURE(many) {};

FIXTURE_SETUP(many)
{
	ASSERT_EQ(0, write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, mkdir(GROUP, 0700));
	ASSERT_EQ(0, write_text(GROUP "/cgroup.procs", "0"));
}

FIXTURE_TEARDOWN_PARENT(many)
{
	write_text("/sys/fs/cgroup/cgroup.procs", "0");
	rmdir(GROUP);
}

TEST_F_TIMEOUT(many, are_charged_and_go_in_any_order, PATIENCE)
{
	const long long before = read_number(GROUP "/memory.current");

	for (unsigned int i = 0; i < MANY; i++)
		ASSERT_EQ(0, change_nth(ADD, i * SCATTER % MANY));
	EXPECT_LE(MANY * sizeof(struct unwind_table),
		  read_number(GROUP "/memory.current") - before);
	for (unsigned int i = 0; i < MANY; i++)
		ASSERT_EQ(0, change_nth(REMOVE, i));
	EXPECT_EQ(ENOENT, change_nth(REMOVE, MANY / 2));
}

TEST_F_TIMEOUT(many, are_bounded, PATIENCE)
{
	for (unsigned int i = 0; i < EH_MAX_REGISTERED; i++)
		ASSERT_EQ(0, change_nth(ADD, i));
	EXPECT_EQ(ENOSPC, change_nth(ADD, EH_MAX_REGISTERED));
	ASSERT_EQ(0, change_nth(REMOVE, 0));
	EXPECT_EQ(0, change_nth(ADD, EH_MAX_REGISTERED));
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
