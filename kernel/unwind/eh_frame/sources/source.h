/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sources of rows. Each turns an address into a row, and sees no register or stack.
 *
 * The first is the .eh_frame section, which is a series of entries. A frame
 * description entry (FDE) covers one function, and holds instructions that
 * build its rows. It points to a common information entry (CIE), which holds
 * what many FDEs share. The linker adds .eh_frame_hdr, a sorted table of FDEs.
 */
#ifndef _EH_FRAME_SOURCE_H
#define _EH_FRAME_SOURCE_H

#include "../image/image.h"
#include "../row.h"

struct eh_cfi_machine;
struct eh_index;
struct eh_reading;
struct eh_search;
struct eh_source;

/**
 * struct eh_cached_cie - an ordinary CIE, parsed and run; most FDEs share one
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
struct eh_cached_cie {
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
 * struct eh_table - where an object's FDEs are
 * @hdr: the address of .eh_frame_hdr, or failing that of .eh_frame
 * @count: how many entries the search table has
 * @first: the offset of its first entry from @hdr; 0 if there is no search table
 * @encoding: the DW_EH_PE_* encoding of the entries
 * @failed: an &enum eh_reason; if it is not EH_OK, there is no .eh_frame to search
 * @frames: the offset of .eh_frame from @hdr
 * @frames_size: the most bytes that .eh_frame can have, or 0 if not known
 * @sframe_size: the size of its SFrame section, or 0
 * @sframe: where that is
 * @cached_cie: the CIE that was last used
 */
struct eh_table {
	u64 hdr;
	u32 count;
	u8 first;
	u8 encoding;
	u8 failed;
	s32 frames;
	u32 frames_size;
	u32 sframe_size;
	u64 sframe;
	struct eh_cached_cie cached_cie;
};

/**
 * struct eh_object - some code, and what is known about its tables
 * @image: where they are mapped
 * @table: how to search them
 */
struct eh_object {
	struct eh_image image;
	struct eh_table table;
};

/**
 * struct eh_bisection - a search of .eh_frame_hdr
 * @wanted: the address, from the header
 * @low: the entries before this start at or before @wanted
 * @high: those from here on start after it
 * @found: the start of the entry before @low
 */
struct eh_bisection {
	s64 wanted;
	u32 low;
	u32 high;
	s64 found;
};

/**
 * struct eh_guide - what spares each miss in a file most of its lookups in the page cache
 * @cie: a CIE that many of the FDEs share
 * @has_starts: the search table is large enough to need @starts
 * @starts: the fields that any search reads first. After field n, it reads 2n or 2n + 1
 */
struct eh_guide {
	struct eh_cached_cie cie;
	bool has_starts;
	s32 starts[1 << EH_GUIDE_LEVELS];
};

/**
 * struct eh_store - what the cache keeps for the sources, with the rows of a file
 * @find_checkpoint: get checkpoint @n of the FDE at @fde, and return whether there is one
 * @keep_checkpoint: keep it, if there is room. It has the form of a row
 * @descend: eh_guide_descend(), if the file has a guide yet
 * @search_index: eh_index_search(); or EH_UNREADABLE if the file has no index yet
 */
struct eh_store {
	bool (*find_checkpoint)(struct eh_source *src, u64 fde, unsigned int n, struct eh_row *row);
	void (*keep_checkpoint)(struct eh_source *src, u64 fde, unsigned int n,
				const struct eh_row *row);
	void (*descend)(struct eh_source *src, struct eh_bisection *search);
	enum eh_reason (*search_index)(struct eh_source *src, u64 pc, u64 *fde);
};

/**
 * struct eh_source - all that a source may use
 * @abi: the task's ABI
 * @reader: the reader
 * @object: the object that holds the address
 * @store: set only while @object is a cached file, or has an @original
 * @original: the id of the cached file that @object is an edited copy of, or 0. Only its
 *            index is used, and only to suggest an FDE
 * @bias: what loading has added to that file's addresses
 * @index: this walk's own index, of the last object that needed one; or NULL
 * @machine: room for the interpreter, which an NMI's stack does not have
 * @search: the same for the analysis of code
 * @find_known: if set, gets the row that analysis has already made for an address, if any
 * @resumable: if set, analysis works in this and not in @search, until the budget runs out
 * @methods: a bit for each &enum eh_method that may be used
 * @has_chain: frame records can stand in for the row, so analysis gets less of the budget
 * @has_backlog: a paused reading is waiting for the rest, which has the same effect
 * @trusts_records: analysis may stop at a call, with a row of EH_UNREAD
 * @jumps_away: analysis sets this if a path has left its function without undoing a frame
 */
