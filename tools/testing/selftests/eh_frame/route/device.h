/* SPDX-License-Identifier: GPL-2.0 */
/* Block devices, and what tests keep on them. Calls that return int give -1 on failure. */
#ifndef EH_FRAME_ROUTE_DEVICE_H
#define EH_FRAME_ROUTE_DEVICE_H

#include <stddef.h>

#include "forge.h"

struct loop {
	int fd;
	char path[32];
};

/* A loop device over @file. It goes away once @loop->fd is closed and it is unused. */
int loop_attach(struct loop *loop, int file);

/* The allocated path of the image that erofs_write() starts from, or NULL if none was built. */
char *erofs_blank_path(void);

/*
 * Writes an EROFS image to @fd whose one file starts with the contents of
 * @object. All such images have the same metadata.
 */
int erofs_write(int fd, const struct object *object);

/* Opens the file of the image on @device. The mount has no path, and goes with the file. */
int erofs_open(const char *device, const char *options);

/* A swap device, and some anonymous memory that a test can send there. */
struct swap {
	struct loop loop;
	long long page_cluster;
	char *memory;
	unsigned int pages;
};

/* A new file for swap_start(), with room for @pages pages. */
int swap_file_create(unsigned int pages);

/*
 * @sharing is MAP_PRIVATE or MAP_SHARED. This also turns swap readahead off, so
 * that each page takes a read of its own.
 */
int swap_start(struct swap *swap, int file, unsigned int pages, int sharing);

/* Returns once the pages from @first on are on the device alone, and those before in memory. */
int swap_out(const struct swap *swap, unsigned int first);

/* Does nothing to a swap that is zeroed. */
void swap_stop(struct swap *swap);

#endif
