/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the unwinder asks of the memory manager. Answers are copies: no
 * lock outlives a call.
 */
#ifndef _EH_FRAME_MAPPING_H
#define _EH_FRAME_MAPPING_H

#include <linux/bits.h>
#include <linux/types.h>
#include <linux/unwind_user_reason.h>

struct mm_struct;

/* What a walk may do to get at memory. */
enum eh_mode {
	EH_MAY_FAULT,	/* sleep, and bring pages in from storage */
	EH_MAY_SLEEP,	/* reschedule, but read only what is in memory */
	EH_MAY_NOT_SLEEP,
	EH_IMMEDIATE,	/* in any context: no lock, no allocation and no retry */
};

/**
 * struct eh_file - names a file without holding it
 * @mount: its mount's id, which unlike a pointer is never used again; or 0 for
 *         anonymous memory
 * @ino: its inode number
 * @generation: its inode generation
 * @inode: its inode's address, as some filesystems repeat numbers
 */
struct eh_file {
	u64 mount;
	u64 ino;
	u64 generation;
	u64 inode;
};

#define EH_MAP_READ	BIT(0)	/* readable, and not device memory */
#define EH_MAP_EXEC	BIT(1)
#define EH_MAP_MEMORY	BIT(2)	/* anonymous, shmem or hugetlb */
#define EH_MAP_EDITED	BIT(3)	/* the process may have its own copies of pages */
#define EH_MAP_PROGRAM	BIT(4)	/* a part of the program, as exec mapped it */
#define EH_MAP_SHARED	BIT(5)	/* mapped with MAP_SHARED, as no loader does */
#define EH_MAP_VOLATILE	BIT(6)	/* its contents can change with no trace in @ctime */
#define EH_MAP_SETTLED	BIT(7)	/* a file in the page cache, which must be opened to be changed */

/* Two mappings with these flags can differ in their bytes and in nothing else. */
#define EH_MAP_UNSTABLE	(EH_MAP_EDITED | EH_MAP_VOLATILE)

/**
 * struct eh_mapping - one mapping
 * @start: first address
 * @end: address after the last
 * @offset: file offset of @start
 * @file: what is mapped
 * @ctime: when the file last changed, in nanoseconds
 * @size: the file's size
 * @flags: EH_MAP_*
 * @version: changes whenever the mapping is locked for writing; or EH_NO_VERSION
 */
struct eh_mapping {
	u64 start;
	u64 end;
	u64 offset;
	struct eh_file file;
	u64 ctime;
	u64 size;
	u32 flags;
	u32 version;
};

#define EH_NO_VERSION	0

enum eh_side {
	EH_AT,		/* the mapping that holds the address */
	EH_BELOW,	/* the last one that ends at or before it */
};

static inline bool eh_same_file(const struct eh_file *a, const struct eh_file *b)
{
	return a->mount == b->mount && a->ino == b->ino && a->generation == b->generation &&
	       a->inode == b->inode;
}

static inline bool eh_same_mapping(const struct eh_mapping *a, const struct eh_mapping *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       a->ctime == b->ctime && a->size == b->size && eh_same_file(&a->file, &b->file);
}

static inline bool eh_mapping_holds(const struct eh_mapping *map, u64 addr)
{
	return addr >= map->start && addr < map->end;
}

/*
 * Describe the mapping at, or below, an untagged address. If there is none, @map is
 * zero. This never waits for another thread, and returns false if it would have to.
 * Then @map can hold anything.
 */
bool eh_mapping_find(struct mm_struct *mm, enum eh_mode mode, u64 addr, enum eh_side side,
		     struct eh_mapping *map);

/* The same with no lock at all. Calls that take no address space are about the current one. */
bool eh_mapping_find_nowait(u64 addr, enum eh_side side, bool may_spin, struct eh_mapping *map);

/*
 * Are both mappings just as they were, with no private copy of a page if they had none?
 * @second may be empty. This costs less than finding them, takes no lock, and may say no.
 */
bool eh_mappings_unchanged(const struct eh_mapping *first, const struct eh_mapping *second);

/* inspect_fault_in(), for anonymous memory, shmem and the file @own. */
int eh_mapping_fault(struct mm_struct *mm, u64 addr, const struct eh_file *own);

/* inspect_read_remote(). */
int eh_mapping_read_remote(struct mm_struct *mm, u64 addr, void *buf, size_t size);

/* inspect_read_file(), for @file, if that is still what is mapped at @addr. */
int eh_mapping_read_file(struct mm_struct *mm, enum eh_mode mode, u64 addr,
			 const struct eh_file *file, u64 pos, void *buf, size_t size);

/* eh_mapping_read_file() with no lock, for what is in the page cache. */
bool eh_mapping_read_nowait(u64 addr, const struct eh_file *file, u64 pos, void *buf, size_t size);

/* What eh_mapping_seq() gives in a kernel that does not count. */
#define EH_NO_SEQ	1

/*
 * An even number that changes when a change to the mappings is complete. Until then
 * no thread can rely on the change, so a walk may take things to be as they were.
 */
u32 eh_mapping_seq(void);

/* Has no change even begun since eh_mapping_seq() gave @seq? */
bool eh_mapping_seq_is(u32 seq);

/* The stack pointer that the program was started with. */
u64 eh_mapping_initial_sp(struct mm_struct *mm);

/* If the task is handling a uprobe at @addr, take the breakpoint out of @code. */
void eh_mapping_hide_breakpoint(u64 addr, u64 *code);

#endif /* _EH_FRAME_MAPPING_H */
