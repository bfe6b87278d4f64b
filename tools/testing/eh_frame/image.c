// SPDX-License-Identifier: GPL-2.0
/*
 * The writer shares no code with the unwinder, and libdw reads what it writes.
 */
#include <dwarf.h>
#include <elf.h>

#include "image.h"

#define NR_SEGMENTS	4
#define NR_SECTIONS	5

static const char section_names[] = "\0.shstrtab\0.text\0.eh_frame_hdr\0.eh_frame";

const struct eh_abi *const all_abis[3] = { &eh_abi_x86_64, &eh_abi_i386, &eh_abi_arm64 };

const char *abi_name(const struct eh_abi *abi)
{
	if (abi == &eh_abi_arm64)
		return "arm64";
	return abi == &eh_abi_i386 ? "i386" : "x86_64";
}

struct cie cie_default(const struct eh_abi *abi)
{
	static const u8 x86_64[] = { DW_CFA_def_cfa, 7, 8, DW_CFA_offset + 16, 1 };
	static const u8 x86_32[] = { DW_CFA_def_cfa, 4, 4, DW_CFA_offset + 8, 1 };
	static const u8 arm64[] = { DW_CFA_def_cfa, 31, 0 };
	struct cie cie = {
		.version = 1,
		.augmentation = "zR",
		.code_align = 1,
		.data_align = -abi->word_size,
		.ra = 30,
		.encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
		.insns = { arm64, sizeof(arm64) },
	};

	if (abi != &eh_abi_arm64) {
		cie.ra = abi == &eh_abi_i386 ? 8 : 16;
		cie.insns = (struct code){ abi == &eh_abi_i386 ? x86_32 : x86_64, sizeof(x86_64) };
	}
	return cie;
}

u8 *image_byte(const struct image *img, u64 addr)
{
	assert(addr - img->base < img->size);
	return img->file + (addr - img->base);
}

void image_put(struct image *img, u64 val, unsigned int size)
{
	for (; size; size--, val >>= 8)
		*image_byte(img, img->at++) = val;
}

static void put_word(struct image *img, u64 val)
{
	image_put(img, val, img->abi->word_size);
}

void image_leb(struct image *img, u64 val, bool is_signed)
{
	bool more;

	do {
		u8 low = val & 0x7f;

		val = is_signed ? (u64)((s64)val >> 7) : val >> 7;
		more = val != (is_signed && low & 0x40 ? U64_MAX : 0);
		image_put(img, low | more << 7, 1);
	} while (more);
}

void image_code(struct image *img, struct code code)
{
	size_t i;

	for (i = 0; i < code.size; i++)
		image_put(img, code.bytes[i], 1);
}

static void put_number(struct image *img, u8 encoding, u64 val)
{
	unsigned int format = encoding & 7;

	if (format == DW_EH_PE_uleb128)
		image_leb(img, val, encoding & DW_EH_PE_signed);
	else
		image_put(img, val, format ? 1 << (format - 1) : img->abi->word_size);
}

void image_pointer(struct image *img, u8 encoding, u64 addr)
{
	if (encoding & DW_EH_PE_indirect) {
		/* The pointers grow down from the end of the tables' segment. */
		u64 at = img->at, slot = img->text - 8;

		while (get_le(image_byte(img, slot), 8))
			slot -= 8;
		img->at = slot;
		put_word(img, addr);
		img->at = at;
		addr = slot;
	}

	switch (encoding & 0x70) {
	case DW_EH_PE_pcrel:
		addr -= img->at;
		break;
	case DW_EH_PE_textrel:
	case DW_EH_PE_datarel:
		addr -= img->data_base;
		break;
	case DW_EH_PE_aligned:
		img->at = round_up(img->at, img->abi->word_size);
	}
	put_number(img, encoding, addr);
}

static void begin_record(struct image *img)
{
	img->record = img->at;
	image_put(img, U32_MAX, 4);
	img->at += img->cie.wide ? 8 : 0;
}

void image_fde_end(struct image *img)
{
	unsigned int size = img->cie.wide ? 8 : 4;
	u64 end = img->at;

	img->at = img->record + (img->cie.wide ? 4 : 0);
	image_put(img, end - img->at - size, size);
	img->at = end;
}

static void put_augmentation(struct image *img, const struct cie *cie)
{
	u64 size_at = img->at++;
	const char *letter;

	for (letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			image_put(img, cie->encoding, 1);
		if (*letter == 'L')
			image_put(img, DW_EH_PE_udata4, 1);
		if (*letter == 'P')
			image_put(img, cie->personality_encoding, 1);
		if (*letter == 'P' && cie->personality_encoding != DW_EH_PE_omit)
			image_pointer(img, cie->personality_encoding, img->text);
	}
	*image_byte(img, size_at) = img->at - size_at - 1;
}

