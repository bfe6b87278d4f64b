// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "forge.h"
#include "lib/image.h"

/* More than the header of any CIE or FDE that is written here. */
#define RECORD_HEADER 32

/* Prime, so that multiples of it visit every spare byte of code once. */
#define SCATTER 1000003ULL

static const u8 hop_in_call[] = {
	CFA_DEF_CFA, COLUMN_SP, HOP_FRAME, CFA_OFFSET | COLUMN_RA, 1, CFA_OFFSET | COLUMN_FP, 2,
};

/* Zeroes are nops, so a record is padded by moving its end. */
static void pad_record(struct image *img, u32 length)
{
	img->at = MAX(img->at, img->record + sizeof(length) + length);
	image_fde_end(img);
}

static void put_records(struct image *img, const struct blueprint *blueprint, unsigned int hops)
{
	unsigned int fdes = blueprint->one_fde ? 1 : hops, spares = blueprint->spare_fdes;
	struct code rules = { blueprint->rules.data, blueprint->rules.size };
	size_t covered = hops / fdes * HOP_STRIDE;

	image_cie(img, image_default_cie(img->abi));
	pad_record(img, blueprint->cie_length);
	for (unsigned int i = 0; i < spares; i++)
		image_fde(img, hops * HOP_STRIDE + i * SCATTER % spares, 1, NO_CODE);
	for (unsigned int i = 0; i < fdes + blueprint->empty_fdes; i++) {
		image_fde(img, MIN(i, fdes - 1) * covered, i < fdes ? covered : 0, rules);
		pad_record(img, blueprint->fde_length);
	}
}

static void store(const struct object *object, const struct image *img, size_t start, size_t end)
{
	if (pwrite(object->fd, img->file + start, end - start, start) != (ssize_t)(end - start))
		err(1, "pwrite");
}

void object_create(struct object *object, const struct blueprint *blueprint)
{
	const struct image_abi abi = {
		.machine = __ehdr_start.e_machine,
		.word_size = WORD,
		.page_size = getpagesize(),
		.ra = COLUMN_RA,
		.insns = { hop_in_call, sizeof(hop_in_call) },
	};
	unsigned int hops = blueprint->hops ?: 1, spares = blueprint->spare_fdes;
	unsigned int fdes = (blueprint->one_fde ? 1 : hops) + blueprint->empty_fdes;
	struct image img = {
		.abi = &abi,
		.kind = blueprint->headerless ? WITHOUT_HEADER : WITH_TABLE,
		.text_first = true,
		.shared = true,
		.gap = blueprint->gap * abi.page_size,
		.max_fdes = fdes + spares,
		.spare_entries = MAX(blueprint->table_entries, fdes + spares) - (fdes + spares),
		.frames_size = (1 + fdes + spares) * RECORD_HEADER + blueprint->cie_length +
			       fdes * MAX(blueprint->rules.size, blueprint->fde_length),
		.text_size = hops * HOP_STRIDE + spares,
		.phnum = blueprint->program_headers,
		.shnum = blueprint->section_headers,
	};

	image_begin(&img);
	for (unsigned int i = 0; i < hops; i++)
		memcpy(image_byte(&img, img.text + i * HOP_STRIDE), hop_a, HOP_SIZE);
	put_records(&img, blueprint, hops);
	image_end(&img);

	*object = (struct object) {
		.fd = open("/dev/shm", O_TMPFILE | O_RDWR | O_CLOEXEC, 0700),
		.gap = blueprint->gap,
		.code = img.text,
		.records = img.frames,
		.records_size = img.frames_end - img.frames,
		.table = img.hdr,
		.table_size = img.hdr_end - img.hdr,
		.size = img.end,
	};
	store(object, &img, 0, img.hdr_end - 8 * img.spare_entries);
	store(object, &img, img.end, img.size);
	image_free(&img);
	object_map(object);
}

int object_open(const struct object *object, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", object->fd);
	return open(path, flags | O_CLOEXEC);
}

void object_seal(struct object *object)
{
	int fd = object_open(object, O_RDONLY);

	if (fd < 0 || close(object->fd))
		err(1, "sealing a forged object");
	object->fd = fd;
}

void *object_mmap(const struct object *object, void *at, size_t size, int prot, off_t offset)
{
	/* A mapping would keep the file open for writing. */
	const bool is_open = (fcntl(object->fd, F_GETFL) & O_ACCMODE) == O_RDWR;
	int fd = is_open ? object_open(object, O_RDONLY) : dup(object->fd);

	at = mmap(at, size, prot, MAP_PRIVATE | (at ? MAP_FIXED : 0), fd, offset);
	close(fd);
	return at;
}

void object_map(struct object *object)
{
	object->base = object_mmap(object, object->base, object->size, PROT_READ, 0);
	if (object->base == MAP_FAILED ||
	    mprotect(object->base, object->records, PROT_READ | PROT_EXEC))
		err(1, "mapping a forged object");

	/* Each page differs from its neighbours, so that none merge. */
	for (unsigned int i = 1; i <= object->gap; i++)
		if (mprotect(object->base + object->code - i * getpagesize(), getpagesize(),
			     i % 2 ? PROT_READ : PROT_NONE))
			err(1, "splitting a forged object");
}

void object_destroy(struct object *object)
{
	if (!object->base)
		return;
	munmap(object->base, object->size);
	close(object->fd);
	object->base = NULL;
}

void route_through(struct route *route, const struct object *object)
{
	route_init_abc(route, 1);
	route_add(route, object_hop(object, 0), 1);
	route_add(route, hop_b, 1);
	route_end_mark(route);
}
