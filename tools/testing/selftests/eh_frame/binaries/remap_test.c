// SPDX-License-Identifier: GPL-2.0
/*
 * No cached row outlives its mapping or leaves its address space. Each test
 * puts two builds of one library at one address, and walks through both.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "lib/shadow.h"
#include "lib/targets.h"
#include "binaries/lifecycle/relay.h"

#define TIMEOUT 300
#define IMAGE_MAX 65536
#define CODE (PROT_READ | PROT_EXEC)

/* Enough that several fall within one tick of a file's timestamps. */
#define SWAPS 40

struct library {
	char *path;
	int fd;
	size_t size;
	char bytes[IMAGE_MAX];
};

FIXTURE(remap) {
	struct events events;
	struct library library[2];
	size_t entry;
	char *base;
	char scratch[32];
	int scratch_fd;
};

static bool read_library(struct library *library, const char *name)
{
	ssize_t size;

	library->path = target_path(NATIVE_ABI, name);
	if (!library->path)
		return false;
	library->fd = open(library->path, O_RDONLY);
	size = read(library->fd, library->bytes, IMAGE_MAX);
	library->size = size;
	return size > 0 && size < IMAGE_MAX;
}

FIXTURE_SETUP(remap)
{
	if (geteuid())
		SKIP(return, "needs root");
	ASSERT_TRUE(read_library(&self->library[0], "relay-1024.so"));
	ASSERT_TRUE(read_library(&self->library[1], "relay-2048.so"));
	ASSERT_EQ(self->library[0].size, self->library[1].size);
	ASSERT_NE(0, memcmp(self->library[0].bytes, self->library[1].bytes, IMAGE_MAX));
	self->entry = ((ElfW(Ehdr) *)self->library[0].bytes)->e_entry;

	/* Room for two libraries. */
	self->base = mmap(NULL, 2 * IMAGE_MAX, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, self->base);

	snprintf(self->scratch, sizeof(self->scratch), "/tmp/remap_test.XXXXXX");
	self->scratch_fd = mkstemp(self->scratch);
	ASSERT_LE(0, self->scratch_fd);
	ASSERT_EQ(0, events_open_syscall(&self->events, 0, SHADOW_SYSCALL));
}

FIXTURE_TEARDOWN(remap)
{
	events_close(&self->events);
	unlink(self->scratch);
}

static bool map_at(FIXTURE_DATA(remap) * self, char *address, int fd)
{
	return mmap(address, self->library[0].size, CODE, MAP_PRIVATE | MAP_FIXED, fd, 0) ==
	       address;
}

static bool unmap(FIXTURE_DATA(remap) * self)
{
	return !munmap(self->base, self->library[0].size);
}

/* Turns the private mapping into a copy of @library, code and tables. */
static bool rewrite(FIXTURE_DATA(remap) * self, const struct library *library)
{
	if (mprotect(self->base, library->size, PROT_READ | PROT_WRITE))
		return false;
	memcpy(self->base, library->bytes, library->size);
	__builtin___clear_cache(self->base, self->base + library->size);
	return !mprotect(self->base, library->size, CODE);
}

static bool store(int fd, const struct library *library)
{
	return pwrite(fd, library->bytes, library->size, 0) == library->size;
}

static bool whole_at(FIXTURE_DATA(remap) * self, char *address)
{
	/* arm64 makes a page's new bytes fetchable only the first time it is mapped. */
	__builtin___clear_cache(address, address + self->library[0].size);
	return sample_through(&self->events, (relay_fn *)(address + self->entry)) == STACK_WHOLE;
}

static bool whole(FIXTURE_DATA(remap) * self)
{
	return whole_at(self, self->base);
}

/* Forks. The child gets an event of its own, as it inherits none. */
static pid_t fork_sampled(FIXTURE_DATA(remap) * self)
{
	pid_t child;

	fflush(stdout);
	child = fork();
	if (!child && events_open_syscall(&self->events, 0, SHADOW_SYSCALL))
		_exit(1);
	return child;
}

