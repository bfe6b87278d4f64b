// SPDX-License-Identifier: GPL-2.0
/*
 * The parts of a cursor that are not inline.
 */
#include <linux/minmax.h>

#include "cursor.h"

void eh_fail(struct eh_cursor *c, enum eh_reason reason)
{
	if (!c->failed)
		c->failed = reason;
	c->end = c->addr;
	c->stop = 0;
}

bool eh_refill(struct eh_cursor *c)
{
	/* A block must stay within its page, as the next one may not be mapped. */
	u64 start = min(c->addr & ~7ULL, (c->addr | (PAGE_SIZE - 1)) - (EH_BLOCK_SIZE - 1));
	enum eh_reason reason = eh_at_end(c) ? EH_BAD_TABLE : eh_charge(c->reader, EH_COST_BLOCK);

	reason = reason ?: eh_read(c->reader, c->region, start, c->block, EH_BLOCK_SIZE);
	if (reason) {
		eh_fail(c, reason);
		return false;
	}
	c->base = start;
	c->stop = min(start + EH_BLOCK_SIZE, c->end);
	return true;
}

u64 eh_fixed_slow(struct eh_cursor *c, unsigned int size)
{
	u64 val = 0;

	for (unsigned int i = 0; i < size; i++)
		val |= (u64)eh_u8(c) << 8 * i;
	return c->failed ? 0 : val;
}

u64 eh_leb128(struct eh_cursor *c, u8 first, bool is_signed)
{
	unsigned int shift = 7;
	enum eh_reason reason;
	u64 val = first & 0x7f;
	u8 byte = first;

	for (; byte & 0x80 && shift < 7 * EH_MAX_LEB128_SIZE; shift += 7) {
		byte = eh_u8(c);
		val |= (u64)(byte & 0x7f) << shift;
	}

	reason = byte & 0x80 ? EH_LIMIT : eh_charge(c->reader, shift / 7 * EH_COST_OP);
	if (reason)
		eh_fail(c, reason);
	if (is_signed && shift < 64)
		val = sign_extend64(val, shift - 1);
	return c->failed ? 0 : val;
}
