// SPDX-License-Identifier: GPL-2.0
/* The files are those of the programs under test, so their headers are trusted. */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/maps.h"
#include "site.h"

struct range {
	u64 start, end;
};

struct object {
	struct object *next;
	char *path;
	/* NULL unless it is an ELF file. */
	const u8 *file;
	size_t size;
	/* The code that FDEs cover, sorted. It is read when it is first needed. */
	struct range *fdes;
	size_t nr_fdes;
	bool fdes_read;
};

/* A field of the structure at @at in the file, which may be of either class. */
#define FIELD(object, type, at, field)						\
	((object)->file[EI_CLASS] == ELFCLASS64 ?				\
	 (u64)((const Elf64_##type *)((object)->file + (at)))->field :		\
	 (u64)((const Elf32_##type *)((object)->file + (at)))->field)

static void map_file(struct object *object, pid_t tid, const struct mapping *map)
{
	char path[80];
	void *file;
	int fd;

	/* Unlike the path, this also opens a file that is deleted or in another namespace. */
	snprintf(path, sizeof(path), "/proc/%d/map_files/%jx-%jx", tid, map->start, map->end);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		fd = open(map->path, O_RDONLY);
	if (fd < 0)
		err(2, "%s", map->path);
	object->size = lseek(fd, 0, SEEK_END);
	file = mmap(NULL, object->size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file != MAP_FAILED && !memcmp(file, ELFMAG, SELFMAG))
		object->file = file;
	close(fd);
}

static struct object *find_object(pid_t tid, const struct mapping *map)
{
	static struct object *objects;
	struct object *object;

	for (object = objects; object; object = object->next)
		if (!strcmp(object->path, map->path))
			return object;
	object = calloc(1, sizeof(*object));
	if (!object)
		err(2, "calloc");
	object->path = strdup(map->path);
	object->next = objects;
	objects = object;
	if (map->path[0] == '/')
		map_file(object, tid, map);
	return object;
}

struct site site_at(pid_t tid, u64 address)
{
	static const struct mapping unmapped = { .path = "[unmapped]" };
	static struct maps maps;
	const struct mapping *map;

	if (!maps_is_code(&maps, address))
		maps_read(&maps, tid);
	map = maps_find(&maps, address) ?: &unmapped;
	return (struct site) { find_object(tid, map), address - map->start + map->offset };
}

const char *site_object(const struct site *site)
{
	return basename(site->object->path);
}

const u8 *site_bytes(const struct site *site, long distance, size_t size)
{
	const struct object *object = site->object;
	u64 offset = site->offset + distance;

	if (!object->file || offset > object->size || size > object->size - offset)
		return NULL;
	return object->file + offset;
}

/* The address that @site was linked at, or 0. */
static u64 link_address(const struct site *site)
{
	const struct object *object = site->object;

	for (u64 i = 0; object->file && i < FIELD(object, Ehdr, 0, e_phnum); i++) {
		u64 at = FIELD(object, Ehdr, 0, e_phoff) + i * FIELD(object, Ehdr, 0, e_phentsize);
		u64 distance = site->offset - FIELD(object, Phdr, at, p_offset);

		if (FIELD(object, Phdr, at, p_type) == PT_LOAD &&
		    distance < FIELD(object, Phdr, at, p_filesz))
			return FIELD(object, Phdr, at, p_vaddr) + distance;
	}
	return 0;
}

/* Sections are known by where their headers are in the file. */
static u64 section_at(const struct object *object, u64 index)
{
	return FIELD(object, Ehdr, 0, e_shoff) + index * FIELD(object, Ehdr, 0, e_shentsize);
}

static const char *string_at(const struct object *object, u64 section_index, u64 offset)
{
	u64 section = section_at(object, section_index);

	return (const char *)object->file + FIELD(object, Shdr, section, sh_offset) + offset;
}

static u64 find_section(const struct object *object, const char *name)
{
	for (u64 i = 0; object->file && i < FIELD(object, Ehdr, 0, e_shnum); i++) {
		u64 section = section_at(object, i);

		if (!strcmp(name, string_at(object, FIELD(object, Ehdr, 0, e_shstrndx),
					    FIELD(object, Shdr, section, sh_name))))
			return section;
	}
	return 0;
}

const char *site_symbol(const struct site *site, u64 *distance)
{
	const struct object *object = site->object;
	u64 table = find_section(object, ".symtab") ?: find_section(object, ".dynsym");
	u64 address = link_address(site), best = 0, at, end, size;

	if (!table)
		return NULL;
	*distance = address;
	at = FIELD(object, Shdr, table, sh_offset);
	end = at + FIELD(object, Shdr, table, sh_size);
	for (; at < end; at += FIELD(object, Shdr, table, sh_entsize)) {
		u64 from_start = address - FIELD(object, Sym, at, st_value);

		if (ELF64_ST_TYPE(FIELD(object, Sym, at, st_info)) == STT_FUNC &&
		    from_start < *distance) {
			*distance = from_start;
			best = at;
		}
	}
	/* A symbol with no size, as crtstuff's are, reaches to the next one. */
	size = FIELD(object, Sym, best, st_size);
	if (!best || (size && *distance >= size))
		return NULL;
	return string_at(object, FIELD(object, Shdr, table, sh_link),
			 FIELD(object, Sym, best, st_name));
}

/* Ranges that overlap are equal, so that bsearch() finds the one around an address. */
static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

/* Every toolchain here gives an FDE's start as 32 bits, relative to that field. */
static void read_fdes(struct object *object)
{
	u64 section = find_section(object, ".eh_frame"), size;
	struct {
		u32 length, cie;
		int start;
		u32 size;
	} record;

	object->fdes_read = true;
	if (!section)
		return;
	size = FIELD(object, Shdr, section, sh_size);
	object->fdes = calloc(size / sizeof(record) + 1, sizeof(*object->fdes));
	if (!object->fdes)
		err(2, "calloc");
	for (u64 at = 0; at + sizeof(record) <= size; at += sizeof(record.length) + record.length) {
		u64 start = FIELD(object, Shdr, section, sh_addr) + at + 2 * sizeof(u32);

		memcpy(&record, object->file + FIELD(object, Shdr, section, sh_offset) + at,
		       sizeof(record));
		start += record.start;
		if (record.length && record.cie && record.size)
			object->fdes[object->nr_fdes++] = (struct range) {
				start, start + record.size
			};
	}
	qsort(object->fdes, object->nr_fdes, sizeof(*object->fdes), compare_ranges);
}

bool site_has_fde(const struct site *site)
{
	u64 address = link_address(site);
	struct range key = { address, address + 1 };
	struct object *object = site->object;

	if (!object->fdes_read)
		read_fdes(object);
	return object->nr_fdes &&
	       bsearch(&key, object->fdes, object->nr_fdes, sizeof(key), compare_ranges);
}
