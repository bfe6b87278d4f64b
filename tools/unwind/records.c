// SPDX-License-Identifier: GPL-2.0
/*
 * Which code each FDE of a JIT describes. libgcc may never read the records, so a
 * program can get away with bad ones, or with no terminator. They must not fault here.
 */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "records.h"

#define DW_EH_PE_absptr		0x00
#define DW_EH_PE_udata2		0x02
#define DW_EH_PE_udata4		0x03
#define DW_EH_PE_udata8		0x04
#define DW_EH_PE_signed		0x08
#define DW_EH_PE_pcrel		0x10
#define DW_EH_PE_omit		0xff
#define FORMAT			0x0f

#define GET(type, at) ({ type v_; memcpy(&v_, at, sizeof(v_)); v_; })

/* The kernel takes no larger CIE. */
#define MAX_CIE_SIZE		256
/* The length, the distance to the CIE, and the two largest numbers that can follow. */
#define FDE_HEAD_SIZE		24

/* Copy up to @size bytes, as far as they can be read, and zero the rest of @room. */
static size_t copy(struct records *records, uint8_t *to, size_t room, const uint8_t *from,
		   size_t size)
{
	const uintptr_t page_size = getpagesize();
	size_t done = 0;

	memset(to, 0, room);
	while (done < size) {
		const uintptr_t at = (uintptr_t)from + done, page = at & -page_size;
		const size_t left = page + page_size - at;
		const size_t part = left < size - done ? left : size - done;
		uintptr_t *known = &records->readable[page / page_size % KNOWN_PAGES];

		if (!page || (*known != page && madvise((void *)page, 1, MADV_POPULATE_READ)))
			break;
		*known = page;
		memcpy(to + done, from + done, part);
		done += part;
	}
	return done;
}

/* Copy the record at @from, or as much as fits in @size. Returns its length, or 0 if it is bad. */
static uint32_t copy_record(struct records *records, uint8_t *to, size_t room, size_t size,
			    const uint8_t *from)
{
	uint32_t length;

	/* Nor does libgcc take the 64-bit form, which the largest length announces. */
	copy(records, to, room, from, sizeof(length));
	length = GET(uint32_t, to);
	if (length < sizeof(uint32_t) || length == UINT32_MAX)
		return 0;
	if (length < size - sizeof(length))
		size = sizeof(length) + length;
	return copy(records, to, room, from, size) == size ? length : 0;
}

static const uint8_t *skip_leb128(const uint8_t *at)
{
	while (*at++ & 0x80)
		;
	return at;
}

/* Returns what follows the number, or NULL if its format is not of a fixed size. */
static const uint8_t *read_number(const uint8_t *at, uint8_t encoding, uintptr_t *value)
{
	const bool is_signed = encoding & DW_EH_PE_signed;

	switch (encoding & FORMAT & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		*value = GET(uintptr_t, at);
		return at + sizeof(uintptr_t);
	case DW_EH_PE_udata2:
		*value = is_signed ? GET(int16_t, at) : GET(uint16_t, at);
		return at + 2;
	case DW_EH_PE_udata4:
		*value = is_signed ? (int64_t)GET(int32_t, at) : GET(uint32_t, at);
		return at + 4;
	case DW_EH_PE_udata8:
		*value = GET(uint64_t, at);
		return at + 8;
	}
	return NULL;
}

/* How the FDEs of a CIE write addresses. */
static uint8_t address_encoding(const uint8_t *cie)
{
	const uint8_t version = cie[8];
	const char *letter = (const char *)cie + 9;
	const uint8_t *at = cie + 9 + strlen(letter) + 1;
	uintptr_t personality;

	if (*letter++ != 'z')
		return DW_EH_PE_absptr;
	/* Pass the two alignments, the return column, and the size of what follows. */
	at = skip_leb128(skip_leb128(version >= 4 ? at + 2 : at));
	at = skip_leb128(version == 1 ? at + 1 : skip_leb128(at));

	for (; at && *letter; letter++) {
		if (*letter == 'R')
			return *at;
		if (*letter == 'P')
			at = read_number(at + 1, *at, &personality);
		else if (*letter == 'L')
			at++;
	}
	return at ? DW_EH_PE_absptr : DW_EH_PE_omit;
}

/* @fde is a copy of the start of the record at @address. */
static bool read_fde(const uint8_t *fde, uintptr_t address, uint8_t encoding,
		     struct unwind_table *table)
{
	const uint8_t base = encoding & ~FORMAT, *at = fde + 8;
	uintptr_t start, size;

	/* The kernel knows no other base. */
	if (base && base != DW_EH_PE_pcrel)
		return false;
	at = read_number(at, encoding, &start);
	if (!at || !read_number(at, encoding, &size) || !start || !size)
		return false;

	*table = (struct unwind_table){
		.size = sizeof(*table),
		.format = UNWIND_TABLE_EH_FRAME,
		.code_start = base ? start + address + 8 : start,
		.code_size = size,
		.table_start = address,
		.table_size = 4ULL + GET(uint32_t, fde),
	};
	return true;
}

bool next_function(struct records *records, struct unwind_table *table)
{
	/* Zeros end every string and number, and no letter moves on by more than nine bytes. */
	uint8_t fde[FDE_HEAD_SIZE], cie[10 * MAX_CIE_SIZE];

	while (records->next) {
		const uint8_t *at = records->next;
		const uint32_t length = copy_record(records, fde, sizeof(fde), sizeof(fde), at);
		const int32_t to_cie = GET(int32_t, fde + 4);

		records->next = length && !records->only_one ? at + 4 + length : NULL;
		if (!length || !to_cie)
			continue;
		if (!copy_record(records, cie, sizeof(cie), MAX_CIE_SIZE, at + 4 - to_cie) ||
		    GET(uint32_t, cie + 4))
			break;
		if (read_fde(fde, (uintptr_t)at, address_encoding(cie), table))
			return true;
	}
	return false;
}
