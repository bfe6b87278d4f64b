/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the fields of the current object's tables, one after another.
 *
 * A cursor holds its own error. After the first one, every field reads as
 * zero and the cursor is at its end, so a parser checks once, when it is done.
 */
#ifndef _EH_FRAME_CURSOR_H
#define _EH_FRAME_CURSOR_H

#include <linux/unaligned.h>

#include "dwarf.h"
#include "reader.h"

/**
 * struct eh_cursor - a place in the tables
 * @walk: the walk
 * @addr: the next byte
 * @end: reading this byte is an error
 * @stop: bytes from @addr up to here are in @block
 * @base: where @block is from
 * @err: the first error
 * @block: a copy of the bytes that were last read
 */
struct eh_cursor {
	struct eh_walk *walk;
	u64 addr;
	u64 end;
	u64 stop;
	u64 base;
	int err;
	union {
		u64 words[EH_BLOCK_SIZE / 8];
		u8 bytes[EH_BLOCK_SIZE];
	} block;
};

/**
 * struct eh_bases - what encoded pointers can be relative to
 * @data: for DW_EH_PE_datarel and DW_EH_PE_textrel
 * @func: for DW_EH_PE_funcrel
 */
struct eh_bases {
	u64 data;
	u64 func;
};

void eh_fail(struct eh_cursor *c, int err);
bool eh_refill(struct eh_cursor *c);
u64 eh_fixed_slow(struct eh_cursor *c, unsigned int size);
u64 eh_leb128(struct eh_cursor *c, u8 first, bool is_signed);
u64 eh_number_slow(struct eh_cursor *c, u8 encoding);

/**
 * eh_pointer() - read a pointer
 * @c: the cursor
 * @encoding: its DW_EH_PE_* encoding
 * @bases: what it can be relative to
 *
 * Return: the address.
 */
u64 eh_pointer(struct eh_cursor *c, u8 encoding, const struct eh_bases *bases);

/* Read the @size bytes at @addr next. */
static inline void eh_cursor_init(struct eh_cursor *c, struct eh_walk *walk, u64 addr, u64 size)
{
	c->walk = walk;
	c->addr = addr;
	c->end = addr + size;
	c->stop = 0;
	c->err = 0;
	if (c->end < addr)
		eh_fail(c, -EINVAL);
}

static inline bool eh_at_end(const struct eh_cursor *c)
{
	return c->addr >= c->end;
}

/* Are there @size more bytes? It is an error if not. */
static inline bool eh_need(struct eh_cursor *c, u64 size)
{
	if (likely(size <= c->end - c->addr))
		return true;
	eh_fail(c, -EINVAL);
	return false;
}

static inline void eh_skip(struct eh_cursor *c, u64 size)
{
	if (eh_need(c, size))
		c->addr += size;
}

/* Bring the end in to @size bytes from here; more than @limit is -E2BIG. */
static inline void eh_narrow(struct eh_cursor *c, u64 size, u64 limit)
{
	if (size > limit) {
		eh_fail(c, -E2BIG);
	} else if (eh_need(c, size)) {
		c->end = c->addr + size;
		if (c->stop > c->end)
			c->stop = c->end;
	}
}

/* Take @size bytes that are known to be in the block. */
static __always_inline const u8 *eh_take(struct eh_cursor *c, u64 size)
{
	/* The remainder keeps speculation inside the block. */
	const u8 *p = &c->block.bytes[(c->addr - c->base) % EH_BLOCK_SIZE];

	c->addr += size;
	return p;
}

static __always_inline u8 eh_u8(struct eh_cursor *c)
{
	if (unlikely(c->addr >= c->stop) && !eh_refill(c))
		return 0;
	return *eh_take(c, 1);
}

static __always_inline u64 eh_fixed_in_block(struct eh_cursor *c, unsigned int size)
{
	const u8 *p = eh_take(c, size);

	if (size == 4)
		return get_unaligned_le32(p);
	if (size == 8)
		return get_unaligned_le64(p);
	return size == 2 ? get_unaligned_le16(p) : *p;
}

/* Read an unsigned number of 1, 2, 4 or 8 bytes. */
static __always_inline u64 eh_fixed(struct eh_cursor *c, unsigned int size)
{
	if (unlikely(c->addr >= c->stop || c->stop - c->addr < size))
		return eh_fixed_slow(c, size);
	return eh_fixed_in_block(c, size);
}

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

/* Read a number in the format that the low bits of @encoding give. */
static __always_inline u64 eh_number(struct eh_cursor *c, u8 encoding)
{
	if (likely((encoding & DW_EH_PE_FORMAT) == DW_EH_PE_sdata4))
		return (s32)eh_fixed(c, 4);
	return eh_number_slow(c, encoding);
}

/* The size of a number in @encoding, or 0 if that varies or is not defined. */
static inline unsigned int eh_encoded_size(const struct eh_abi *abi, u8 encoding)
{
	switch (encoding & DW_EH_PE_FORMAT & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		return abi->word_size;
	case DW_EH_PE_udata2:
		return 2;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

#endif /* _EH_FRAME_CURSOR_H */
