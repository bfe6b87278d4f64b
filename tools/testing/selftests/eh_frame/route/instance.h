/* SPDX-License-Identifier: GPL-2.0 */
/* ftrace instances. Calls that return int give -1 on failure. */
#ifndef EH_FRAME_ROUTE_INSTANCE_H
#define EH_FRAME_ROUTE_INSTANCE_H

#include <sys/types.h>

#include "route.h"

#define TRACEFS "/sys/kernel/tracing"

/* The deferred stacks' option, and how their two entries are printed */
#define DEFER_OPTION "options/userstack_deferred"
#define REQUEST_ENTRY "<user stack deferred> cookie="
#define STACK_ENTRY "<user stack> cookie="

/* A new, empty instance whose events are those of @pid alone. */
int instance_create(const char *name, pid_t pid);
int instance_remove(const char *name);
int instance_clear(const char *name);

/* A NULL @name is the top instance. */
int instance_write(const char *name, const char *file, const char *text);

/* The allocated text of @file, or NULL. */
char *instance_read(const char *name, const char *file);

/* Traces each entry to system call @nr. */
int instance_trace_syscall(const char *name, long nr);

unsigned int occurrences(const char *text, const char *part);

/* Adds the lines " => <address>" after the line at @text. */
void parse_stack(const char *text, struct chain *chain);

/* Finds the stack for request number @index by its cookie. */
void stack_of(const char *trace, unsigned int index, struct chain *chain);

/* Is that the stack of @route in its system call? */
bool stack_is(const char *trace, unsigned int index, const struct route *route);

#endif
