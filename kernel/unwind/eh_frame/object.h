/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_OBJECT_H
#define _EH_FRAME_OBJECT_H

#include "mapping.h"

struct eh_walk;

enum eh_table_kind {
	EH_TABLE_NONE,
	EH_TABLE_SORTED,	/* the linker's search table */
	EH_TABLE_UNSORTED,	/* only .eh_frame itself, which needs an index */
	EH_TABLE_TOO_BIG,	/* the headers are past a limit */
};

/**
 * struct eh_table - where an object's FDEs are listed
 * @base: address of .eh_frame_hdr if sorted, else of .eh_frame
 * @size: number of entries if sorted, else the most bytes .eh_frame can have
 * @first: offset of the first entry from @base
 * @encoding: the DW_EH_PE_* encoding of the entries
 * @kind: an &enum eh_table_kind
 */
struct eh_table {
	u64 base;
	u32 size;
	u8 first;
	u8 encoding;
	u8 kind;
};

/**
 * struct eh_digest - a plain CIE, parsed and run; most FDEs share one
 * @addr: where it is, or 0 if this holds none
 * @code_align: as in &struct eh_cie
 * @data_align: likewise
 * @ra: likewise
 * @encoding: likewise
 * @has_data: likewise
 * @cfa_reg: the register that it bases the CFA on
 * @cfa_offset: added to that
 * @ra_offset: where it saves the return address, from the CFA; 0 for no rule
 */
struct eh_digest {
	u64 addr;
	u8 code_align;
	s8 data_align;
	u8 ra;
	u8 encoding;
	bool has_data;
	u8 cfa_reg;
	u8 cfa_offset;
	s8 ra_offset;
};

/**
 * struct eh_object - one executable mapping, and the tables that go with it
 * @map: the mapping; EH_MAP_UNSTABLE also stands for its tables
 * @owner: the file that holds the tables; not @map's if the text is a copy
 * @table: its table
 * @window: where its headers or tables were last read
 * @digest: the CIE that it last used, if that was plain
 * @id: what the cache knows it by, or 0
 */
struct eh_object {
	struct eh_mapping map;
	struct eh_file owner;
	struct eh_table table;
	struct eh_window window;
	struct eh_digest digest;
	u32 id;
};

/**
 * eh_object_find() - make the object at an address the walk's current one
 * @walk: the walk
 * @addr: the address
 *
 * Return: 0, whether or not the object has a table; -ENOEXEC if @addr is not
 * in an executable mapping; or a failure that may pass, after which the
 * current object holds @addr only if that was found to be code.
 */
int eh_object_find(struct eh_walk *walk, u64 addr);

static inline bool eh_object_holds(const struct eh_object *object, u64 addr)
{
	return addr >= object->map.start && addr < object->map.end;
}

#endif /* _EH_FRAME_OBJECT_H */
