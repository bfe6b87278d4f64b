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

int instance_clear(const char *name)
{
	char path[PATH_MAX];
	FILE *stream = fopen(path_of(name, "trace", path), "we");

	return stream ? fclose(stream) : -1;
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

void parse_stack(const char *text, struct chain *chain)
{
	unsigned long long address;

	while (text && (text = strchr(text, '\n'))) {
		char line[64];

		snprintf(line, sizeof(line), "%.*s", (int)strcspn(text + 1, "\n"), text + 1);
		if (sscanf(line, " => <%llx>", &address) != 1)
			break;
		chain_add(chain, address);
		text++;
	}
}

void stack_of(const char *trace, unsigned int index, struct chain *chain)
{
	const char *request = strstr(trace, REQUEST_ENTRY);
	unsigned long long cookie;

	chain->nr = 0;
	while (request && index--)
		request = strstr(request + 1, REQUEST_ENTRY);
	if (!request)
		return;
	cookie = strtoull(request + strlen(REQUEST_ENTRY), NULL, 16);
	for (; (trace = strstr(trace, STACK_ENTRY)); trace++)
		if (strtoull(trace + strlen(STACK_ENTRY), NULL, 16) == cookie)
			parse_stack(trace, chain);
}

bool stack_is(const char *trace, unsigned int index, const struct route *route)
{
	struct chain got;

	stack_of(trace, index, &got);
	return route_is(route, leaf_syscall_top, &got);
}
