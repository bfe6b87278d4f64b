// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <elf.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "image.h"

/* Pointer encodings, from the LSB: a format, a base, and a flag. */
enum {
	PE_ULEB128 = 0x01, PE_UDATA4 = 0x03, PE_SIGNED = 0x08, PE_SDATA4 = 0x0b,
	PE_PCREL = 0x10, PE_TEXTREL = 0x20, PE_DATAREL = 0x30, PE_ALIGNED = 0x50,
	PE_INDIRECT = 0x80, PE_OMIT = 0xff,
};

#define NR_SECTIONS	5

static const char section_names[] = "\0.shstrtab\0.text\0.eh_frame_hdr\0.eh_frame";

struct cie image_default_cie(const struct image_abi *abi)
{
	return (struct cie){
		.version = 1,
		.augmentation = "zR",
		.address_size = abi->word_size,
		.code_align = 1,
		.data_align = -(int)abi->word_size,
		.ra = abi->ra,
		.encoding = PE_PCREL | PE_SDATA4,
		.insns = abi->insns,
	};
}

__u8 *image_byte(const struct image *img, __u64 addr)
{
	assert(addr - img->base < img->size);
	return img->file + (addr - img->base);
}

void image_put(struct image *img, __u64 val, unsigned int size)
{
	for (; size; size--, val >>= 8)
		*image_byte(img, img->at++) = val;
}

static void put_word(struct image *img, __u64 val)
{
	image_put(img, val, img->abi->word_size);
}

size_t encode_leb128(__u8 bytes[MAX_LEB128_SIZE], __u64 val, bool is_signed)
{
	size_t size = 0;
	bool more;

	do {
		__u8 low = val & 0x7f;

		val = is_signed ? (__u64)((__s64)val >> 7) : val >> 7;
		more = val != (is_signed && low & 0x40 ? UINT64_MAX : 0);
		bytes[size++] = low | more << 7;
	} while (more);
	return size;
}

void image_leb(struct image *img, __u64 val, bool is_signed)
{
	__u8 bytes[MAX_LEB128_SIZE];

	image_code(img, (struct code){ bytes, encode_leb128(bytes, val, is_signed) });
}

void image_code(struct image *img, struct code code)
{
	size_t i;

	for (i = 0; i < code.size; i++)
		image_put(img, code.bytes[i], 1);
}

static void put_number(struct image *img, __u8 encoding, __u64 val)
{
	unsigned int format = encoding & 7;

	if (format == PE_ULEB128)
		image_leb(img, val, encoding & PE_SIGNED);
	else
		image_put(img, val, format ? 1 << (format - 1) : img->abi->word_size);
}

void image_pointer(struct image *img, __u8 encoding, __u64 addr)
{
	if (encoding & PE_INDIRECT) {
		/* The pointers grow down from the end of the tables' segment. */
		__u64 at = img->at, slot = img->text - 8, unused = 0;

		assert(!img->text_first);
		while (memcmp(image_byte(img, slot), &unused, sizeof(unused)))
			slot -= 8;
		img->at = slot;
		put_word(img, addr);
		img->at = at;
		addr = slot;
	}

	switch (encoding & 0x70) {
	case PE_PCREL:
		addr -= img->at;
		break;
	case PE_TEXTREL:
	case PE_DATAREL:
		addr -= img->data_base;
		break;
	case PE_ALIGNED:
		img->at = roundup(img->at, img->abi->word_size);
	}
	put_number(img, encoding, addr);
}

static void begin_record(struct image *img)
{
	img->record = img->at;
	image_put(img, UINT32_MAX, 4);
	img->at += img->cie.wide ? 8 : 0;
}

void image_fde_end(struct image *img)
{
	unsigned int size = img->cie.wide ? 8 : 4;
	__u64 end = img->at;

	img->at = img->record + (img->cie.wide ? 4 : 0);
	image_put(img, end - img->at - size, size);
	img->at = end;
}

static void put_augmentation(struct image *img, const struct cie *cie)
{
	__u64 size_at = img->at++;
	const char *letter;

	for (letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			image_put(img, cie->encoding, 1);
		if (*letter == 'L')
			image_put(img, PE_UDATA4, 1);
		if (*letter == 'P')
			image_put(img, cie->personality_encoding, 1);
		if (*letter == 'P' && cie->personality_encoding != PE_OMIT)
			image_pointer(img, cie->personality_encoding, img->text);
	}
	*image_byte(img, size_at) = img->at - size_at - 1;
}

