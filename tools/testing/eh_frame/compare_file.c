// SPDX-License-Identifier: GPL-2.0
/*
 * Comparing one file. Every byte of code is either in a row that both agree
 * on, or has no FDE according to both.
 */
#include <gelf.h>
#include <stdio.h>

#include "cache.h"
#include "cfi.h"
#include "compare.h"
#include "image.h"
#include "load.h"
#include "space.h"
#include "step.h"
#include "table.h"

#define MAX_SHOWN	3

struct subject {
	const char *name;
	const struct eh_abi *abi;
	u64 bias;
	Dwarf_CFI *cfi;
	struct eh_cache *cache;
	struct eh_regs regs;
	struct eh_walk walk;
	struct tally *tally;
	u64 last_fde;
	unsigned int differences;
};

static void new_walk(struct subject *s, u64 ip)
{
	s->walk.regs = s->regs;
	eh_walk_init(&s->walk, s->abi, s->cache);
	s->walk.ip = ip;
}

static int our_row(struct subject *s, u64 ip, struct eh_row *row)
{
	struct eh_fde fde;
	int err, tries;

	for (tries = 0; tries < EH_INDEX_MAX_CHUNKS; tries++) {
		new_walk(s, ip);
		err = eh_object_find(&s->walk, ip) ?: eh_table_find(&s->walk, ip, &fde);
		if (err != -ETIME || s->walk.object.table.kind != EH_TABLE_UNSORTED)
			break;
		s->tally->resumed++;
	}
	return err ?: eh_cfi_run(&fde, ip, row);
}

/* As a sample gets it: from the cache, if another byte of the row put it there. */
static const char *compare_sample(struct subject *s, const struct pair *pair, u64 ip)
{
	new_walk(s, ip);
	eh_first_frame(&s->walk, ip);
	return compare_packed(pair, &s->walk.packed);
}

/* Compare the row at @pc, as linked, and say where the next one starts. */
static const char *compare_at(struct subject *s, u64 pc, bool first, u64 *next)
{
	struct eh_row row;
	struct pair pair = { .abi = s->abi, .row = &row, .walk = &s->walk };
	int err = our_row(s, pc + s->bias, &row);
	const char *difference;
	Dwarf_Addr end;

	*next = pc + 1;
	if (dwarf_cfi_addrframe(s->cfi, pc, &pair.frame)) {
		s->tally->gaps++;
		return err == -ENOENT ? NULL : dwarf_errmsg(-1);
	}

	dwarf_frame_info(pair.frame, NULL, &end, NULL);
	*next = end;
	s->tally->rows++;
	if (err) {
		difference = strerror(-err);
	} else if (row.end - s->bias > end || (row.start - s->bias != pc && !first)) {
		difference = "range";
	} else {
		/* libdw lets a row run on past the end of its FDE. */
		*next = row.end - s->bias;
		s->tally->fdes += row.origin != s->last_fde;
		s->last_fde = row.origin;
		difference = compare_rules(&pair, s->tally) ?:
			     compare_sample(s, &pair, row.end - 1) ?:
			     compare_sample(s, &pair, pc + s->bias);
	}
	free(pair.frame);
	return difference;
}

static void compare_section(struct subject *s, const GElf_Shdr *shdr)
{
	u64 pc, next;

	for (pc = shdr->sh_addr; pc < shdr->sh_addr + shdr->sh_size; pc = next) {
		const char *difference = compare_at(s, pc, pc == shdr->sh_addr, &next);

		if (difference && s->differences++ < MAX_SHOWN)
			printf("# %s: %#llx: %s\n", s->name, pc, difference);
	}
}

/* libdw then reads .eh_frame from end to end, and owes nothing to the search table. */
static void hide_search_table(Elf *elf, const GElf_Ehdr *ehdr)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if (strcmp(elf_strptr(elf, ehdr->e_shstrndx, shdr.sh_name) ?: "", ".eh_frame_hdr"))
			continue;
		shdr.sh_name = 0;
		gelf_update_shdr(scn, &shdr);
	}
}

static const struct eh_abi *abi_of(const GElf_Ehdr *ehdr)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(all_abis); i++) {
		if (ehdr->e_machine == all_abis[i]->elf_machine &&
		    ehdr->e_ident[EI_CLASS] == all_abis[i]->word_size / 4)
			return all_abis[i];
	}
	return NULL;
}

static void compare_elf(struct subject *s, Elf *elf)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	map_sample_stack(s->abi, &s->regs);
	s->cache = eh_cache_new(s->abi);
	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if (shdr.sh_flags & SHF_EXECINSTR && shdr.sh_type == SHT_PROGBITS)
			compare_section(s, &shdr);
	}
	s->tally->files++;
	s->tally->indexed += !!s->cache->index;
	s->tally->differences += s->differences;
	eh_cache_free(s->cache);
}

void compare_file(const char *name, u8 *file, size_t size, struct tally tallies[])
{
	struct subject s = { .name = name };
	Elf *elf = elf_memory((char *)file, size);
	GElf_Ehdr ehdr;
	size_t i;

	if (gelf_getehdr(elf, &ehdr) && (ehdr.e_type == ET_DYN || ehdr.e_type == ET_EXEC)) {
		s.abi = abi_of(&ehdr);
		hide_search_table(elf, &ehdr);
		s.cfi = dwarf_getcfi_elf(elf);
	}

	for (i = 0; i < ARRAY_SIZE(all_abis) && s.cfi; i++) {
		if (s.abi != all_abis[i])
			continue;
		s.tally = &tallies[i];
		s.bias = ehdr.e_type == ET_DYN ? 0x7f1280000000 & s.abi->word_mask : 0;
		space_reset();
		load_elf(file, size, 1, s.bias);
		compare_elf(&s, elf);
	}
	if (s.cfi)
		dwarf_cfi_end(s.cfi);
	elf_end(elf);
}
