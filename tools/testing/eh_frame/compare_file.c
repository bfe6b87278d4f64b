// SPDX-License-Identifier: GPL-2.0
/*
 * Comparing one file. Every byte of code is either in a row that both agree
 * on, or has no FDE according to both.
 */
#include <gelf.h>
#include <stdio.h>

#include "compare.h"
#include "image.h"
#include "load.h"
#include "sources/effects.h"
#include "space.h"
#include "task.h"
#include "x86_length.h"

#define MAX_SHOWN	3

enum eh_method judged_method;
unsigned int judge_one_in = 1;

/* Of the file that is being compared, if it has needed one. */
static struct eh_index *whole_index;

struct subject {
	const char *name;
	struct eh_abi abi;
	u64 bias;
	Dwarf_CFI *cfi;
	struct eh_regs regs;
	struct eh_walk *walk;
	struct tally *tally;
	u64 last_fde;
	unsigned int differences;
};

/* Start a walk at @ip, and open the object there through the task's memory. */
static enum eh_reason new_walk(struct subject *s, u64 ip)
{
	enum eh_reason reason;

	if (s->walk)
		task_close(s->walk);
	s->walk = task_open(&s->abi, CACHED, &s->regs, ip);
	if (s->abi.ip != EH_REG_NONE)
		s->walk->frame.regs.val[s->abi.ip] = ip;
	reason = eh_lookup_mapping(&s->walk->lookup, ip);
	if (!reason)
		eh_lookup_headers(&s->walk->lookup);
	return reason;
}

/* For an object with no search table, this stands for a walk's own index and budget. */
static enum eh_reason search_index(struct eh_source *src, u64 pc, u64 *fde)
{
	u64 cost = 0;

	if (!whole_index)
		whole_index = eh_index_build(src, &cost);
	return eh_index_search(whole_index, pc, fde);
}

static bool find_no_checkpoint(struct eh_source *src, u64 fde, unsigned int n, struct eh_row *row)
{
	return false;
}

static void keep_no_checkpoint(struct eh_source *src, u64 fde, unsigned int n,
			       const struct eh_row *row)
{
}

/* The row as the task's memory gives it. compare_sample() gets it from the file. */
static enum eh_reason our_row(struct subject *s, u64 ip, struct eh_row *row)
{
	static const struct eh_store store = {
		find_no_checkpoint, keep_no_checkpoint, NULL, search_index,
	};
	enum eh_reason reason = new_walk(s, ip);
	struct eh_source *src = &s->walk->lookup.source;

	src->store = &store;
	reason = reason ?: eh_table_row(src, ip, true, row);
	src->store = NULL;
	row->tables = &src->object->image.tables;
	return reason;
}

/* As a sample gets it: from the cache, if another byte of the row put it there. */
static const char *compare_sample(struct subject *s, const struct pair *pair, u64 ip)
{
	struct eh_row row;

	/* The worker has run after the first try, and has indexed the file after the second. */
	for (int tries = 0; tries < 3; tries++) {
		if (new_walk(s, ip) || eh_lookup_row(&s->walk->lookup, ip, true, &row))
			return "lookup";
		if (!s->walk->lookup.view.wants)
			break;
	}
	s->tally->linked += s->walk->lookup.slot->is_linked;
	return compare_packed(pair, &row);
}

static const char *reason_name(enum eh_reason reason)
{
	static const struct {
		enum eh_reason reason;
		const char *name;
	} names[] = { UNWIND_USER_REASONS };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (names[i].reason == reason)
			return names[i].name;
	}
	return "an unlisted reason";
}

