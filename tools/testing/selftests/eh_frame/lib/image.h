/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tests' ELF writer: files with made-to-order tables, for any little-endian
 * ABI. The host's tests in tools/testing/eh_frame use it too.
 *
 * It shares no code or header with the unwinder, so that a mistake in one
 * cannot hide the same mistake in the other.
 */
#ifndef EH_FRAME_LIB_IMAGE_H
#define EH_FRAME_LIB_IMAGE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

/* Instructions, or an expression. */
struct code {
	const __u8 *bytes;
	size_t size;
};

#define NR_BYTES(...)	sizeof((const __u8 []){ __VA_ARGS__ })
#define CODE(...)	((struct code){ (const __u8 []){ __VA_ARGS__ }, NR_BYTES(__VA_ARGS__) })
#define NO_CODE		((struct code){})
/* An expression as an operand: its length, then its bytes. */
#define BLOCK(...)	NR_BYTES(__VA_ARGS__), __VA_ARGS__

/* All that the writer needs to know of an ABI. */
struct image_abi {
	__u16 machine;
	unsigned int word_size;
	unsigned int page_size;
	/* The return column and the instructions of the default CIE. */
	unsigned int ra;
	struct code insns;
};

enum image_kind {
	WITH_TABLE,
	WITHOUT_TABLE,		/* .eh_frame_hdr only points at .eh_frame */
	WITHOUT_HEADER,		/* as from "gcc -static" */
};

/* A CIE. image_default_cie() gives the usual one. */
struct cie {
	__u8 version;
	const char *augmentation;
	__u8 address_size;	/* these two are written from version 4 on */
	__u8 segment_size;
	__u64 code_align;
	__s64 data_align;
	__u64 ra;
	__u8 encoding;
	__u8 personality_encoding;
	bool wide;		/* it and its FDEs have 64-bit lengths */
	bool wide_id;		/* and 64-bit ids, as in .debug_frame but against the LSB */
	struct code insns;
	size_t padding;
};

struct image_entry {
	__u64 start;
	__u64 fde;
};

/*
 * A file starts with its ELF and program headers, and ends with its section
 * headers. Between them, with each "|" at a page boundary, it holds either
 *
 *	| .eh_frame_hdr .eh_frame | .text |
 *
 * so that unsigned relative encodings can reach the text, or with @text_first
 *
 *	| .text | .eh_frame | .eh_frame_hdr |
 *
 * so that a test can unmap or evict each part alone.
 */
struct image {
	/* Set before image_begin(); zero is a small default. */
	const struct image_abi *abi;
	enum image_kind kind;
	bool text_first;
	bool shared;		/* ET_DYN, and linked at zero by default */
	__u64 base;
	size_t gap;		/* unused bytes after the program headers */
	size_t max_fdes;
	size_t spare_entries;	/* zeroes at the end of the search table, with @text_first */
	size_t frames_size;
	size_t text_size;
	unsigned int phnum;	/* spare headers are empty, and come first */
	unsigned int shnum;

	/* May be changed before image_end(). */
	__u8 table_encoding;
	__u64 data_base;		/* for textrel and datarel in records */
	__u64 sframe, sframe_end;	/* a PT_GNU_SFRAME, which takes a spare header */
	struct image_entry *entries;
	size_t nr_entries;

	__u8 *file;
	size_t size;
	/* Addresses as linked: of three sections, and of the next byte to write. */
	__u64 hdr, frames, text, at;
	/* From image_end(): where two sections end, and where the last segment does. */
	__u64 hdr_end, frames_end, end;
	/* The last CIE, which new FDEs use; and the record that is being written. */
	struct cie cie;
	__u64 cie_addr, record;
};

#define MAX_LEB128_SIZE 10

/* Returns how many bytes it took. */
size_t encode_leb128(__u8 bytes[MAX_LEB128_SIZE], __u64 val, bool is_signed);

/* Version 1 with "zR", as gcc writes it. The data alignment is minus a word. */
struct cie image_default_cie(const struct image_abi *abi);

void image_begin(struct image *img);
void image_end(struct image *img);
void image_free(struct image *img);

/* Where the file holds the byte that is linked at @addr. */
__u8 *image_byte(const struct image *img, __u64 addr);

/* These write at @img->at. */
void image_put(struct image *img, __u64 val, unsigned int size);
void image_leb(struct image *img, __u64 val, bool is_signed);
void image_code(struct image *img, struct code code);
void image_pointer(struct image *img, __u8 encoding, __u64 addr);
void image_cie(struct image *img, struct cie cie);

/* An FDE for @size bytes at @offset in the text; instructions go between these. */
void image_fde_begin(struct image *img, __u64 offset, __u64 size);
void image_fde_end(struct image *img);

/* Both at once. Returns the FDE's address. */
__u64 image_fde(struct image *img, __u64 offset, __u64 size, struct code insns);

#endif /* EH_FRAME_LIB_IMAGE_H */
