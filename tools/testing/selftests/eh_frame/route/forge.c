// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "forge.h"

#define PE_UDATA4		0x03
#define PE_PCREL_SDATA4		0x1b
#define PE_DATAREL_SDATA4	0x3b
#define TABLE_HEADER		12

/* Prime, so that multiples of it visit every spare byte of code once. */
#define SCATTER 1000003ULL

static size_t page_align(size_t size)
{
	return roundup(size, getpagesize());
}

static void store(const struct object *object, size_t offset, const void *data, size_t size)
{
	if (pwrite(object->fd, data, size, offset) != (ssize_t)size)
		err(1, "pwrite");
}

static void end_record(struct bytes *records, size_t start, u32 length)
{
	pad_to(records, start + sizeof(length) + length, CFA_NOP);
	length = records->size - start - sizeof(length);
	memcpy(records->data + start, &length, sizeof(length));
}

static void put_cie(struct bytes *records, u32 length)
{
	put_u32(records, 0);
	put_u32(records, 0);
	PUT(records, 1, 'z', 'R', 0, 1, -WORD & 0x7f, COLUMN_RA, 1, PE_PCREL_SDATA4);
	PUT(records, CFA_DEF_CFA, COLUMN_SP, HOP_FRAME);
	PUT(records, CFA_OFFSET | COLUMN_RA, 1, CFA_OFFSET | COLUMN_FP, 2);
	end_record(records, 0, length);
}

static void put_fde(struct bytes *records, const struct object *object, size_t code,
		    size_t size, const struct blueprint *blueprint)
{
	size_t start = records->size;

	put_u32(records, 0);
	put_u32(records, records->size);
	put_u32(records, code - (object->records + records->size));
	put_u32(records, size);
	PUT(records, 0);
	put(records, blueprint->rules.data, blueprint->rules.size);
	end_record(records, start, blueprint->fde_length);
}

static void store_tables(struct object *object, const struct blueprint *blueprint,
			 unsigned int hops)
{
	unsigned int fdes = blueprint->one_fde ? 1 : hops, spares = blueprint->spare_fdes;
	unsigned int listed = fdes + blueprint->empty_fdes;
	unsigned int entries = MAX(listed, blueprint->table_entries);
	size_t covered = hops / fdes * HOP_STRIDE, code[listed], fde[listed];
	struct bytes records = {}, table = {};
	const struct blueprint plain = {};

	put_cie(&records, blueprint->cie_length);
	for (unsigned int i = 0; i < spares; i++)
		put_fde(&records, object, object->code + hops * HOP_STRIDE + i * SCATTER % spares,
			1, &plain);
	for (unsigned int i = 0; i < listed; i++) {
		code[i] = object->code + MIN(i, fdes - 1) * covered;
		fde[i] = object->records + records.size;
		put_fde(&records, object, code[i], i < fdes ? covered : 0, blueprint);
	}
	put_u32(&records, 0);
	object->records_size = records.size;
	object->table = object->records + page_align(records.size);

	/* An entry of zeroes names the table itself, which sorts after all code. */
	PUT(&table, 1, PE_PCREL_SDATA4, PE_UDATA4, PE_DATAREL_SDATA4);
	put_u32(&table, object->records - (object->table + table.size));
	put_u32(&table, entries);
	for (unsigned int i = 0; i < listed; i++) {
		put_u32(&table, code[i] - object->table);
		put_u32(&table, fde[i] - object->table);
	}
	object->table_size = TABLE_HEADER + 8UL * entries;
	object->size = object->table + page_align(object->table_size);

	store(object, object->records, records.data, records.size);
	store(object, object->table, table.data, table.size);
	bytes_free(&records);
	bytes_free(&table);
}

static struct elf_segment segment(u32 type, u32 flags, size_t start, size_t size)
{
	return (struct elf_segment) {
		.p_type = type, .p_flags = flags, .p_offset = start, .p_vaddr = start,
		.p_filesz = size, .p_memsz = size, .p_align = getpagesize(),
	};
}

static void store_program_headers(const struct object *object, struct elf_header *header,
				  bool headerless)
{
	const struct elf_segment real[] = {
		segment(PT_LOAD, PF_R | PF_X, 0, object->records),
		segment(PT_LOAD, PF_R, object->records, object->size - object->records),
		segment(headerless ? PT_NULL : PT_GNU_EH_FRAME, PF_R, object->table,
			object->table_size),
	};

	store(object, header->e_phoff + header->e_phnum * sizeof(*real) - sizeof(real),
	      real, sizeof(real));
}

/* As in a real file, these follow all that is mapped. */
static void store_section_headers(const struct object *object, struct elf_header *header,
				  unsigned int count)
{
	static const char names[32] = "\0.eh_frame\0.shstrtab";
	const struct elf_section real[] = {
		{ .sh_name = 1, .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC,
		  .sh_addr = object->records, .sh_offset = object->records,
		  .sh_size = object->records_size, .sh_addralign = 4 },
		{ .sh_name = 11, .sh_type = SHT_STRTAB, .sh_offset = object->size,
		  .sh_size = sizeof(names), .sh_addralign = 1 },
	};
	struct bytes tail = {};

	header->e_shoff = object->size + sizeof(names);
	header->e_shnum = MAX(count, 3);
	header->e_shstrndx = header->e_shnum - 1;
	put(&tail, names, sizeof(names));
	pad_to(&tail, tail.size + header->e_shnum * sizeof(*real) - sizeof(real), 0);
	put(&tail, real, sizeof(real));
	store(object, object->size, tail.data, tail.size);
	bytes_free(&tail);
}

void object_create(struct object *object, const struct blueprint *blueprint)
{
	unsigned int hops = blueprint->hops ?: 1;
	struct elf_header header = __ehdr_start;
	struct bytes code = {};

	header.e_type = ET_DYN;
	header.e_entry = 0;
	header.e_phoff = sizeof(header);
	header.e_phnum = MAX(blueprint->program_headers, 3);

	for (unsigned int i = 1; i <= hops; i++) {
		put(&code, hop_a, HOP_SIZE);
		pad_to(&code, i * HOP_STRIDE, 0);
	}
	*object = (struct object) { .fd = memfd_create("forged", MFD_CLOEXEC) };
	object->code = page_align(header.e_phoff + header.e_phnum * sizeof(struct elf_segment));
	object->gap = blueprint->gap;
	object->code += object->gap * getpagesize();
	object->records = object->code + page_align(code.size + blueprint->spare_fdes);
	store(object, object->code, code.data, code.size);
	bytes_free(&code);

	store_tables(object, blueprint, hops);
	store_program_headers(object, &header, blueprint->headerless);
	store_section_headers(object, &header, blueprint->section_headers);
	store(object, 0, &header, sizeof(header));
	object_map(object);
}

void object_map(struct object *object)
{
	object->base = mmap(object->base, object->size, PROT_READ,
			    MAP_PRIVATE | (object->base ? MAP_FIXED : 0), object->fd, 0);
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
