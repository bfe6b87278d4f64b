// SPDX-License-Identifier: GPL-2.0
/*
 * Section headers, for objects with no PT_GNU_EH_FRAME, as from "gcc -static".
 * They are not loaded, so they are read from the file.
 */
#include <linux/elf.h>

#include "../memory/cursor.h"
#include "image.h"

struct section {
	u32 name;
	u64 flags;
	u64 addr;
	u64 offset;
	u64 size;
};

static enum eh_reason read_section(struct eh_elf *elf, unsigned int index, struct section *sec)
{
	unsigned int word = elf->abi->word_size;
	u64 size = word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	struct eh_cursor c __uninitialized;

	eh_cursor_init(&c, elf->reader, &elf->file, elf->header.offset + elf->shoff + index * size);
	sec->name = eh_fixed_slow(&c, 4);
	eh_skip(&c, 4);			/* sh_type */
	sec->flags = eh_fixed(&c, word);
	sec->addr = eh_fixed(&c, word);
	sec->offset = eh_fixed(&c, word);
	sec->size = eh_fixed(&c, word);
	return c.failed;
}

static enum eh_reason match_name(struct eh_elf *elf, u64 offset)
{
	static const char wanted[] = ".eh_frame";
	struct eh_cursor c __uninitialized;

	eh_cursor_init(&c, elf->reader, &elf->file, elf->header.offset + offset);
	for (size_t i = 0; i < sizeof(wanted); i++) {
		if (eh_u8(&c) != wanted[i])
			return eh_is_transient(c.failed) ? c.failed : EH_NO_TABLE;
	}
	return c.failed;
}

enum eh_reason eh_elf_find_section(struct eh_elf *elf, u64 *addr, u64 *size)
{
	struct section names, sec;
	enum eh_reason reason;

	if (!elf->shnum || elf->shstrndx >= elf->shnum || !elf->file.file)
		return EH_NO_TABLE;
	if (elf->shnum > EH_MAX_SECTIONS)
		return EH_LIMIT;

	reason = read_section(elf, elf->shstrndx, &names);
	for (unsigned int i = 0; !reason && i < elf->shnum; i++) {
		reason = read_section(elf, i, &sec);
		if (reason || (sec.flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC)
			continue;

		*addr = elf->bias + sec.addr;
		*size = sec.size;
		reason = match_name(elf, names.offset + sec.name);
		if (reason != EH_NO_TABLE)
			return reason;
		reason = EH_OK;
	}
	return reason ?: EH_NO_TABLE;
}
