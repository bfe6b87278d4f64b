// SPDX-License-Identifier: GPL-2.0
/*
 * The program loader.
 */
#include <elf.h>

#include "load.h"
#include "space.h"

/* Any field that is used here is at most a word. */
static u64 field(const u8 *p, bool wide, size_t at_64, size_t at_32, size_t size)
{
	return wide ? get_le(p + at_64, size) : get_le(p + at_32, min_t(size_t, size, 4));
}

#define FIELD(p, type, ...)								\
	field(p, wide, offsetof(Elf64_##type, __VA_ARGS__), offsetof(Elf32_##type, __VA_ARGS__), \
	      sizeof(((Elf64_##type *)0)->__VA_ARGS__))

void load_elf(u8 *file, size_t size, u64 ino, u64 bias)
{
	bool wide = file[EI_CLASS] == ELFCLASS64;
	const u8 *phdr = file + FIELD(file, Ehdr, e_phoff);
	unsigned int left = FIELD(file, Ehdr, e_phnum);

	for (; left; left--, phdr += FIELD(file, Ehdr, e_phentsize)) {
		u64 start = bias + FIELD(phdr, Phdr, p_vaddr), length = FIELD(phdr, Phdr, p_filesz);
		u64 offset = FIELD(phdr, Phdr, p_offset) & -PAGE_SIZE;
		u64 flags = FIELD(phdr, Phdr, p_flags);
		struct area area = {
			.map.start = start & -PAGE_SIZE,
			.map.end = round_up(start + length, PAGE_SIZE),
			.map.file = ino,
			.map.flags = EH_MAP_READ | (flags & PF_X ? EH_MAP_EXEC : 0) |
				     (flags & PF_W ? EH_MAP_EDITED : 0),
			.bytes = file + offset,
		};

		if (FIELD(phdr, Phdr, p_type) != PT_LOAD || !length)
			continue;
		if (ino) {
			area.map.offset = offset;
			area.map.size = size;
			area.map.flags |= EH_MAP_WATCHABLE;
			area.file = file;
		} else {
			area.map.flags |= ANONYMOUS;
		}
		space_map(&area);
	}
}
