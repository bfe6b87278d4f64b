/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_CONTROL_H
#define _EH_FRAME_CONTROL_H

#include <linux/unwind_eh_frame.h>

extern int eh_enabled;
extern bool eh_use_cache;

/* Count the steps that the fast loop took from the frame at @ip, to each of @ips. */
void eh_report_fast_steps(unsigned long ip, const unsigned long *ips, unsigned int count);

/* Count and trace a walk that has ended. */
void eh_report_walk(const struct unwind_user_state *state, unsigned int frames,
		    enum eh_reason reason);

#endif /* _EH_FRAME_CONTROL_H */
