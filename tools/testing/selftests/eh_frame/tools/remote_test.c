// SPDX-License-Identifier: GPL-2.0
/* /proc/PID/user_stack: what it gives, to whom, and that the target never notices. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/controls.h"
#include "route/alter.h"
#include "route/server.h"
#include "route/watch.h"

#define USER 1000
#define OTHER_USER 1001
#define THREADS 1000
#define MOST_FRAMES 1024
#define SETUID_FOLDER "/tmp/eh_frame_remote"

#ifdef SYS_mmap2
#define SYS_MMAP SYS_mmap2
#else
#define SYS_MMAP SYS_mmap
#endif

static int open_proc(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* These return errno, or 0. */
static int read_stack(int fd, struct chain *chain)
{
	static char text[32 << 10];
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);

	chain->nr = 0;
	if (size < 0)
		return errno;
	text[size] = 0;
	for (char *line = text; *line; line++) {
		chain_add(chain, strtoull(line, &line, 16));
		if (*line != '\n')
			abort();
	}
	return 0;
}

static int stack_at(pid_t pid, const char *name, struct chain *chain)
{
	int fd = open_proc(pid, name), error = fd < 0 ? errno : read_stack(fd, chain);

	close(fd);
	return error;
}

/* The system call is shown just before the task has left its CPU. */
static int stack_of(pid_t pid, struct chain *chain)
{
	int error;

	for (int tries = 0; (error = stack_at(pid, "user_stack", chain)) == EBUSY && tries < 100;
	     tries++)
		usleep(10000);
	return error;
}

static long long switches_of(pid_t pid)
{
	FILE *file = fdopen(open_proc(pid, "status"), "r");
	long long sum = 0;
	char line[256];

	while (fgets(line, sizeof(line), file))
		if (strstr(line, "ctxt_switches:"))
			sum += atoll(strchr(line, ':') + 1);
	fclose(file);
	return sum;
}

static void become(uid_t user)
{
	if (setresgid(user, user, user) || setresuid(user, user, user) ||
	    prctl(PR_SET_DUMPABLE, 1))
		abort();
}

FIXTURE(target) {
	struct route route;
	struct object object;
	struct server server;
	struct child child, helper;
	struct chain chain;
};

FIXTURE_SETUP(target)
{
	const struct blueprint plain = {};

	object_create(&self->object, &plain);
	route_init_abc(&self->route, 20);
	route_add(&self->route, object_hop(&self->object, 0), 1);
	route_add(&self->route, hop_b, 1);
	pause_route(&self->route);
}

FIXTURE_TEARDOWN_PARENT(target)
{
	if (self->child.pid)
		kill(self->child.pid, SIGKILL);
	if (self->helper.pid)
		kill(self->helper.pid, SIGKILL);
	eh_frame_enable(true);
	eh_frame_use_cache(true);
	umount2(SETUID_FOLDER, MNT_DETACH);
	rmdir(SETUID_FOLDER);
}

static void *sleep_in(void *route)
{
	for (;;)
		route_run(route);
	return NULL;
}

static int sleeper(void *route)
{
	return !sleep_in(route);
}

static pid_t start(FIXTURE_DATA(target) * self, int (*work)(void *route))
{
	if (child_start(&self->child, work, &self->route))
		abort();
	child_release(&self->child);
	if (!wait_until_paused(self->child.pid))
		abort();
	return self->child.pid;
}

static bool is_seen(FIXTURE_DATA(target) * self, pid_t tid)
{
	return !stack_of(tid, &self->chain) &&
	       route_is(&self->route, leaf_syscall_top, &self->chain);
}

#define TARGET_TEST(name) TEST_F_TIMEOUT(target, name, PATIENCE)

TARGET_TEST(asleep_is_whole_and_is_not_woken)
{
	const pid_t pid = start(self, sleeper);
	long long switches;

	ASSERT_TRUE(is_seen(self, pid));
	switches = switches_of(pid);
	for (int i = 0; i < 10; i++)
		ASSERT_TRUE(is_seen(self, pid));
	EXPECT_EQ(switches, switches_of(pid));
}

/* The count of walks is the machine's, so nothing else may be sampled meanwhile. */
static void check_deep(struct __test_metadata *_metadata, FIXTURE_DATA(target) * self,
		       const void *hop)
{
	unsigned long long ip, caller = 0;
	long long full;
	int frames = 0;
	FILE *file;
	pid_t pid;

	route_init(&self->route);
	route_add(&self->route, hop, 2 * MOST_FRAMES);
	pause_route(&self->route);
	pid = start(self, sleeper);
	ASSERT_EQ(0, eh_frame_use_cache(false));
	ASSERT_EQ(0, stack_of(pid, &self->chain));
	ASSERT_LT(FULL_CHAIN, self->chain.nr);
	self->chain.nr = FULL_CHAIN;
	EXPECT_TRUE(route_is(&self->route, leaf_syscall_top, &self->chain));

	full = counter_read("end_full");
	file = fdopen(open_proc(pid, "user_stack"), "r");
	for (; fscanf(file, "%llx", &ip) == 1; frames++)
		caller = ip;
	EXPECT_EQ(MOST_FRAMES, frames);
	EXPECT_EQ(self->chain.ip[FULL_CHAIN - 1], caller);
	EXPECT_EQ(full + 1, counter_read("end_full"));
}

