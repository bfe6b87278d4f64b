// SPDX-License-Identifier: GPL-2.0
/* Stacks that are walked at the event, as for plain "perf record -g" and userstacktrace. */
#include <fcntl.h>
#include <linux/io_uring.h>

#include "../../../../../kernel/unwind/eh_frame/limits.h"
#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/device.h"
#include "route/instance.h"
#include "route/watch.h"

#define INSTANCE "eh_frame_immediate"
#define FTRACE_DEPTH 8
#define FIRST_DEPTH 40

FIXTURE(immediate) {
	struct route route;
	struct events marks;
	struct sample sample;
	struct chain expected;
	struct object object;
};

FIXTURE_SETUP(immediate)
{
	route_init_abc(&self->route, 20);
	route_end_mark(&self->route);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
}

FIXTURE_TEARDOWN_PARENT(immediate)
{
	write_text(IMMEDIATE_PATH, "1");
	eh_frame_enable(true);
	eh_frame_analyse(true);
	instance_remove(INSTANCE);
}

#define IMMEDIATE_TEST(name) TEST_F_TIMEOUT(immediate, name, PATIENCE)

IMMEDIATE_TEST(whole_stack_is_in_the_sample)
{
	long long walks = counter_read("immediate_walks");

	ASSERT_EQ(0, open_immediate_marks(&self->marks, 0));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_EQ(CHAIN_INLINE, self->sample.source);
	EXPECT_TRUE(chain_is(&self->sample.chain, &self->expected));
	EXPECT_EQ(0, self->marks.deferred_records);
	EXPECT_EQ(walks + 1, counter_read("immediate_walks"));
}

/* The hops clear the frame pointer, so the stock walk gets no caller. */
IMMEDIATE_TEST(either_sysctl_gives_the_stock_walk)
{
	const char *const switches[] = { IMMEDIATE_PATH, SYSCTL_PATH };

	ASSERT_EQ(0, open_immediate_marks(&self->marks, 0));
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		long long walks = counter_read("walks");

		EXPECT_EQ(1, read_number(switches[i]));
		ASSERT_EQ(0, write_text(switches[i], "0"));
		ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
		EXPECT_EQ(1, self->sample.chain.nr);
		EXPECT_EQ(walks, counter_read("walks"));
		ASSERT_EQ(0, write_text(switches[i], "1"));
	}
	EXPECT_NE(0, write_text(IMMEDIATE_PATH, "2"));
}

IMMEDIATE_TEST(its_sysctl_leaves_deferred_walks_alone)
{
	NEEDS_PATCHED_KERNEL("deferred walks");
	ASSERT_EQ(0, write_text(IMMEDIATE_PATH, "0"));
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

IMMEDIATE_TEST(keeps_to_the_limit_of_the_event)
{
	struct perf_event_attr attr;

	event_attr_init(&attr, 0, 0);
	event_attr_defer(&attr, false);
	for (unsigned int limit = 1; limit <= self->expected.nr + 1; limit++) {
		struct chain expected = self->expected;

		attr.sample_max_stack = limit;
		expected.nr -= limit < expected.nr ? expected.nr - limit : 0;
		ASSERT_EQ(0, events_open_syscall_as(&self->marks, attr, 0, MARK));
		ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
		EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
		events_close(&self->marks);
	}
}

IMMEDIATE_TEST(keeps_to_the_limit_of_the_system)
{
	unsigned int limit = read_number(MAX_STACK_PATH);

	if (limit >= FULL_CHAIN)
		SKIP(return, "perf_event_max_stack has been raised");
	route_init_abc(&self->route, limit + 10);
	route_end_mark(&self->route);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
	self->expected.nr = limit;
	ASSERT_EQ(0, open_immediate_marks(&self->marks, 0));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_TRUE(chain_is(&self->sample.chain, &self->expected));
}

static int run_route(void *route)
{
	route_run(route);
	return 0;
}

/* Each frame is another function, and a child has no page-table entry for the tables. */
IMMEDIATE_TEST(first_event_of_a_forked_process)
{
	const struct blueprint blueprint = { .hops = FIRST_DEPTH - 2, .spare_fdes = 4000 };
	long long unmapped = counter_read("immediate_unmapped");
	struct child child;

	object_create(&self->object, &blueprint);
	object_seal(&self->object);
	route_init(&self->route);
	for (unsigned int i = 0; i < blueprint.hops; i++)
		route_add(&self->route, object_hop(&self->object, i), 1);
	route_end_mark(&self->route);

	ASSERT_EQ(0, child_start(&child, run_route, &self->route));
	ASSERT_EQ(0, open_immediate_marks(&self->marks, child.pid));
	child_release(&child);
	ASSERT_EQ(0, child_wait(&child));
	ASSERT_TRUE(events_next(&self->marks, &self->sample));
	EXPECT_EQ(FIRST_DEPTH, self->sample.chain.nr);
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->sample.chain));
	EXPECT_EQ(unmapped + 1, counter_read("immediate_unmapped"));
}

