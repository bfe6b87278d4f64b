// SPDX-License-Identifier: GPL-2.0
/*
 * What an operator sees and sets: the sysctl, the counters, the tracepoints.
 */
#include <linux/debugfs.h>
#include <linux/init.h>
#include <linux/percpu.h>
#include <linux/seq_file.h>
#include <linux/sysctl.h>
#include <linux/trace_printk.h>

#include "control.h"
#include "main.h"
#include "task.h"

#define CREATE_TRACE_POINTS
#include <trace/events/unwind_user.h>

/* No walk may start until all the parts have. */
int eh_enabled __read_mostly;
int eh_immediate_enabled __read_mostly = 1;
int eh_analysis_enabled __read_mostly = 1;
bool eh_use_cache __read_mostly = true;

static const struct {
	enum eh_reason reason;
	const char *name;
} reasons[] = { UNWIND_USER_REASONS };

static const char * const immediate_names[EH_NR_IMMEDIATE_COUNTERS] = {
	[EH_IMMEDIATE_WALKS]		= "walks",
	[EH_IMMEDIATE_IN_NMI]		= "in_nmi",
	[EH_IMMEDIATE_NESTED]		= "nested",
	[EH_IMMEDIATE_UNMAPPED]		= "unmapped",
	[EH_IMMEDIATE_NO_CACHE]		= "no_cache",
	[EH_IMMEDIATE_NO_PAGE]		= "no_page",
	[EH_IMMEDIATE_TOO_COSTLY]	= "too_costly",
	[EH_IMMEDIATE_BUSY]		= "busy",
	[EH_IMMEDIATE_UNCHECKED]	= "unchecked",
	[EH_IMMEDIATE_FETCHES]		= "fetches",
	[EH_IMMEDIATE_DECLINED]		= "declined",
	[EH_IMMEDIATE_BACKED_OFF]	= "backed_off",
};

struct counters {
	unsigned long walks;
	unsigned long steps[EH_NR_METHODS];
	unsigned long steps_fast;
	unsigned long cache_hits;
	unsigned long cache_misses;
	unsigned long unchecked;
	unsigned long work;
	unsigned long fetch_work;
	unsigned long ends[ARRAY_SIZE(reasons)];
};

static DEFINE_PER_CPU(struct counters, counters);
DEFINE_PER_CPU(unsigned long, eh_immediate_counters[EH_NR_IMMEDIATE_COUNTERS]);

void eh_report_step(const struct eh_walk *walk, enum eh_method method, u64 ip, u64 sp,
		    enum eh_reason result)
{
	/* Few objects have SFrame, so it is not worth an event to say that one has none. */
	if (method == EH_BY_SFRAME && result == EH_NO_TABLE)
		return;
	/* To user space the frame pointer is number 0, and the others follow in order. */
	trace_unwind_user_step(ip, sp, (method + 1) % EH_NR_METHODS, result);

	/* The mere presence of trace_printk() makes the kernel log a notice when it boots. */
#ifdef CONFIG_UNWIND_USER_DEBUG
	static const char * const names[] = { "EH_FRAME", "SFRAME", "ANALYSIS", "FRAME POINTER" };

	if (method == EH_BY_FRAME_POINTER || result != EH_NO_TABLE)
		trace_printk("USE %s %llx\n", names[method], ip);
#endif
}

static void report_end(unsigned int frames, enum eh_reason reason)
{
	this_cpu_inc(counters.walks);
	for (unsigned int i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (reasons[i].reason == reason) {
			this_cpu_inc(counters.ends[i]);
			break;
		}
	}
	trace_unwind_user_walk(frames, reason);
}

void eh_report_walk(const struct eh_walk *walk, unsigned int frames)
{
	for (unsigned int i = 0; i < EH_NR_METHODS; i++)
		this_cpu_add(counters.steps[i], walk->steps[i]);
	this_cpu_add(counters.steps_fast, walk->fast_steps);
	this_cpu_add(counters.cache_hits, walk->lookup.hits);
	this_cpu_add(counters.cache_misses, walk->lookup.misses);
	/* The budget does not pay for what is the same in every walk, nor for fast steps. */
	this_cpu_add(counters.work, eh_spent(&walk->reader) + EH_COST_WALK +
				    walk->fast_steps * EH_COST_FAST_STEP);
	if (unlikely(walk->stopped))
		this_cpu_inc(counters.unchecked);
	report_end(frames, walk->end);
}

