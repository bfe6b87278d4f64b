/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_CONTROL_H
#define _EH_FRAME_CONTROL_H

#include <linux/unwind_user_types.h>

extern int eh_enabled;
extern bool eh_use_cache;

/* Count and trace a walk that has ended. */
void eh_report_walk(const struct unwind_user_state *state, unsigned int frames, int reason);

#endif /* _EH_FRAME_CONTROL_H */