static int compare_and_mark(const void *a, const void *b)
{
	syscall(MARK);
	raise(SIGSTOP);
	return 0;
}

static int sort_again(const void *a, const void *b)
{
	static int depth;
	int pair[2] = {};

	qsort(pair, 2, sizeof(*pair), ++depth < 8 ? sort_again : compare_and_mark);
	return pair[0];
}

/* The same program, started afresh, makes a MARK under eight rounds of libc's qsort(). */
static void ATTRIBUTE(__constructor__) be_the_new_program(void)
{
	if (getenv("EH_FRAME_NEW_PROGRAM"))
		_exit(sort_again(NULL, NULL));
}

static int exec_self(void *unused)
{
	setenv("EH_FRAME_NEW_PROGRAM", "1", 1);
	return execl("/proc/self/exe", "new", NULL);
}

IMMEDIATE_TEST(first_event_of_a_new_program)
{
	struct child child;
	int status;

	/* This brings the tables into the page cache. */
	for (int cached = 0; cached < 2; cached++) {
		ASSERT_EQ(0, child_start(&child, exec_self, NULL));
		ASSERT_EQ(0, open_immediate_marks(&self->marks, child.pid));
		child_release(&child);
		ASSERT_EQ(child.pid, waitpid(child.pid, &status, WUNTRACED));
		ASSERT_TRUE(events_next(&self->marks, &self->sample));
		EXPECT_TRUE(!cached || (self->sample.chain.nr > 16 &&
					chain_is_whole(&self->sample.chain, child.pid)))
			chain_print("got", &self->sample.chain, child.pid);
		kill(child.pid, SIGKILL);
		child_wait(&child);
		events_close(&self->marks);
	}
}

/* The first walk goes without, for the reason that @counter names, and the next is whole. */
static void check_fetch(struct __test_metadata *_metadata, FIXTURE_DATA(immediate) * self,
			const char *counter)
{
	long long lacked, fetches;

	ASSERT_EQ(0, eh_frame_analyse(false));
	ASSERT_EQ(0, open_immediate_marks(&self->marks, 0));
	ASSERT_TRUE(route_warm_up(&self->route, &self->marks));
	/* Let the worker pay off any debt. */
	sleep(1);
	lacked = counter_read(counter);
	fetches = counter_read("immediate_fetches");

	object_seal(&self->object);
	route_through(&self->route, &self->object);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
	self->expected.nr = FRAMES_BEFORE_OBJECT;
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_TRUE(chain_is(&self->sample.chain, &self->expected));
	eh_frame_settle();
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
	EXPECT_EQ(lacked + 1, counter_read(counter));
	EXPECT_EQ(fetches + 1, counter_read("immediate_fetches"));
}

IMMEDIATE_TEST(costly_row_is_made_by_the_worker)
{
	const struct blueprint blueprint = { .fde_length = 2 * EH_IMMEDIATE_BUDGET };

	object_create(&self->object, &blueprint);
	check_fetch(_metadata, self, "immediate_too_costly");
}

IMMEDIATE_TEST(index_is_built_by_the_worker)
{
	const struct blueprint blueprint = { .headerless = true, .spare_fdes = 3000 };

	object_create(&self->object, &blueprint);
	check_fetch(_metadata, self, "immediate_too_costly");
}

IMMEDIATE_TEST(tables_on_storage_are_fetched_by_the_worker)
{
	int image = memfd_create("image", MFD_CLOEXEC), fd;
	struct object *object = &self->object;
	const struct blueprint plain = {};
	struct loop loop;

	if (!erofs_blank_path())
		SKIP(return, "built without mkfs.erofs");
	object_create(object, &plain);
	ASSERT_EQ(0, erofs_write(image, object));
	ASSERT_EQ(0, loop_attach(&loop, image));
	fd = erofs_open(loop.path, NULL);
	ASSERT_LE(0, fd);
	object_move_to(object, fd);
	/* With no readahead, running the code brings in only the code. */
	ASSERT_EQ(0, madvise(object->base, object->size, MADV_RANDOM));
	__builtin___clear_cache(object->base + object->code, object->base + object->records);
	check_fetch(_metadata, self, "immediate_no_page");
}

