/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_CONTROL_H
#define _EH_FRAME_CONTROL_H

#include <linux/unwind_eh_frame.h>

#include "../row.h"

extern int eh_enabled;
extern int eh_immediate_enabled;
extern int eh_analysis_enabled;
extern bool eh_use_cache;

/* The method that the core is trying. */
static inline enum eh_method eh_method_of(const struct unwind_user_state *state)
{
	if (state->current_type == UNWIND_USER_TYPE_SFRAME)
		return EH_BY_SFRAME;
	if (state->current_type == UNWIND_USER_TYPE_ANALYSIS)
		return EH_BY_ANALYSIS;
	return state->current_type == UNWIND_USER_TYPE_FP ? EH_BY_FRAME_POINTER : EH_BY_EH_FRAME;
}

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

void eh_count_immediate(enum eh_immediate_counter counter);

/* Count a walk that ends by frame pointers that it cannot check. */
void eh_count_unchecked(void);

/* Count the steps that the fast loop took from the frame at @ip, to each of @ips. */
void eh_report_fast_steps(enum eh_method method, unsigned long ip, const unsigned long *ips,
			  unsigned int count);

/* Count and trace a walk that has ended. */
void eh_report_walk(const struct unwind_user_state *state, unsigned int frames,
		    enum eh_reason reason);

#endif /* _EH_FRAME_CONTROL_H */
