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

#include "../walk/walk.h"
#include "control.h"

#define CREATE_TRACE_POINTS
#include <trace/events/unwind_user.h>

int eh_enabled __read_mostly = 1;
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
	unsigned long steps_eh_frame;
	unsigned long steps_sframe;
	unsigned long steps_analysis;
	unsigned long steps_frame_pointer;
	unsigned long steps_fast;
	unsigned long cache_hits;
	unsigned long cache_misses;
	unsigned long unchecked;
	unsigned long ends[ARRAY_SIZE(reasons)];
	unsigned long immediate[EH_NR_IMMEDIATE_COUNTERS];
};

static DEFINE_PER_CPU(struct counters, counters);

/* The mere presence of trace_printk() makes the kernel log a notice when it boots. */
static void print_method(enum eh_method method, unsigned long ip)
{
#ifdef CONFIG_UNWIND_USER_DEBUG
	static const char * const names[EH_NR_METHODS] = {
		[EH_BY_EH_FRAME]	= "EH_FRAME",
		[EH_BY_SFRAME]		= "SFRAME",
		[EH_BY_ANALYSIS]	= "ANALYSIS",
		[EH_BY_FRAME_POINTER]	= "FRAME POINTER",
	};

	trace_printk("USE %s %lx\n", names[method], ip);
#endif
}

void __unwind_eh_frame_report_step(const struct unwind_user_state *state, unsigned long ip,
				   unsigned long sp, int result)
{
	const enum eh_method method = eh_method_of(state);

	/* Few objects have SFrame, so it is not worth an event to say that one has none. */
	if (method == EH_BY_SFRAME && result == -EH_NO_TABLE)
		return;
	/* To user space the frame pointer is number 0, and the others follow in order. */
	trace_unwind_user_step(ip, sp, (method + 1) % EH_NR_METHODS, -result);
	if (method == EH_BY_FRAME_POINTER || result != -EH_NO_TABLE)
		print_method(method, ip);
}

void eh_report_fast_steps(enum eh_method method, unsigned long ip, const unsigned long *ips,
			  unsigned int count)
{
	this_cpu_add(counters.steps_fast, count);
	for (unsigned int i = 0; i < count; ip = ips[i++])
		print_method(method, ip);
}

void eh_count_unchecked(void)
{
	this_cpu_inc(counters.unchecked);
}

void eh_count_immediate(enum eh_immediate_counter counter)
{
	this_cpu_inc(counters.immediate[counter]);
}

void eh_report_walk(const struct unwind_user_state *state, unsigned int frames,
		    enum eh_reason reason)
{
	const struct eh_walk *walk = state->eh_frame;

	this_cpu_inc(counters.walks);
	this_cpu_add(counters.steps_frame_pointer, state->fp_steps);
	if (walk) {
		this_cpu_add(counters.steps_eh_frame, walk->steps[EH_BY_EH_FRAME]);
		this_cpu_add(counters.steps_sframe, walk->steps[EH_BY_SFRAME]);
		this_cpu_add(counters.steps_analysis, walk->steps[EH_BY_ANALYSIS]);
		this_cpu_add(counters.cache_hits, walk->lookup.view.hits);
		this_cpu_add(counters.cache_misses, walk->lookup.view.misses);
	}

	for (unsigned int i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (reasons[i].reason == reason) {
			this_cpu_inc(counters.ends[i]);
			break;
		}
	}
	trace_unwind_user_walk(frames, reason);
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
	seq_printf(m, "steps_eh_frame %lu\n", total(&counters.steps_eh_frame));
	seq_printf(m, "steps_frame_pointer %lu\n", total(&counters.steps_frame_pointer));
	seq_printf(m, "cache_hits %lu\n", total(&counters.cache_hits));
	seq_printf(m, "cache_misses %lu\n", total(&counters.cache_misses));
	for (i = 0; i < ARRAY_SIZE(reasons); i++)
		seq_printf(m, "end_%s %lu\n", reasons[i].name, total(&counters.ends[i]));
	seq_printf(m, "steps_fast %lu\n", total(&counters.steps_fast));
	for (i = 0; IS_ENABLED(CONFIG_UNWIND_USER_IMMEDIATE) && i < EH_NR_IMMEDIATE_COUNTERS; i++)
		seq_printf(m, "immediate_%s %lu\n", immediate_names[i],
			   total(&counters.immediate[i]));
	seq_printf(m, "unchecked %lu\n", total(&counters.unchecked));
	seq_printf(m, "cache_bytes %ld\n", atomic_long_read(&eh_pool_bytes));
	seq_printf(m, "cache_processes %ld\n", atomic_long_read(&eh_cache_count));
	seq_printf(m, "cache_files %lu\n", READ_ONCE(eh_shared_count));
	seq_printf(m, "cache_reclaimed %ld\n", atomic_long_read(&eh_reclaimed));
	seq_printf(m, "steps_sframe %lu\n", total(&counters.steps_sframe));
	seq_printf(m, "steps_analysis %lu\n", total(&counters.steps_analysis));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static int cache_limit_get(void *unused, u64 *bytes)
{
	*bytes = READ_ONCE(eh_pool_limit);
	return 0;
}

static int cache_limit_set(void *unused, u64 bytes)
{
	WRITE_ONCE(eh_pool_limit, bytes);
	eh_reclaim_now();
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(cache_limit_fops, cache_limit_get, cache_limit_set, "%llu\n");

#ifdef CONFIG_UNWIND_USER_ANALYSIS
/* What was cached under one setting is still right under the other, but slow. */
static int analysis_handler(const struct ctl_table *table, int write, void *buffer, size_t *size,
			    loff_t *pos)
{
	const int old = READ_ONCE(eh_analysis_enabled);
	int err = proc_dointvec_minmax(table, write, buffer, size, pos);

	if (old != READ_ONCE(eh_analysis_enabled))
		eh_reclaim_all();
	return err;
}
#endif

static const struct ctl_table sysctls[] = {
	{
		.procname	= "unwind_eh_frame",
		.data		= &eh_enabled,
		.maxlen		= sizeof(eh_enabled),
		.mode		= 0644,
		.proc_handler	= proc_dointvec_minmax,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
#ifdef CONFIG_UNWIND_USER_IMMEDIATE
	{
		.procname	= "unwind_immediate",
		.data		= &eh_immediate_enabled,
		.maxlen		= sizeof(eh_immediate_enabled),
		.mode		= 0644,
		.proc_handler	= proc_dointvec_minmax,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
#endif
#ifdef CONFIG_UNWIND_USER_ANALYSIS
	{
		.procname	= "unwind_analysis",
		.data		= &eh_analysis_enabled,
		.maxlen		= sizeof(eh_analysis_enabled),
		.mode		= 0644,
		.proc_handler	= analysis_handler,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
#endif
};

static int __init eh_control_init(void)
{
	struct dentry *dir = debugfs_create_dir("unwind_user", NULL);

	debugfs_create_file("stats", 0400, dir, NULL, &stats_fops);
	debugfs_create_bool("use_cache", 0600, dir, &eh_use_cache);
	debugfs_create_file_unsafe("cache_limit", 0600, dir, NULL, &cache_limit_fops);
	register_sysctl_init("kernel", sysctls);
	return 0;
}
late_initcall(eh_control_init);