void image_cie(struct image *img, struct cie cie)
{
	img->cie = cie;
	img->cie_addr = img->at;
	begin_record(img);
	image_put(img, 0, cie.wide_id ? 8 : 4);
	image_put(img, cie.version, 1);
	image_code(img, (struct code){ (__u8 *)cie.augmentation, strlen(cie.augmentation) + 1 });
	if (cie.version >= 4)
		image_code(img, CODE(cie.address_size, cie.segment_size));
	image_leb(img, cie.code_align, false);
	image_leb(img, cie.data_align, true);
	if (cie.version == 1)
		image_put(img, cie.ra, 1);
	else
		image_leb(img, cie.ra, false);
	if (cie.augmentation[0] == 'z')
		put_augmentation(img, &cie);
	image_code(img, cie.insns);
	img->at += cie.padding;
	image_fde_end(img);
}

void image_fde_begin(struct image *img, __u64 offset, __u64 size)
{
	const struct cie *cie = &img->cie;

	if (!img->cie_addr)
		image_cie(img, image_default_cie(img->abi));
	assert(img->nr_entries < img->max_fdes);
	img->entries[img->nr_entries++] = (struct image_entry){ img->text + offset, img->at };

	begin_record(img);
	image_put(img, img->at - img->cie_addr, cie->wide_id ? 8 : 4);
	image_pointer(img, cie->encoding, img->text + offset);
	put_number(img, cie->encoding, size);
	/* An LSDA pointer that does harm if it is run as instructions. */
	if (strchr(cie->augmentation, 'L'))
		image_code(img, CODE(BLOCK(0x3f, 0x3f, 0x3f, 0x3f)));
	else if (cie->augmentation[0] == 'z')
		image_put(img, 0, 1);
}

__u64 image_fde(struct image *img, __u64 offset, __u64 size, struct code insns)
{
	image_fde_begin(img, offset, size);
	image_code(img, insns);
	image_fde_end(img);
	return img->record;
}

static __u64 page_align(const struct image *img, __u64 addr)
{
	return roundup(addr, img->abi->page_size);
}

/* With the text first, it shares a segment with the headers. */
static unsigned int nr_segments(const struct image *img)
{
	return img->text_first ? 3 : 4;
}

void image_begin(struct image *img)
{
	size_t hdr_size, phentsize;
	__u64 first, end;

	img->base = img->base ?: img->shared ? 0 : 0x400000;
	img->max_fdes = img->max_fdes ?: 32;
	img->frames_size = img->frames_size ?: 32 * img->max_fdes;
	img->text_size = page_align(img, img->text_size ?: 1);
	img->phnum = MAX(img->phnum, nr_segments(img));
	img->shnum = MAX(img->shnum, NR_SECTIONS);
	img->table_encoding = PE_DATAREL | PE_SDATA4;

	phentsize = img->abi->word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	first = page_align(img, img->base + sizeof(Elf64_Ehdr) + img->phnum * phentsize + img->gap);
	hdr_size = 16 * (1 + img->max_fdes) + 8 * img->spare_entries;
	if (img->text_first) {
		img->text = first;
		img->frames = img->text + img->text_size;
		img->hdr = page_align(img, img->frames + img->frames_size);
		end = page_align(img, img->hdr + hdr_size);
	} else {
		img->hdr = first;
		img->frames = img->hdr + hdr_size;
		img->text = page_align(img, img->frames + img->frames_size);
		end = img->text + img->text_size;
	}
	img->size = end - img->base + 64 * (1 + img->shnum);
	img->at = img->frames;
	img->file = calloc(img->size, 1);
	img->entries = calloc(img->max_fdes, sizeof(*img->entries));
	assert(img->file && img->entries);
}

static int compare_entries(const void *a, const void *b)
{
	const struct image_entry *x = a, *y = b;

	if (x->start != y->start)
		return (__s64)(x->start - y->start) < 0 ? -1 : 1;
	return (x->fde > y->fde) - (x->fde < y->fde);
}

static void put_table(struct image *img)
{
	bool listed = img->kind == WITH_TABLE;
	size_t i;

	img->at = img->hdr;
	/* Without its header, a file still has a page where that would be. */
	if (img->kind == WITHOUT_HEADER) {
		img->at += img->text_first ? 4 : 0;
		return;
	}

	img->data_base = img->hdr;
	image_code(img, CODE(1, PE_PCREL | PE_SDATA4,
			     listed ? PE_UDATA4 : PE_OMIT,
			     listed ? img->table_encoding : PE_OMIT));
	image_pointer(img, PE_PCREL | PE_SDATA4, img->frames);
	if (!listed)
		return;

	qsort(img->entries, img->nr_entries, sizeof(*img->entries), compare_entries);
	image_put(img, img->nr_entries + img->spare_entries, 4);
	for (i = 0; i < img->nr_entries; i++) {
		image_pointer(img, img->table_encoding, img->entries[i].start);
		image_pointer(img, img->table_encoding, img->entries[i].fde);
	}
	/* An entry of zeroes names the table itself, which then sorts after all code. */
	img->at += 8 * img->spare_entries;
}

