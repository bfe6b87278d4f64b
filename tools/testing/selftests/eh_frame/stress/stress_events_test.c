// SPDX-License-Identifier: GPL-2.0
/*
 * Walks at the worst places for one: inside the memory manager, the allocator,
 * the scheduler, exec, exit and the unwinder itself. Each place is a tracepoint,
 * or a kprobe, which on x86 traps and so runs as an NMI. A test counts the walks
 * that it got there, and the kernel must not warn.
 */
#include <fcntl.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/device.h"
#include "route/watch.h"

#define TAINTED "/proc/sys/kernel/tainted"
#define AREA_PAGES 8

FIXTURE(inside) {
	struct object object;
	struct route route;
	struct events events;
	long long tainted, optimize;
	/* Samples with a user stack, and those whose stack is the route's own. */
	unsigned int walks, whole;
};

FIXTURE_VARIANT(inside) {
	/* A tracepoint has a slash in its name. */
	const char *place;
	void (*work)(FIXTURE_DATA(inside) * self);
	/* A counter that must rise, or NULL. */
	const char *counter;
	/* The route does not lead there, or its mappings or tables are going away just then. */
	bool may_be_cut;
	/* The task holds mmap_lock for writing there, so the module cannot look up a mapping. */
	bool is_locked;
};

/* Makes a system call from the end of the route, which passes through the object. */
static void on_route(FIXTURE_DATA(inside) * self, long nr, long a, long b, long c)
{
	route_end_syscall(&self->route, nr, a, b, c);
	route_run(&self->route);
}

