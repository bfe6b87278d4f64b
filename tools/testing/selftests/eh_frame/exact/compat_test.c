// SPDX-License-Identifier: GPL-2.0
/* An ABI whose tables the kernel does not read keeps its frame-pointer chains. */
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/events.h"
#include "lib/targets.h"

#ifdef __aarch64__
#define COMPAT_ABI "arm"
#else
#define COMPAT_ABI "x32"
#endif

#define FRAMES 4
#define CANNOT_RUN 126

FIXTURE(compat) {
	struct events events;
};

FIXTURE_VARIANT(compat) {
	bool defer;
};

FIXTURE_VARIANT_ADD(compat, deferred) { .defer = true };
FIXTURE_VARIANT_ADD(compat, immediate) { .defer = false };

FIXTURE_SETUP(compat)
{
}

FIXTURE_TEARDOWN(compat)
{
	events_close(&self->events);
}

TEST_F_TIMEOUT(compat, keeps_frame_pointer_chain, 300)
{
	char *path = target_path(COMPAT_ABI, "frames");
	struct chain want = {}, got = {};
	struct perf_event_attr attr;
	u32 words[FRAMES];
	struct sample sample;
	int output[2], status;
	pid_t pid;

	if (!path)
		SKIP(return, "no toolchain for " COMPAT_ABI);
	ASSERT_EQ(0, pipe(output));
	pid = fork();
	ASSERT_LE(0, pid);
	if (!pid) {
		dup2(output[1], STDOUT_FILENO);
		raise(SIGSTOP);
		execl(path, path, NULL);
		_exit(CANNOT_RUN);
	}
	close(output[1]);
	ASSERT_EQ(pid, waitpid(pid, &status, WUNTRACED));

	event_attr_init(&attr, PERF_TYPE_TRACEPOINT, tracepoint_id("raw_syscalls/sys_enter"));
	event_attr_defer(&attr, variant->defer);
	EXPECT_EQ(0, events_open(&self->events, &attr, pid, -1, 16));
	kill(pid, SIGCONT);
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_RUN)
		SKIP(return, "this machine cannot run " COMPAT_ABI " programs");
	ASSERT_EQ(0, status);
	ASSERT_LE(0, self->events.fd);

	ASSERT_EQ(sizeof(words), read(output[0], words, sizeof(words)));
	for (int i = 0; i < FRAMES; i++)
		chain_add(&want, words[i]);
	events_stop(&self->events);
	while (events_next(&self->events, &sample))
		if (sample.chain.nr && sample.chain.ip[0] == want.ip[0])
			got = sample.chain;
	EXPECT_TRUE(chain_equal(&got, &want)) {
		chain_print("got", &got, 0);
		chain_print("want", &want, 0);
	}
}

TEST_HARNESS_MAIN
