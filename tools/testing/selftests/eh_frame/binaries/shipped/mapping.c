// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "mapping.h"

#define HUGE_PAGE (2UL << 20)

static char *align_down(char *address, size_t alignment)
{
	return (char *)((uintptr_t)address & -alignment);
}

static char *align_up(char *address, size_t alignment)
{
	return align_down(address + alignment - 1, alignment);
}

static char *first_page(const Elf_Phdr *segment, char *bias)
{
	return align_down(bias + segment->p_vaddr, getpagesize());
}

static char *end_page(const Elf_Phdr *segment, char *bias)
{
	return align_up(bias + segment->p_vaddr + segment->p_filesz, getpagesize());
}

static int protection(const Elf_Phdr *segment)
{
	return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
	       (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static char *map_anonymous(size_t size, int protection)
{
	char *address = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (address == MAP_FAILED)
		err(1, "mmap");
	return address;
}

char *map_segments(const struct image *image, int fd, off_t offset)
{
	size_t size = 0;
	char *bias;

	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);)
		size = MAX(size, segment->p_vaddr + segment->p_memsz);
	bias = map_anonymous(size, PROT_NONE);

	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);) {
		char *start = first_page(segment, bias);

		if (segment->p_type == PT_LOAD &&
		    mmap(start, end_page(segment, bias) - start, protection(segment),
			 MAP_PRIVATE | MAP_FIXED, fd,
			 offset + segment->p_offset - segment->p_offset % getpagesize()) != start)
			err(1, "mmap");
	}
	return bias;
}

void split_segments(const struct image *image, char *bias)
{
	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);) {
		if (segment->p_type != PT_LOAD || segment->p_flags & PF_W)
			continue;
		for (char *page = first_page(segment, bias); page < end_page(segment, bias);
		     page += 2 * getpagesize())
			if (mprotect(page, getpagesize(), protection(segment) | PROT_WRITE))
				err(1, "mprotect");
	}
}

/* The way of node's --use-largepages, and of libhugetlbfs. */
static void copy_range(char *start, char *end)
{
	size_t size = end - start;
	char *room = map_anonymous(size + 2 * HUGE_PAGE, PROT_READ | PROT_WRITE);
	char *copy = align_up(room, HUGE_PAGE) + (uintptr_t)start % HUGE_PAGE;

	if (size < HUGE_PAGE)
		errx(1, "too little code for a huge page");
	if (madvise(copy, size, MADV_HUGEPAGE))
		err(1, "madvise");
	memcpy(copy, start, size);
	if (mprotect(copy, size, PROT_READ | PROT_EXEC) ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start)
		err(1, "moving the copy into place");
	__builtin___clear_cache(start, end);
}

void copy_to_huge_pages(const struct image *image, char *bias, bool all)
{
	for (Elf_Phdr *segment = NULL; next_segment(image, &segment);) {
		char *start = first_page(segment, bias), *end = end_page(segment, bias);

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		if (all)
			copy_range(start, end);
		else
			copy_range(align_up(start + 1, HUGE_PAGE), align_down(end, HUGE_PAGE));
	}
}