struct eh_source {
	const struct eh_abi *abi;
	struct eh_reader *reader;
	struct eh_object *object;
	const struct eh_store *store;
	u64 original;
	u64 bias;
	struct eh_index *index;
	struct eh_cfi_machine *machine;
	struct eh_search *search;
	bool (*find_known)(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);
	struct eh_reading *resumable;
	u8 methods;
	bool has_chain;
	bool has_backlog;
	bool trusts_records;
	bool jumps_away;
};

static inline bool eh_may_analyse(const struct eh_source *src)
{
	return IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) && src->methods & BIT(EH_BY_ANALYSIS);
}

/*
 * Fill in @src->object, whose &eh_image.text is set. Any failure is kept in its table.
 * With a @layout, the object is the whole of that mapping's file.
 */
void eh_source_open(struct eh_source *src, struct eh_layout *layout);

/**
 * eh_source_row() - ask the sources for a row, in their order
 * @src: the frame's object
 * @ip: the frame's address
 * @exact: the frame was interrupted there, so @ip is not a return address
 * @methods: a bit for each &enum eh_method whose sources are to be asked
 * @row: the result. If none has one it is of kind EH_ROW_NONE, with the reason and the
 *       method of the first that failed; or with EH_NO_TABLE and the last of @methods
 */
void eh_source_row(struct eh_source *src, u64 ip, bool exact, unsigned int methods,
		   struct eh_row *row);

/**
 * eh_table_row() - make the row for a frame from .eh_frame
 * @src: the frame's object
 * @ip: the frame's address
 * @exact: the frame was interrupted there, so @ip is not a return address
 * @row: the result
 *
 * Return: EH_OK, EH_NO_TABLE if no FDE covers @ip, or what went wrong.
 */
enum eh_reason eh_table_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);

/* Keep the checkpoints of the whole FDE that covers @pc, for as long as there is room. */
void eh_checkpoints_build(struct eh_source *src, u64 pc);

/* Fill in @guide for @src's object. Returns false if a read has failed. */
bool eh_guide_build(struct eh_source *src, struct eh_guide *guide);

/* Take the first steps of @search, just as they would be taken in the table itself. */
void eh_guide_descend(const struct eh_guide *guide, struct eh_bisection *search);

/* eh_table_row(), from the table that the process has registered for @ip. */
enum eh_reason eh_registered_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);

/* Correct @row, which .eh_frame gave for @ip, or fail, if the code shows it to be wrong. */
enum eh_reason eh_check_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);

/* A part of that, for an interrupted address in a row that begins at @start. */
enum eh_reason eh_update_late_row(struct eh_source *src, u64 ip, u64 start, struct eh_row *row);

/* Replace those of @row's expressions that come to a rule of EH_RULE_BASED. */
void eh_fold_expressions(struct eh_source *src, struct eh_row *row);

/* A frame record does not say where its function has saved any other register. */
static inline u64 eh_lost_by_record(const struct eh_abi *abi)
{
	if (abi->record_floats)
		return ~BIT_ULL(EH_REG_EXTRA);
	return ~BIT_ULL(EH_REG_EXTRA) & ~BIT_ULL(abi->sp);
}

/* Make the row of a frame that has a frame record, @offset above where it should be. */
static inline void eh_frame_record_row(const struct eh_abi *abi, int offset, struct eh_row *row)
{
	eh_row_init(row, EH_ROW_GUESS, eh_usual_ra(abi), abi->fp, abi->record_end + offset);
	eh_set_rule(row, row->head.ra, EH_RULE_OFFSET, -abi->word_size);
	eh_set_rule(row, abi->fp, EH_RULE_OFFSET, -2 * abi->word_size);
	row->lost = eh_lost_by_record(abi);
}

/* Make the row of a function that has pushed @pushed bytes since it was called. */
static inline void eh_entry_row(const struct eh_abi *abi, int pushed, struct eh_row *row)
{
	eh_row_init(row, EH_ROW_GUESS, eh_usual_ra(abi), abi->sp, pushed - abi->cfa_to_sp);
	if (abi->lr == EH_REG_NONE) {
		row->head.cfa_offset += abi->word_size;
		eh_set_rule(row, abi->ip, EH_RULE_OFFSET, abi->cfa_to_sp - abi->word_size);
	}
}

#endif /* _EH_FRAME_SOURCE_H */
