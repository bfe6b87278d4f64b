/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_RECORD_H
#define _EH_FRAME_RECORD_H

#include "cursor.h"

/**
 * struct eh_cie - what a group of FDEs have in common
 * @addr: where it is, or 0 if this holds none
 * @code_align: what advances are multiplied by
 * @data_align: what offsets are multiplied by
 * @ra: the tracked register that holds the return address, or EH_REG_NONE
 * @encoding: how its FDEs encode addresses
 * @has_data: its FDEs have augmentation data
 * @signal: its FDEs describe signal frames
 * @digested: it came from the object's digest, and @insns is not set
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
	bool digested;
	struct eh_cursor insns;
};

/**
 * struct eh_fde - the description of one function
 * @addr: where it is
 * @next: where the record after it is
 * @bases: for DW_CFA_set_loc; @bases.func is the first address it covers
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
 * @walk: the walk
 * @addr: where the FDE is
 * @func: the start of its function according to a table, or 0
 * @fde: the result. @fde->cie is reused if it is the right one, so
 *       @fde->cie.addr must be set. @fde->next is 0 if the record's length
 *       could not be read or is the terminator, and is set even on error
 *
 * Return: 0, -EINVAL if that is not a valid FDE, -E2BIG, or an error from
 * eh_read().
 */
int eh_fde_read(struct eh_walk *walk, u64 addr, u64 func, struct eh_fde *fde);

static inline bool eh_fde_covers(const struct eh_fde *fde, u64 pc)
{
	return pc >= fde->bases.func && pc - fde->bases.func < fde->size;
}

#endif /* _EH_FRAME_RECORD_H */