TARGET_TEST(deep_has_all_its_frames_from_one_walk)
{
	check_deep(_metadata, self, hop_a);
}

TARGET_TEST(deep_with_no_tables_has_them_too)
{
	check_deep(_metadata, self, hop_bare);
}

/* The hops clear the frame pointer. */
TARGET_TEST(is_not_parsed_while_the_unwinder_is_off)
{
	const pid_t pid = start(self, sleeper);
	const long long misses = counter_read("cache_misses");

	ASSERT_EQ(0, eh_frame_enable(false));
	ASSERT_EQ(0, stack_of(pid, &self->chain));
	EXPECT_EQ(1, self->chain.nr);
	EXPECT_EQ(misses, counter_read("cache_misses"));
}

TARGET_TEST(has_its_frame_records_while_the_unwinder_is_off)
{
	struct chain expected;

	route_init(&self->route);
	route_add(&self->route, hop_framed, 5);
	pause_route(&self->route);
	ASSERT_EQ(0, eh_frame_enable(false));
	ASSERT_EQ(0, stack_of(start(self, sleeper), &self->chain));
	route_chain(&self->route, leaf_syscall_top, &expected);
	EXPECT_TRUE(chain_includes(&expected, &self->chain));
	EXPECT_LE(expected.nr - 1, self->chain.nr);
}

TARGET_TEST(with_uretprobes_pending_is_whole)
{
	ASSERT_EQ(0, child_start(&self->child, sleeper, &self->route));
	for (int i = 0; i < 2; i++) {
		struct perf_event_attr attr;

		attr_uprobe(&attr, i ? hop_b : hop_c, true);
		ASSERT_LE(0, syscall(SYS_perf_event_open, &attr, self->child.pid, -1, -1, 0));
	}
	child_release(&self->child);
	ASSERT_TRUE(wait_until_paused(self->child.pid));
	EXPECT_TRUE(is_seen(self, self->child.pid));
}

static int crowd(void *route)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 << 10);
	for (int i = 1; i < THREADS; i++)
		if (pthread_create(&thread, &attr, sleep_in, route))
			return KSFT_FAIL;
	return sleeper(route);
}

TARGET_TEST(with_many_threads_shows_each)
{
	const pid_t pid = start(self, crowd);
	DIR *tasks = fdopendir(open_proc(pid, "task"));
	struct dirent *entry;
	int seen = 0;

	while ((entry = readdir(tasks))) {
		const pid_t tid = atoi(entry->d_name);
		char name[40];

		if (!tid)
			continue;
		ASSERT_TRUE(wait_until_paused(tid) && is_seen(self, tid));
		snprintf(name, sizeof(name), "task/%d/user_stack", tid);
		ASSERT_EQ(0, stack_at(pid, name, &self->chain));
		seen += route_is(&self->route, leaf_syscall_top, &self->chain);
	}
	EXPECT_EQ(THREADS, seen);
}

static int spinner(void *spins)
{
	for (;;)
		__atomic_store_n((int *)spins, 1, __ATOMIC_RELAXED);
	return 0;
}

TARGET_TEST(running_is_an_error_until_it_is_stopped)
{
	int *spins = mmap(NULL, sizeof(*spins), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);

	EXPECT_EQ(EBUSY, stack_at(getpid(), "user_stack", &self->chain));
	ASSERT_TRUE(spins != MAP_FAILED);
	ASSERT_EQ(0, child_start(&self->child, spinner, spins));
	child_release(&self->child);
	/* Until then it may be in lazy binding, which on RISC-V needs the analysis of code. */
	while (!__atomic_load_n(spins, __ATOMIC_RELAXED))
		usleep(1000);
	EXPECT_EQ(EBUSY, stack_at(self->child.pid, "user_stack", &self->chain));

	kill(self->child.pid, SIGSTOP);
	waitpid(self->child.pid, NULL, WUNTRACED);
	ASSERT_EQ(0, stack_of(self->child.pid, &self->chain));
	EXPECT_TRUE(chain_is_whole(&self->chain, self->child.pid))
		chain_print("stopped", &self->chain, self->child.pid);
}

