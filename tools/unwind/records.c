// SPDX-License-Identifier: GPL-2.0
/*
 * Which code each FDE of a JIT describes. The records are the program's own, and
 * are trusted as far as libgcc trusts them.
 */
#include <stdint.h>
#include <string.h>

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

static bool read_fde(const uint8_t *fde, uint8_t encoding, struct unwind_table *table)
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
		.code_start = base ? start + (uintptr_t)(fde + 8) : start,
		.code_size = size,
		.table_start = (uintptr_t)fde,
		.table_size = 4ULL + GET(uint32_t, fde),
	};
	return true;
}

bool next_function(const void **record, struct unwind_table *table)
{
	for (;;) {
		const uint8_t *at = *record;
		const uint32_t length = GET(uint32_t, at);
		int32_t to_cie;

		/* Nor does libgcc take the 64-bit form, which the largest length announces. */
		if (!length || length == UINT32_MAX)
			return false;
		*record = at + 4 + length;
		to_cie = GET(int32_t, at + 4);
		if (to_cie && read_fde(at, address_encoding(at + 4 - to_cie), table))
			return true;
	}
}
