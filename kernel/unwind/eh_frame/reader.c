// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding whether an address may be read, and getting its page in.
 */
#include "reader.h"

/* Text that was copied to huge pages can take the tables along with it. */
static int check_tables(struct eh_object *object, const struct eh_mapping *map)
{
	bool own = eh_same_file(&map->file, &object->owner);

	if (!own && !(map->flags & EH_MAP_MEMORY) &&
	    (object->owner.sb || !(map->flags & EH_MAP_PROGRAM)))
		return -EINVAL;
	if (!own || map->flags & EH_MAP_UNSTABLE)
		object->map.flags |= EH_MAP_UNSTABLE;
	return 0;
}

static int check_address(struct eh_walk *walk, enum eh_source source, u64 addr)
{
	struct eh_window *window = source == EH_STACK ? &walk->stack : &walk->object.window;
	const struct eh_mapping *map = &walk->object.map;
	struct eh_mapping found __uninitialized;
	int err;

	if (source != EH_CODE) {
		if (eh_in_window(window, addr))
			return 0;
		err = eh_find_mapping(walk, addr, EH_AT, &found);
		if (err)
			return err;
		map = &found;
	}

	if (!(map->flags & EH_MAP_READ) || addr < map->start || addr >= map->end)
		return -EFAULT;
	if (source == EH_CODE)
		return 0;

	err = source == EH_TABLES ? check_tables(&walk->object, map) : 0;
	if (!err)
		eh_open_window(window, map);
	return err;
}

static int fault_in(struct eh_walk *walk, enum eh_source source, u64 addr)
{
	const struct eh_file *own = NULL;

	if (source != EH_STACK)
		own = source == EH_CODE ? &walk->object.map.file : &walk->object.owner;
	return eh_charge(walk, EH_COST_FAULT) ?: eh_mapping_fault(addr, own);
}

static int read_in_page(struct eh_walk *walk, enum eh_source source, u64 addr, unsigned int size,
			u64 *val)
{
	/* Memory tagging may need the tag, but uaccess takes one only if the task opted in. */
	u64 plain = untagged_addr(addr);
	int err, tries = 0;

	err = eh_charge(walk, EH_COST_LOAD) ?: check_address(walk, source, plain);
	while (!err && !eh_load(addr, size, val) && (plain == addr || !eh_load(plain, size, val)))
		err = tries++ < EH_MAX_FAULT_TRIES ? fault_in(walk, source, plain) : -EFAULT;
	return err;
}

int eh_read(struct eh_walk *walk, enum eh_source source, u64 addr, unsigned int size, u64 *val)
{
	unsigned int i;

	if (likely(addr % PAGE_SIZE + size <= PAGE_SIZE))
		return read_in_page(walk, source, addr, size, val);

	/* The two pages may be in two mappings. */
	*val = 0;
	for (i = 0; i < size; i++) {
		u64 byte;
		int err = read_in_page(walk, source, addr + i, 1, &byte);

		if (err)
			return err;
		*val |= byte << 8 * i;
	}
	return 0;
}

int eh_read_user(struct eh_walk *walk, u64 addr, unsigned int size, u64 *val)
{
	return eh_read(walk, EH_STACK, addr, size, val);
}

static __always_inline bool load_block(u64 addr, u64 *block)
{
	const u64 __user *ptr = (const u64 __user *)(unsigned long)addr;
	int i;

	pagefault_disable();
	scoped_user_read_access_size(ptr, EH_BLOCK_SIZE, fault) {
		for (i = 0; i < EH_BLOCK_SIZE / 8; i += 4) {
			unsafe_get_user(block[i], ptr + i, fault);
			unsafe_get_user(block[i + 1], ptr + i + 1, fault);
			unsafe_get_user(block[i + 2], ptr + i + 2, fault);
			unsafe_get_user(block[i + 3], ptr + i + 3, fault);
		}
	}
	pagefault_enable();
	return true;
fault:
	pagefault_enable();
	return false;
}

int eh_read_block(struct eh_walk *walk, u64 addr, u64 block[EH_BLOCK_SIZE / 8])
{
	int err = eh_charge(walk, EH_COST_BLOCK), tries = 0;

	/* Reading the first word does all that the block needs. */
	while (!err && !(eh_in_window(&walk->object.window, addr) && load_block(addr, block)))
		err = tries++ < EH_MAX_FAULT_TRIES ? eh_read(walk, EH_TABLES, addr, 8, block) :
						     -EFAULT;
	return err;
}

bool eh_bisect(const struct eh_walk *walk, u64 addr, u32 count, s32 key, u32 *index, s32 pair[2])
{
	const s32 __user *first = (const s32 __user *)(unsigned long)addr, *at;
	size_t size = (size_t)count * 2 * sizeof(s32), left, half;
	s32 found;

	if (!eh_in_window(&walk->object.window, addr) ||
	    !eh_in_window(&walk->object.window, addr + size - 2 * sizeof(s32)))
		return false;

	pagefault_disable();
	scoped_user_read_access_size(first, size, fault) {
		for (at = first, left = count; left > 1; left -= half) {
			half = left / 2;
			unsafe_get_user(found, at + 2 * half, fault);
			if (found <= key)
				at += 2 * half;
		}
		unsafe_get_user(pair[0], at, fault);
		unsafe_get_user(pair[1], at + 1, fault);
		*index = (at - first) / 2;
	}
	pagefault_enable();
	return true;
fault:
	pagefault_enable();
	return false;
}

bool eh_peek(const struct eh_mapping *map, u64 *val)
{
	return map->flags & EH_MAP_READ && eh_load(map->start, 4, val);
}
