/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unwinder's rows and steps against libdw's rows.
 */
#ifndef EH_FRAME_COMPARE_H
#define EH_FRAME_COMPARE_H

#include <elfutils/libdw.h>

#include "walk/walk.h"

/* How a row from another source compares with that from .eh_frame. */
/* UNSURE is a wrong row that says so: the walk takes it only on the word of the caller's call. */
enum verdict { RIGHT, WRONG, UNSURE, UNANSWERED, UNDECIDED, NO_VERDICT };

/**
 * struct tally - what a comparison found
 * @files: ELF files with an .eh_frame
 * @indexed: those that have no search table
 * @fdes: FDEs that cover some code
 * @rows: rows compared
 * @steps: rows by which a general step was taken
 * @fast_steps: rows by which the fast loop took one too
 * @gaps: bytes of code for which neither finds an FDE
 * @after_expr: rows that libdw refuses: they change half of a CFA expression
 * @linked: rows that a sample got from the cached file
 * @differences: anything else
 * @wrong_lengths: x86 instructions whose length is not what Linux's decoder gives
 * @verdicts: those on another source, at return addresses and then at any instruction
 */
struct tally {
	unsigned long files;
	unsigned long indexed;
	unsigned long fdes;
	unsigned long rows;
	unsigned long steps;
	unsigned long fast_steps;
	unsigned long gaps;
	unsigned long after_expr;
	unsigned long linked;
	unsigned long differences;
	unsigned long wrong_lengths;
	unsigned long verdicts[2][NO_VERDICT + 1];
};

/**
 * struct pair - one row, twice
 * @abi: its ABI
 * @row: the unwinder's, not packed
 * @frame: libdw's
 * @walk: a walk at the row's address, whose current object holds its expressions
 * @tally: where to count it
 */
struct pair {
	const struct eh_abi *abi;
	const struct eh_row *row;
	Dwarf_Frame *frame;
	struct eh_walk *walk;
	struct tally *tally;
};

/* Map a stack for rules to read, and point @regs into it. */
void map_sample_stack(const struct eh_abi *abi, struct eh_regs *regs);

/* The bytes of that stack at @addr, or NULL. */
u8 *sample_stack_at(u64 addr);

/* The unwinder's number for a DWARF register, or EH_REG_NONE. */
unsigned int tracked(const struct eh_abi *abi, u64 dwarf);

/* Evaluate an expression as libdw decodes it, with none of the unwinder's code. */
enum eh_reason evaluate(const struct eh_abi *abi, const struct eh_frame *frame, u64 cfa,
			const Dwarf_Op *op, size_t count, u64 *result);

/* The e_machine under which libdw is shown files of @abi. */
u16 libdw_machine(const struct eh_abi *abi);

/* Each returns NULL, or what differs. The last two rely on the first having passed. */
const char *compare_rules(const struct pair *pair);
const char *compare_packed(const struct pair *pair, const struct eh_row *packed);
const char *compare_steps(const struct pair *pair);

/* Print the SFrame row that starts at @ip, if one does. */
void print_sframe_row(struct eh_source *src, u64 ip, u64 bias);

/* Ask the judged method about @ip, in @src->object, and compare its row with that of @cfi. */
enum verdict judge_source(struct eh_source *src, Dwarf_CFI *cfi, u64 ip, u64 bias, bool exact);

/* Any but .eh_frame is judged at one instruction in so many, and not row by row. */
extern enum eh_method judged_method;
extern unsigned int judge_one_in;

/*
 * Compare every row of an ELF file, and add to the tally for its ABI in
 * all_abis[]. libdw reads @copy, whose headers get edited.
 */
void compare_file(const char *name, u8 *file, u8 *copy, size_t size, struct tally tallies[]);

/* Compare forms that real binaries lack, and report each as a test. */
void compare_forms(void (*report)(bool passed, const char *abi, const char *what));

#endif /* EH_FRAME_COMPARE_H */
