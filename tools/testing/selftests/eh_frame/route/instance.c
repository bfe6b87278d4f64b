// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instance.h"
#include "lib/controls.h"

static char *path_of(const char *name, const char *file, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, TRACEFS "/%s%s/%s", name ? "instances/" : "", name ?: "", file);
	return path;
}

int instance_create(const char *name, pid_t pid)
{
	char path[PATH_MAX], number[16];

	instance_remove(name);
	snprintf(number, sizeof(number), "%d", pid);
	return mkdir(path_of(name, "", path), 0700) ?:
	       instance_write(name, "set_event_pid", number);
}

int instance_remove(const char *name)
{
	char path[PATH_MAX];

	return rmdir(path_of(name, "", path));
}

int instance_write(const char *name, const char *file, const char *text)
{
	char path[PATH_MAX];

	return write_text(path_of(name, file, path), text);
}

char *instance_read(const char *name, const char *file)
{
	char path[PATH_MAX], *text = NULL;
	FILE *stream = fopen(path_of(name, file, path), "re");
	size_t size = 0;

	if (!stream)
		return NULL;
	if (getdelim(&text, &size, '\0', stream) < 0) {
		free(text);
		text = ferror(stream) ? NULL : strdup("");
	}
	fclose(stream);
	return text;
}

int instance_trace_syscall(const char *name, long nr)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "id == %ld", nr);
	return instance_write(name, "events/raw_syscalls/sys_enter/filter", filter) ?:
	       instance_write(name, "events/raw_syscalls/sys_enter/enable", "1");
}

unsigned int occurrences(const char *text, const char *part)
{
	unsigned int count = 0;

	while ((text = strstr(text, part))) {
		text += strlen(part);
		count++;
	}
	return count;
}
