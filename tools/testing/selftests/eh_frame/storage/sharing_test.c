// SPDX-License-Identifier: GPL-2.0
/*
 * Processes that map one file share its rows, and none can change another's
 * stacks. There are two versions of an object: one has true tables, and the other
 * says that its code has no caller.
 *
 * The files are on a new tmpfs, or in the folder that EH_FRAME_FOLDER names.
 * EH_FRAME_BACKING can name another way to that folder, which is not the kernel's own.
 */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/ioctl.h>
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
	char folder[256];
};

static bool install(FIXTURE_DATA(sharing) * self, enum stack version, const char *path)
{
	return !object_save(&self->versions[version], path);
}

/* A filesystem can drop a file's pages when that is opened, and a walk at the event needs them. */
static void bring_in(const struct object *object)
{
	if (!getenv("EH_FRAME_FOLDER"))
		return;
	madvise(object->base, getpagesize(), MADV_POPULATE_READ);
	madvise(object->base + object->code, object->size - object->code, MADV_POPULATE_READ);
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
	bring_in(&self->object);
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

/* Have the cache take the file, and the row of its @hop. */
static bool warm_up(FIXTURE_DATA(sharing) * self, unsigned int hop)
{
	struct events marks;
	struct route route;
	bool is_warm;

	route_init_abc(&route, 1);
	route_add(&route, object_hop(&self->object, hop), 1);
	route_add(&route, hop_b, 1);
	route_end_mark(&route);
	if (events_open_syscall(&marks, 0, MARK))
		return false;
	is_warm = route_warm_up(&route, &marks);
	events_close(&marks);
	return is_warm;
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

	snprintf(self->folder, sizeof(self->folder), "%s/sharing_test.XXXXXX",
		 getenv("EH_FRAME_FOLDER") ?: "/tmp");
	ASSERT_TRUE(mkdtemp(self->folder));
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	if (!getenv("EH_FRAME_FOLDER"))
		ASSERT_EQ(0, mount("tmpfs", self->folder, "tmpfs", 0, NULL));
	ASSERT_EQ(0, chdir(self->folder));
	ASSERT_TRUE(install(self, WHOLE, "object"));
	ASSERT_TRUE(map(self, "object"));
}

FIXTURE_TEARDOWN_PARENT(sharing)
{
	eh_frame_use_cache(true);
	eh_frame_analyse(false);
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
	ASSERT_TRUE(warm_up(self, 1));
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

/* The file's second half has the other version's tables, but its headers do not say so. */
static bool map_other_tables(FIXTURE_DATA(sharing) * self)
{
	const struct object *object = &self->object;
	int fd = open("object", O_RDONLY | O_CLOEXEC);

	return mmap(object->base + object->records, object->size - object->records, PROT_READ,
		    MAP_PRIVATE | MAP_FIXED, fd, object->size + object->records) != MAP_FAILED;
}

/*
 * The deed counts while the process reads its own memory. Once the file is cached it does
 * not, even though that process is the first to need the row.
 */
static void check_deed(struct __test_metadata *_metadata, FIXTURE_DATA(sharing) * self,
		       bool (*deed)(FIXTURE_DATA(sharing) * self))
{
	ASSERT_EQ(0, eh_frame_use_cache(false));
	EXPECT_EQ(FORGED, stack_of_child(self, deed));
	ASSERT_EQ(0, eh_frame_use_cache(true));

	ASSERT_TRUE(warm_up(self, 1));
	EXPECT_EQ(WHOLE, stack_of_child(self, deed));
	EXPECT_TRUE(is_shared(self, NULL));

	/* Nor can it be the one that has the file cached. */
	ASSERT_EQ(0, eh_frame_drop_caches());
	EXPECT_EQ(FORGED, stack_of_child(self, deed));
	eh_frame_settle();
	EXPECT_EQ(WHOLE, stack_of_child(self, NULL));
}

SHARING_TEST(private_copy_of_the_tables_does_not_get_into_them)
{
	check_deed(_metadata, self, write_own_tables);
}

SHARING_TEST(nor_does_one_that_a_debugger_makes)
{
	check_deed(_metadata, self, poke_own_tables);
}

SHARING_TEST(other_bytes_of_the_same_file_in_place_of_the_tables)
{
	const struct object *forged = &self->versions[FORGED];
	int fd = open("object", O_WRONLY | O_CLOEXEC);

	ASSERT_LT(0, pwrite(fd, forged->base + forged->records, forged->size - forged->records,
			    forged->size + forged->records));
	close(fd);
	check_deed(_metadata, self, map_other_tables);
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

SHARING_TEST(private_copy_of_the_elf_headers_does_not_get_into_them)
{
	/* Those tables are for other code, so the walk finds none and ends there. */
	check_deed(_metadata, self, poke_own_headers);
}

static void check_version(struct __test_metadata *_metadata, FIXTURE_DATA(sharing) * self,
			  const char *path, enum stack version)
{
	ASSERT_TRUE(map(self, path));
	EXPECT_EQ(version, stack_of_child(self, NULL));
	ASSERT_TRUE(warm_up(self, 0));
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

/* From <linux/fs.h>, which does not get on with <sys/mount.h>. */
#define CLONE_FILE _IOW(0x94, 9, int)

enum means { BY_RENAMING, BY_RECREATING, BY_COPYING_RANGE, BY_CLONING, BY_THE_SERVER };

/* Returns 0, or a negated errno. A file that is made anew often gets the old one's inode number. */
static int replace(FIXTURE_DATA(sharing) * self, enum means means, enum stack version)
{
	int from, to, err;
	char path[PATH_MAX];

	if (means == BY_THE_SERVER) {
		snprintf(path, sizeof(path), "%s%s/object", getenv("EH_FRAME_BACKING"),
			 strrchr(self->folder, '/'));
		return install(self, version, path) ? 0 : -EIO;
	}
	if (means == BY_RECREATING) {
		munmap(self->object.base, self->object.size);
		return !unlink("object") && install(self, version, "object") ? 0 : -EIO;
	}
	if (!install(self, version, "new"))
		return -EIO;
	if (means == BY_RENAMING)
		return rename("new", "object") ? -errno : 0;

	from = open("new", O_RDONLY | O_CLOEXEC);
	to = open("object", O_WRONLY | O_CLOEXEC);
	err = (means == BY_CLONING ? ioctl(to, CLONE_FILE, from) :
	       copy_file_range(from, NULL, to, NULL, self->object.size, 0)) < 0 ? -errno : 0;
	close(from);
	close(to);
	return err;
}

static void check_replacing(struct __test_metadata *_metadata, FIXTURE_DATA(sharing) * self,
			    enum means means)
{
	for (int round = 0; round < 4; round++) {
		int err;

		check_version(_metadata, self, "object", round % 2);
		err = replace(self, means, !(round % 2));
		if (means == BY_CLONING && err == -EOPNOTSUPP)
			SKIP(return, "this filesystem cannot clone a file");
		ASSERT_EQ(0, err);
	}
}

SHARING_TEST(file_replaced_by_renaming)
{
	check_replacing(_metadata, self, BY_RENAMING);
}

SHARING_TEST(file_replaced_by_recreating)
{
	check_replacing(_metadata, self, BY_RECREATING);
}

SHARING_TEST(file_replaced_by_copying_a_range)
{
	check_replacing(_metadata, self, BY_COPYING_RANGE);
}

SHARING_TEST(file_replaced_by_cloning)
{
	check_replacing(_metadata, self, BY_CLONING);
}

SHARING_TEST(file_replaced_on_the_server)
{
	if (!getenv("EH_FRAME_BACKING"))
		SKIP(return, "the folder has no server");
	check_replacing(_metadata, self, BY_THE_SERVER);
}

enum way { BY_WRITE, BY_LASTING_FD, BY_MAPPING, BY_LASTING_MAPPING, BY_TRUNCATING, NR_WAYS };

/* On tmpfs a store to a page that has been read takes no fault, and changes no time. */
static bool overwrite(FIXTURE_DATA(sharing) * self, const char *path, enum way way,
		      enum stack version)
{
	const struct object *new = &self->versions[version];
	const size_t size = new->size - new->records;
	static char *shared;
	static int fd = -1;
	char *tables = calloc(size, 1);

	/* The test's mapping of the first version has been replaced by one of @path. */
	if (pread(new->fd, tables, size, new->records) < 0 ||
	    (way == BY_TRUNCATING && truncate(path, new->records)))
		return false;
	if (fd < 0 && !shared)
		fd = open(path, O_RDWR | O_CLOEXEC);
	if (way == BY_MAPPING || way == BY_LASTING_MAPPING) {
		shared = shared ?: mmap(NULL, size, PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_POPULATE, fd, new->records);
		memcpy(shared, tables, size);
	} else if (pwrite(fd, tables, size, new->records) != (ssize_t)size) {
		return false;
	}
	if (way == BY_MAPPING && !munmap(shared, size))
		shared = NULL;
	if (way != BY_LASTING_FD && !close(fd))
		fd = -1;
	free(tables);
	return true;
}

/* The process keeps its mapping and its sampler all along, so its address space never changes. */
static int follow_overwrites(FIXTURE_DATA(sharing) * self, const char *path, enum way way)
{
	struct chain expected;
	struct events marks;
	struct sample sample;
	int go[2], done[2];
	char round;

	if (pipe(go) || pipe(done))
		return -1;
	if (!fork()) {
		close(go[1]);
		while (read(go[0], &round, 1) == 1 && overwrite(self, path, way, round % 2))
			write(done[1], "", 1);
		_exit(0);
	}
	if (close(done[1]) || events_open_syscall(&marks, 0, MARK))
		return -1;
	for (round = 0; round < 6; round++) {
		route_chain(&self->route, leaf_syscall_top, &expected);
		if (round % 2 == FORGED)
			expected.nr = FRAMES_BEFORE_OBJECT;
		if (round && (write(go[1], &round, 1) != 1 || read(done[0], &sample, 1) != 1))
			return -1;
		bring_in(&self->object);
		for (int i = 0; i < 4; i++) {
			if (!route_sample(&self->route, &marks, &sample) ||
			    !chain_is(&sample.chain, &expected))
				return -1;
			eh_frame_settle();
		}
	}
	events_close(&marks);
	close(go[1]);
	return wait(NULL) < 0;
}

SHARING_TEST(file_overwritten_while_it_is_mapped)
{
	for (enum way way = 0; way < NR_WAYS; way++) {
		ASSERT_TRUE(install(self, WHOLE, "object"));
		check_version(_metadata, self, "object", WHOLE);
		EXPECT_EQ(0, follow_overwrites(self, "object", way)) TH_LOG("in way %d", way);
	}
}

/* Writing to one raises no event, and need not open it. */
SHARING_TEST(memfd_is_cached_only_once_it_is_sealed)
{
	int fd = memfd_create("object", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), fd);
	for (enum way way = 0; way < NR_WAYS; way++) {
		ASSERT_TRUE(install(self, WHOLE, path) && map(self, path));
		EXPECT_EQ(0, follow_overwrites(self, path, way)) TH_LOG("in way %d", way);
		EXPECT_FALSE(is_shared(self, NULL));
	}
	ASSERT_TRUE(install(self, WHOLE, path));
	ASSERT_EQ(0, fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE));
	check_version(_metadata, self, path, WHOLE);
}

SHARING_TEST(file_that_an_upgrade_has_deleted)
{
	ASSERT_EQ(0, unlink("object"));
	ASSERT_TRUE(warm_up(self, 0));
	EXPECT_TRUE(is_shared(self, NULL));
}

/* The rows of generated code are never kept, so such a file must not pass for that. */
SHARING_TEST(file_with_no_tables_that_has_just_been_written)
{
	const struct object *object = &self->versions[WHOLE];

	ASSERT_EQ(0, eh_frame_analyse(true));
	ASSERT_EQ(1, pwrite(object->fd, "", 1, object->table));
	ASSERT_TRUE(install(self, WHOLE, "new"));
	check_version(_metadata, self, "new", WHOLE);
}

SHARING_TEST(rows_go_with_their_inode)
{
	long long files;

	check_version(_metadata, self, "object", WHOLE);
	eh_frame_settle();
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
