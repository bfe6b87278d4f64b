// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "edit.h"

#define DW_EH_PE_OMIT 0xff
#define LARGEST_PAGE 65536

void image_read(struct image *image, const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	image->size = status.st_size;
	/* With room for moved headers. */
	image->bytes = calloc(1, image->size + 2 * LARGEST_PAGE);
	if (!image->bytes || read(fd, image->bytes, image->size) != image->size)
		err(1, "%s", path);
	close(fd);
}

void image_write(const struct image *image, int fd)
{
	if (write(fd, image->bytes, image->size) != image->size)
		err(1, "write");
}

static Elf_Phdr *find_segment(struct image *image, unsigned int type)
{
	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);)
		if (segment->p_type == type)
			return segment;
	errx(1, "no segment of type %#x", type);
}

void drop_search_table(struct image *image)
{
	Elf_Phdr *segment = find_segment(image, PT_GNU_EH_FRAME);
	char *header = image->bytes + segment->p_offset;

	/* The version, three encodings and the address of .eh_frame remain. */
	memset(header + 2, DW_EH_PE_OMIT, 2);
	memset(header + 8, 0, segment->p_filesz - 8);
	segment->p_filesz = 8;
	segment->p_memsz = 8;
}

void drop_section_headers(struct image *image)
{
	Elf_Ehdr *header = image_header(image);

	header->e_shoff = 0;
	header->e_shnum = 0;
	header->e_shstrndx = 0;
	image->size = 0;
	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);)
		image->size = MAX(image->size, segment->p_offset + segment->p_filesz);
}

void drop_properties(struct image *image)
{
	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);)
		if (segment->p_type == PT_GNU_PROPERTY)
			segment->p_type = PT_NULL;
}

void move_program_headers(struct image *image)
{
	Elf_Ehdr *header = image_header(image);
	size_t old_size = header->e_phnum * sizeof(Elf_Phdr);
	Elf_Phdr load = {
		.p_type = PT_LOAD,
		.p_flags = PF_R,
		.p_offset = roundup(image->size, LARGEST_PAGE),
		.p_filesz = old_size + sizeof(load),
		.p_memsz = old_size + sizeof(load),
		.p_align = getpagesize(),
	};

	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);)
		load.p_vaddr = MAX(load.p_vaddr, segment->p_vaddr + segment->p_memsz);
	load.p_vaddr = roundup(load.p_vaddr, LARGEST_PAGE);

	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);) {
		if (segment->p_type == PT_PHDR) {
			*segment = load;
			segment->p_type = PT_PHDR;
		}
	}
	memcpy(image->bytes + load.p_offset, image_segments(image), old_size);
	memcpy(image->bytes + load.p_offset + old_size, &load, sizeof(load));
	memset(image_segments(image), 0, old_size);
	header->e_phoff = load.p_offset;
	header->e_phnum++;
	image->size = load.p_offset + load.p_filesz;
}

void unload_program_headers(struct image *image)
{
	Elf_Ehdr *header = image_header(image);
	size_t size = header->e_phnum * sizeof(Elf_Phdr);
	size_t offset = roundup(image->size, LARGEST_PAGE);

	memcpy(image->bytes + offset, image_segments(image), size);
	memset(image_segments(image), 0, size);
	header->e_phoff = offset;
	image->size = offset + size;
}
