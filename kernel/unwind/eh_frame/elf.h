/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ELF headers of the task's own class, as seen in its memory.
 */
#ifndef _EH_FRAME_ELF_H
#define _EH_FRAME_ELF_H

#include "walk.h"

/**
 * struct eh_elf - a loaded ELF object
 * @header: the mapping that starts with its ELF header
 * @bias: what loading added to its addresses
 * @eh_frame_hdr: where PT_GNU_EH_FRAME is in memory, or 0
 * @phdrs: where its program headers are in memory
 * @shoff: e_shoff
 * @phnum: e_phnum
 * @shnum: e_shnum, or 0 if its section headers have the wrong size
 * @shstrndx: e_shstrndx
 */
struct eh_elf {
	struct eh_mapping header;
	u64 bias;
	u64 eh_frame_hdr;
	u64 phdrs;
	u64 shoff;
	u16 phnum;
	u16 shnum;
	u16 shstrndx;
};

/**
 * eh_elf_open() - see if a mapping starts the object that the current one is in
 * @walk: the walk
 * @elf: @elf->header is the candidate; the rest is filled in
 *
 * Return: 0; -ENOENT or -EINVAL if it does not; -E2BIG; or an error from
 * eh_read().
 */
int eh_elf_open(struct eh_walk *walk, struct eh_elf *elf);

/**
 * eh_elf_bytes_after() - how much of a segment is left at an address
 * @walk: the walk
 * @elf: the object
 * @addr: the address
 * @size: the result
 *
 * Return: 0, -ENOENT if no segment holds @addr, or an error from eh_read().
 */
int eh_elf_bytes_after(struct eh_walk *walk, const struct eh_elf *elf, u64 addr, u64 *size);

/**
 * eh_elf_find_section() - find .eh_frame through the file's section headers
 * @walk: the walk
 * @elf: the object
 * @addr: where the section is in memory
 * @size: its size
 *
 * Return: 0, -ENOENT if there is none, -E2BIG, or a failure that may pass.
 */
int eh_elf_find_section(struct eh_walk *walk, const struct eh_elf *elf, u64 *addr, u64 *size);

#endif /* _EH_FRAME_ELF_H */
