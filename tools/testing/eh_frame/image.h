/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing ELF files with made-to-order tables.
 *
 * A file has three segments: headers; .eh_frame_hdr and .eh_frame; and text.
 * Text comes last, so that unsigned relative encodings can reach it.
 */
#ifndef EH_FRAME_IMAGE_H
#define EH_FRAME_IMAGE_H

#include <linux/unwind_eh_frame_arch.h>

/* Instructions, or an expression. */
struct code {
	const u8 *bytes;
	size_t size;
};

#define CODE(...)	((struct code){ (const u8 []){ __VA_ARGS__ }, COUNT_ARGS(__VA_ARGS__) })
#define NO_CODE		((struct code){})
/* An expression as an operand: its length, then its bytes. */
#define BLOCK(...)	COUNT_ARGS(__VA_ARGS__), __VA_ARGS__

enum image_kind {
	WITH_TABLE,
	WITHOUT_TABLE,		/* .eh_frame_hdr only points at .eh_frame */
	WITHOUT_HEADER,		/* as from "gcc -static" */
};

/* A CIE. cie_default() gives the usual one. */
struct cie {
	u8 version;
	const char *augmentation;
	u64 code_align;
	s64 data_align;
	u64 ra;
	u8 encoding;
	u8 personality_encoding;
	bool wide;		/* it and its FDEs have 64-bit lengths */
	struct code insns;
	size_t padding;
};

struct image_entry {
	u64 start;
	u64 fde;
};

struct image {
	/* Set before image_begin(); zero is a small default. */
	const struct eh_abi *abi;
	enum image_kind kind;
	u64 base;
	size_t max_fdes;
	size_t frames_size;
	size_t text_size;
	unsigned int phnum;
	unsigned int shnum;

	/* May be changed before image_end(). */
	u8 table_encoding;
	u64 data_base;		/* for textrel and datarel in records */
	struct image_entry *entries;
	size_t nr_entries;

	u8 *file;
	size_t size;
	/* Addresses as linked: of three sections, and of the next byte to write. */
	u64 hdr, frames, text, at;
	/* The last CIE, which new FDEs use; and the record that is being written. */
	struct cie cie;
	u64 cie_addr, record;
};

extern const struct eh_abi *const all_abis[3];
const char *abi_name(const struct eh_abi *abi);

/* The state at a function's first instruction; the data alignment is minus a word. */
struct cie cie_default(const struct eh_abi *abi);

void image_begin(struct image *img);
void image_end(struct image *img);
void image_free(struct image *img);

/* Where the file holds the byte that is linked at @addr. */
u8 *image_byte(const struct image *img, u64 addr);

/* These write at @img->at. */
void image_put(struct image *img, u64 val, unsigned int size);
void image_leb(struct image *img, u64 val, bool is_signed);
void image_code(struct image *img, struct code code);
void image_pointer(struct image *img, u8 encoding, u64 addr);
void image_cie(struct image *img, struct cie cie);

/* An FDE for @size bytes at @offset in the text; instructions go between these. */
void image_fde_begin(struct image *img, u64 offset, u64 size);
void image_fde_end(struct image *img);

/* Both at once. Returns the FDE's address. */
u64 image_fde(struct image *img, u64 offset, u64 size, struct code insns);

#endif /* EH_FRAME_IMAGE_H */
