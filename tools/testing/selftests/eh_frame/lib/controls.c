// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "controls.h"
#include "events.h"

long long counter_read(const char *name)
{
	FILE *file = fopen(STATS_PATH, "re");
	long long value, found = -1;
	char key[64];

	if (!file)
		return -1;
	while (fscanf(file, "%63s %lld", key, &value) == 2)
		if (!strcmp(key, name))
			found = value;
	fclose(file);
	return found;
}

long long read_number(const char *path)
{
	FILE *file = fopen(path, "re");
	long long value;

	if (!file)
		return -1;
	if (fscanf(file, "%lld", &value) != 1)
		value = -1;
	fclose(file);
	return value;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	ssize_t written;

	if (fd < 0)
		return -1;
	written = write(fd, text, strlen(text));
	close(fd);
	return written == (ssize_t)strlen(text) ? 0 : -1;
}

bool unwinder_is_module(void)
{
	static int known = -1;

	/* Callers count on making no system call, once they have opened an event. */
	if (known < 0)
		known = getenv("EH_FRAME_MODULE") || !access("/sys/module/unwind_eh_frame", F_OK);
	return known;
}

int eh_frame_enable(bool on)
{
	return write_text(SYSCTL_PATH, on ? "1" : "0");
}

int eh_frame_analyse(bool on)
{
	/* A kernel that was built without it has it off. */
	return access(ANALYSIS_PATH, F_OK) ? 0 : write_text(ANALYSIS_PATH, on ? "1" : "0");
}

static pid_t restorer;

static void restore_analysis(void)
{
	if (getpid() == restorer)
		eh_frame_analyse(true);
}

void run_without_analysis(void)
{
	if (read_number(ANALYSIS_PATH) != 1)
		return;
	restorer = getpid();
	atexit(restore_analysis);
	eh_frame_analyse(false);
}

int eh_frame_limit_caches(long long bytes)
{
	char text[24];

	snprintf(text, sizeof(text), "%lld", bytes);
	return write_text(CACHE_LIMIT_PATH, text);
}

int eh_frame_drop_caches(void)
{
	long long limit = read_number(CACHE_LIMIT_PATH);

	eh_frame_settle();
	return eh_frame_limit_caches(0) ?: eh_frame_limit_caches(limit);
}

void eh_frame_settle(void)
{
	while (counter_read("cache_pending") > 0)
		usleep(1000);
}

int eh_frame_use_cache(bool on)
{
	return write_text(USE_CACHE_PATH, on ? "Y" : "N");
}

int count_steps(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.config = tracepoint_id("unwind_user/unwind_user_step"),
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
