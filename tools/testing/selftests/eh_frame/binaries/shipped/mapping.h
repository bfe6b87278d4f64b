/* SPDX-License-Identifier: GPL-2.0 */
/* Unusual mappings of a library. All of these exit on failure. */
#ifndef EH_FRAME_SHIPPED_MAPPING_H
#define EH_FRAME_SHIPPED_MAPPING_H

#include <stdbool.h>

#include "edit.h"

/* Maps @image, which is at @offset in @fd and needs no relocation. Returns its bias. */
char *map_segments(const struct image *image, int fd, off_t offset);

/* Gives each page of the headers, code and tables a mapping of its own. */
void split_segments(const struct image *image, char *bias);

/* Replaces the executable segment, or only its aligned middle, with huge pages. */
void copy_to_huge_pages(const struct image *image, char *bias, bool all);

#endif
