/* SPDX-License-Identifier: GPL-2.0 */
/* The unwinder's counters and switches. All are system-wide. */
#ifndef EH_FRAME_LIB_CONTROLS_H
#define EH_FRAME_LIB_CONTROLS_H

#include <stdbool.h>

#define SYSCTL_PATH "/proc/sys/kernel/unwind_eh_frame"
#define IMMEDIATE_PATH "/proc/sys/kernel/unwind_immediate"
#define ANALYSIS_PATH "/proc/sys/kernel/unwind_analysis"
#define MAX_STACK_PATH "/proc/sys/kernel/perf_event_max_stack"
#define STATS_PATH "/sys/kernel/debug/unwind_user/stats"
#define USE_CACHE_PATH "/sys/kernel/debug/unwind_user/use_cache"
#define CACHE_LIMIT_PATH "/sys/kernel/debug/unwind_user/cache_limit"
#define OPTIMIZE_KPROBES "/proc/sys/debug/kprobes-optimization"

/* The counter called @name, such as "end_outermost", or -1. */
long long counter_read(const char *name);

/* These return 0, or -1 with errno set. */
int write_text(const char *path, const char *text);
int eh_frame_enable(bool on);
int eh_frame_analyse(bool on);
int eh_frame_use_cache(bool on);
int eh_frame_limit_caches(long long bytes);

/*
 * Reading the code gets past most damage to tables, and so would hide what a test of
 * them is about. This turns it off until the calling process exits.
 */
void run_without_analysis(void);

/* TEST_HARNESS_MAIN, for a program that has only such tests. */
#define TEST_HARNESS_MAIN_WITHOUT_ANALYSIS			\
	int main(int argc, char **argv)				\
	{							\
		run_without_analysis();				\
		return test_harness_run(argc, argv);		\
	}

/* Empties the cache. */
int eh_frame_drop_caches(void);

/* Returns once the cache's worker has done all that walks have asked of it. */
void eh_frame_settle(void);

/*
 * Turns the tracepoint unwind_user_step on, which keeps all walks out of the fast
 * loop. Returns a perf event that counts the calling thread's steps, or -1.
 * Closing it turns the tracepoint off.
 */
int count_steps(void);

/* Is the unwinder a module? Then every walk is at the event, and there are no remote ones. */
bool unwinder_is_module(void);

/* For a test of @what, which only a patched kernel has. */
#define NEEDS_PATCHED_KERNEL(what)					\
	do {								\
		if (unwinder_is_module())				\
			SKIP(return, "the module has no " what);	\
	} while (0)

/* The number that a file starts with, or -1. */
long long read_number(const char *path);

#endif
