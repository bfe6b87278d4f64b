/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The entries of .eh_frame: CIEs and FDEs.
 */
#ifndef _EH_FRAME_FDE_H
#define _EH_FRAME_FDE_H

#include "encoding.h"
#include "source.h"

/**
 * struct eh_cie - what a group of FDEs have in common
 * @addr: where it is, or 0 if this holds none
 * @code_align: what advances in the code are multiplied by
 * @data_align: what offsets from the CFA are multiplied by
 * @ra: the tracked register that holds the return address, or EH_REG_NONE
 * @encoding: how its FDEs encode addresses
 * @has_data: its FDEs have augmentation data
 * @signal: its FDEs describe signal frames
 * @is_cached_cie: it came from &eh_table.cached_cie, and @insns is not set
 * @insns: at its initial instructions
 */
struct eh_cie {
	u64 addr;
	u64 code_align;
	s64 data_align;
	u8 ra;
	u8 encoding;
	bool has_data;
	bool signal;
	bool is_cached_cie;
	struct eh_cursor insns;
};

/**
 * struct eh_fde - the description of one function
 * @addr: where it is
 * @next: where the entry after it is, or 0 if that is not known. This is set
 *        even for an entry that is not a valid FDE
 * @bases: for its pointers; @bases.func is the first address that it covers
 * @size: how many bytes of code it covers
 * @insns: at its instructions
 * @cie: its CIE
 */
struct eh_fde {
	u64 addr;
	u64 next;
	struct eh_bases bases;
	u64 size;
	struct eh_cursor insns;
	struct eh_cie cie;
};

/**
 * eh_fde_read() - parse an FDE and its CIE, up to their instructions
 * @src: the object
 * @addr: where the FDE is
 * @func: the start of its function according to the search table, or 0
 * @fde: the result. Its CIE is kept if that is the right one, so
 *       @fde->cie.addr must be set
 *
 * Return: EH_OK, or what went wrong.
 */
enum eh_reason eh_fde_read(struct eh_source *src, u64 addr, u64 func, struct eh_fde *fde);

static inline bool eh_fde_covers(const struct eh_fde *fde, u64 pc)
{
	return pc >= fde->bases.func && pc - fde->bases.func < fde->size;
}

/* Run @fde, which covers @pc, to make the row for @pc. Its cursors are used up. */
enum eh_reason eh_cfi_run(struct eh_source *src, struct eh_fde *fde, u64 pc, struct eh_row *row);

#endif /* _EH_FRAME_FDE_H */
