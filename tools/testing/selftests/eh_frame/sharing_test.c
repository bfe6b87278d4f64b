// SPDX-License-Identifier: GPL-2.0
/*
 * Processes that map one file share its rows, and none can change another's
 * stacks. There are two versions of an object: one has true tables, and the other
 * says that its code has no caller.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/watch.h"

enum stack { WHOLE, FORGED, OTHER };

FIXTURE(sharing) {
	struct object versions[2], object;
	struct route route;
	char folder[32];
};

static bool install(FIXTURE_DATA(sharing) * self, enum stack version, const char *path)
{
	return !object_save(&self->versions[version], path);
}

/* Maps the file at the same address as the last. */
static bool map(FIXTURE_DATA(sharing) * self, const char *path)
{
	self->object.fd = open(path, O_RDONLY | O_CLOEXEC);
	if (self->object.fd < 0)
		return false;
	object_map(&self->object);
	__builtin___clear_cache(self->object.base + self->object.code,
				self->object.base + self->object.records);
	return !close(self->object.fd);
}

static enum stack stack_of(const struct route *route)
{
	struct chain expected;
	struct events marks;
	struct sample sample;
	bool sampled;

	if (events_open_syscall(&marks, 0, MARK))
		return OTHER;
	sampled = route_sample(route, &marks, &sample);
	events_close(&marks);
	route_chain(route, leaf_syscall_top, &expected);
	if (sampled && chain_equal(&expected, &sample.chain))
		return WHOLE;
	expected.nr = FRAMES_BEFORE_OBJECT;
	return sampled && chain_is(&sample.chain, &expected) ? FORGED : OTHER;
}

/* The stack that a new process gets, after it has done @deed, which may be NULL. */
static enum stack stack_of_child(FIXTURE_DATA(sharing) * self,
				 bool (*deed)(FIXTURE_DATA(sharing) * self))
{
	/* The fixture is shared memory, so a child must leave it alone. */
	FIXTURE_DATA(sharing) own = *self;
	pid_t pid;
	int status;

	fflush(stdout);
	pid = fork();
	if (!pid)
		_exit(deed && !deed(&own) ? OTHER : stack_of(&own.route));
	return waitpid(pid, &status, 0) == pid && WIFEXITED(status) ? WEXITSTATUS(status) : OTHER;
}

/* Does a new process get the whole stack from rows that another has made? */
static bool is_shared(FIXTURE_DATA(sharing) * self, bool (*deed)(FIXTURE_DATA(sharing) * self))
{
	long long misses = counter_read("cache_misses");

	return stack_of_child(self, deed) == WHOLE && counter_read("cache_misses") == misses;
}

FIXTURE_SETUP(sharing)
{
	/* The gap gives the ELF header a mapping of its own. */
	struct blueprint blueprints[2] = { { .hops = 2, .gap = 2 }, { .hops = 2, .gap = 2 } };

	PUT(&blueprints[WHOLE].rules, CFA_NOP, CFA_NOP);
	PUT(&blueprints[FORGED].rules, CFA_UNDEFINED, COLUMN_RA);
	object_create(&self->versions[WHOLE], &blueprints[WHOLE]);
	object_create(&self->versions[FORGED], &blueprints[FORGED]);
	self->object = self->versions[WHOLE];
	route_through(&self->route, &self->object);

	snprintf(self->folder, sizeof(self->folder), "/tmp/sharing_test.XXXXXX");
	ASSERT_TRUE(mkdtemp(self->folder));
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount("tmpfs", self->folder, "tmpfs", 0, NULL));
	ASSERT_EQ(0, chdir(self->folder));
	ASSERT_TRUE(install(self, WHOLE, "object"));
	ASSERT_TRUE(map(self, "object"));
}

FIXTURE_TEARDOWN_PARENT(sharing)
{
	rmdir(self->folder);
}

#define SHARING_TEST(name) TEST_F_TIMEOUT(sharing, name, PATIENCE)

static bool map_through_another_mount(FIXTURE_DATA(sharing) * self)
{
	return !unshare(CLONE_NEWNS) && !mkdir("bound", 0700) &&
	       !mount(".", "bound", NULL, MS_BIND, NULL) && map(self, "bound/object");
}