/* Compare the row at @pc, as linked, and say where the next one starts. */
static const char *compare_at(struct subject *s, u64 pc, bool first, u64 *next)
{
	struct eh_row row;
	enum eh_reason reason = our_row(s, pc + s->bias, &row);
	struct pair pair = { .abi = &s->abi, .row = &row, .walk = s->walk, .tally = s->tally };
	const char *difference;
	Dwarf_Addr end;

	*next = pc + 1;
	if (dwarf_cfi_addrframe(s->cfi, pc, &pair.frame)) {
		s->tally->gaps++;
		return reason == EH_NO_TABLE ? NULL : dwarf_errmsg(-1);
	}

	dwarf_frame_info(pair.frame, NULL, &end, NULL);
	*next = end;
	s->tally->rows++;
	if (reason) {
		difference = reason_name(reason);
	} else if (row.end - s->bias > end || (row.start - s->bias != pc && !first)) {
		difference = "range";
	} else {
		/* libdw lets a row run on past the end of its FDE. */
		*next = row.end - s->bias;
		s->tally->fdes += row.origin != s->last_fde;
		s->last_fde = row.origin;
		difference = compare_rules(&pair) ?: compare_steps(&pair) ?:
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

static void judge_at(struct subject *s, u64 ip, bool exact)
{
	enum verdict verdict = NO_VERDICT;

	/* There is far less 32-bit code to choose from. */
	if (random() % (s->abi.word_size == 4 ? judge_one_in / 20 + 1 : judge_one_in))
		return;
	if (!new_walk(s, ip))
		verdict = judge_source(&s->walk->lookup.source, s->cfi, ip, s->bias, exact);
	s->tally->verdicts[exact][verdict]++;
	if (verdict == WRONG && s->differences++ < MAX_SHOWN)
		printf("# %s: %#llx: the row is wrong\n", s->name, ip - s->bias);
}

static void print_section(struct subject *s, const GElf_Shdr *shdr)
{
	for (u64 ip = shdr->sh_addr + s->bias; ip < shdr->sh_addr + s->bias + shdr->sh_size; ip++) {
		if (!new_walk(s, ip))
			print_sframe_row(&s->walk->lookup.source, ip, s->bias);
	}
}

/* Only the padding between functions is left out, which nothing ever runs. */
static void judge_section(struct subject *s, const GElf_Shdr *shdr)
{
	const u64 end = shdr->sh_addr + shdr->sh_size + s->bias;
	bool is_reached = true;

	for (u64 ip = shdr->sh_addr + s->bias; ip < end;) {
		const struct area *area = space_find(ip);
		struct eh_decoded insn = { .size = s->abi.decoder->alignment };
		const u8 *code = area->bytes + (ip - area->map.start);
		const unsigned int size = min(end - ip, EH_MAX_INSN_SIZE);

		s->abi.decoder->decode(code, size, &insn);
		if (x86_length_differs(&s->abi, code, size) && !s->tally->wrong_lengths++)
			printf("# %s: %#llx: the length is wrong\n", s->name, ip - s->bias);
		is_reached |= insn.flow != EH_FLOW_PADDING;
		if (is_reached)
			judge_at(s, ip, true);
		ip += insn.size;
		if (insn.flow == EH_FLOW_CALL && ip < end)
			judge_at(s, ip, false);
		if (insn.flow != EH_FLOW_PADDING)
			is_reached = insn.flow == EH_FLOW_NEXT || insn.flow == EH_FLOW_BRANCH;
	}
}

static const char *name_of(Elf *elf, const GElf_Shdr *shdr)
{
	size_t names;

	return elf_getshdrstrndx(elf, &names) ? "" : elf_strptr(elf, names, shdr->sh_name) ?: "";
}

/* libdw then reads .eh_frame from end to end, and owes nothing to the search table. */
static void hide_search_table(Elf *elf)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if (strcmp(name_of(elf, &shdr), ".eh_frame_hdr"))
			continue;
		shdr.sh_name = 0;
		gelf_update_shdr(scn, &shdr);
	}
}

/* The index in all_abis[], or -1. */
static int abi_of(const GElf_Ehdr *ehdr)
{
	for (size_t i = 0; i < ARRAY_SIZE(all_abis); i++) {
		if (ehdr->e_machine == all_abis[i]->elf_machine &&
		    ehdr->e_ident[EI_CLASS] == all_abis[i]->word_size / 4 &&
		    ehdr->e_ident[EI_DATA] == ELFDATA2LSB)
			return i;
	}
	return -1;
}

static void compare_elf(struct subject *s, Elf *elf)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	map_sample_stack(&s->abi, &s->regs);
	new_walk(s, 0);
	while ((scn = elf_nextscn(elf, scn)) && gelf_getshdr(scn, &shdr)) {
		if (!(shdr.sh_flags & SHF_EXECINSTR) || shdr.sh_type != SHT_PROGBITS)
			continue;
		if (judged_method == EH_BY_EH_FRAME)
			compare_section(s, &shdr);
		else if (!strcmp(name_of(elf, &shdr), ".text"))
			judge_section(s, &shdr);
		if (judged_method == EH_BY_SFRAME)
			print_section(s, &shdr);
	}
	task_close(s->walk);
	s->tally->files++;
	s->tally->indexed += !!whole_index;
	s->tally->differences += s->differences;
	kvfree(whole_index);
	whole_index = NULL;
	task_reclaim();
}

void compare_file(const char *name, u8 *file, u8 *copy, size_t size, struct tally tallies[])
{
	struct subject s = { .name = name };
	Elf *elf = elf_memory((char *)copy, size);
	GElf_Ehdr ehdr;
	int abi = -1;

	if (gelf_getehdr(elf, &ehdr) && (ehdr.e_type == ET_DYN || ehdr.e_type == ET_EXEC))
		abi = abi_of(&ehdr);
	if (abi >= 0) {
		ehdr.e_machine = libdw_machine(all_abis[abi]);
		gelf_update_ehdr(elf, &ehdr);
		hide_search_table(elf);
		s.cfi = dwarf_getcfi_elf(elf);
	}

	if (s.cfi) {
		/* libdw knows only the tables, so leave out what corrects them. */
		s.abi = *all_abis[abi];
		s.abi.stubs = NULL;
		s.abi.plt_push = 0;
		s.tally = &tallies[abi];
		s.bias = ehdr.e_type == ET_DYN ? 0x7f1280000000 & s.abi.word_mask : 0;
		space_reset();
		load_elf(file, size, 1, s.bias);
		compare_elf(&s, elf);
		dwarf_cfi_end(s.cfi);
	}
	elf_end(elf);
}