TARGET_TEST(that_has_ended_is_an_error)
{
	const pid_t pid = start(self, sleeper);
	int fd = open_proc(pid, "user_stack");
	siginfo_t info;

	kill(pid, SIGKILL);
	ASSERT_EQ(0, waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
	EXPECT_EQ(ESRCH, read_stack(fd, &self->chain));
	EXPECT_EQ(ESRCH, stack_of(pid, &self->chain));
}

static void forbid_dumps(int signal)
{
	prctl(PR_SET_DUMPABLE, 0);
}

static void exec_setuid(int signal)
{
	execl(SETUID_FOLDER "/sleep", "sleep", "1000", NULL);
}

static int users_sleeper(void *route)
{
	become(USER);
	signal(SIGUSR1, forbid_dumps);
	signal(SIGUSR2, exec_setuid);
	return sleeper(route);
}

/* A process that is not dumpable has root for the owner of its files in /proc. */
static void wait_until_private(pid_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	while (!stat(path, &status) && status.st_uid)
		usleep(2000);
}

TARGET_TEST(is_hidden_from_another_user)
{
	const pid_t pid = start(self, users_sleeper);
	int fd = open_proc(pid, "user_stack");

	ASSERT_TRUE(is_seen(self, pid));
	become(OTHER_USER);
	EXPECT_EQ(EACCES, stack_of(pid, &self->chain));
	EXPECT_EQ(EACCES, read_stack(fd, &self->chain));
}

TARGET_TEST(is_hidden_once_it_is_not_dumpable)
{
	const pid_t pid = start(self, users_sleeper);
	int fd;

	become(USER);
	ASSERT_TRUE(is_seen(self, pid));
	fd = open_proc(pid, "user_stack");
	kill(pid, SIGUSR1);
	wait_until_private(pid);
	EXPECT_EQ(EACCES, read_stack(fd, &self->chain));
	EXPECT_EQ(EACCES, stack_of(pid, &self->chain));
}

TARGET_TEST(is_hidden_after_it_runs_a_setuid_program)
{
	int from = open("/bin/sleep", O_RDONLY), to, fd;
	pid_t pid;

	ASSERT_EQ(0, mkdir(SETUID_FOLDER, 0755));
	ASSERT_EQ(0, mount("setuid", SETUID_FOLDER, "tmpfs", 0, "mode=755"));
	to = creat(SETUID_FOLDER "/sleep", 0700);
	ASSERT_LT(0, sendfile(to, from, NULL, 1 << 30));
	ASSERT_EQ(0, fchmod(to, S_ISUID | 0755) ?: close(to));
	pid = start(self, users_sleeper);
	ASSERT_TRUE(is_seen(self, pid));

	fd = open_proc(pid, "user_stack");
	kill(pid, SIGUSR2);
	wait_until_private(pid);
	/* Root may read the new program, but not through a file that was opened on the old one. */
	EXPECT_EQ(ESRCH, read_stack(fd, &self->chain));
	become(USER);
	EXPECT_EQ(EACCES, read_stack(fd, &self->chain));
	EXPECT_EQ(EACCES, stack_of(pid, &self->chain));
}

static char *stalled_page;

static void *change_mappings(void *arg)
{
	sigset_t *signals = arg;
	int signal;

	sigwait(signals, &signal);
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int sleeper_with_changer(void *route)
{
	static sigset_t signals;
	pthread_t thread;

	sigaddset(&signals, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	return pthread_create(&thread, NULL, change_mappings, &signals) ?: sleeper(route);
}

static int read_stalled_page(void *pid)
{
	char byte;

	return pread64(open_proc(*(pid_t *)pid, "mem"), &byte, 1, (uintptr_t)stalled_page) != 1;
}

static int read_user_stack(void *pid)
{
	struct chain chain;

	return stack_of(*(pid_t *)pid, &chain);
}

/* Returns once the helper, which is given the target's pid, waits for the server. */
static void stall_helper(FIXTURE_DATA(target) * self, int (*work)(void *pid))
{
	server_stall(&self->server, true);
	if (child_start(&self->helper, work, &self->child.pid))
		abort();
	child_release(&self->helper);
	while (!server_held(&self->server))
		usleep(2000);
}

/* A reader of the target's memory holds the lock, and the target queues to write. */
TARGET_TEST(whose_mmap_lock_is_stuck_does_not_hold_up_the_reader)
{
	int fd = server_start(&self->server, self->object.fd, true);
	char name[40];
	pid_t pid;

	if (fd < 0 && errno == ENODEV)
		SKIP(return, "no 9p in this kernel");
	stalled_page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	pid = start(self, sleeper_with_changer);
	stall_helper(self, read_stalled_page);

	/* No other task was made between the target and its thread. */
	ASSERT_EQ(0, tgkill(pid, pid + 1, SIGUSR1));
	snprintf(name, sizeof(name), "/proc/%d/syscall", pid + 1);
	while (read_number(name) != SYS_MMAP)
		usleep(2000);
	EXPECT_EQ(EAGAIN, stack_of(pid, &self->chain));
	server_stall(&self->server, false);
	EXPECT_EQ(0, child_wait(&self->helper));
	EXPECT_TRUE(is_seen(self, pid));
}

TARGET_TEST(on_stalled_storage_leaves_the_reader_killable)
{
	int fd = server_start(&self->server, self->object.fd, true);

	if (fd < 0 && errno == ENODEV)
		SKIP(return, "no 9p in this kernel");
	object_move_to(&self->object, fd);
	ASSERT_EQ(0, madvise(self->object.base, self->object.size, MADV_RANDOM));
	start(self, sleeper);
	stall_helper(self, read_user_stack);
	kill(self->helper.pid, SIGKILL);
	EXPECT_EQ(SIGKILL, child_wait(&self->helper));
	server_stall(&self->server, false);
	EXPECT_TRUE(is_seen(self, self->child.pid));
}

TEST_HARNESS_MAIN_WITHOUT_ANALYSIS
