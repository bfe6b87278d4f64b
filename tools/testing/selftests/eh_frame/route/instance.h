/* SPDX-License-Identifier: GPL-2.0 */
/* ftrace instances. Calls that return int give -1 on failure. */
#ifndef EH_FRAME_ROUTE_INSTANCE_H
#define EH_FRAME_ROUTE_INSTANCE_H

#include <sys/types.h>

#define TRACEFS "/sys/kernel/tracing"

/* A new, empty instance whose events are those of @pid alone. */
int instance_create(const char *name, pid_t pid);
int instance_remove(const char *name);

/* A NULL @name is the top instance. */
int instance_write(const char *name, const char *file, const char *text);

/* The allocated text of @file, or NULL. */
char *instance_read(const char *name, const char *file);

/* Traces each entry to system call @nr. */
int instance_trace_syscall(const char *name, long nr);

unsigned int occurrences(const char *text, const char *part);

#endif