/* A walk that went by the page cache would find the hop to be an ordinary one. */
IMMEDIATE_TEST(private_copy_of_the_tables_is_not_passed_over)
{
	struct object *object = &self->object, other;
	struct blueprint blueprint = {};
	struct child child;

	PUT(&blueprint.rules, CFA_NOP, CFA_NOP);
	object_create(object, &blueprint);
	blueprint.rules.size = 0;
	PUT(&blueprint.rules, CFA_UNDEFINED, COLUMN_RA);
	object_create(&other, &blueprint);
	ASSERT_EQ(0, mprotect(object->base + object->records, object->records_size,
			      PROT_READ | PROT_WRITE));
	memcpy(object->base + object->records, other.base + other.records, other.records_size);
	route_through(&self->route, object);
	route_chain(&self->route, leaf_syscall_top, &self->expected);
	self->expected.nr = FRAMES_BEFORE_OBJECT;

	ASSERT_EQ(0, child_start(&child, run_route, &self->route));
	ASSERT_EQ(0, open_immediate_marks(&self->marks, child.pid));
	child_release(&child);
	ASSERT_EQ(0, child_wait(&child));
	ASSERT_TRUE(events_next(&self->marks, &self->sample));
	EXPECT_TRUE(chain_is(&self->sample.chain, &self->expected));
}

/* A polling thread of io_uring shares the address space, but never runs in it. */
IMMEDIATE_TEST(io_uring_worker_has_no_user_stack)
{
	struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL };
	unsigned int workers = 0, idle = 0;
	struct perf_event_attr attr;

	ASSERT_EQ(0, run_on_cpu(0));
	attr_tracepoint(&attr, "sched/sched_switch");
	event_attr_defer(&attr, false);
	ASSERT_EQ(0, events_open(&self->marks, &attr, -1, 0, 64));
	params.flags |= IORING_SETUP_SQ_AFF;
	ASSERT_LE(0, syscall(SYS_io_uring_setup, 1, &params));

	for (int i = 0; i < 1000 && (!workers || !idle); i++) {
		usleep(10000);
		while (events_next(&self->marks, &self->sample)) {
			bool is_worker = self->sample.pid == getpid() &&
					 self->sample.tid != getpid();

			workers += is_worker;
			idle += !self->sample.pid;
			if (is_worker || !self->sample.pid)
				EXPECT_EQ(0, self->sample.chain.nr);
		}
	}
	EXPECT_LT(0, workers);
	EXPECT_LT(0, idle);
}

IMMEDIATE_TEST(userstacktrace_has_its_eight_entries)
{
	struct chain got = {};
	const char *stack;

	ASSERT_EQ(0, instance_create(INSTANCE, getpid()));
	/* Linux 6.1 for arm64 has the option, but nothing behind it. */
	if (instance_write(INSTANCE, "options/userstacktrace", "1") ||
	    system("grep -qw stack_trace_save_user /proc/kallsyms"))
		SKIP(return, "no userstacktrace option");
	ASSERT_EQ(0, instance_trace_syscall(INSTANCE, MARK));
	route_run(&self->route);

	stack = strstr(instance_read(INSTANCE, "trace") ?: "", "<user stack trace>");
	ASSERT_TRUE(stack);
	parse_stack(stack, &got);
	self->expected.nr = FTRACE_DEPTH;
	EXPECT_TRUE(chain_is(&got, &self->expected));
}

#ifdef __aarch64__
/* perf asks for the link register when it means to add a leaf's caller from it. */
IMMEDIATE_TEST(caller_of_a_leaf_is_left_to_a_tool_that_adds_it)
{
	struct chain expected = { 1, { (uintptr_t)leaf_syscall_top } };
	struct perf_event_attr attr;

	event_attr_init(&attr, 0, 0);
	event_attr_defer(&attr, false);
	attr.sample_type |= PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = 1ULL << 30;
	route_callers(&self->route, self->route.hops - 1, &expected);
	ASSERT_EQ(0, events_open_syscall_as(&self->marks, attr, 0, MARK));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_TRUE(chain_is(&self->sample.chain, &expected));
}
#endif

#ifdef __riscv
/* It keeps a frame record, and makes a call before its system call. */
extern const char leaf_after_call[], leaf_after_call_return[], leaf_after_call_top[];
asm(".pushsection .text\n"
"leaf_after_call:\n"
"	addi	sp, sp, -16\n"
"	sd	ra, 8(sp)\n"
"	sd	s0, 0(sp)\n"
"	addi	s0, sp, 16\n"
"	call	probed_callee\n"
"leaf_after_call_return:\n"
"	ld	a7, 0(a0)\n"
"	ecall\n"
"leaf_after_call_top:\n"
"	ld	ra, 8(sp)\n"
"	ld	s0, 0(sp)\n"
"	addi	sp, sp, 16\n"
"	ret\n"
".popsection");

IMMEDIATE_TEST(stale_ra_is_a_caller_only_to_the_stock_walk)
{
	route_end(&self->route, leaf_after_call, MARK, 0);
	ASSERT_EQ(0, open_immediate_marks(&self->marks, 0));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_TRUE(route_is(&self->route, leaf_after_call_top, &self->sample.chain));

	eh_frame_enable(false);
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	ASSERT_LE(2, self->sample.chain.nr);
	EXPECT_EQ((uintptr_t)leaf_after_call_return, self->sample.chain.ip[1]);
}
#endif

TEST_HARNESS_MAIN
