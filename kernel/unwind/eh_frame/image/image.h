/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which ELF object some code belongs to, and where that keeps its unwind tables.
 */
#ifndef _EH_FRAME_IMAGE_H
#define _EH_FRAME_IMAGE_H

#include <linux/unwind_eh_frame_arch.h>

#include "../memory/reader.h"

/**
 * struct eh_image - one executable mapping, as a part of an ELF object
 * @text: the mapping
 * @tables: the object's other mappings. They are of another file than @text if
 *          the program has copied its code, as to huge pages
 * @has_header: an ELF header for @text was found
 * @entry: the object's entry point, or 0
 */
struct eh_image {
	struct eh_mapping text;
	struct eh_region tables;
	bool has_header;
	u64 entry;
};

/**
 * struct eh_elf - an object's headers, while it is being opened
 * @abi: the task's ABI, which the object must be for
 * @reader: the reader
 * @image: the code that the object should hold
 * @layout: set only for a file that is read with no process. It gets the segments, and
 *          all addresses are then as they were linked
 * @header: the mapping that starts with the ELF header
 * @file: the object's file, for headers that are not mapped
 * @bias: what loading added to the object's addresses
 * @end: where its last segment ends in memory
 * @eh_frame_hdr: where PT_GNU_EH_FRAME is in memory, or 0
 * @sframe: the address of PT_GNU_SFRAME, as it was linked
 * @sframe_size: its size, or 0
 * @entry: e_entry
 * @phoff: e_phoff
 * @phnum: e_phnum
 * @shoff: e_shoff
 * @shnum: e_shnum, or 0 if its section headers have the wrong size
 * @shstrndx: e_shstrndx
 */
struct eh_elf {
	const struct eh_abi *abi;
	struct eh_reader *reader;
	struct eh_image *image;
	struct eh_layout *layout;
	struct eh_mapping header;
	struct eh_region file;
	u64 bias;
	u64 end;
	u64 eh_frame_hdr;
	u64 sframe;
	u64 sframe_size;
	u64 entry;
	u64 phoff;
	u16 phnum;
	u64 shoff;
	u16 shnum;
	u16 shstrndx;
};

/*
 * These return EH_NO_TABLE if what they look for is not there, EH_LIMIT, or a
 * reason that may pass.
 */

/* Find the headers for @elf->image->text. The caller sets the first four members. */
enum eh_reason eh_image_open(struct eh_elf *elf);

/* Does @elf->header start the object? If so, fill in the rest of @elf. */
enum eh_reason eh_elf_open(struct eh_elf *elf);

/* How much of the segment that holds @addr lies at and after it? */
enum eh_reason eh_elf_bytes_after(struct eh_elf *elf, u64 addr, u64 *size);

/* Find .eh_frame in memory, by the file's section headers. */
enum eh_reason eh_elf_find_section(struct eh_elf *elf, u64 *addr, u64 *size);

#endif /* _EH_FRAME_IMAGE_H */