static bool map_elsewhere(FIXTURE_DATA(sharing) * self)
{
	self->object.base = NULL;
	if (!map(self, "object"))
		return false;
	route_through(&self->route, &self->object);
	return true;
}

SHARING_TEST(rows_outlive_their_process_and_serve_any_address_or_mount)
{
	EXPECT_FALSE(is_shared(self, NULL));
	EXPECT_TRUE(is_shared(self, NULL));
	EXPECT_TRUE(is_shared(self, map_elsewhere));
	EXPECT_TRUE(is_shared(self, map_through_another_mount));
}

static bool write_own_tables(FIXTURE_DATA(sharing) * self)
{
	const struct object *forged = &self->versions[FORGED];
	char *tables = self->object.base + forged->records;

	if (mprotect(tables, forged->size - forged->records, PROT_READ | PROT_WRITE))
		return false;
	memcpy(tables, forged->base + forged->records, forged->records_size);
	return !mprotect(tables, forged->size - forged->records, PROT_READ);
}

static int be_traced(void *unused)
{
	return ptrace(PTRACE_TRACEME, 0, NULL, NULL) || kill(syscall(SYS_getpid), SIGSTOP);
}

/* A debugger's write makes a private copy and changes no mapping. It needs a tracee here. */
static bool poke(const void *address, const void *data, size_t size)
{
	static long stack[8192];
	pid_t tracee = clone(be_traced, stack + ARRAY_SIZE(stack), CLONE_VM | SIGCHLD, NULL);
	bool done = waitpid(tracee, NULL, 0) == tracee;

	for (size_t at = 0; done && at < size; at += sizeof(long))
		done = !ptrace(PTRACE_POKEDATA, tracee, address + at, *(const long *)(data + at));
	return tracee > 0 && !kill(tracee, SIGKILL) && waitpid(tracee, NULL, 0) == tracee && done;
}

static bool poke_own_tables(FIXTURE_DATA(sharing) * self)
{
	const struct object *forged = &self->versions[FORGED];

	return poke(self->object.base + forged->records, forged->base + forged->records,
		    forged->records_size);
}

/* The process is using the shared rows when it pokes, and then meets a new address. */
static bool poke_own_tables_later(FIXTURE_DATA(sharing) * self)
{
	struct events marks;
	struct route other;

	route_init_abc(&other, 1);
	route_add(&other, object_hop(&self->object, 1), 1);
	route_end_mark(&other);
	return !events_open_syscall(&marks, 0, MARK) && route_is_whole(&other, &marks) &&
	       poke_own_tables(self);
}

/* The file's second half has the other version's tables, but its headers do not say so. */
static bool map_other_tables(FIXTURE_DATA(sharing) * self)
{
	const struct object *object = &self->object;
	int fd = open("object", O_RDONLY | O_CLOEXEC);

	return mmap(object->base + object->records, object->size - object->records, PROT_READ,
		    MAP_PRIVATE | MAP_FIXED, fd, object->size + object->records) != MAP_FAILED;
}

static void check_both_orders(struct __test_metadata *_metadata, FIXTURE_DATA(sharing) * self,
			      bool (*deed)(FIXTURE_DATA(sharing) * self))
{
	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(FORGED, stack_of_child(self, deed));
		EXPECT_EQ(WHOLE, stack_of_child(self, NULL));
	}
}

SHARING_TEST(private_copy_of_the_tables_neither_fills_nor_uses_them)
{
	check_both_orders(_metadata, self, write_own_tables);
	EXPECT_TRUE(is_shared(self, NULL));
}

SHARING_TEST(nor_does_one_that_a_debugger_makes)
{
	check_both_orders(_metadata, self, poke_own_tables);
	EXPECT_TRUE(is_shared(self, NULL));
}

SHARING_TEST(copy_that_is_made_while_they_are_in_use_does_not_fill_them)
{
	EXPECT_EQ(FORGED, stack_of_child(self, poke_own_tables_later));
	EXPECT_EQ(WHOLE, stack_of_child(self, NULL));
}

