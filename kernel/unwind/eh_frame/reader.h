/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way into user memory. A read stays inside a mapping that was looked
 * up and runs with page faults disabled, so it cannot grow a stack, touch a
 * device or wait for userfaultfd.
 */
#ifndef _EH_FRAME_READER_H
#define _EH_FRAME_READER_H

#include <linux/uaccess.h>

#include "walk.h"

#define EH_BLOCK_SIZE	64

/* What is being read decides where it may be, and what may be faulted in. */
enum eh_source {
	EH_STACK,	/* any ordinary memory */
	EH_TABLES,	/* the current object's file, or a copy of it */
	EH_CODE,	/* the current object's executable mapping */
};

/* The load itself. Page faults must be disabled, and @addr in a window. */
static __always_inline bool __eh_load(u64 addr, unsigned int size, u64 *val)
{
	const void __user *ptr = (const void __user *)(unsigned long)addr;
	u64 got;

	scoped_user_read_access_size(ptr, size, fault) {
		if (size == 8)
			unsafe_get_user(got, (const u64 __user *)ptr, fault);
		else if (size == 4)
			unsafe_get_user(got, (const u32 __user *)ptr, fault);
		else if (size == 2)
			unsafe_get_user(got, (const u16 __user *)ptr, fault);
		else
			unsafe_get_user(got, (const u8 __user *)ptr, fault);
	}
	*val = got;
	return true;
fault:
	return false;
}

static __always_inline bool eh_load(u64 addr, unsigned int size, u64 *val)
{
	bool loaded;

	pagefault_disable();
	loaded = __eh_load(addr, size, val);
	pagefault_enable();
	return loaded;
}

static __always_inline bool eh_in_window(const struct eh_window *window, u64 addr)
{
	return untagged_addr(addr) - window->start < window->span;
}

static inline void eh_open_window(struct eh_window *window, const struct eh_mapping *map)
{
	window->start = map->start;
	window->span = map->end - map->start - (sizeof(u64) - 1);
}

/**
 * eh_read() - read a number
 * @walk: the walk
 * @source: what it is a part of
 * @addr: where it is
 * @size: 1, 2, 4 or 8
 * @val: the number, zero-extended
 *
 * Return: 0; -EINVAL if tables lead out of their object; -EFAULT, -ETIME or
 * -EINTR.
 */
int eh_read(struct eh_walk *walk, enum eh_source source, u64 addr, unsigned int size, u64 *val);

/* eh_read() of EH_STACK, inline and free when all goes well. */
static __always_inline int eh_read_stack(struct eh_walk *walk, u64 addr, unsigned int size,
					 u64 *val)
{
	u64 slow __uninitialized;
	int err;

	if (likely(eh_in_window(&walk->stack, addr) && eh_load(addr, size, val)))
		return 0;

	/* The copy lets the caller's variable stay in a register. */
	err = eh_read(walk, EH_STACK, addr, size, &slow);
	if (err)
		return err;
	*val = slow;
	return 0;
}

/* Read one of the task's words from its stack. */
static __always_inline int eh_read_word(struct eh_walk *walk, u64 addr, u64 *val)
{
	if (likely(walk->abi->word_size == 8))
		return eh_read_stack(walk, addr, 8, val);
	return eh_read_stack(walk, (u32)addr, 4, val);
}

/**
 * eh_read_block() - read a block of the current object's tables
 * @walk: the walk
 * @addr: a multiple of 8, such that the block is within one page
 * @block: the result
 *
 * Return: as eh_read().
 */
int eh_read_block(struct eh_walk *walk, u64 addr, u64 block[EH_BLOCK_SIZE / 8]);

/**
 * eh_bisect() - search the current object's tables in place, if they are present
 * @walk: the walk
 * @addr: pairs of signed 32-bit numbers, sorted by the first of each
 * @count: how many pairs; at least one
 * @key: the number to look for
 * @index: the last pair that starts at or below @key, or else 0
 * @pair: that pair
 *
 * Opening user access once makes this far cheaper than separate reads.
 *
 * Return: false if a page is missing or has yet to be checked.
 */
bool eh_bisect(const struct eh_walk *walk, u64 addr, u32 count, s32 key, u32 *index, s32 pair[2]);

/**
 * eh_peek() - read four bytes only if they are present
 * @map: a mapping that was just looked up
 * @val: the first four bytes of @map
 *
 * Return: true if they were.
 */
bool eh_peek(const struct eh_mapping *map, u64 *val);

#endif /* _EH_FRAME_READER_H */
