// SPDX-License-Identifier: GPL-2.0
/*
 * Section headers, for objects with no PT_GNU_EH_FRAME, as from "gcc -static".
 * They are not loaded, so this alone reads the file and not the task's memory.
 */
#include <linux/elf.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include "elf.h"

struct section {
	u32 name;
	u64 flags;
	u64 addr;
	u64 offset;
	u64 size;
};

/* One region of the file; each new page of it may need I/O. */
struct region {
	struct eh_walk *walk;
	const struct eh_mapping *header;
	u64 start;
	u64 page;
};

static int read_region(struct region *r, u64 offset, void *buf, size_t size)
{
	int cost = EH_COST_FILE_READ;

	offset += r->header->offset + r->start;
	if (r->page != (offset + size - 1) >> PAGE_SHIFT) {
		r->page = (offset + size - 1) >> PAGE_SHIFT;
		cost += EH_COST_FAULT;
	}
	return eh_charge(r->walk, cost) ?: eh_mapping_read_file(r->header, offset, buf, size);
}

static int read_section(struct region *r, unsigned int index, struct section *sec)
{
	bool wide = r->walk->abi->word_size == 8;
	size_t size = wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	union {
		Elf64_Shdr w;
		Elf32_Shdr n;
	} h;
	int err = read_region(r, index * size, &h, size);

	if (err)
		return err;
	sec->name = h.w.sh_name;
	sec->flags = wide ? h.w.sh_flags : h.n.sh_flags;
	sec->addr = wide ? h.w.sh_addr : h.n.sh_addr;
	sec->offset = wide ? h.w.sh_offset : h.n.sh_offset;
	sec->size = wide ? h.w.sh_size : h.n.sh_size;
	return 0;
}

int eh_elf_find_section(struct eh_walk *walk, const struct eh_elf *elf, u64 *addr, u64 *size)
{
	static const char wanted[] = ".eh_frame";
	struct region headers = { walk, &elf->header, elf->shoff, U64_MAX };
	struct region names = headers;
	struct section sec;
	unsigned int i;
	int err;

	if (elf->shstrndx >= elf->shnum)
		return -ENOENT;
	if (elf->shnum > EH_MAX_SECTIONS)
		return -E2BIG;

	err = read_section(&headers, elf->shstrndx, &sec);
	if (err)
		return err;
	names.start = sec.offset;

	for (i = 0; i < elf->shnum; i++) {
		char name[sizeof(wanted)];

		err = read_section(&headers, i, &sec);
		if (err)
			return err;
		if ((sec.flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC)
			continue;

		err = read_region(&names, sec.name, name, sizeof(name));
		if (!eh_error_lasts(err))
			return err;
		if (!err && !memcmp(name, wanted, sizeof(wanted))) {
			*addr = elf->bias + sec.addr;
			*size = sec.size;
			return 0;
		}
	}
	return -ENOENT;
}