void image_cie(struct image *img, struct cie cie)
{
	img->cie = cie;
	img->cie_addr = img->at;
	begin_record(img);
	image_put(img, 0, cie.wide ? 8 : 4);
	image_put(img, cie.version, 1);
	image_code(img, (struct code){ (u8 *)cie.augmentation, strlen(cie.augmentation) + 1 });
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

void image_fde_begin(struct image *img, u64 offset, u64 size)
{
	const struct cie *cie = &img->cie;

	if (!img->cie_addr)
		image_cie(img, cie_default(img->abi));
	assert(img->nr_entries < img->max_fdes);
	img->entries[img->nr_entries++] = (struct image_entry){ img->text + offset, img->at };

	begin_record(img);
	image_put(img, img->at - img->cie_addr, cie->wide ? 8 : 4);
	image_pointer(img, cie->encoding, img->text + offset);
	put_number(img, cie->encoding, size);
	/* An LSDA pointer that does harm if it is run as instructions. */
	if (strchr(cie->augmentation, 'L'))
		image_code(img, CODE(BLOCK(0x3f, 0x3f, 0x3f, 0x3f)));
	else if (cie->augmentation[0] == 'z')
		image_put(img, 0, 1);
}

u64 image_fde(struct image *img, u64 offset, u64 size, struct code insns)
{
	image_fde_begin(img, offset, size);
	image_code(img, insns);
	image_fde_end(img);
	return img->record;
}

void image_begin(struct image *img)
{
	img->base = img->base ?: 0x400000;
	img->max_fdes = img->max_fdes ?: 32;
	img->frames_size = img->frames_size ?: 32 * img->max_fdes;
	img->text_size = round_up(img->text_size ?: 1, PAGE_SIZE);
	img->phnum = img->phnum ?: NR_SEGMENTS;
	img->shnum = img->shnum ?: NR_SECTIONS;
	img->table_encoding = DW_EH_PE_datarel | DW_EH_PE_sdata4;

	img->hdr = round_up(img->base + sizeof(Elf64_Ehdr) + img->phnum * sizeof(Elf64_Phdr),
			    PAGE_SIZE);
	img->frames = img->hdr + 16 * (1 + img->max_fdes);
	img->text = round_up(img->frames + img->frames_size, PAGE_SIZE);
	img->size = img->text + img->text_size - img->base + 64 * (1 + img->shnum);
	img->at = img->frames;
	img->file = calloc(img->size, 1);
	img->entries = calloc(img->max_fdes, sizeof(*img->entries));
	assert(img->file && img->entries);
}

static int compare_entries(const void *a, const void *b)
{
	const struct image_entry *x = a, *y = b;

	return x->start != y->start ? (s64)(x->start - y->start) : (s64)(x->fde - y->fde);
}

static void put_table(struct image *img)
{
	bool listed = img->kind == WITH_TABLE;
	size_t i;

	img->at = img->hdr;
	img->data_base = img->hdr;
	image_code(img, CODE(1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
			     listed ? DW_EH_PE_udata4 : DW_EH_PE_omit,
			     listed ? img->table_encoding : DW_EH_PE_omit));
	image_pointer(img, DW_EH_PE_pcrel | DW_EH_PE_sdata4, img->frames);
	if (!listed)
		return;

	qsort(img->entries, img->nr_entries, sizeof(*img->entries), compare_entries);
	image_put(img, img->nr_entries, 4);
	for (i = 0; i < img->nr_entries; i++) {
		image_pointer(img, img->table_encoding, img->entries[i].start);
		image_pointer(img, img->table_encoding, img->entries[i].fde);
	}
}

static void put_segment(struct image *img, u32 type, u32 flags, u64 start, u64 end)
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

static void put_section(struct image *img, const char *name, u32 flags, u64 start, u64 end)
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

/* Spare headers are empty, and come first. */
static void put_headers(struct image *img, u64 hdr_end)
{
	bool wide = img->abi->word_size == 8;
	unsigned int ehsize = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	unsigned int phentsize = wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
	unsigned int shentsize = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	u64 names = img->text + img->text_size, sections = names + 64;

	img->at = img->base;
	image_code(img, CODE(0x7f, 'E', 'L', 'F', wide ? ELFCLASS64 : ELFCLASS32, ELFDATA2LSB, 1));
	img->at = img->base + EI_NIDENT;
	image_put(img, ET_EXEC, 2);
	image_put(img, img->abi->elf_machine, 2);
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

	img->at += (img->phnum - NR_SEGMENTS) * phentsize;
	put_segment(img, PT_LOAD, PF_R, img->base, img->hdr);
	put_segment(img, PT_LOAD, PF_R, img->hdr, img->text);
	put_segment(img, PT_LOAD, PF_R | PF_X, img->text, names);
	put_segment(img, img->kind == WITHOUT_HEADER ? PT_NULL : PT_GNU_EH_FRAME, PF_R, img->hdr,
		    hdr_end);
	assert(img->at <= img->hdr);

	memcpy(image_byte(img, names), section_names, sizeof(section_names));
	img->at = sections + (img->shnum - 4) * shentsize;
	put_section(img, ".shstrtab", 0, names, names + sizeof(section_names));
	put_section(img, ".text", SHF_ALLOC | SHF_EXECINSTR, img->text, names);
	put_section(img, img->kind == WITHOUT_HEADER ? ".text" : ".eh_frame_hdr", SHF_ALLOC,
		    img->hdr, hdr_end);
	put_section(img, ".eh_frame", SHF_ALLOC, img->frames, img->text);
}

void image_end(struct image *img)
{
	assert(img->at <= img->text);
	if (img->kind == WITHOUT_HEADER)
		img->at = img->hdr;
	else
		put_table(img);
	assert(img->at <= img->frames);
	put_headers(img, img->at);
}

void image_free(struct image *img)
{
	free(img->file);
	free(img->entries);
}
