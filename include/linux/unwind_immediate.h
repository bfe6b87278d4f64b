/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Unwinding the current task's user stack at the event, in any context.
 */
#ifndef _LINUX_UNWIND_IMMEDIATE_H
#define _LINUX_UNWIND_IMMEDIATE_H

#include <linux/types.h>

struct pt_regs;

/**
 * struct unwind_immediate - a request for a user stack, and its result
 * @entries: where to put the addresses, innermost first
 * @max_entries: how many fit
 * @tool_adds_caller: the stack is for the perf tool, which will add the caller of a leaf
 *                    function from the link register. Leave that caller out
 * @nr: how many addresses there are
 */
struct unwind_immediate {
	unsigned long *entries;
	unsigned int max_entries;
	bool tool_adds_caller;
	unsigned int nr;
};

#ifdef CONFIG_UNWIND_USER_IMMEDIATE

/**
 * unwind_user_immediate() - unwind the current task's user stack now
 * @stack: the request
 * @event: the registers at the event, user or kernel; or NULL outside an NMI
 *
 * This never sleeps, faults a page in, spins or wakes a task. If it lacked
 * something, a worker fetches that for next time.
 *
 * Return: false if the caller should use the architecture's own walk instead.
 */
bool unwind_user_immediate(struct unwind_immediate *stack, struct pt_regs *event);

/* Do the sysctls allow the tables to be used at the event? */
bool unwind_user_immediate_enabled(void);

#else /* !CONFIG_UNWIND_USER_IMMEDIATE */

static inline bool unwind_user_immediate(struct unwind_immediate *stack, struct pt_regs *event)
{
	return false;
}

static inline bool unwind_user_immediate_enabled(void)
{
	return false;
}

#endif /* !CONFIG_UNWIND_USER_IMMEDIATE */

#endif /* _LINUX_UNWIND_IMMEDIATE_H */
