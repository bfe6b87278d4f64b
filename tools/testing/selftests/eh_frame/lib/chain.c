// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "chain.h"
#include "maps.h"

/*
 * How far past an entry point the outermost call can be. The longest way is in
 * arm64's dynamic loader, which runs constructors from a call that returns to
 * byte 96.
 */
#define ENTRY_REACH 100

union elf_header {
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;
};

void chain_add(struct chain *chain, u64 ip)
{
	if (chain->nr < CHAIN_MAX)
		chain->ip[chain->nr++] = ip;
}

bool chain_starts_with(const struct chain *chain, const struct chain *prefix)
{
	return prefix->nr <= chain->nr &&
	       !memcmp(chain->ip, prefix->ip, prefix->nr * sizeof(*prefix->ip));
}

bool chain_equal(const struct chain *a, const struct chain *b)
{
	return a->nr == b->nr && chain_starts_with(a, b);
}

int chain_find(const struct chain *chain, u64 ip)
{
	for (unsigned int i = 0; i < chain->nr; i++)
		if (chain->ip[i] == ip)
			return i;
	return -1;
}

bool chain_includes(const struct chain *chain, const struct chain *part)
{
	unsigned int found = 0;

	for (unsigned int i = 0; i < chain->nr && found < part->nr; i++)
		found += chain->ip[i] == part->ip[found];
	return found == part->nr;
}

/* Reads from /proc/@pid/@name. Returns how many bytes there were, or -1. */
static ssize_t read_proc(pid_t pid, const char *name, u64 offset, void *to, size_t size)
{
	ssize_t length;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid ?: getpid(), name);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_LARGEFILE);
	if (fd < 0)
		return -1;
	length = pread64(fd, to, size, offset);
	close(fd);
	return length;
}

/* The entry point of the program that the kernel started, or 0. */
static u64 program_entry(pid_t pid)
{
	u8 ident[EI_NIDENT] = {};
	union {
		Elf32_auxv_t narrow[128];
		Elf64_auxv_t wide[64];
	} auxv = {};

	if (!pid)
		return getauxval(AT_ENTRY);

	read_proc(pid, "exe", 0, ident, sizeof(ident));
	read_proc(pid, "auxv", 0, &auxv, sizeof(auxv));
	for (unsigned int i = 0; i < sizeof(auxv) / sizeof(*auxv.wide); i++) {
		if (ident[EI_CLASS] == ELFCLASS32 && auxv.narrow[i].a_type == AT_ENTRY)
			return auxv.narrow[i].a_un.a_val;
		if (ident[EI_CLASS] == ELFCLASS64 && auxv.wide[i].a_type == AT_ENTRY)
			return auxv.wide[i].a_un.a_val;
	}
	return 0;
}

/* The entry point of the ELF object that is mapped at @ip, or 0. */
static u64 object_entry(pid_t pid, u64 ip)
{
	union elf_header header = {};
	const struct mapping *map;
	struct maps maps = {};
	u64 base, entry;

	maps_read(&maps, pid);
	map = maps_find(&maps, ip);
	while (map && map > maps.all && !strcmp(map[-1].path, map->path))
		map--;
	base = map ? map->start : 0;
	maps_free(&maps);

	read_proc(pid, "mem", base, &header, sizeof(header));
	if (memcmp(header.wide.e_ident, ELFMAG, SELFMAG))
		return 0;
	entry = header.wide.e_ident[EI_CLASS] == ELFCLASS32 ? header.narrow.e_entry :
							      header.wide.e_entry;
	return entry && header.wide.e_type == ET_DYN ? base + entry : entry;
}

static bool is_near(u64 ip, u64 entry)
{
	return entry && ip - entry < ENTRY_REACH;
}

bool chain_is_whole(const struct chain *chain, pid_t pid)
{
	u64 last;

	if (!chain->nr)
		return false;
	last = chain->ip[chain->nr - 1];
	return is_near(last, program_entry(pid)) || is_near(last, object_entry(pid, last));
}

void chain_print(const char *title, const struct chain *chain, pid_t pid)
{
	struct maps maps = {};
	char name[PLACE_MAX];

	maps_read(&maps, pid);
	printf("# %s: %u frames\n", title, chain->nr);
	for (unsigned int i = 0; i < chain->nr; i++)
		printf("#   %3u %#14jx %s\n", i, (uintmax_t)chain->ip[i],
		       maps_place(&maps, chain->ip[i], name));
	fflush(stdout);
	maps_free(&maps);
}
