/* SPDX-License-Identifier: GPL-2.0 */
/* The mappings of a process. */
#ifndef EH_FRAME_LIB_MAPS_H
#define EH_FRAME_LIB_MAPS_H

#include <sys/types.h>

#include "base.h"

#define PLACE_MAX 96

struct mapping {
	u64 start, end, offset;
	bool executable;
	char *path;
};

struct maps {
	unsigned int nr;
	struct mapping *all;
};

/* @maps is zeroed or was read before. @pid 0 is the caller. 0 or -1. */
int maps_read(struct maps *maps, pid_t pid);
void maps_free(struct maps *maps);
const struct mapping *maps_find(const struct maps *maps, u64 address);
bool maps_is_code(const struct maps *maps, u64 address);

/* Writes "object+0xFILE_OFFSET" to @name, and returns it. */
char *maps_place(const struct maps *maps, u64 address, char name[PLACE_MAX]);

#endif
