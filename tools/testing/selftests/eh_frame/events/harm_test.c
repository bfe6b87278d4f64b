// SPDX-License-Identifier: GPL-2.0
/* What a walk must leave alone: pages that a fault would refuse, and entries that are changing. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/device.h"
#include "route/watch.h"

#define HUGE_FOLDER "/tmp/eh_frame_harm"
#define HUGE_PAGE (2 << 20)

/* arm64 gives the entries for this much memory one place in the TLB. */
#define BLOCK (64 << 10)

FIXTURE(harm) {
	struct object object;
	struct route route;
	struct events marks;
	struct sample sample;
};

FIXTURE_SETUP(harm)
{
}

FIXTURE_TEARDOWN_PARENT(harm)
{
	eh_frame_use_cache(true);
	umount2(HUGE_FOLDER, MNT_DETACH);
	rmdir(HUGE_FOLDER);
}

#define HARM_TEST(name) TEST_F_TIMEOUT(harm, name, PATIENCE)

HARM_TEST(no_page_is_cached_past_the_end_of_a_file)
{
	int image = memfd_create("image", MFD_CLOEXEC), fd;
	unsigned long stack[64] ATTRIBUTE(__aligned__(16));
	const struct blueprint plain = {};
	const size_t page = getpagesize();
	unsigned char is_cached = 1;
	struct loop loop;
	char *code;

	if (!erofs_blank_path())
		SKIP(return, "built without mkfs.erofs");
	object_create(&self->object, &plain);
	ASSERT_EQ(0, erofs_write(image, &self->object));
	ASSERT_EQ(0, loop_attach(&loop, image));
	fd = erofs_open(loop.path, NULL);
	ASSERT_LE(0, fd);
	code = mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
		    (lseek(fd, 0, SEEK_END) + page - 1) & -page);
	ASSERT_TRUE(code != MAP_FAILED);

	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		stack[i] = (uintptr_t)code + 16;
	route_init(&self->route);
	route_end(&self->route, leaf_astray, (uintptr_t)(stack + 32), 0);
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_EQ((uintptr_t)code + 16, self->sample.chain.ip[1]);
	ASSERT_EQ(0, mincore(code, page, &is_cached));
	EXPECT_EQ(0, is_cached & 1);
}

static void do_nothing(int signal)
{
}

/* The section headers are not mapped, so they are read from the page cache. */
HARM_TEST(poisoned_page_is_not_read)
{
	const struct blueprint blueprint = { .headerless = true, .section_headers = 400 };
	const size_t page = getpagesize();
	const struct elf_header *header;
	char *sections;

	object_create(&self->object, &blueprint);
	header = (const void *)self->object.base;
	sections = mmap(NULL, page, PROT_READ, MAP_SHARED | MAP_POPULATE, self->object.fd,
			(header->e_shoff + header->e_shnum * header->e_shentsize - 1) & -page);
	ASSERT_TRUE(sections != MAP_FAILED);
	route_through(&self->route, &self->object);
	ASSERT_EQ(0, eh_frame_use_cache(false));
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
	ASSERT_TRUE(route_is_whole(&self->route, &self->marks));

	/* The task that poisons a page is told so at once. The walk must not tell it again. */
	signal(SIGBUS, do_nothing);
	if (madvise(sections, page, MADV_HWPOISON) && errno == EINVAL)
		SKIP(return, "needs CONFIG_MEMORY_FAILURE");
	signal(SIGBUS, SIG_DFL);
	ASSERT_TRUE(route_sample(&self->route, &self->marks, &self->sample));
	EXPECT_EQ(FRAMES_BEFORE_OBJECT, self->sample.chain.nr);
}

static char *reserve_huge_page(void)
{
	char *room = mmap(NULL, 2 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return room + -(uintptr_t)room % HUGE_PAGE;
}

/*
 * The task drops a block of its code again and again, with frames in the first and the
 * last page. A sample can find the first entry gone and the last still there.
 */
HARM_TEST(walk_does_not_wait_for_the_entries_of_a_block_to_agree)
{
	const struct blueprint blueprint = { .hops = 3 * BLOCK / HOP_STRIDE, .one_fde = true };
	struct object *object = &self->object;
	const long long unmapped = counter_read("immediate_unmapped");
	struct perf_event_attr attr;
	char *block, *edited;

	object_create(object, &blueprint);
	ASSERT_EQ(0, mkdir(HUGE_FOLDER, 0700));
	if (mount("none", HUGE_FOLDER, "tmpfs", 0, "huge=always"))
		SKIP(return, "needs CONFIG_TRANSPARENT_HUGEPAGE");
	ASSERT_EQ(0, object_save(object, HUGE_FOLDER "/object"));
	object->base = reserve_huge_page();
	object_move_to(object, open(HUGE_FOLDER "/object", O_RDONLY | O_CLOEXEC));

	/* With a private page in the mapping, a walk has to look at the page tables. */
	edited = object->base + object->code;
	ASSERT_EQ(0, mprotect(edited, object->records - object->code,
			      PROT_READ | PROT_WRITE | PROT_EXEC));
	memcpy(edited, hop_a, HOP_SIZE);
	ASSERT_EQ(0, mprotect(edited, object->records - object->code, PROT_READ | PROT_EXEC));

	block = object->base + BLOCK;
	route_init(&self->route);
	route_add(&self->route, block + BLOCK - 2 * HOP_STRIDE, 1);
	route_add(&self->route, block + HOP_STRIDE, 1);
	route_end_syscall(&self->route, SYS_madvise, (long)block, BLOCK, MADV_DONTNEED);
	attr_timer(&attr, 3989);
	event_attr_defer(&attr, false);
	ASSERT_EQ(0, eh_frame_use_cache(false));
	ASSERT_LE(0, open_ringless(&attr));
	while (counter_read("immediate_unmapped") < unmapped + 1000)
		for (int i = 0; i < 100; i++)
			route_run(&self->route);
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