static void put_segment(struct image *img, __u32 type, __u32 flags, __u64 start, __u64 end)
{
	bool wide = img->abi->word_size == 8;

	image_put(img, type, 4);
	image_put(img, flags, wide ? 4 : 0);
	put_word(img, start - img->base);
	put_word(img, start);
	put_word(img, start);
	put_word(img, end - start);
	put_word(img, end - start);
	image_put(img, flags, wide ? 0 : 4);
	put_word(img, 4);
}

static void put_section(struct image *img, const char *name, __u32 flags, __u64 start, __u64 end)
{
	const char *found = memmem(section_names, sizeof(section_names), name, strlen(name) + 1);

	image_put(img, found - section_names, 4);
	image_put(img, flags ? SHT_PROGBITS : SHT_STRTAB, 4);
	put_word(img, flags);
	put_word(img, flags ? start : 0);
	put_word(img, start - img->base);
	put_word(img, end - start);
	img->at += 8 + 2 * img->abi->word_size;
}

static void put_headers(struct image *img)
{
	bool wide = img->abi->word_size == 8;
	unsigned int ehsize = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	unsigned int phentsize = wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	unsigned int shentsize = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	__u64 text_end = img->text + img->text_size, names = img->end, sections = names + 64;

	img->at = img->base;
	image_code(img, CODE(0x7f, 'E', 'L', 'F', wide ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, 1));
	img->at = img->base + EI_NIDENT;
	image_put(img, img->shared ? ET_DYN : ET_EXEC, 2);
	image_put(img, img->abi->machine, 2);
	image_put(img, EV_CURRENT, 4);
	put_word(img, img->text);
	put_word(img, ehsize);
	put_word(img, sections - img->base);
	image_put(img, 0, 4);
	image_put(img, ehsize, 2);
	image_put(img, phentsize, 2);
	image_put(img, img->phnum, 2);
	image_put(img, shentsize, 2);
	image_put(img, img->shnum, 2);
	image_put(img, img->shnum - 4, 2);

	img->at += (img->phnum - nr_segments(img) - !!img->sframe) * phentsize;
	if (img->sframe)
		put_segment(img, PT_LOOS + 0x474e554, PF_R, img->sframe, img->sframe_end);
	if (img->text_first) {
		put_segment(img, PT_LOAD, PF_R | PF_X, img->base, text_end);
		put_segment(img, PT_LOAD, PF_R, img->frames, img->end);
	} else {
		put_segment(img, PT_LOAD, PF_R, img->base, img->hdr);
		put_segment(img, PT_LOAD, PF_R, img->hdr, img->text);
		put_segment(img, PT_LOAD, PF_R | PF_X, img->text, text_end);
	}
	put_segment(img, img->kind == WITHOUT_HEADER ? PT_NULL : PT_GNU_EH_FRAME, PF_R, img->hdr,
		    img->hdr_end);

	memcpy(image_byte(img, names), section_names, sizeof(section_names));
	img->at = sections + (img->shnum - 4) * shentsize;
	put_section(img, ".shstrtab", 0, names, names + sizeof(section_names));
	put_section(img, ".text", SHF_ALLOC | SHF_EXECINSTR, img->text, text_end);
	put_section(img, img->kind == WITHOUT_HEADER ? ".text" : ".eh_frame_hdr", SHF_ALLOC,
		    img->hdr, img->hdr_end);
	put_section(img, ".eh_frame", SHF_ALLOC, img->frames, img->frames_end);
}

void image_end(struct image *img)
{
	if (img->text_first) {
		/* The last record is followed by a terminator, and then by the table's page. */
		img->frames_end = img->at + 4;
		assert(img->frames_end <= img->hdr);
		img->hdr = page_align(img, img->frames_end);
	} else {
		img->frames_end = img->text;
		assert(img->at <= img->frames_end);
	}

	put_table(img);
	img->hdr_end = img->at;
	assert(img->text_first || img->hdr_end <= img->frames);
	img->end = img->text_first ? page_align(img, img->hdr_end) : img->text + img->text_size;
	put_headers(img);
	img->size = img->at - img->base;
}

void image_free(struct image *img)
{
	free(img->file);
	free(img->entries);
}
