/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading little-endian fields, one after another. A cursor parses its own copy
 * of the bytes, so a field cannot change between being checked and being used.
 *
 * It also holds its own failure. After the first one, every field reads as
 * zero and the cursor is at its end, so a parser checks once, when it is done.
 */
#ifndef _EH_FRAME_CURSOR_H
#define _EH_FRAME_CURSOR_H

#include <linux/unaligned.h>

#include "reader.h"

/**
 * struct eh_cursor - a place in a region
 * @reader: the reader
 * @region: the region
 * @addr: the next byte
 * @end: reading this byte fails
 * @stop: the bytes from @addr up to here are in @block
 * @base: where @block is from
 * @failed: the first failure
 * @block: a copy of the bytes that were last read
 */
struct eh_cursor {
	struct eh_reader *reader;
	struct eh_region *region;
	u64 addr;
	u64 end;
	u64 stop;
	u64 base;
	enum eh_reason failed;
	u64 block[EH_BLOCK_SIZE / 8];
};

void eh_fail(struct eh_cursor *c, enum eh_reason reason);
bool eh_refill(struct eh_cursor *c);
u64 eh_fixed_slow(struct eh_cursor *c, unsigned int size);
u64 eh_leb128(struct eh_cursor *c, u8 first, bool is_signed);

/* Read from @addr next, with no end until eh_narrow() sets one. */
static inline void eh_cursor_init(struct eh_cursor *c, struct eh_reader *reader,
				  struct eh_region *region, u64 addr)
{
	c->reader = reader;
	c->region = region;
	c->addr = addr;
	c->end = U64_MAX;
	c->stop = 0;
	c->failed = EH_OK;
}

static inline bool eh_at_end(const struct eh_cursor *c)
{
	return c->addr >= c->end;
}

/* Are there @size more bytes? The cursor fails if not. */
static inline bool eh_need(struct eh_cursor *c, u64 size)
{
	if (likely(size <= c->end - c->addr))
		return true;
	eh_fail(c, EH_BAD_TABLE);
	return false;
}

static inline void eh_skip(struct eh_cursor *c, u64 size)
{
	if (eh_need(c, size))
		c->addr += size;
}

/* Bring the end in to @size bytes from here, which may be at most @limit. */
static inline void eh_narrow(struct eh_cursor *c, u64 size, u64 limit)
{
	if (size > limit) {
		eh_fail(c, EH_LIMIT);
	} else if (eh_need(c, size)) {
		c->end = c->addr + size;
		if (c->stop > c->end)
			c->stop = c->end;
	}
}

/* Take @size bytes that are known to be in the block. */
static __always_inline const u8 *eh_take(struct eh_cursor *c, u64 size)
{
	/* Taking the remainder keeps speculation inside the block. */
	const u8 *p = (const u8 *)c->block + (c->addr - c->base) % EH_BLOCK_SIZE;

	c->addr += size;
	return p;
}

static __always_inline u8 eh_u8(struct eh_cursor *c)
{
	if (unlikely(c->addr >= c->stop) && !eh_refill(c))
		return 0;
	return *eh_take(c, 1);
}

/* Read an unsigned number of up to 8 bytes. */
static __always_inline u64 eh_fixed(struct eh_cursor *c, unsigned int size)
{
	if (likely(c->addr < c->stop && c->stop - c->addr >= size && (size == 4 || size == 8)))
		return size == 4 ? get_unaligned_le32(eh_take(c, 4)) :
				   get_unaligned_le64(eh_take(c, 8));
	return eh_fixed_slow(c, size);
}

/* LEB128 numbers have seven bits in a byte, and the top bit set in all but the last. */
static __always_inline u64 eh_uleb(struct eh_cursor *c)
{
	u8 byte = eh_u8(c);

	return likely(byte < 0x80) ? byte : eh_leb128(c, byte, false);
}

static __always_inline s64 eh_sleb(struct eh_cursor *c)
{
	u8 byte = eh_u8(c);

	return likely(byte < 0x80) ? sign_extend64(byte, 6) : (s64)eh_leb128(c, byte, true);
}

#endif /* _EH_FRAME_CURSOR_H */
