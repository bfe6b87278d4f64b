// SPDX-License-Identifier: GPL-2.0
/*
 * The module: the unwinder for a kernel that has not been patched.
 */
#undef pr_fmt
#define pr_fmt(format)	KBUILD_MODNAME ": " format

#include <linux/module.h>

#include "../kernel/unwind/eh_frame/entry/main.h"
#include "module.h"

/* Kbuild links nothing else for a kernel that is refused. */
static __always_inline const char *reason_to_refuse(void)
{
	if (IS_ENABLED(CONFIG_UNWIND_USER_EH_FRAME))
		return "this kernel has the unwinder built in, and needs no module";
	/* There only a thread can release mmap_lock, and a real-time task would wait for it. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return "on a PREEMPT_RT kernel it could hold up real-time tasks";
	return NULL;
}

static int __init eh_module_init(void)
{
	int err;

	if (reason_to_refuse()) {
		pr_err("not loaded: %s\n", reason_to_refuse());
		return -EOPNOTSUPP;
	}
	err = eh_lock_start();
	if (err)
		return err;
	err = eh_start();
	if (err)
		goto stop_lock;
	err = eh_hooks_start();
	if (!err)
		return 0;

	eh_stop();
stop_lock:
	eh_lock_stop();
	return err;
}

static void __exit eh_module_exit(void)
{
	if (reason_to_refuse())
		return;
	eh_hooks_stop();
	eh_stop();
	eh_lock_stop();
}

module_init(eh_module_init);
module_exit(eh_module_exit);
MODULE_DESCRIPTION("Whole user stacks for perf, BPF and ftrace, from .eh_frame");
MODULE_LICENSE("GPL");
