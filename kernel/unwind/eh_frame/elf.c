// SPDX-License-Identifier: GPL-2.0
/*
 * The ELF header and the program headers. The two classes differ only in the
 * width of a word and in where p_flags is, so one parser serves both.
 */
#include <linux/elf.h>

#include "cursor.h"
#include "elf.h"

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

static u64 read_field(struct eh_cursor *c, unsigned int size)
{
	return eh_fixed(c, size);
}

static void open_segments(struct eh_cursor *c, struct eh_walk *walk, const struct eh_elf *elf)
{
	eh_cursor_init(c, walk, elf->phdrs, elf->phnum * phdr_size(walk->abi));
}

static bool next_segment(struct eh_cursor *c, struct segment *seg)
{
	unsigned int word = c->walk->abi->word_size;

	if (eh_at_end(c))
		return false;

	seg->type = read_field(c, 4);
	if (seg->type != PT_LOAD && seg->type != PT_GNU_EH_FRAME) {
		eh_skip(c, phdr_size(c->walk->abi) - 4);
		return !c->err;
	}
	if (word == 8)
		seg->flags = read_field(c, 4);
	seg->offset = read_field(c, word);
	seg->vaddr = read_field(c, word);
	eh_skip(c, word);
	seg->size = read_field(c, word);
	eh_skip(c, word);
	if (word == 4)
		seg->flags = read_field(c, 4);
	eh_skip(c, word);
	return !c->err;
}

/* Tools that add a segment can move the program headers into it. */
static int locate_phdrs(struct eh_walk *walk, struct eh_elf *elf, u64 phoff)
{
	struct eh_mapping map = elf->header;
	u64 offset = map.offset + phoff;
	int err, i;

	for (i = 0; i <= EH_MAX_NEIGHBOURS; i++) {
		if (map.flags & EH_MAP_READ && eh_same_file(&map.file, &elf->header.file) &&
		    offset >= map.offset && offset - map.offset < map.end - map.start) {
			elf->phdrs = map.start + (offset - map.offset);
			return 0;
		}
		err = eh_find_mapping(walk, map.end, EH_ABOVE, &map);
		if (err)
			return err == -EFAULT ? -ENOENT : err;
	}
	return -ENOENT;
}

static int read_header(struct eh_walk *walk, struct eh_elf *elf)
{
	const struct eh_abi *abi = walk->abi;
	unsigned int word = abi->word_size, shentsize;
	struct eh_cursor c __uninitialized;
	u64 phoff;

	eh_cursor_init(&c, walk, elf->header.start, sizeof(Elf64_Ehdr));
	if (read_field(&c, SELFMAG) != get_unaligned_le32(ELFMAG) ||
	    eh_u8(&c) != (word == 8 ? ELFCLASS64 : ELFCLASS32) || eh_u8(&c) != ELFDATA2LSB)
		return c.err ?: -ENOENT;

	eh_skip(&c, offsetof(Elf64_Ehdr, e_machine) - EI_VERSION);
	if (read_field(&c, 2) != abi->elf_machine)
		return -ENOENT;

	eh_skip(&c, 4 + word);		/* e_version, e_entry */
	phoff = read_field(&c, word);
	elf->shoff = read_field(&c, word);
	eh_skip(&c, 4 + 2);		/* e_flags, e_ehsize */
	if (read_field(&c, 2) != phdr_size(abi))
		return -ENOENT;

	elf->phnum = read_field(&c, 2);
	shentsize = read_field(&c, 2);
	elf->shnum = read_field(&c, 2);
	elf->shstrndx = read_field(&c, 2);
	if (shentsize != (word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr)))
		elf->shnum = 0;

	return elf->phnum > EH_MAX_PHDRS ? -E2BIG : locate_phdrs(walk, elf, phoff);
}

/*
 * Would this segment be where the text is? Comparing file offsets tells the
 * real header from a later mapping of the same page, which lld and mold make.
 */
static bool segment_is_text(const struct eh_elf *elf, const struct segment *seg,
			    const struct eh_mapping *text)
{
	u64 start = elf->bias + seg->vaddr;

	if (!(seg->flags & PF_X) || start >= text->end || start + seg->size <= text->start)
		return false;
	if (!text->file.sb || !eh_same_file(&text->file, &elf->header.file))
		return true;
	return text->start - text->offset == start - (elf->header.offset + seg->offset);
}

int eh_elf_open(struct eh_walk *walk, struct eh_elf *elf)
{
	bool has_bias = false, has_text = false, has_hdr = false;
	struct eh_cursor c __uninitialized;
	struct segment seg;
	u64 hdr = 0;
	int err;

	err = read_header(walk, elf) ?: eh_charge(walk, EH_COST_RECORD * (1 + elf->phnum));
	if (err)
		return err;

	open_segments(&c, walk, elf);
	while (next_segment(&c, &seg)) {
		if (seg.type == PT_GNU_EH_FRAME) {
			hdr = seg.vaddr;
			has_hdr = true;
		}
		if (seg.type != PT_LOAD)
			continue;
		if (!has_bias && seg.offset < PAGE_SIZE) {
			elf->bias = elf->header.start - (seg.vaddr - seg.offset);
			has_bias = true;
		}
		if (has_bias && segment_is_text(elf, &seg, &walk->object.map))
			has_text = true;
	}
	if (c.err || !has_text)
		return c.err ?: -ENOENT;

	elf->eh_frame_hdr = has_hdr ? elf->bias + hdr : 0;
	return 0;
}

int eh_elf_bytes_after(struct eh_walk *walk, const struct eh_elf *elf, u64 addr, u64 *size)
{
	struct eh_cursor c __uninitialized;
	struct segment seg;

	open_segments(&c, walk, elf);
	while (next_segment(&c, &seg)) {
		u64 offset = addr - (elf->bias + seg.vaddr);

		if (seg.type == PT_LOAD && offset < seg.size) {
			*size = seg.size - offset;
			return 0;
		}
	}
	return c.err ?: -ENOENT;
}
