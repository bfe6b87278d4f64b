/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_CONTROL_H
#define _EH_FRAME_CONTROL_H

#include <linux/unwind_eh_frame.h>

extern int eh_enabled;
extern int eh_immediate_enabled;
extern bool eh_use_cache;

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
	EH_NR_IMMEDIATE_COUNTERS
};

void eh_count_immediate(enum eh_immediate_counter counter);

/* Count a walk that ends by frame pointers that it cannot check. */
void eh_count_unchecked(void);

/* Count the steps that the fast loop took from the frame at @ip, to each of @ips. */
void eh_report_fast_steps(bool by_tables, unsigned long ip, const unsigned long *ips,
			  unsigned int count);

/* Count and trace a walk that has ended. */
void eh_report_walk(const struct unwind_user_state *state, unsigned int frames,
		    enum eh_reason reason);

#endif /* _EH_FRAME_CONTROL_H */
