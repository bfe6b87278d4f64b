// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "maps.h"

void maps_free(struct maps *maps)
{
	while (maps->nr)
		free(maps->all[--maps->nr].path);
	free(maps->all);
	maps->all = NULL;
}

static void add_line(struct maps *maps, const char *line)
{
	char access[5], path[4096] = "[anon]";
	struct mapping map;

	if (sscanf(line, "%jx-%jx %4s %jx %*s %*s %4095[^\n]",
		   &map.start, &map.end, access, &map.offset, path) < 4)
		return;
	map.executable = access[2] == 'x';
	map.path = strdup(path);
	maps->all = reallocarray(maps->all, maps->nr + 1, sizeof(map));
	if (!map.path || !maps->all)
		abort();
	maps->all[maps->nr++] = map;
}

int maps_read(struct maps *maps, pid_t pid)
{
	char path[32], *line = NULL;
	size_t size = 0;
	FILE *file;

	maps_free(maps);
	snprintf(path, sizeof(path), "/proc/%d/maps", pid ?: getpid());
	file = fopen(path, "re");
	if (!file)
		return -1;
	while (getline(&line, &size, file) > 0)
		add_line(maps, line);
	free(line);
	fclose(file);
	return 0;
}

const struct mapping *maps_find(const struct maps *maps, u64 address)
{
	for (unsigned int i = 0; i < maps->nr; i++)
		if (maps->all[i].start <= address && address < maps->all[i].end)
			return &maps->all[i];
	return NULL;
}

bool maps_is_code(const struct maps *maps, u64 address)
{
	const struct mapping *map = maps_find(maps, address);

	return map && map->executable;
}

char *maps_place(const struct maps *maps, u64 address, char name[PLACE_MAX])
{
	const struct mapping *map = maps_find(maps, address);

	if (map)
		snprintf(name, PLACE_MAX, "%.64s+%#jx", basename(map->path),
			 address - map->start + map->offset);
	else
		snprintf(name, PLACE_MAX, "[unmapped]+%#jx", address);
	return name;
}
