// SPDX-License-Identifier: GPL-2.0
/* Stacks that are endless or garbage, and rules that point where no walk may read. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include "stress.h"

#define STACK_WORDS 8192
#define FRAME_WORDS (HOP_FRAME / WORD)

static unsigned long stack[STACK_WORDS] ATTRIBUTE(aligned(16));

static bool sample_astray(FIXTURE_DATA(stress) * self, const void *sp, const void *fp)
{
	route_end(&self->route, leaf_astray, (uintptr_t)sp, (uintptr_t)fp);
	return route_sample(&self->route, &self->marks, &self->sample) &&
	       self->sample.chain.nr && self->sample.chain.ip[0] == (uintptr_t)leaf_astray_top;
}

STRESS_TEST(stack_100000_deep)
{
	/* The timer's stacks, a page each here, would fill the marks' ring on a slow kernel. */
	ASSERT_EQ(0, ioctl(self->timer, PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_EQ(0, ioctl(self->immediate_timer, PERF_EVENT_IOC_DISABLE, 0));
	route_init_abc(&self->route, 100000);
	route_end_mark(&self->route);
	/* Outside the fast loop, a walk at the event cannot afford all the frames that fit. */
	if (unwinder_is_module() && self->traced_steps >= 0) {
		struct chain expected;

		route_chain(&self->route, leaf_syscall_top, &expected);
		ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
		EXPECT_TRUE(chain_starts_with(&expected, &self->sample.chain));
		EXPECT_LT(20, self->sample.chain.nr);
		return;
	}
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

/* Makes a ring of @length frame records that all return into @hop. */
static void make_cycle(const char *hop, unsigned int length)
{
	for (unsigned int i = 0; i < length; i++) {
		unsigned long *record = stack + (i + 1) * FRAME_WORDS - 2;

		record[0] = (uintptr_t)(stack + ((i + 1) % length + 1) * FRAME_WORDS - 2) +
			    RECORD_TO_FP;
		record[1] = (uintptr_t)hop + HOP_RETURN;
	}
}

STRESS_TEST(cyclic_stacks)
{
	const struct chain *got = &self->sample.chain;

	for (unsigned int length = 1; length < 5; length++) {
		/* The stack pointer may fall, but not to a frame that the walk has passed. */
		make_cycle(hop_framed, length);
		ASSERT_TRUE(sample_astray(self, stack, NULL));
		EXPECT_EQ(1 + length, got->nr);

		make_cycle(hop_bare, length);
		ASSERT_TRUE(sample_astray(self, stack, NULL));
		EXPECT_EQ(1 + length, got->nr);
	}
}

static unsigned long random_word(const struct maps *maps)
{
	const char *const hops[] = { hop_a, hop_b, hop_c, hop_framed, hop_bare };
	const struct mapping *map = &maps->all[random() % maps->nr];

	switch (random() % 16) {
	case 0:
		return (u64)random() << 40 ^ (u64)random() << 20 ^ random();
	case 1:
		return (uintptr_t)(stack + random() % STACK_WORDS);
	case 2 ... 12:
		return (uintptr_t)hops[random() % ARRAY_SIZE(hops)] + HOP_RETURN;
	default:
		/* Mostly code, so that real rows of all kinds meet the garbage. */
		for (int i = 0; i < 8 && !map->executable; i++)
			map = &maps->all[random() % maps->nr];
		return map->start + random() % (map->end - map->start);
	}
}

STRESS_TEST(garbage_stacks)
{
	const struct chain top = { 1, { (uintptr_t)leaf_astray_top } };
	unsigned int frames = 0, total = rounds(100, 3000);
	struct maps maps = {};

	ASSERT_EQ(0, maps_read(&maps, 0));
	for (unsigned int round = 0; round < total; round++) {
		for (int i = 0; round % 20 == 0 && i < STACK_WORDS; i++)
			stack[i] = random_word(&maps);
		ASSERT_TRUE(sample_astray(self, stack + (random() % STACK_WORDS & ~3),
					  (void *)random_word(&maps)));
		ASSERT_TRUE(chain_is_sane(&self->sample.chain, &top, 1, &maps));
		frames += self->sample.chain.nr;
	}
	TH_LOG("%u frames in %u walks", frames, total);
	EXPECT_LT(2 * total, frames);
}

/* What the tests below leave at the address, for a walk that reads it to report. */
#define BAIT ((uintptr_t)hop_root + HOP_RETURN)

/* Routes through a new object whose return address is said to be at @slot. */
static void aim_at(FIXTURE_DATA(stress) * self, const void *slot)
{
	struct blueprint blueprint = {};

	put_return_slot(&blueprint.rules, slot);
	object_create(&self->object, &blueprint);
	route_through(&self->route, &self->object);
}

static bool walk_stops(FIXTURE_DATA(stress) * self)
{
	struct chain expected;

	route_chain(&self->route, leaf_syscall_top, &expected);
	expected.nr = FRAMES_BEFORE_OBJECT;
	return route_sample(&self->route, &self->marks, &self->sample) &&
	       chain_is(&self->sample.chain, &expected);
}

/* Neither a rule nor the stack and frame pointers may make a walk read @slot. */
static bool is_not_read(FIXTURE_DATA(stress) * self, const void *slot)
{
	const char *frame = (const char *)slot + WORD - HOP_FRAME;

	aim_at(self, slot);
	if (!walk_stops(self) || !walk_stops(self))
		return false;
	if (!sample_astray(self, frame, NULL) || self->sample.chain.nr != 1)
		return false;
	stack[FRAME_WORDS - 2] = (uintptr_t)slot - WORD;
	stack[FRAME_WORDS - 1] = (uintptr_t)hop_bare + HOP_RETURN;
	return sample_astray(self, stack, NULL) && self->sample.chain.nr == 2;
}

/* The last word of a frame at @offset in @page. */
static unsigned long *slot_in(void *page, size_t offset)
{
	return (unsigned long *)((char *)page + offset) + FRAME_WORDS - 1;
}

static void *map_page(int flags, int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, flags, fd, 0);

	if (page == MAP_FAILED)
		abort();
	return page;
}

STRESS_TEST(rule_at_ordinary_memory_is_followed_until_it_is_protected)
{
	void *page = map_page(MAP_SHARED | MAP_ANONYMOUS, -1);

	*slot_in(page, 0) = BAIT;
	/* Only a deferred walk can bring the page back. */
	if (!unwinder_is_module())
		ASSERT_EQ(0, madvise(page, getpagesize(), MADV_DONTNEED));
	aim_at(self, slot_in(page, 0));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	ASSERT_EQ(FRAMES_BEFORE_OBJECT + 1, self->sample.chain.nr);
	EXPECT_EQ(BAIT, self->sample.chain.ip[FRAMES_BEFORE_OBJECT]);

	ASSERT_EQ(0, mprotect(page, getpagesize(), PROT_NONE));
	EXPECT_TRUE(walk_stops(self));
	EXPECT_TRUE(is_not_read(self, slot_in(page, 0)));
}

STRESS_TEST(rule_outside_user_memory)
{
	EXPECT_TRUE(is_not_read(self, slot_in(NULL, 0)));
	EXPECT_TRUE(is_not_read(self, slot_in(NULL, -HOP_FRAME)));
	EXPECT_TRUE(is_not_read(self, slot_in(NULL, -1UL << 12)));
}

/* The kernel refuses to populate a mapping that is VM_IO or VM_PFNMAP. */
static bool is_device_memory(const void *address)
{
	return madvise((void *)((uintptr_t)address & -getpagesize()), 1, MADV_POPULATE_READ);
}

/* A perf ring is VM_IO and VM_PFNMAP, as device registers are, and can hold the bait. */
STRESS_TEST(rule_at_device_memory)
{
	unsigned long *slot = slot_in(self->marks.page, 2048);

	if (unwinder_is_module() && !is_device_memory(slot))
		SKIP(return, "in this kernel a perf ring is ordinary memory");
	*slot = BAIT;
	EXPECT_TRUE(is_not_read(self, slot));
}

STRESS_TEST(rule_below_the_stack_does_not_grow_it)
{
	struct maps maps = {};
	uintptr_t start;

	ASSERT_EQ(0, maps_read(&maps, 0));
	start = maps_find(&maps, (uintptr_t)&maps)->start;
	EXPECT_TRUE(is_not_read(self, slot_in((void *)start, -HOP_FRAME)));
	EXPECT_TRUE(is_not_read(self, slot_in((void *)start, -(1 << 20))));
	ASSERT_EQ(0, maps_read(&maps, 0));
	EXPECT_EQ(start, maps_find(&maps, (uintptr_t)&maps)->start);
}

/* Nobody serves this userfaultfd: a walk that faulted on it would wait for ever. */
static int register_userfault(void *start, size_t size, u64 mode)
{
	struct uffdio_register range = { { (uintptr_t)start, size }, mode };
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);
	struct uffdio_api api = { .api = UFFD_API };

	return ioctl(fd, UFFDIO_API, &api) || ioctl(fd, UFFDIO_REGISTER, &range) ? -1 : fd;
}

