// SPDX-License-Identifier: GPL-2.0
/*
 * From code to its ELF header. Nothing is registered: the header is at the start
 * of the code's own mapping, or of one not far below.
 */
#include <linux/elf.h>
#include <linux/unaligned.h>

#include "image.h"

static bool is_own(const struct eh_mapping *text, const struct eh_mapping *header)
{
	return text->file && text->file == header->file && header->offset <= text->offset;
}

/*
 * A program can copy its code to huge pages, with or without the header, and
 * then the two are not in one file. But another file must not be read in from
 * storage only to see if it is the right one.
 */
static bool may_be_copied_from(struct eh_elf *elf)
{
	const struct eh_mapping *header = &elf->header;
	u32 magic;

	if (!(elf->image->text.flags & EH_MAP_MEMORY) && header->file)
		return false;
	if (header->flags & EH_MAP_PROGRAM)
		return !header->offset;

	return eh_read_magic(elf->reader, header, &magic) && magic == get_unaligned_le32(ELFMAG);
}

static enum eh_reason try_header(struct eh_elf *elf)
{
	struct eh_image *image = elf->image;
	enum eh_reason reason;

	if (!(elf->header.flags & EH_MAP_READ))
		return EH_NO_TABLE;

	image->tables.file = elf->header.file ?: image->text.file;
	eh_region_enter(elf->reader, &image->tables, &elf->header);

	reason = eh_elf_open(elf);
	/* What is wrong with another file's headers is no concern of this code. */
	if (reason == EH_LIMIT && !is_own(&image->text, &elf->header))
		return EH_NO_TABLE;
	return reason == EH_BAD_TABLE ? EH_NO_TABLE : reason;
}

static enum eh_reason next_below(struct eh_elf *elf, u64 addr)
{
	return eh_charge(elf->reader, EH_COST_OP) ?:
	       eh_find_mapping(elf->reader, addr, EH_BELOW, &elf->header) ?:
	       elf->header.end ? EH_OK : EH_NO_TABLE;
}

/*
 * Linkers lay out memory as they do the file, apart from some padding. So the
 * header is where the file would start, or a little lower, however many
 * mappings mprotect() has made in between. If the file starts there with
 * something else, it was not @loaded as an ELF object.
 */
static enum eh_reason search_at_file_start(struct eh_elf *elf, bool *loaded)
{
	const struct eh_mapping *text = &elf->image->text;
	u64 addr = text->start - text->offset;
	enum eh_reason reason;

	if (!text->file || text->offset > text->start)
		return EH_NO_TABLE;
	reason = eh_find_mapping(elf->reader, addr, EH_AT, &elf->header);

	for (int i = 0; !reason && i < EH_MAX_NEAR_NEIGHBOURS; i++) {
		if (is_own(text, &elf->header) && !elf->header.offset) {
			reason = try_header(elf);
			if (reason != EH_NO_TABLE)
				return reason;
			*loaded &= elf->header.start != addr;
		}
		reason = next_below(elf, elf->header.start ?: addr);
	}
	return reason ?: EH_NO_TABLE;
}

/*
 * An object can also lie inside an archive, or have been copied. Code that was
 * not @loaded from a file is nearly always a JIT's, which can have thousands of
 * mappings and no header, so less is spent on that.
 */
static enum eh_reason search_neighbours(struct eh_elf *elf, bool loaded)
{
	const struct eh_mapping *text = &elf->image->text;
	int left = loaded ? EH_MAX_NEIGHBOURS : EH_MAX_NEAR_NEIGHBOURS;
	enum eh_reason reason = EH_OK;

	for (elf->header = *text; !reason; reason = next_below(elf, elf->header.start)) {
		if ((loaded && is_own(text, &elf->header)) || may_be_copied_from(elf)) {
			reason = try_header(elf);
			if (reason != EH_NO_TABLE)
				return reason;
		}
		if (!left--)
			return EH_NO_TABLE;
	}
	return reason;
}

static enum eh_reason search(struct eh_elf *elf)
{
	struct eh_image *image = elf->image;
	bool loaded = image->text.file && !(image->text.flags & EH_MAP_SHARED);
	enum eh_reason reason = search_at_file_start(elf, &loaded);

	return reason == EH_NO_TABLE ? search_neighbours(elf, loaded) : reason;
}

enum eh_reason eh_image_open(struct eh_elf *elf)
{
	struct eh_image *image = elf->image;
	enum eh_reason reason;

	elf->header = image->text;
	reason = elf->layout ? eh_elf_open(elf) : search(elf);
	image->has_header = !reason;
	image->entry = reason ? 0 : elf->bias + elf->entry;
	if (reason)
		image->tables = (struct eh_region){
			.file = image->text.file, .kind = EH_REGION_TABLES,
		};
	return reason;
}
