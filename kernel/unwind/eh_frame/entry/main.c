// SPDX-License-Identifier: GPL-2.0
/*
 * Starting the parts, and stopping them in the reverse order.
 */
#include <linux/init.h>

#include "../cache/cache.h"
#include "main.h"

#define HAS_CACHE	IS_ENABLED(CONFIG_UNWIND_USER_CACHE)
#define HAS_IMMEDIATE	IS_ENABLED(CONFIG_UNWIND_USER_IMMEDIATE)

int __init eh_start(void)
{
	int err = HAS_IMMEDIATE ? eh_immediate_start() : 0;

	if (HAS_CACHE && !err)
		err = eh_cache_start();
	if (err) {
		if (HAS_IMMEDIATE)
			eh_immediate_stop();
		return err;
	}
	if (HAS_CACHE)
		eh_fetch_start();
	eh_control_start();
	return 0;
}

void eh_stop(void)
{
	eh_control_stop();
	if (HAS_CACHE) {
		eh_fetch_stop();
		eh_cache_stop();
	}
	if (HAS_IMMEDIATE)
		eh_immediate_stop();
}
