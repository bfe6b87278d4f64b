// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding numbers and pointers.
 */
#include "encoding.h"

u64 eh_number(struct eh_cursor *c, const struct eh_abi *abi, u8 encoding)
{
	unsigned int size = eh_encoded_size(abi, encoding);
	u64 val;

	if ((encoding & DW_EH_PE_FORMAT) == DW_EH_PE_uleb128)
		return eh_uleb(c);
	if ((encoding & DW_EH_PE_FORMAT) == DW_EH_PE_sleb128)
		return eh_sleb(c);
	if (!size) {
		eh_fail(c, EH_BAD_TABLE);
		return 0;
	}

	val = eh_fixed(c, size);
	return encoding & DW_EH_PE_signed ? sign_extend64(val, 8 * size - 1) : val;
}

static u64 follow_pointer(struct eh_cursor *c, const struct eh_abi *abi, u64 addr)
{
	enum eh_reason reason = c->failed ?:
				eh_read_slow(c->reader, c->region, addr, &addr, abi->word_size);

	if (reason)
		eh_fail(c, reason);
	return addr;
}

u64 eh_pointer(struct eh_cursor *c, const struct eh_abi *abi, u8 encoding,
	       const struct eh_bases *bases)
{
	u8 base = encoding & DW_EH_PE_BASE;
	u64 addr = base == DW_EH_PE_pcrel ? c->addr : 0;

	if (base == DW_EH_PE_textrel || base == DW_EH_PE_datarel)
		addr = bases->data;
	if (base == DW_EH_PE_funcrel)
		addr = bases->func;
	if (base == DW_EH_PE_aligned)
		eh_skip(c, -c->addr & (abi->word_size - 1));
	if (base > DW_EH_PE_aligned)
		eh_fail(c, EH_BAD_TABLE);

	addr = (addr + eh_number(c, abi, encoding)) & abi->word_mask;
	if (encoding & DW_EH_PE_indirect)
		addr = follow_pointer(c, abi, addr);
	return addr;
}