SHARING_TEST(other_bytes_of_the_same_file_in_place_of_the_tables)
{
	const struct object *forged = &self->versions[FORGED];
	int fd = open("object", O_WRONLY | O_CLOEXEC);

	ASSERT_LT(0, pwrite(fd, forged->base + forged->records, forged->size - forged->records,
			    forged->size + forged->records));
	close(fd);
	usleep(SETTLE_US);
	check_both_orders(_metadata, self, map_other_tables);
}

/* Its own ELF header puts the search table in a copy of the other version's tables. */
static bool poke_own_headers(FIXTURE_DATA(sharing) * self)
{
	const struct object *object = &self->object, *forged = &self->versions[FORGED];
	const struct elf_header *header = (const void *)object->base;
	const struct elf_segment *segments = (const void *)(object->base + header->e_phoff);

	for (int i = 0; i < header->e_phnum; i++) {
		struct elf_segment segment = segments[i];

		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;
		segment.p_vaddr += forged->base - object->base;
		return poke(&segments[i], &segment, sizeof(segment));
	}
	return false;
}

SHARING_TEST(private_copy_of_the_elf_headers_neither_fills_nor_uses_them)
{
	/* Those tables are for other code, so the walk finds none and ends there. */
	check_both_orders(_metadata, self, poke_own_headers);
	EXPECT_TRUE(is_shared(self, NULL));
}

static void check_version(struct __test_metadata *_metadata, FIXTURE_DATA(sharing) * self,
			  const char *path, enum stack version)
{
	ASSERT_TRUE(map(self, path));
	EXPECT_EQ(version, stack_of_child(self, NULL));
	EXPECT_EQ(version, stack_of(&self->route));
	EXPECT_TRUE(version != WHOLE || is_shared(self, NULL));
}

SHARING_TEST(file_overwritten_in_place)
{
	for (int round = 0; round < 4; round++) {
		check_version(_metadata, self, "object", round % 2);
		ASSERT_TRUE(install(self, !(round % 2), "object"));
	}
}

/* On tmpfs a store to a page that has been read takes no fault, and changes no time. */
SHARING_TEST(file_overwritten_with_its_times_unchanged)
{
	const struct object *forged = &self->versions[FORGED];
	struct stat before, after;
	char *shared;
	int fd;

	check_version(_metadata, self, "object", WHOLE);
	fd = open("object", O_RDWR | O_CLOEXEC);
	ASSERT_EQ(0, fstat(fd, &before));
	shared = mmap(NULL, forged->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_EQ(0, madvise(shared, forged->size, MADV_POPULATE_READ));
	memcpy(shared + forged->records, forged->base + forged->records, forged->records_size);
	ASSERT_EQ(0, munmap(shared, forged->size) || fstat(fd, &after) || close(fd));
	ASSERT_EQ(0, memcmp(&before.st_ctim, &after.st_ctim, sizeof(after.st_ctim)));
	check_version(_metadata, self, "object", FORGED);
}

SHARING_TEST(rows_go_with_their_inode)
{
	long long files;

	check_version(_metadata, self, "object", WHOLE);
	files = counter_read("cache_files");
	ASSERT_EQ(0, unlink("object"));
	ASSERT_EQ(0, munmap(self->object.base, self->object.size));
	EXPECT_EQ(files - 1, counter_read("cache_files"));
}

SHARING_TEST(overlayfs_shares_with_its_lower_file_until_a_copy_up)
{
	ASSERT_EQ(0, mkdir("lower", 0700) || mkdir("upper", 0700));
	ASSERT_EQ(0, mkdir("work", 0700) || mkdir("merged", 0700));
	ASSERT_TRUE(install(self, WHOLE, "lower/object"));
	ASSERT_EQ(0, mount("overlay", "merged", "overlay", 0,
			   "lowerdir=lower,upperdir=upper,workdir=work"));
	check_version(_metadata, self, "lower/object", WHOLE);
	ASSERT_TRUE(map(self, "merged/object"));
	EXPECT_TRUE(is_shared(self, NULL));

	ASSERT_TRUE(install(self, FORGED, "merged/object"));
	check_version(_metadata, self, "merged/object", FORGED);
	check_version(_metadata, self, "lower/object", WHOLE);
	ASSERT_TRUE(install(self, WHOLE, "merged/object"));
	check_version(_metadata, self, "merged/object", WHOLE);
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
