/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows that all the processes which map a file have in common.
 *
 * No process may change another's stacks. So a shared row must depend on nothing
 * but the file's bytes and on how the file is laid out in memory. The layout is
 * a part of the key, and a process that has mapped the file in some other way
 * gets other rows. One that has its own copy of any page gets none of them.
 *
 * Nothing here holds the inode. It tells us when it is evicted, or opened for
 * writing. A process names shared rows by an id that is never used again, and
 * finds that they have gone when it next looks for them.
 */
#ifndef _EH_FRAME_SHARED_H
#define _EH_FRAME_SHARED_H

#include <linux/rcupdate.h>

#include "../sources/source.h"
#include "reclaim.h"
#include "rows.h"

/* This is set in the id of shared rows. The low bits give their bucket. */
#define EH_ID_SHARED	BIT_ULL(63)

/**
 * struct eh_part - one of the mappings that shared rows come from
 * @distance: its start, from that of the code
 * @size: its size
 * @offset: its offset in the file
 */
struct eh_part {
	u64 distance;
	u64 size;
	u64 offset;
};

/**
 * struct eh_shared_key - what shared rows depend on
 * @inode: the inode's address
 * @ino: its number
 * @generation: its generation
 * @ctime: when it last changed
 * @size: its size
 * @abi: the ABI that the rows are for
 * @text: the code's mapping
 * @header: the one with the ELF header
 * @tables: the one with the tables
 */
struct eh_shared_key {
	u64 inode;
	u64 ino;
	u64 generation;
	u64 ctime;
	u64 size;
	const struct eh_abi *abi;
	struct eh_part text;
	struct eh_part header;
	struct eh_part tables;
};

/**
 * struct eh_shared - the rows for one key. It is replaced rather than changed
 * @owner: for the shrinker
 * @next: the next in its bucket
 * @id: its id, which its replacements keep
 * @rows: the rows
 * @key: the key
 * @table: as in &struct eh_object, with the address as a distance from the code
 * @entry: as in &struct eh_image
 */
struct eh_shared {
	struct eh_owner owner;
	struct eh_shared __rcu *next;
	u64 id;
	struct eh_rows *rows;
	struct eh_shared_key key;
	struct eh_table table;
	u32 entry;
};

extern struct eh_shared __rcu *eh_shared_buckets[EH_SHARED_BUCKETS];

/* How many there are. */
extern unsigned long eh_shared_count;

/* Fill in @src->object, whose &eh_image.text is set, if its file has shared rows that fit. */
bool eh_shared_open(struct eh_source *src);

/* May @src->object, which has been opened from its file, have shared rows? */
bool eh_may_share(const struct eh_source *src);

/* Give it their id, if nothing has changed in the address space since @seq. */
bool eh_shared_add(struct eh_source *src, u32 seq);

/* Put @rows in place of the shared rows with @id, if those are still of @old_size bytes. */
bool eh_shared_replace(struct eh_reader *reader, u64 id, size_t old_size, struct eh_rows *rows);

/* Drop the shared rows of the inode at this address. */
void eh_shared_forget(u64 inode);

/* The shared rows with @id, or NULL if they have gone. The caller holds the RCU read lock. */
static __always_inline struct eh_rows *eh_shared_rows(u64 id)
{
	struct eh_shared *shared = rcu_dereference(eh_shared_buckets[id % EH_SHARED_BUCKETS]);

	for (; likely(shared); shared = rcu_dereference(shared->next)) {
		if (likely(shared->id == id)) {
			eh_owner_use(&shared->owner);
			return shared->rows;
		}
	}
	return NULL;
}

#endif /* _EH_FRAME_SHARED_H */
