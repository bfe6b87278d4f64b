/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_REMOTE_H
#define _EH_FRAME_REMOTE_H

#include <linux/ptrace.h>
#include <linux/unwind_remote.h>

/**
 * struct eh_remote - all that a remote walk knows of its target, apart from its memory
 * @switches: how often it had left a CPU
 * @user: its user registers
 * @returns: its pending return probes
 */
struct eh_remote {
	unsigned long switches;
	struct pt_regs user;
#ifdef CONFIG_UNWIND_USER_UPROBES
	struct uprobe_returns returns;
#endif
};

#endif /* _EH_FRAME_REMOTE_H */
