/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers and pointers in the DW_EH_PE_* encodings. The low bits of an encoding
 * give a number's format, and the high bits what a pointer is relative to.
 */
#ifndef _EH_FRAME_ENCODING_H
#define _EH_FRAME_ENCODING_H

#include <linux/unwind_eh_frame_arch.h>

#include "../memory/cursor.h"
#include "dwarf.h"

/**
 * struct eh_bases - what encoded pointers can be relative to
 * @data: for DW_EH_PE_datarel and DW_EH_PE_textrel
 * @func: for DW_EH_PE_funcrel
 */
struct eh_bases {
	u64 data;
	u64 func;
};

/* The size of a number in @encoding, or 0 if that varies or is not defined. */
static inline unsigned int eh_encoded_size(const struct eh_abi *abi, u8 encoding)
{
	unsigned int format = encoding & DW_EH_PE_FORMAT & ~DW_EH_PE_signed;

	if (format == DW_EH_PE_absptr)
		return abi->word_size;
	return format >= DW_EH_PE_udata2 && format <= DW_EH_PE_udata8 ? BIT(format - 1) : 0;
}

u64 eh_number(struct eh_cursor *c, const struct eh_abi *abi, u8 encoding);
u64 eh_pointer(struct eh_cursor *c, const struct eh_abi *abi, u8 encoding,
	       const struct eh_bases *bases);

#endif /* _EH_FRAME_ENCODING_H */
