// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "alter.h"

static void store(const struct object *object, off_t offset, const void *data, size_t size)
{
	if (pwrite(object->fd, data, size, offset) != (ssize_t)size)
		err(1, "altering a forged object");
}

void object_keep_frame_pointer(const struct object *object, unsigned int hops)
{
	for (unsigned int i = 0; i < hops; i++)
		store(object, object_hop(object, i) - object->base, hop_bare, HOP_SIZE);
}

void route_through_framed(struct route *route, const struct object *object, unsigned int times)
{
	route_init(route);
	route_add(route, hop_framed, 1);
	route_add(route, object_hop(object, 0), times);
	route_add(route, hop_framed, 1);
	route_end_mark(route);
}

void object_displace_code(const struct object *object)
{
	const struct elf_header *header = (const void *)object->base;
	const struct elf_segment *first = (const void *)(object->base + header->e_phoff);
	off_t end = lseek(object->fd, 0, SEEK_END), offset = roundup(end, getpagesize());
	size_t size = object->records - object->code;
	char *code = object->base + object->code;
	struct elf_segment halves[2];

	if (first->p_type != PT_NULL)
		errx(1, "the forged object has no spare program header");
	while (first[1].p_type != PT_LOAD)
		first++;
	halves[0] = first[1];
	halves[0].p_filesz = object->code;
	halves[0].p_memsz = object->code;
	halves[1] = first[1];
	halves[1].p_offset = offset;
	halves[1].p_vaddr = object->code;
	halves[1].p_filesz = size;
	halves[1].p_memsz = size;

	store(object, (const char *)first - object->base, halves, sizeof(halves));
	store(object, offset, code, size);
	if (object_mmap(object, code, size, PROT_READ | PROT_EXEC, offset) != code)
		err(1, "mapping displaced code");
}

void *object_contents(const struct object *object, size_t *size)
{
	void *contents;

	*size = lseek(object->fd, 0, SEEK_END);
	contents = malloc(*size);
	if (!contents || pread(object->fd, contents, *size, 0) != (ssize_t)*size)
		err(1, "reading a forged object");
	return contents;
}

int object_save(const struct object *object, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
	size_t size;
	void *contents = object_contents(object, &size);
	bool written = write(fd, contents, size) == (ssize_t)size;

	free(contents);
	return close(fd) || !written ? -1 : 0;
}

void object_move_to(struct object *object, int fd)
{
	close(object->fd);
	object->fd = fd;
	object_map(object);
}

void object_make_generated(const struct object *object)
{
	size_t size;
	char *contents = object_contents(object, &size);

	if (mmap(object->base, object->size, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		err(1, "mmap");
	memcpy(object->base + object->code, contents + object->code, object->table - object->code);
	__builtin___clear_cache(object->base + object->code, object->base + object->records);
	free(contents);
}
