/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ELF objects made in memory: copies of a hop, with whatever tables a test
 * wants. The CIE's rules are right for a hop that is in its call.
 */
#ifndef EH_FRAME_ROUTE_FORGE_H
#define EH_FRAME_ROUTE_FORGE_H

#include <linux/elf.h>
#include <sys/types.h>

#include "cfi.h"
#include "route.h"

#define HOP_STRIDE 32

#ifdef __LP64__
#define elf_header elf64_hdr
#define elf_segment elf64_phdr
#define elf_section elf64_shdr
#else
#define elf_header elf32_hdr
#define elf_segment elf32_phdr
#define elf_section elf32_shdr
#endif

/* The linker's name for the program's own header. */
extern const struct elf_header __ehdr_start;

/* All zeroes gives one hop with plain tables. */
struct blueprint {
	struct bytes rules;		/* the instructions of each FDE */
	unsigned int hops;
	bool one_fde;			/* for all hops, not one each */
	unsigned int cie_length;	/* the length fields, reached with nops */
	unsigned int fde_length;
	unsigned int program_headers;	/* in all; the real ones come last */
	unsigned int table_entries;	/* in all; the spare ones are a hole in the file */
	unsigned int spare_fdes;	/* for code that is never run, in no order */
	unsigned int empty_fdes;	/* with the last hop's start, and after its FDE */
	unsigned int gap;		/* more mappings, between the headers and the code */
	bool headerless;		/* only section headers lead to .eh_frame */
	unsigned int section_headers;	/* in all; the real ones come last */
};

/* In order, each from a page boundary: headers, code, .eh_frame, .eh_frame_hdr. */
struct object {
	int fd;
	char *base;
	unsigned int gap;
	size_t code, records, records_size, table, table_size, size;
};

/* These end the test if they fail. */
void object_create(struct object *object, const struct blueprint *blueprint);

/*
 * A new object's file is open for writing, so walks read it through the task's memory.
 * This, or closing &object.fd, lets the cache have it.
 */
void object_seal(struct object *object);

/* Opens the file again, and maps a part of it privately. */
int object_open(const struct object *object, int flags);
void *object_mmap(const struct object *object, void *at, size_t size, int prot, off_t offset);

/* Maps the file anew and privately, over the old mapping if there is one. */
void object_map(struct object *object);
void object_destroy(struct object *object);

static inline char *object_hop(const struct object *object, unsigned int index)
{
	return object->base + object->code + index * HOP_STRIDE;
}

/* Root, hop_a, the object's first hop, hop_b and a MARK. */
void route_through(struct route *route, const struct object *object);

/* How much of that route's chain is known without the object's tables. */
#define FRAMES_BEFORE_OBJECT 3

#endif
