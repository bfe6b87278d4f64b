/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the unwinder asks of the memory manager. Answers are copies: no
 * lock outlives a call.
 */
#ifndef _EH_FRAME_MAPPING_H
#define _EH_FRAME_MAPPING_H

#include <linux/bits.h>
#include <linux/types.h>

struct file;

/**
 * struct eh_file - names a file without holding it
 * @sb: its superblock, only ever compared; NULL for anonymous memory
 * @ino: its inode number
 * @generation: its inode generation
 */
struct eh_file {
	const void *sb;
	u64 ino;
	u32 generation;
};

#define EH_MAP_READ	BIT(0)	/* readable, and not device memory */
#define EH_MAP_EXEC	BIT(1)
#define EH_MAP_MEMORY	BIT(2)	/* anonymous, shmem or hugetlb */
#define EH_MAP_PROGRAM	BIT(3)	/* a part of the program, as exec mapped it */
#define EH_MAP_UNSTABLE	BIT(4)	/* its identity does not vouch for its bytes */

/**
 * struct eh_mapping - one mapping; all but @flags is its identity
 * @start: first address
 * @end: address after the last
 * @offset: file offset of @start
 * @file: what is mapped
 * @ctime: when the file last changed, in nanoseconds
 * @size: the file's size
 * @flags: EH_MAP_*
 */
struct eh_mapping {
	u64 start;
	u64 end;
	u64 offset;
	struct eh_file file;
	u64 ctime;
	u64 size;
	u32 flags;
};

/**
 * struct eh_window - a mapping that was looked up, and found fit to read
 * @start: its first address
 * @span: a word can be read at any offset below this; 0 if there is no mapping
 */
struct eh_window {
	u64 start;
	u64 span;
};

enum eh_side {
	EH_AT,		/* the mapping that holds the address */
	EH_BELOW,	/* the last one that ends at or before it */
	EH_ABOVE,	/* the first one that ends after it */
};

/* Never the result for an address space that is standing still. */
#define EH_NO_SEQ	1

static inline bool eh_same_file(const struct eh_file *a, const struct eh_file *b)
{
	return a->sb == b->sb && a->ino == b->ino && a->generation == b->generation;
}

static inline bool eh_same_mapping(const struct eh_mapping *a, const struct eh_mapping *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       a->ctime == b->ctime && a->size == b->size && eh_same_file(&a->file, &b->file);
}

/**
 * eh_mapping_seq() - a number that changes when any mapping does
 *
 * Return: an even number, or EH_NO_SEQ if there is no telling.
 */
u32 eh_mapping_seq(void);

/**
 * eh_mapping_find() - describe one of the current task's mappings
 * @addr: an untagged address
 * @side: which mapping, seen from @addr
 * @map: the result
 *
 * Return: 0, -EFAULT if there is none, or -EINTR if the task was killed.
 */
int eh_mapping_find(u64 addr, enum eh_side side, struct eh_mapping *map);

/**
 * eh_mapping_fault() - make a page present, if that is harmless
 * @addr: an untagged address
 * @own: the one file that may be read for it, or NULL
 *
 * Return: 0 if a read is worth another try, -EFAULT or -EINTR.
 */
int eh_mapping_fault(u64 addr, const struct eh_file *own);

/**
 * eh_mapping_get_file() - take a reference to a mapping's file
 * @map: the mapping
 *
 * Return: the file; or as an error pointer, -ENOENT if it has none, -EFAULT if
 * something else is mapped there now, or -EINTR.
 */
struct file *eh_mapping_get_file(const struct eh_mapping *map);

/**
 * eh_mapping_read_file() - read a part of a mapped file that is not mapped
 * @map: a mapping of a regular file
 * @offset: where in the file
 * @buf: the result
 * @size: how many bytes
 *
 * Goes straight to the page cache: no notification, no access time.
 *
 * Return: 0; -ENOENT if the file has no such bytes, or cannot be read this
 * way; -EFAULT or -EINTR for a failure that may pass.
 */
int eh_mapping_read_file(const struct eh_mapping *map, u64 offset, void *buf, size_t size);

#endif /* _EH_FRAME_MAPPING_H */
