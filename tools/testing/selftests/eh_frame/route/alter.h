/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to a forged object that has not run yet. These end the test if they fail. */
#ifndef EH_FRAME_ROUTE_ALTER_H
#define EH_FRAME_ROUTE_ALTER_H

#include "forge.h"

/* Makes the first @hops hops keep a frame record. The tables stay right. */
void object_keep_frame_pointer(const struct object *object, unsigned int hops);

/* Like route_through(), with @times the object's first hop between two hop_framed. */
void route_through_framed(struct route *route, const struct object *object, unsigned int times);

/*
 * Gives the code a segment of its own at another file offset, so that this
 * offset does not show where the ELF header is mapped. The blueprint must ask
 * for DISPLACED_HEADERS program headers, or more.
 */
#define DISPLACED_HEADERS 4
void object_displace_code(const struct object *object);

/* The allocated contents of the object's file. */
void *object_contents(const struct object *object, size_t *size);

/* Writes the object to @path, and closes that. Returns 0 or -1. */
int object_save(const struct object *object, const char *path);

/* Replaces the object's file by anonymous memory with no ELF header, as a JIT has. */
void object_make_generated(const struct object *object);

/* Maps @fd, which has the same contents, in place of the object's own file. */
void object_move_to(struct object *object, int fd);

#endif
