// SPDX-License-Identifier: GPL-2.0
/* Objects on read-only images: one image after another, and on persistent memory. */
#include <fcntl.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/device.h"
#include "route/watch.h"

#define REMOUNTS 6

/* Long enough for the last superblock to be freed, so that the next can have its address. */
#define GRACE_US 200000

static bool has_blank_image(void)
{
	char *path = erofs_blank_path();
	bool built = path;

	free(path);
	return built;
}

FIXTURE(remount) {
	struct events marks;
};

FIXTURE_SETUP(remount)
{
	if (!has_blank_image())
		SKIP(return, "built without mkfs.erofs");
	if (access("/dev/loop-control", F_OK))
		SKIP(return, "no loop devices in this kernel");
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(remount)
{
	events_close(&self->marks);
}

static bool look_alike(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       !memcmp(&a->st_ctim, &b->st_ctim, sizeof(a->st_ctim));
}

/* Two objects take turns on one device, at one address. One says that it is outermost. */
TEST_F_TIMEOUT(remount, object_does_not_get_the_rows_of_the_last_image, PATIENCE)
{
	int image = memfd_create("image", MFD_CLOEXEC);
	struct blueprint blueprints[2] = {};
	struct object versions[2], mapped;
	struct stat first, status;
	struct chain expected;
	struct sample sample;
	struct route route;
	struct loop loop;
	long long files;

	PUT(&blueprints[1].rules, CFA_UNDEFINED, COLUMN_RA);
	object_create(&versions[0], &blueprints[0]);
	object_create(&versions[1], &blueprints[1]);
	mapped = versions[0];
	route_through(&route, &mapped);
	ASSERT_EQ(0, erofs_write(image, &versions[0]));
	ASSERT_EQ(0, loop_attach(&loop, image));

	for (int i = 0; i < REMOUNTS; i++) {
		ASSERT_EQ(0, erofs_write(loop.fd, &versions[i % 2]));
		mapped.fd = erofs_open(loop.path, NULL);
		if (mapped.fd < 0 && errno == ENODEV)
			SKIP(return, "no EROFS in this kernel");
		ASSERT_EQ(0, fstat(mapped.fd, i ? &status : &first));
		ASSERT_TRUE(!i || look_alike(&first, &status));
		object_map(&mapped);
		close(mapped.fd);
		/* arm64 makes a page's new bytes fetchable only the first time it is mapped. */
		__builtin___clear_cache(mapped.base + mapped.code, mapped.base + mapped.records);

		route_chain(&route, leaf_syscall_top, &expected);
		if (i % 2)
			expected.nr = FRAMES_BEFORE_OBJECT;
		ASSERT_TRUE(route_warm_up(&route, &self->marks));
		ASSERT_TRUE(route_sample(&route, &self->marks, &sample));
		files = counter_read("cache_files");
		ASSERT_TRUE(chain_is(&sample.chain, &expected)) TH_LOG("after %d remounts", i);

		/* This drops the mount, and keeps the address. */
		ASSERT_TRUE(mmap(mapped.base, mapped.size, PROT_NONE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == mapped.base);
		usleep(GRACE_US);
		EXPECT_EQ(files - 1, counter_read("cache_files"));
	}
}

#ifndef __aarch64__

/* With DAX, a file is mapped straight from its device and has no page cache. */
FIXTURE(dax) {
	const char *device;
	struct object object;
	struct route route;
	struct events marks;
	struct sample sample;
};

FIXTURE_SETUP(dax)
{
	self->device = getenv("EH_FRAME_SCRATCH_PMEM");
	if (!self->device)
		SKIP(return, "EH_FRAME_SCRATCH_PMEM names no device that may be overwritten");
	if (!has_blank_image())
		SKIP(return, "built without mkfs.erofs");
	ASSERT_EQ(0, events_open_syscall(&self->marks, 0, MARK));
}

FIXTURE_TEARDOWN(dax)
{
	object_destroy(&self->object);
}

#define DAX_TEST(name) TEST_F_TIMEOUT(dax, name, PATIENCE)

static void move_to_device(struct __test_metadata *_metadata, FIXTURE_DATA(dax) * self)
{
	int fd = open(self->device, O_WRONLY | O_EXCL | O_CLOEXEC);
	struct statx status;

	ASSERT_LE(0, fd) TH_LOG("%s: %m", self->device);
	ASSERT_EQ(0, erofs_write(fd, &self->object));
	close(fd);
	fd = erofs_open(self->device, "dax=always");
	ASSERT_EQ(0, statx(fd, "", AT_EMPTY_PATH, 0, &status));
	ASSERT_NE(0, status.stx_attributes & STATX_ATTR_DAX);
	object_move_to(&self->object, fd);
}

DAX_TEST(tables_are_read_through_the_mapping)
{
	const struct blueprint plain = {};

	object_create(&self->object, &plain);
	move_to_device(_metadata, self);
	route_through(&self->route, &self->object);
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

DAX_TEST(section_headers_are_not_read)
{
	const struct blueprint headerless = { .headerless = true };

	object_create(&self->object, &headerless);
	move_to_device(_metadata, self);
	route_through(&self->route, &self->object);
	EXPECT_STREQ("no_table", route_outcome(&self->route, &self->marks, &self->sample) ?: "");
	EXPECT_EQ(FRAMES_BEFORE_OBJECT, self->sample.chain.nr);
}

DAX_TEST(static_program_goes_by_frame_pointers)
{
	const struct blueprint headerless = { .headerless = true };

	object_create(&self->object, &headerless);
	object_keep_frame_pointer(&self->object, 1);
	move_to_device(_metadata, self);
	route_through_framed(&self->route, &self->object, 3);
	EXPECT_TRUE(route_is_whole(&self->route, &self->marks));
}

#endif

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
