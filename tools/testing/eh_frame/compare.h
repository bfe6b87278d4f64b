/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unwinder's rows against libdw's.
 */
#ifndef EH_FRAME_COMPARE_H
#define EH_FRAME_COMPARE_H

#include <elfutils/libdw.h>

#include "walk.h"

/**
 * struct tally - what a comparison found
 * @files: ELF files with an .eh_frame
 * @indexed: those that have no search table
 * @fdes: FDEs that cover some code
 * @rows: rows compared
 * @gaps: bytes of code for which neither finds an FDE
 * @after_expr: rows that libdw refuses: they change half of a CFA expression
 * @resumed: lookups that went on in a new walk, as indexing used up a budget
 * @differences: anything else
 */
struct tally {
	unsigned long files;
	unsigned long indexed;
	unsigned long fdes;
	unsigned long rows;
	unsigned long gaps;
	unsigned long after_expr;
	unsigned long resumed;
	unsigned long differences;
};

/**
 * struct pair - one row, twice
 * @abi: its ABI
 * @row: the unwinder's
 * @frame: libdw's
 * @walk: a walk whose current object holds the row's expressions
 */
struct pair {
	const struct eh_abi *abi;
	const struct eh_row *row;
	Dwarf_Frame *frame;
	struct eh_walk *walk;
};

/* Map a stack for expressions to read, and point @regs into it. */
void map_sample_stack(const struct eh_abi *abi, struct eh_regs *regs);

/* Each returns NULL, or what differs. */
const char *compare_rules(const struct pair *pair, struct tally *tally);
const char *compare_packed(const struct pair *pair, const struct eh_packed_row *packed);

/* Compare every row of an ELF file, and add to the tally for its ABI in all_abis[]. */
void compare_file(const char *name, u8 *file, size_t size, struct tally tallies[]);

/* Compare forms that real binaries lack, as TAP. Returns how many failed. */
int compare_forms(void);

/* Print one TAP result, and return 1 if it is a failure. */
int report(bool passed, const char *format, ...) ATTRIBUTE(format(printf, 2, 3));

#endif /* EH_FRAME_COMPARE_H */
