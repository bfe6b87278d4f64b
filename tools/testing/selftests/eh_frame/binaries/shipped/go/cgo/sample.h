/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EH_FRAME_SHIPPED_GO_SAMPLE_H
#define EH_FRAME_SHIPPED_GO_SAMPLE_H

#include "lib/chain.h"

/* Does a sample hold every C caller, and @go_callers, and end with their last? */
bool check_stack(const struct chain *go_callers);

/* Calls back_in_go() from under two C frames. */
void call_go(void);

/* Makes a few calls, for the judge to step. */
void work_in_c(void);

#endif