static char *map_area(void)
{
	return mmap(NULL, AREA_PAGES * getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void mappings(FIXTURE_DATA(inside) * self)
{
	long area = (long)map_area(), page = getpagesize();

	route_end(&self->route, leaf_load, area, 0);
	route_run(&self->route);
	on_route(self, SYS_mprotect, area + page, page, PROT_READ);
	on_route(self, SYS_munmap, area + 3 * page, page, 0);
	on_route(self, SYS_munmap, area, AREA_PAGES * page, 0);
}

static void sleep_and_allocate(FIXTURE_DATA(inside) * self)
{
	static const struct timespec moment = { .tv_nsec = 1000000 };
	int ends[2] = {};

	on_route(self, SYS_nanosleep, (long)&moment, 0, 0);
	on_route(self, SYS_pipe2, (long)ends, 0, 0);
	on_route(self, SYS_write, ends[1], (long)ends, 1);
	on_route(self, SYS_close, ends[0], 0, 0);
	on_route(self, SYS_close, ends[1], 0, 0);
}

/* The pages that go are the very tables that a walk from here needs. */
static void reclaim(FIXTURE_DATA(inside) * self)
{
	struct object *object = &self->object;
	size_t size = object->size - object->records;
	char *tables = object->base + object->records;
	static struct loop loop;

	if (!*loop.path) {
		int image = memfd_create("image", MFD_CLOEXEC);

		if (erofs_write(image, object) || loop_attach(&loop, image))
			abort();
		object_move_to(object, erofs_open(loop.path, NULL));
		madvise(object->base, object->size, MADV_RANDOM);
		__builtin___clear_cache(object->base + object->code, tables);
	}

	madvise(tables, size, MADV_POPULATE_READ);
	eh_frame_use_cache(false);
	on_route(self, SYS_madvise, (long)tables, size, MADV_PAGEOUT);
	eh_frame_use_cache(true);
}

static void truncate_own_tables(FIXTURE_DATA(inside) * self)
{
	const struct object *object = &self->object;
	size_t size;
	void *contents = object_contents(object, &size);

	/* The walks then go to the page cache, and no cached row spares them that. */
	madvise(object->base, object->size, MADV_DONTNEED);
	eh_frame_use_cache(false);
	on_route(self, SYS_ftruncate, object->fd, object->records, 0);
	eh_frame_use_cache(true);
	if (pwrite(object->fd, contents, size, 0) != (ssize_t)size)
		abort();
	free(contents);
}

static void processes(FIXTURE_DATA(inside) * self)
{
	static const char *const argv[] = { "/bin/true", NULL };

	for (int i = 0; i < 2; i++) {
		/* The fixture is shared memory, so a child must leave it alone. */
		FIXTURE_DATA(inside) own = *self;
		pid_t pid = fork();

		if (!pid && i)
			on_route(&own, SYS_execve, (long)*argv, (long)argv, 0);
		if (!pid)
			on_route(&own, SYS_exit_group, 0, 0, 0);
		waitpid(pid, NULL, 0);
	}
}

static void probed_processes(FIXTURE_DATA(inside) * self)
{
	static bool probed;

	/* A child inherits the breakpoints, and the return probes that are pending. */
	if (!probed && (set_probe(hop_a, true) < 0 || set_probe(leaf_syscall, false) < 0))
		abort();
	probed = true;
	processes(self);
}

static void mark(FIXTURE_DATA(inside) * self, bool defer)
{
	static struct events kinds[2];
	struct events *marks = &kinds[defer];

	if (!marks->page && (defer ? events_open_syscall(marks, 0, MARK) :
				     open_immediate_marks(marks, 0)))
		abort();
	/* Once the worker has added the program to the cache, the last walk makes its rows. */
	if (eh_frame_drop_caches())
		abort();
	do {
		on_route(self, MARK, 0, 0, 0);
		eh_frame_settle();
	} while (!counter_read("cache_files") && !usleep(100000));
	on_route(self, MARK, 0, 0, 0);
}

static void deferred_walks(FIXTURE_DATA(inside) * self)
{
	mark(self, true);
}

static void immediate_walks(FIXTURE_DATA(inside) * self)
{
	mark(self, false);
}

#define LEAVES_PAGE_CACHE "filemap/mm_filemap_delete_from_page_cache"
#define TAKES_MMAP_LOCK "mmap_lock/mmap_lock_acquire_returned"
#define PLACE(name, ...) FIXTURE_VARIANT_ADD(inside, name) { __VA_ARGS__ }

PLACE(mmap, "mmap_region", mappings, .may_be_cut = true);
PLACE(split, "__split_vma", mappings, .is_locked = true);
PLACE(munmap, "vms_complete_munmap_vmas", mappings, .is_locked = true);
PLACE(tree_of_mappings, "maple_tree/ma_write", mappings, .is_locked = true);
PLACE(mmap_lock, TAKES_MMAP_LOCK, mappings, .is_locked = true);
PLACE(page_tables, "free_pgtables", mappings);
PLACE(page_fault, "handle_mm_fault", mappings);
PLACE(reclaim, "shrink_folio_list", reclaim, .may_be_cut = true);
PLACE(frozen_folio, LEAVES_PAGE_CACHE, reclaim, .may_be_cut = true);
PLACE(frozen_folio_by_kprobe, "__filemap_remove_folio", reclaim, .may_be_cut = true);
PLACE(truncation, "truncate_inode_folio", truncate_own_tables, .may_be_cut = true);
PLACE(truncated_folio, LEAVES_PAGE_CACHE, truncate_own_tables, .may_be_cut = true);
PLACE(page_allocator, "kmem/mm_page_alloc", sleep_and_allocate);
PLACE(page_allocator_by_kprobe, "get_page_from_freelist", sleep_and_allocate);
PLACE(slab, "kmem/kmem_cache_alloc", sleep_and_allocate);
PLACE(context_switch, "sched/sched_switch", sleep_and_allocate);
PLACE(runqueue, "dequeue_task_fair", sleep_and_allocate);
PLACE(wakeup, "sched/sched_waking", processes, .may_be_cut = true);
PLACE(exec, "begin_new_exec", processes);
PLACE(exec_with_new_mappings, "setup_arg_pages", processes, .may_be_cut = true);
PLACE(exec_done, "sched/sched_process_exec", processes, .may_be_cut = true);
PLACE(exit, "sched/sched_process_exit", processes);
PLACE(exit_by_kprobe, "do_group_exit", processes);
PLACE(uprobed_fork, "uprobe_copy_process", probed_processes, .may_be_cut = true);
PLACE(uprobed_exec, "uprobe_free_utask", probed_processes);
PLACE(uprobed_mappings, TAKES_MMAP_LOCK, probed_processes, .may_be_cut = true);
PLACE(deferred_walk, "eh_table_row", deferred_walks);
PLACE(deferred_walk_filling_the_cache, "eh_cache_add_row", deferred_walks);
PLACE(deferred_step, "unwind_user/unwind_user_step", deferred_walks);
/* On arm64 a kprobe is no NMI, so perf drops one that comes inside another event. */
#ifndef __aarch64__
PLACE(immediate_walk, "eh_table_row", immediate_walks, "immediate_nested");
PLACE(immediate_walk_with_a_folio, "eh_page_put", immediate_walks, "immediate_nested");
#endif

FIXTURE_SETUP(inside)
{
	const struct blueprint plain = {};

	self->tainted = read_number(TAINTED);
	self->optimize = read_number(OPTIMIZE_KPROBES);
	write_text(OPTIMIZE_KPROBES, "0");
	ASSERT_EQ(0, run_on_cpu(0));
	object_create(&self->object, &plain);
	route_through(&self->route, &self->object);
}

FIXTURE_TEARDOWN_PARENT(inside)
{
	eh_frame_use_cache(true);
	write_text(OPTIMIZE_KPROBES, self->optimize ? "1" : "0");
	EXPECT_EQ(self->tainted, read_number(TAINTED));
}

/* A stack that starts on the route must be true as far as it goes. */
static void judge_samples(struct __test_metadata *_metadata, FIXTURE_DATA(inside) * self)
{
	struct chain expected;
	struct sample sample;

	while (events_next(&self->events, &sample)) {
		u64 top = sample.chain.nr ? sample.chain.ip[0] : 0;

		self->walks += !!top;
		if (top != (uintptr_t)leaf_syscall_top && top != (uintptr_t)leaf_load_top)
			continue;
		route_chain(&self->route, (void *)(uintptr_t)top, &expected);
		self->whole += chain_equal(&expected, &sample.chain);
		EXPECT_TRUE(chain_starts_with(&expected, &sample.chain))
			chain_print("got", &sample.chain, 0);
	}
}

static bool kernel_has(const char *place)
{
	char command[96];

	if (strchr(place, '/'))
		return tracepoint_id(place) >= 0;
	snprintf(command, sizeof(command), "grep -Eq ' %s(\\s|$)' /proc/kallsyms", place);
	return !system(command);
}

TEST_F_TIMEOUT(inside, walks_run_clean, PATIENCE)
{
	const char *counter = variant->counter ?: "immediate_walks";
	long long count = counter_read(counter), in_nmi = counter_read("immediate_in_nmi");
	bool is_kprobe = !strchr(variant->place, '/');
	struct perf_event_attr attr;

	if (is_kprobe)
		attr_kprobe(&attr, variant->place);
	else
		attr_tracepoint(&attr, variant->place);
	event_attr_defer(&attr, false);
	attr.inherit = 1;
	if (variant->work == deferred_walks)
		NEEDS_PATCHED_KERNEL("deferred walks");
	if (unwinder_is_module() && !kernel_has(variant->place))
		SKIP(return, "this kernel has no %s", variant->place);
	ASSERT_EQ(0, events_open(&self->events, &attr, 0, 0, 64)) TH_LOG("%m");

	for (unsigned int round = 0; round < rounds(2, 30); round++) {
		variant->work(self);
		judge_samples(_metadata, self);
	}
	events_stop(&self->events);
	if (unwinder_is_module() && !self->walks && strstr(variant->place, "sched_process_exit"))
		SKIP(return, "in this kernel the task has no address space by then");

	in_nmi = counter_read("immediate_in_nmi") - in_nmi;
	TH_LOG("%u walks, %lld in an NMI; %u whole on the route", self->walks, in_nmi, self->whole);
	EXPECT_LT(0, self->walks);
	EXPECT_LT(count, counter_read(counter));
	EXPECT_TRUE(self->whole || variant->may_be_cut ||
		    (variant->is_locked && unwinder_is_module()));
#ifndef __aarch64__
	EXPECT_EQ(is_kprobe, in_nmi > 0);
#endif
}

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT PATIENCE

/* The PMU interrupts anywhere at all: on arm64, only if pseudo-NMIs are on. */
TEST(walks_in_the_interrupts_of_the_pmu)
{
	FIXTURE_DATA(inside) data = {}, *self = &data;
	const struct blueprint plain = {};
	long long in_nmi = counter_read("immediate_in_nmi"), nested;
	struct perf_event_attr attr;

	event_attr_init(&attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	event_attr_defer(&attr, false);
	attr.sample_period = 20000000;
	attr.inherit = 1;
	ASSERT_EQ(0, run_on_cpu(0));
	if (events_open(&self->events, &attr, 0, 0, 64))
		SKIP(return, "no PMU");
	object_create(&self->object, &plain);
	route_through(&self->route, &self->object);

	while (self->walks < rounds(100, 1000)) {
		mappings(self);
		truncate_own_tables(self);
		probed_processes(self);
		deferred_walks(self);
		judge_samples(_metadata, self);
	}
	/* Debian's arm64 kernels have no pseudo-NMIs, so no interrupt comes on top of a walk. */
	if (unwinder_is_module() && counter_read("immediate_in_nmi") == in_nmi) {
		EXPECT_LT(0, self->whole);
		SKIP(return, "the PMU's interrupts are not NMIs");
	}
	/* The test runs out of time unless some land on top of another walk at the event. */
	nested = counter_read("immediate_nested");
	while (counter_read("immediate_nested") < nested + rounds(3, 30)) {
		for (int i = 0; i < 10; i++)
			immediate_walks(self);
		judge_samples(_metadata, self);
	}
	in_nmi = counter_read("immediate_in_nmi") - in_nmi;
	TH_LOG("%u walks, %lld in an NMI; %u whole on the route", self->walks, in_nmi, self->whole);
	EXPECT_LT(0, in_nmi);
	EXPECT_LT(0, self->whole);
}

TEST_HARNESS_MAIN