void eh_report_fetch(u64 cost)
{
	this_cpu_add(counters.fetch_work, cost);
}

void eh_report_fp_walk(unsigned int frames, enum eh_reason reason)
{
	this_cpu_add(counters.steps[EH_BY_FRAME_POINTER], frames - 1);
	report_end(frames, reason);
}

static unsigned long total(unsigned long __percpu *counter)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(counter, cpu));
	return sum;
}

static int stats_show(struct seq_file *m, void *unused)
{
	unsigned int i;

	seq_printf(m, "walks %lu\n", total(&counters.walks));
	seq_printf(m, "steps_eh_frame %lu\n", total(&counters.steps[EH_BY_EH_FRAME]));
	seq_printf(m, "steps_frame_pointer %lu\n", total(&counters.steps[EH_BY_FRAME_POINTER]));
	seq_printf(m, "cache_hits %lu\n", total(&counters.cache_hits));
	seq_printf(m, "cache_misses %lu\n", total(&counters.cache_misses));
	for (i = 0; i < ARRAY_SIZE(reasons); i++)
		seq_printf(m, "end_%s %lu\n", reasons[i].name, total(&counters.ends[i]));
	seq_printf(m, "steps_fast %lu\n", total(&counters.steps_fast));
	for (i = 0; IS_ENABLED(CONFIG_UNWIND_USER_IMMEDIATE) && i < EH_NR_IMMEDIATE_COUNTERS; i++)
		seq_printf(m, "immediate_%s %lu\n", immediate_names[i],
			   total(&eh_immediate_counters[i]));
	seq_printf(m, "unchecked %lu\n", total(&counters.unchecked));
	if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE)) {
		seq_printf(m, "cache_bytes %lu\n", READ_ONCE(eh_cache.bytes));
		seq_printf(m, "cache_files %lu\n", READ_ONCE(eh_cache.files));
		seq_printf(m, "cache_reclaimed %lu\n", READ_ONCE(eh_cache.reclaimed));
		seq_printf(m, "cache_pending %u\n", eh_fetches_pending());
	}
	seq_printf(m, "steps_sframe %lu\n", total(&counters.steps[EH_BY_SFRAME]));
	seq_printf(m, "steps_analysis %lu\n", total(&counters.steps[EH_BY_ANALYSIS]));
	seq_printf(m, "work %lu\n", total(&counters.work));
	seq_printf(m, "fetch_work %lu\n", total(&counters.fetch_work));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static int cache_limit_get(void *unused, u64 *bytes)
{
	*bytes = READ_ONCE(eh_cache.limit);
	return 0;
}

static int cache_limit_set(void *unused, u64 bytes)
{
	WRITE_ONCE(eh_cache.limit, bytes);
	eh_cache_reclaim(bytes);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(cache_limit_fops, cache_limit_get, cache_limit_set, "%llu\n");

#define SWITCH(name, variable) {							\
	.procname = name, .data = &(variable), .maxlen = sizeof(int), .mode = 0644,	\
	.proc_handler = proc_dointvec_minmax, .extra1 = SYSCTL_ZERO, .extra2 = SYSCTL_ONE, \
}

static const struct ctl_table sysctls[] = {
	SWITCH("unwind_eh_frame", eh_enabled),
#ifdef CONFIG_UNWIND_USER_IMMEDIATE
	SWITCH("unwind_immediate", eh_immediate_enabled),
#endif
#ifdef CONFIG_UNWIND_USER_ANALYSIS
	SWITCH("unwind_analysis", eh_analysis_enabled),
#endif
};

static struct ctl_table_header *sysctl_header;
static struct dentry *dir;

void __init eh_control_start(void)
{
	WRITE_ONCE(eh_enabled, 1);
	sysctl_header = register_sysctl("kernel", sysctls);
	dir = debugfs_create_dir("unwind_user", NULL);
	/* Lockdown lets a file be read only if nobody may write it. */
	debugfs_create_file("stats", 0400, dir, NULL, &stats_fops);
	debugfs_create_bool("use_cache", 0600, dir, &eh_use_cache);
	if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE))
		debugfs_create_file_unsafe("cache_limit", 0600, dir, NULL, &cache_limit_fops);
}

void eh_control_stop(void)
{
	debugfs_remove(dir);
	unregister_sysctl_table(sysctl_header);
}
