/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_CONTROL_H
#define _EH_FRAME_CONTROL_H

#include <linux/percpu.h>
#include <linux/tracepoint-defs.h>

#include "../walk/walk.h"

extern int eh_enabled;
extern int eh_immediate_enabled;
extern int eh_analysis_enabled;
extern bool eh_use_cache;

DECLARE_TRACEPOINT(unwind_user_step);

/* Documentation/trace/unwind-eh-frame.rst says what each of these counts. */
enum eh_immediate_counter {
	EH_IMMEDIATE_WALKS,
	EH_IMMEDIATE_IN_NMI,
	EH_IMMEDIATE_NESTED,
	EH_IMMEDIATE_UNMAPPED,
	EH_IMMEDIATE_NO_CACHE,
	EH_IMMEDIATE_NO_PAGE,
	EH_IMMEDIATE_TOO_COSTLY,
	EH_IMMEDIATE_BUSY,
	EH_IMMEDIATE_UNCHECKED,
	EH_IMMEDIATE_FETCHES,
	EH_IMMEDIATE_DECLINED,
	EH_IMMEDIATE_BACKED_OFF,
	EH_NR_IMMEDIATE_COUNTERS
};

DECLARE_PER_CPU(unsigned long, eh_immediate_counters[EH_NR_IMMEDIATE_COUNTERS]);

static __always_inline void eh_count_immediate(enum eh_immediate_counter counter, bool happened)
{
	if (happened)
		this_cpu_inc(eh_immediate_counters[counter]);
}

/* For &eh_walk.report. */
void eh_report_step(const struct eh_walk *walk, enum eh_method method, u64 ip, u64 sp,
		    enum eh_reason result);

/* Count and trace a walk that has ended. */
void eh_report_walk(const struct eh_walk *walk, unsigned int frames);

/* Count a fetch, whose @cost is in units of the budget. */
void eh_report_fetch(u64 cost);

/* eh_report_walk(), for one that the unwind core has made by frame pointers. */
void eh_report_fp_walk(unsigned int frames, enum eh_reason reason);

#endif /* _EH_FRAME_CONTROL_H */
