// SPDX-License-Identifier: GPL-2.0
/*
 * The ELF header and the program headers. The two classes differ only in the
 * width of a word and in where p_flags is, so one parser serves both.
 */
#include <linux/elf.h>
#include <linux/math.h>

#include "../memory/cursor.h"
#include "image.h"

struct segment {
	u32 type;
	u32 flags;
	u64 offset;
	u64 vaddr;
	u64 size;
};

static unsigned int phdr_size(const struct eh_abi *abi)
{
	return abi->word_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
}

/* This is eh_fixed(), out of line. */
static noinline u64 field(struct eh_cursor *c, unsigned int size)
{
	return eh_fixed(c, size);
}

static enum eh_reason read_header(struct eh_elf *elf)
{
	unsigned int word = elf->abi->word_size;
	struct eh_cursor c __uninitialized;

	eh_cursor_init(&c, elf->reader, elf->layout ? &elf->file : &elf->image->tables,
		       elf->header.start);
	if (field(&c, SELFMAG) != get_unaligned_le32(ELFMAG) ||
	    eh_u8(&c) != (word == 8 ? ELFCLASS64 : ELFCLASS32) || eh_u8(&c) != ELFDATA2LSB)
		return c.failed ?: EH_NO_TABLE;

	eh_skip(&c, offsetof(Elf64_Ehdr, e_machine) - EI_VERSION);
	if (field(&c, 2) != elf->abi->elf_machine)
		return EH_NO_TABLE;

	eh_skip(&c, 4);			/* e_version */
	elf->entry = field(&c, word);
	elf->phoff = field(&c, word);
	elf->shoff = field(&c, word);
	eh_skip(&c, 4 + 2);		/* e_flags, e_ehsize */
	if (field(&c, 2) != phdr_size(elf->abi))
		return EH_NO_TABLE;

	elf->phnum = field(&c, 2);
	if (field(&c, 2) == (word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr))) {
		elf->shnum = field(&c, 2);
		elf->shstrndx = field(&c, 2);
	}
	return elf->phnum > EH_MAX_PHDRS ? EH_LIMIT : EH_OK;
}

static void open_segments(struct eh_cursor *c, struct eh_elf *elf)
{
	u64 size = elf->phnum * phdr_size(elf->abi);
	enum eh_reason reason = eh_charge(elf->reader, EH_COST_ENTRY + EH_COST_OP * elf->phnum);

	eh_cursor_init(c, elf->reader, &elf->image->tables, elf->header.start + elf->phoff);
	/* Tools that add segments move these headers, and the loader reads them from the file. */
	if (elf->layout || (elf->phoff >= elf->header.end - elf->header.start && elf->file.file))
		eh_cursor_init(c, elf->reader, &elf->file, elf->header.offset + elf->phoff);
	eh_narrow(c, size, size);
	if (reason)
		eh_fail(c, reason);
}

static bool next_segment(struct eh_cursor *c, const struct eh_abi *abi, struct segment *seg)
{
	unsigned int word = abi->word_size;

	if (eh_at_end(c))
		return false;

	seg->type = field(c, 4);
	if (seg->type != PT_LOAD && seg->type != PT_GNU_EH_FRAME && seg->type != PT_GNU_SFRAME) {
		eh_skip(c, phdr_size(abi) - 4);
		return !c->failed;
	}
	if (word == 8)
		seg->flags = field(c, 4);
	seg->offset = field(c, word);
	seg->vaddr = field(c, word);
	eh_skip(c, word);		/* p_paddr */
	seg->size = field(c, word);
	eh_skip(c, word);		/* p_memsz */
	if (word == 4)
		seg->flags = field(c, 4);
	eh_skip(c, word);		/* p_align */
	return !c->failed;
}

/*
 * Would this segment be where the code is? Comparing file offsets tells the
 * real header from a later mapping of the same page, which lld and mold make.
 */
static bool segment_is_text(const struct eh_elf *elf, const struct segment *seg)
{
	const struct eh_mapping *text = &elf->image->text;
	u64 start = elf->bias + seg->vaddr;

	if (!(seg->flags & PF_X) || start >= text->end || start + seg->size <= text->start)
		return false;
	if (!text->file || text->file != elf->header.file)
		return true;
	return text->start - text->offset == start - (elf->header.offset + seg->offset);
}

/* The loader may relocate a writable segment, so the file does not show what is in it. */
static bool add_to_layout(struct eh_elf *elf, const struct segment *seg)
{
	const u64 start = seg->vaddr & PAGE_MASK, offset = seg->offset & PAGE_MASK;
	struct eh_layout *layout = elf->layout;

	if (seg->flags & PF_W || !seg->size)
		return true;
	if (layout->count == EH_MAX_SEGMENTS || (seg->vaddr - seg->offset) % PAGE_SIZE ||
	    seg->offset > elf->header.size || seg->size > elf->header.size - seg->offset ||
	    seg->vaddr >= EH_MAX_LINKED || seg->size >= EH_MAX_LINKED - seg->vaddr)
		return false;
	layout->segments[layout->count++] = (struct eh_segment){
		start, round_up(seg->vaddr + seg->size, PAGE_SIZE), offset, seg->flags & PF_X,
	};
	return true;
}

enum eh_reason eh_elf_open(struct eh_elf *elf)
{
	bool has_bias = elf->layout, has_text = elf->layout, has_hdr = false;
	struct eh_cursor c __uninitialized;
	enum eh_reason reason;
	struct segment seg;
	u64 hdr = 0;

	elf->shnum = 0;
	elf->bias = 0;
	elf->sframe_size = 0;
	elf->file = (struct eh_region){
		.start = elf->header.start, .file = elf->header.file, .kind = EH_REGION_FILE,
	};
	reason = eh_charge(elf->reader, EH_COST_ELF) ?: read_header(elf);
	if (reason)
		return reason;

	for (open_segments(&c, elf); next_segment(&c, elf->abi, &seg);) {
		/* objcopy leaves the segment empty when it removes the section. */
		if (seg.type == PT_GNU_EH_FRAME && seg.size) {
			hdr = seg.vaddr;
			has_hdr = true;
		}
		if (seg.type == PT_GNU_SFRAME) {
			elf->sframe = seg.vaddr;
			elf->sframe_size = seg.size;
		}
		if (seg.type == PT_LOAD && !has_bias && seg.offset < PAGE_SIZE) {
			elf->bias = elf->header.start - (seg.vaddr - seg.offset);
			has_bias = true;
		}
		if (seg.type == PT_LOAD)
			elf->end = elf->bias + seg.vaddr + seg.size;
		if (seg.type == PT_LOAD && elf->layout && !add_to_layout(elf, &seg))
			return EH_NO_TABLE;
		if (seg.type == PT_LOAD && has_bias && !has_text && segment_is_text(elf, &seg))
			has_text = true;
	}
	if (c.failed || !has_text)
		return c.failed ?: EH_NO_TABLE;

	eh_debit(elf->reader, EH_COST_OBJECT);
	elf->eh_frame_hdr = has_hdr ? elf->bias + hdr : 0;
	return EH_OK;
}

enum eh_reason eh_elf_bytes_after(struct eh_elf *elf, u64 addr, u64 *size)
{
	struct eh_cursor c __uninitialized;
	struct segment seg;

	for (open_segments(&c, elf); next_segment(&c, elf->abi, &seg);) {
		u64 offset = addr - (elf->bias + seg.vaddr);

		if (seg.type == PT_LOAD && offset < seg.size) {
			*size = seg.size - offset;
			return EH_OK;
		}
	}
	return c.failed ?: EH_NO_TABLE;
}
