// SPDX-License-Identifier: GPL-2.0
/*
 * Numbers and pointers, as .eh_frame encodes them.
 */
#include <linux/minmax.h>

#include "cursor.h"

void eh_fail(struct eh_cursor *c, int err)
{
	if (!c->err)
		c->err = err;
	c->end = c->addr;
	c->stop = 0;
}

bool eh_refill(struct eh_cursor *c)
{
	/* Most records then take one block, which must stay within its page. */
	u64 start = min(c->addr & ~7ULL, (c->addr | (PAGE_SIZE - 1)) - (EH_BLOCK_SIZE - 1));
	int err = eh_at_end(c) ? -EINVAL : eh_read_block(c->walk, start, c->block.words);

	if (err) {
		eh_fail(c, err);
		return false;
	}
	c->base = start;
	c->stop = min(start + EH_BLOCK_SIZE, c->end);
	return true;
}

u64 eh_fixed_slow(struct eh_cursor *c, unsigned int size)
{
	unsigned int i;
	u64 val = 0;

	/* A new block holds the field, unless that is in two pages. */
	if (eh_refill(c) && c->stop - c->addr >= size)
		return eh_fixed_in_block(c, size);

	for (i = 0; i < size; i++)
		val |= (u64)eh_u8(c) << 8 * i;
	return c->err ? 0 : val;
}

u64 eh_leb128(struct eh_cursor *c, u8 first, bool is_signed)
{
	unsigned int shift = 7;
	u64 val = first & 0x7f;
	int err;
	u8 byte;

	do {
		if (shift == 7 * EH_MAX_LEB128_SIZE) {
			eh_fail(c, -E2BIG);
			return 0;
		}
		byte = eh_u8(c);
		val |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);

	err = eh_charge(c->walk, shift / 7 * EH_COST_OP);
	if (err)
		eh_fail(c, err);
	if (is_signed && shift < 64)
		val = sign_extend64(val, shift - 1);
	return c->err ? 0 : val;
}

u64 eh_number_slow(struct eh_cursor *c, u8 encoding)
{
	unsigned int size = eh_encoded_size(c->walk->abi, encoding);
	u64 val;

	if ((encoding & DW_EH_PE_FORMAT) == DW_EH_PE_uleb128)
		return eh_uleb(c);
	if ((encoding & DW_EH_PE_FORMAT) == DW_EH_PE_sleb128)
		return eh_sleb(c);
	if (!size) {
		eh_fail(c, -EINVAL);
		return 0;
	}

	val = eh_fixed(c, size);
	return encoding & DW_EH_PE_signed ? sign_extend64(val, 8 * size - 1) : val;
}

u64 eh_pointer(struct eh_cursor *c, u8 encoding, const struct eh_bases *bases)
{
	const struct eh_abi *abi = c->walk->abi;
	u64 addr = 0;
	int err;

	switch (encoding & DW_EH_PE_BASE) {
	case DW_EH_PE_pcrel:
		addr = c->addr;
		break;
	case DW_EH_PE_absptr:
		break;
	case DW_EH_PE_textrel:
	case DW_EH_PE_datarel:
		addr = bases->data;
		break;
	case DW_EH_PE_funcrel:
		addr = bases->func;
		break;
	case DW_EH_PE_aligned:
		eh_skip(c, -c->addr & (abi->word_size - 1));
		break;
	default:
		eh_fail(c, -EINVAL);
	}
	addr = (addr + eh_number(c, encoding)) & abi->word_mask;

	if (unlikely(encoding & DW_EH_PE_indirect) && !c->err) {
		u64 target = 0;

		err = eh_read(c->walk, EH_TABLES, addr, abi->word_size, &target);
		if (err)
			eh_fail(c, err);
		return target;
	}
	return addr;
}
