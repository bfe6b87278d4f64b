/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_INDEX_H
#define _EH_FRAME_INDEX_H

#include "source.h"

struct eh_fde;

/**
 * struct eh_index - a search table for an object that comes without one
 * @rcu: for freeing that of a cached file
 * @base: where the object's .eh_frame is
 * @layout: &eh_reader.layout when it was begun
 * @size: the size of .eh_frame
 * @done: how many bytes of that have been indexed
 * @count: how many @entries there are
 * @room: how many there can be
 * @entries: each FDE's code, and the FDE itself, from @base
 */
struct eh_index {
	struct rcu_head rcu;
	u64 base;
	u64 layout;
	u32 size;
	u32 done;
	u32 count;
	u32 room;
	struct eh_index_entry {
		s32 start;
		u32 size;
		u32 fde;
	} entries[];
};

/* Find and read the FDE that covers @pc, without the linker's search table. */
enum eh_reason eh_index_find(struct eh_source *src, u64 pc, struct eh_fde *fde);

/* Make the sorted index of all of a cached file, and add what that takes to @cost; or NULL. */
struct eh_index *eh_index_build(struct eh_source *src, u64 *cost);

/* Set @fde to where the FDE for @pc is, by a sorted index. */
enum eh_reason eh_index_search(const struct eh_index *index, u64 pc, u64 *fde);

static inline size_t eh_index_bytes(unsigned int count)
{
	return sizeof(struct eh_index) + count * sizeof(struct eh_index_entry);
}

#endif /* _EH_FRAME_INDEX_H */
