/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From an address to its row: the mapping, then the cache, then the sources.
 */
#ifndef _EH_FRAME_LOOKUP_H
#define _EH_FRAME_LOOKUP_H

#include "../cache/view.h"
#include "../sources/cfi.h"
#include "../sources/paths.h"

/**
 * struct eh_lookup - what one walk needs to find rows
 * @source: for the sources. Its object is that of @slot, but while a file's row is made
 * @slot: the mapping that was last looked up
 * @hits: how many rows were found in the cache
 * @misses: how many had to be made
 * @view: the mappings
 * @file_id: the cached file that @file is a copy of, or 0
 * @file: its tables, and the segment of code that a row is being made for
 * @machine: for @source
 * @search: likewise
 */
struct eh_lookup {
	struct eh_source source;
	struct eh_slot *slot;
	unsigned int hits;
	unsigned int misses;
	struct eh_view view;
	u64 file_id;
	struct eh_object file;
	union {
		struct eh_cfi_machine machine;
		struct eh_search search;
	};
};

/* @methods has a bit for each &enum eh_method that may be used. */
void eh_lookup_open(struct eh_lookup *lookup, const struct eh_abi *abi, struct eh_reader *reader,
		    unsigned int methods);
void eh_lookup_close(struct eh_lookup *lookup);

/* Move to the mapping at @addr. Returns EH_OK, EH_NOT_CODE, or a transient reason. */
enum eh_reason eh_lookup_mapping(struct eh_lookup *lookup, u64 addr);

/* Look for the ELF headers of that mapping in the task's memory, unless that has been done. */
void eh_lookup_headers(struct eh_lookup *lookup);

/**
 * eh_lookup_row() - find the row for a frame
 * @lookup: the lookup
 * @ip: the frame's address
 * @exact: it was interrupted there, so @ip is not a return address
 * @row: the result, as from eh_source_row(). It is of EH_BY_FRAME_POINTER if no other method
 *       can have one. The code is not read: that is left to eh_lookup_code_row()
 *
 * This is also what shows that an address is code, so it comes before the
 * address is reported.
 *
 * Return: as eh_lookup_mapping().
 */
enum eh_reason eh_lookup_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row);

/* The next six are for the mapping that was last looked up. Ask a later @method for its row. */
void eh_lookup_later_row(struct eh_lookup *lookup, u64 ip, bool exact, enum eh_method method,
			 struct eh_row *row);

/* Find a row that has been read from a file's code, even if one of EH_UNREAD hides it. */
bool eh_lookup_read_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row);

/* Read the code, which no table covers. */
void eh_lookup_code_row(struct eh_lookup *lookup, u64 ip, bool exact, struct eh_row *row);

/* eh_score_of() the code at @ip. */
struct eh_score *eh_lookup_score(struct eh_lookup *lookup, u64 ip, bool add);

/* Give the frame to the frame pointer. Its record ends @size above the stack pointer. */
void eh_lookup_record_row(struct eh_lookup *lookup, u64 ip, bool exact, s32 size,
			  struct eh_row *row);

/* Make the row for a return address in code that is not executable just now. */
void eh_lookup_writable_row(struct eh_lookup *lookup, u64 ip, struct eh_row *row);

/* The row of generated code at @ip has passed the check of EH_ROW_LIKELY, and needs no other. */
void eh_lookup_confirm(struct eh_lookup *lookup, u64 ip, bool exact);

/* Make the row for @addr, as linked, from the cached file @id. Returns whether it is cacheable. */
bool eh_lookup_file_row(struct eh_lookup *lookup, u64 id, u64 addr, bool exact,
			unsigned int methods, struct eh_row *row);

/**
 * eh_fetch() - do for a file what a walk could not
 * @lookup: an open lookup, whose reader has the file
 * @pos: the file offset of the address that the walk wanted a row for
 * @exact: that address was interrupted
 * @cost: gets the work that was done, in units of the budget
 *
 * This adds the file to the cache, reads its tables from storage, indexes them, and makes
 * that row and room for more, as far as each is needed.
 *
 * Return: false if it has not helped.
 */
bool eh_fetch(struct eh_lookup *lookup, u64 pos, bool exact, u64 *cost);

#endif /* _EH_FRAME_LOOKUP_H */
