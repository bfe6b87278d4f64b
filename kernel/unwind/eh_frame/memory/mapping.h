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

struct file;
struct mm_struct;

/* What a walk may do to get at memory. */
enum eh_mode {
	EH_MAY_FAULT,	/* sleep, and bring pages in from storage */
	EH_MAY_SLEEP,	/* reschedule, but read only what is in memory */
	EH_MAY_NOT_SLEEP,
	EH_IMMEDIATE,	/* in any context: no lock, no allocation and no retry */
};

#define EH_MAP_READ	BIT(0)	/* readable, and not device memory */
#define EH_MAP_EXEC	BIT(1)
#define EH_MAP_MEMORY	BIT(2)	/* anonymous, shmem or hugetlb */
#define EH_MAP_EDITED	BIT(3)	/* the process may have its own copies of pages */
#define EH_MAP_PROGRAM	BIT(4)	/* a part of the program, as exec mapped it */
#define EH_MAP_SHARED	BIT(5)	/* mapped with MAP_SHARED, as no loader does */
#define EH_MAP_VOLATILE	BIT(6)	/* its contents can change with no notice to the kernel */
#define EH_MAP_WATCHABLE BIT(7)	/* its file cannot be written without an fsnotify event */
#define EH_MAP_PROBED	BIT(8)	/* its own copies of pages are as a rule those of uprobes */
#define EH_MAP_GUARDED	BIT(9)	/* a page can be absent on purpose; this implies EH_MAP_EDITED */

/**
 * struct eh_mapping - a copy of what the unwinder needs from a VMA
 * @start: first address
 * @end: address after the last
 * @offset: file offset of @start
 * @file: the address of the file's page cache, or of the vDSO's vm_special_mapping; or 0
 *        for anonymous memory. This is only a name, and holds no reference
 * @ctime: when the file last changed, in nanoseconds
 * @size: the file's size
 * @device: names its filesystem
 * @flags: EH_MAP_*
 */
struct eh_mapping {
	u64 start;
	u64 end;
	u64 offset;
	u64 file;
	u64 ctime;
	u64 size;
	u32 device;
	u32 flags;
};

enum eh_side {
	EH_AT,		/* the mapping that holds the address */
	EH_BELOW,	/* the last one that ends at or before it */
};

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
bool eh_mapping_find_nowait(u64 addr, enum eh_side side, struct eh_mapping *map);

/* True if a lookup under RCU finds the VMA that @map describes. Its inode is not looked at. */
bool eh_mapping_is_unchanged(const struct eh_mapping *map);

/* inspect_fault_in(), for anonymous memory, shmem and the file @own. */
int eh_mapping_fault(struct mm_struct *mm, u64 addr, u64 own);

/* inspect_read_remote(). */
int eh_mapping_read_remote(struct mm_struct *mm, u64 addr, void *buf, size_t size);

/* inspect_read_file(), for @file, if that is still what is mapped at @addr. */
int eh_mapping_read_file(struct mm_struct *mm, enum eh_mode mode, u64 addr, u64 file, u64 pos,
			 void *buf, size_t size);

/* eh_mapping_read_file() with no lock, for what is in the page cache. */
bool eh_mapping_read_nowait(u64 addr, u64 file, u64 pos, void *buf, size_t size);

/*
 * Get a reference to the file at @addr, in any context; or NULL. A race can give some
 * other file. The reference may turn out to be the last, so a worker has to drop it.
 */
struct file *eh_mapping_get_file(u64 addr);

/* inspect_read_file(), with a wait. */
int eh_file_read(struct file *file, u64 pos, void *buf, size_t size);

/* Describe a mapping of the whole of @file, at address zero. */
void eh_file_describe(struct file *file, struct eh_mapping *map);

/* True if @map's file is still EH_MAP_WATCHABLE, with the same ctime and size. It must exist. */
bool eh_file_is_unchanged(const struct eh_mapping *map);

/*
 * Returns a number that no other address space has had. @seq moves on when a change to the
 * mappings is complete. Until then no thread can rely on the change, so a walk may take the
 * mappings to be as they were.
 */
u64 eh_mapping_version(u32 *seq);

/* The stack pointer that the program was started with. */
u64 eh_mapping_initial_sp(struct mm_struct *mm);

/* If the task is handling a uprobe at @addr, take the breakpoint out of @code. */
void eh_mapping_hide_breakpoint(u64 addr, u64 *code);

#endif /* _EH_FRAME_MAPPING_H */
