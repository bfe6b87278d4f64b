/* SPDX-License-Identifier: GPL-2.0 */
/* Edits of an ELF file of the program's own class, held in memory. */
#ifndef EH_FRAME_SHIPPED_EDIT_H
#define EH_FRAME_SHIPPED_EDIT_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#define Elf_Ehdr ElfW(Ehdr)
#define Elf_Phdr ElfW(Phdr)

struct image {
	char *bytes;
	size_t size;
};

static inline Elf_Ehdr *image_header(const struct image *image)
{
	return (Elf_Ehdr *)image->bytes;
}

static inline Elf_Phdr *image_segments(const struct image *image)
{
	return (Elf_Phdr *)(image->bytes + image_header(image)->e_phoff);
}

/* Starts from NULL. False after the last. */
static inline bool next_segment(const struct image *image, Elf_Phdr **segment)
{
	*segment = *segment ? *segment + 1 : image_segments(image);
	return *segment < image_segments(image) + image_header(image)->e_phnum;
}

/* All of these exit on failure. */
void image_read(struct image *image, const char *path);
void image_write(const struct image *image, int fd);

/* Leaves .eh_frame_hdr as ld does when it cannot sort the FDEs. */
void drop_search_table(struct image *image);

/* As sstrip does. */
void drop_section_headers(struct image *image);

/* So that landing pads are not enforced: libc's start files may have none. */
void drop_properties(struct image *image);

/* To a segment of their own at the end of the file, as binary rewriters do. */
void move_program_headers(struct image *image);

/* To the end of the file, where no segment loads them. The loader reads them from there. */
void unload_program_headers(struct image *image);

#endif
