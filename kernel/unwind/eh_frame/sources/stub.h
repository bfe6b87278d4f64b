/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows for code that is recognised by its instructions.
 */
#ifndef _EH_FRAME_STUB_H
#define _EH_FRAME_STUB_H

#include <linux/unwind_eh_frame_stubs.h>

#include "source.h"

/* These two are as eh_table_row(). The first comes ahead of the tables, and the second after. */
enum eh_reason eh_stub_override(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);
enum eh_reason eh_stub_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row);

/* Read eight bytes of the code at @addr. Those outside its mapping read as zero. */
enum eh_reason eh_stub_read(struct eh_source *src, u64 addr, u64 *code);

/* Is a retpoline's trap just before @addr? */
bool eh_stub_follows_trap(struct eh_source *src, u64 addr);

/* Do these eight bytes end with a call? */
bool eh_ends_with_call(const struct eh_abi *abi, u64 code);

/*
 * These two are for ABIs with a link register. This finds where an instruction begins at or just
 * before @addr, given that one does at @start.
 */
u64 eh_stub_insn_start(struct eh_source *src, u64 start, u64 addr);

/* Is there a call from the instruction at @addr up to @end? */
bool eh_stub_has_call(struct eh_source *src, u64 addr, u64 end);

/**
 * eh_check_call() - see if an address comes straight after a call instruction
 * @src: for its ABI and reader
 * @map: the mapping that holds @ip
 * @ip: the address
 *
 * Return: EH_OK, EH_NOT_CODE if it does not, or why there is no telling.
 */
enum eh_reason eh_check_call(struct eh_source *src, const struct eh_mapping *map, u64 ip);

#endif /* _EH_FRAME_STUB_H */
