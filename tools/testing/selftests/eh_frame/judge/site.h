/* SPDX-License-Identifier: GPL-2.0 */
/* What the file behind an address says about it: its symbol, its bytes and its FDE. */
#ifndef EH_FRAME_JUDGE_SITE_H
#define EH_FRAME_JUDGE_SITE_H

#include <sys/types.h>

#include "lib/base.h"

struct object;

/* It stays valid after the process has gone. */
struct site {
	struct object *object;
	/* In the file, or in the mapping if there is no file. */
	u64 offset;
};

struct site site_at(pid_t tid, u64 address);

/* The last part of the file's path, or a name such as "[anon]". */
const char *site_object(const struct site *site);

/* The function around @site, and how far into it @site is. NULL if there is none. */
const char *site_symbol(const struct site *site, u64 *distance);

/* The @size bytes that start @distance after @site. NULL if the file lacks them. */
const u8 *site_bytes(const struct site *site, long distance, size_t size);

bool site_has_fde(const struct site *site);

#endif