static bool succeeded(pid_t child)
{
	int status;

	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

TEST_F_TIMEOUT(remap, dlopen_after_a_walk, TIMEOUT)
{
	void *handle;

	ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
	ASSERT_TRUE(whole(self));

	handle = dlopen(self->library[1].path, RTLD_NOW);
	ASSERT_NE(NULL, handle);
	EXPECT_EQ(STACK_WHOLE, sample_through(&self->events, dlsym(handle, "relay")));
	EXPECT_TRUE(whole(self));
}

TEST_F_TIMEOUT(remap, dlclose_then_another_library, TIMEOUT)
{
	unsigned int reuses = 0;

	for (int i = 0; i < SWAPS; i++) {
		void *handle = dlopen(self->library[i % 2].path, RTLD_NOW);
		uintptr_t before = relay_return_address;

		ASSERT_NE(NULL, handle);
		ASSERT_EQ(STACK_WHOLE, sample_through(&self->events, dlsym(handle, "relay")));
		reuses += relay_return_address == before;
		ASSERT_EQ(0, dlclose(handle));
	}
	EXPECT_GT(reuses, SWAPS / 2);
}

TEST_F_TIMEOUT(remap, mmap_over_a_library, TIMEOUT)
{
	for (int i = 0; i < SWAPS; i++) {
		ASSERT_TRUE(map_at(self, self->base, self->library[i % 2].fd));
		ASSERT_TRUE(whole(self));
	}
}

static void *map_second_library(void *data)
{
	FIXTURE_DATA(remap) * self = data;

	return map_at(self, self->base, self->library[1].fd) ? self : NULL;
}

TEST_F_TIMEOUT(remap, mmap_by_another_thread, TIMEOUT)
{
	pthread_t thread;
	void *mapped;

	ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
	ASSERT_TRUE(whole(self));
	ASSERT_EQ(0, pthread_create(&thread, NULL, map_second_library, self));
	ASSERT_EQ(0, pthread_join(thread, &mapped));
	ASSERT_NE(NULL, mapped);
	EXPECT_TRUE(whole(self));
}

TEST_F_TIMEOUT(remap, mremap_over_a_library, TIMEOUT)
{
	size_t size = self->library[0].size;
	char *other = self->base + IMAGE_MAX;

	for (int i = 0; i < SWAPS; i++) {
		ASSERT_TRUE(map_at(self, other, self->library[i % 2].fd));
		ASSERT_TRUE(whole_at(self, other));
		ASSERT_EQ(self->base,
			  mremap(other, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, self->base));
		ASSERT_TRUE(whole(self));
	}
}

/* The inode and the size stay. No stat() asks for a fine-grained timestamp. */
TEST_F_TIMEOUT(remap, file_overwritten_in_place, TIMEOUT)
{
	for (int i = 0; i < SWAPS; i++) {
		ASSERT_TRUE(store(self->scratch_fd, &self->library[i % 2]));
		ASSERT_TRUE(map_at(self, self->base, self->scratch_fd));
		ASSERT_TRUE(whole(self)) TH_LOG("after %d overwrites", i);
		ASSERT_TRUE(unmap(self));
	}
}

/* After the first, these stores take no fault, and so change no timestamp. */
TEST_F_TIMEOUT(remap, file_overwritten_through_a_shared_mapping, TIMEOUT)
{
	size_t size = self->library[0].size;
	char *shared;

	ASSERT_EQ(0, ftruncate(self->scratch_fd, size));
	shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, self->scratch_fd, 0);
	ASSERT_NE(MAP_FAILED, shared);
	for (int i = 0; i < SWAPS; i++) {
		memcpy(shared, self->library[i % 2].bytes, size);
		ASSERT_TRUE(map_at(self, self->base, self->scratch_fd));
		ASSERT_TRUE(whole(self)) TH_LOG("after %d overwrites", i);
		ASSERT_TRUE(unmap(self));
	}
}

/* The file, the inode and perhaps its number are recycled. */
TEST_F_TIMEOUT(remap, file_deleted_and_created, TIMEOUT)
{
	for (int i = 0; i < SWAPS; i++) {
		ASSERT_EQ(0, close(self->scratch_fd));
		ASSERT_EQ(0, unlink(self->scratch));
		self->scratch_fd = open(self->scratch, O_RDWR | O_CREAT | O_EXCL, 0600);
		ASSERT_TRUE(store(self->scratch_fd, &self->library[i % 2]));
		ASSERT_TRUE(map_at(self, self->base, self->scratch_fd));
		ASSERT_TRUE(whole(self));
		ASSERT_TRUE(unmap(self));
	}
}

/* In the next three the file, the offset and the address never change. */
TEST_F_TIMEOUT(remap, rewritten_copy_then_fresh_mapping, TIMEOUT)
{
	ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
	ASSERT_TRUE(rewrite(self, &self->library[1]));
	ASSERT_TRUE(whole(self));
	ASSERT_TRUE(unmap(self));
	ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
	EXPECT_TRUE(whole(self));
}

TEST_F_TIMEOUT(remap, clean_mapping_then_rewritten_copy, TIMEOUT)
{
	ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
	ASSERT_TRUE(whole(self));
	ASSERT_TRUE(unmap(self));
	ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
	ASSERT_TRUE(rewrite(self, &self->library[1]));
	EXPECT_TRUE(whole(self));
}

TEST_F_TIMEOUT(remap, rewritten_copy_then_another, TIMEOUT)
{
	for (int i = 0; i < SWAPS; i++) {
		ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
		ASSERT_TRUE(rewrite(self, &self->library[i % 2]));
		ASSERT_TRUE(whole(self)) TH_LOG("after %d rewrites", i);
		ASSERT_TRUE(unmap(self));
	}
}

TEST_F_TIMEOUT(remap, fork_then_another_library, TIMEOUT)
{
	pid_t child;

	ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
	ASSERT_TRUE(whole(self));
	child = fork_sampled(self);
	if (!child)
		_exit(!(whole(self) && map_second_library(self) && whole(self)));
	EXPECT_TRUE(succeeded(child));
	EXPECT_TRUE(whole(self));
}

/* The child's rows must come from its own copy, and must not reach the parent. */
TEST_F_TIMEOUT(remap, fork_then_rewritten_copy, TIMEOUT)
{
	ASSERT_TRUE(map_at(self, self->base, self->library[0].fd));
	for (int i = 0; i < 2; i++) {
		pid_t child = fork_sampled(self);

		if (!child)
			_exit(!(rewrite(self, &self->library[1]) && whole(self)));
		EXPECT_TRUE(succeeded(child));
		EXPECT_TRUE(whole(self));
	}
}

TEST_HARNESS_MAIN
