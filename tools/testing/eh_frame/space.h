/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fake address space behind mapping.h. It aborts on a read that is not
 * wholly inside a readable mapping that the unwinder has looked up.
 */
#ifndef EH_FRAME_SPACE_H
#define EH_FRAME_SPACE_H

#include "memory/mapping.h"
#include "memory/registry.h"

#define MAX_AREAS	8192

/* The flags of anonymous memory. */
#define ANONYMOUS	(EH_MAP_MEMORY | EH_MAP_EDITED | EH_MAP_VOLATILE)

/* No number of faults makes the page present, as under userfaultfd. */
#define NEVER_PRESENT	U8_MAX

/**
 * struct area - one mapping
 * @map: what the unwinder is told
 * @bytes: its contents, which the caller owns
 * @file: the whole file, as its page cache has it; or NULL
 * @faults_needed: for each page, the faults that it takes to be present; or NULL
 * @seen: it has been looked up since the address space last changed
 */
struct area {
	struct eh_mapping map;
	u8 *bytes;
	const u8 *file;
	u8 *faults_needed;
	bool seen;
};

/**
 * struct space - the address space; each thread has its own copy
 * @id: names it
 * @count: how many @areas there are
 * @seq: counts changes
 * @changing: another thread is changing it
 * @locked: and that keeps its mappings from being looked up
 * @raced: it changed during this walk, so a read may miss its mapping
 * @unchecked: if this points to true, the walk could look up no mapping, and may do without
 * @failing_lookup: an address whose mapping cannot be looked up; or 0
 * @tagged: the top byte of an address is ignored
 * @initial_sp: the stack pointer that the program started with
 * @faults_wait: each fault has to wait for storage
 * @file_error: what a read of a file fails with, or 0. No file then has a page in memory
 * @pages_absent: no file has a page in memory, until one is waited for
 * @folios_held: how many references to the page cache the walk has
 * @after_load: called with the bytes of each load; or NULL
 * @registered: the one table that the process has registered, if its code has a size
 * @areas: sorted by address
 */
struct space {
	u64 id;
	unsigned int count;
	u32 seq;
	bool changing;
	bool locked;
	bool raced;
	const bool *unchecked;
	u64 failing_lookup;
	bool tagged;
	u64 initial_sp;
	bool faults_wait;
	int file_error;
	bool pages_absent;
	unsigned int folios_held;
	void (*after_load)(u8 *bytes, size_t size);
	struct eh_registration registered;
	struct area areas[MAX_AREAS];
};

extern __thread struct space space;

/* Begin again, with no mapping and a new task. */
void space_reset(void);

/* Make it another process's, with the same mappings. */
void space_rename(void);

/* Note a change to the address space. Areas may be edited first. */
void space_changed(void);

/* Add @area in place of whatever is there. Pointers to other areas go stale. */
struct area *space_map(const struct area *area);
void space_unmap(u64 start, u64 end);

/* Make @addr the start of an area, if it is inside one. */
void space_split(u64 addr);

/* The area that holds @addr, or NULL. */
struct area *space_find(u64 addr);

/* An area of the file @name, which stands for its struct file too; or NULL. */
struct area *space_find_file(u64 name);

#endif /* EH_FRAME_SPACE_H */
