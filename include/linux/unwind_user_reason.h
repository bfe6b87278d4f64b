/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_UNWIND_USER_REASON_H
#define _LINUX_UNWIND_USER_REASON_H

/*
 * Why a step up a user stack failed, or a walk ended. The tracepoints show
 * these numbers to user space, so they must not change.
 */
enum eh_reason {
	EH_OK			= 0,
	EH_NO_TABLE		= 2,	/* nothing describes the code */
	EH_KILLED		= 4,	/* the task got a fatal signal */
	EH_UNKNOWN_REGISTER	= 6,	/* a register that is needed was lost */
	EH_LIMIT		= 7,	/* a table is larger than limits.h allows */
	EH_NOT_CODE		= 8,	/* the return address is not executable */
	EH_UNREADABLE		= 14,	/* the stack or a table cannot be read */
	EH_BAD_TABLE		= 22,	/* a table is invalid */
	EH_FULL			= 28,	/* there is no room for another address */
	EH_BAD_FRAME_POINTER	= 34,	/* it leads to no believable frame record */
	EH_NO_PROGRESS		= 40,	/* the walk came back to a frame */
	EH_OUTERMOST		= 61,	/* the frame has no caller: the stack is whole */
	EH_OVER_BUDGET		= 62,	/* the walk has worked or waited enough */
};

/* The names that the counters and tracepoints use. */
#define UNWIND_USER_REASONS					\
	{ EH_OUTERMOST,		"outermost" },			\
	{ EH_NO_TABLE,		"no_table" },			\
	{ EH_BAD_FRAME_POINTER,	"bad_frame_pointer" },		\
	{ EH_UNREADABLE,	"unreadable" },			\
	{ EH_BAD_TABLE,		"bad_table" },			\
	{ EH_UNKNOWN_REGISTER,	"unknown_register" },		\
	{ EH_NOT_CODE,		"not_code" },			\
	{ EH_NO_PROGRESS,	"no_progress" },		\
	{ EH_LIMIT,		"limit" },			\
	{ EH_OVER_BUDGET,	"budget" },			\
	{ EH_FULL,		"full" },			\
	{ EH_KILLED,		"killed" }

/* True if the same attempt may succeed later, so that its failure must not be cached. */
static inline bool eh_is_transient(enum eh_reason reason)
{
	return reason == EH_UNREADABLE || reason == EH_OVER_BUDGET || reason == EH_KILLED;
}

#endif /* _LINUX_UNWIND_USER_REASON_H */