static bool is_quiet(int userfault)
{
	struct uffd_msg message;

	return read(userfault, &message, sizeof(message)) < 0 && errno == EAGAIN;
}

static void handler(int signal)
{
}

STRESS_TEST(rule_at_userfaultfd_memory)
{
	const int kinds[] = { MAP_PRIVATE, MAP_SHARED };

	signal(SIGUSR1, handler);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		void *page = map_page(kinds[i] | MAP_ANONYMOUS, -1);
		int userfault = register_userfault(page, getpagesize(),
						   UFFDIO_REGISTER_MODE_MISSING);

		ASSERT_LE(0, userfault);
		EXPECT_TRUE(is_not_read(self, slot_in(page, 0)));

		/* With a signal pending, such a fault spins where it would sleep. */
		events_close(&self->marks);
		ASSERT_EQ(0, events_open_syscall(&self->marks, 0, SYS_kill));
		route_end_syscall(&self->route, SYS_kill, getpid(), SIGUSR1, 0);
		EXPECT_TRUE(walk_stops(self));
		EXPECT_TRUE(is_quiet(userfault));
		events_close(&self->marks);
		ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
	}
}

STRESS_TEST(tables_under_userfaultfd)
{
	const struct blueprint plain = {};
	struct object *object = &self->object;
	int userfault;

	stop_timers(self);
	object_create(object, &plain);
	route_through(&self->route, object);
	userfault = register_userfault(object->base + object->records,
				       object->size - object->records, UFFDIO_REGISTER_MODE_MINOR);
	ASSERT_LE(0, userfault);
	EXPECT_TRUE(walk_stops(self));
	EXPECT_TRUE(is_quiet(userfault));

	/* The failure was one that may pass. */
	close(userfault);
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
