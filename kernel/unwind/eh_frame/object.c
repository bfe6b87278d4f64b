// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to its ELF object. Nothing is registered: the object's
 * header is at the start of the same mapping, or of one not far below.
 */
#include <linux/elf.h>

#include "cache.h"
#include "elf.h"
#include "reader.h"
#include "table.h"

/*
 * Could @header hold the ELF header for @object? As a rule it maps the same
 * file. But a program can copy its text to huge pages, with or without the
 * header, and a stranger's file is never read in just to find that out.
 */
static bool is_candidate(struct eh_object *object, const struct eh_mapping *header)
{
	const struct eh_mapping *text = &object->map;
	u64 magic;

	if (!(header->flags & EH_MAP_READ))
		return false;

	object->owner = header->file.sb ? header->file : text->file;
	if (text->file.sb && eh_same_file(&text->file, &header->file))
		return header->offset <= text->offset;

	if (!(text->flags & EH_MAP_MEMORY) && header->file.sb)
		return false;
	if (header->flags & EH_MAP_PROGRAM)
		return !header->offset;
	return eh_peek(header, &magic) && magic == get_unaligned_le32(ELFMAG);
}

static int find_elf(struct eh_walk *walk, struct eh_elf *elf)
{
	struct eh_object *object = &walk->object;
	int left = object->map.file.sb ? EH_MAX_NEIGHBOURS : EH_MAX_ANON_NEIGHBOURS;
	int err;

	elf->header = object->map;
	for (;;) {
		if (is_candidate(object, &elf->header)) {
			object->window.span = 0;
			err = eh_elf_open(walk, elf);
			/* A stranger's oversized header is no concern of this code. */
			if (err == -E2BIG && !eh_same_file(&object->map.file, &elf->header.file))
				err = -ENOENT;
			if (err != -ENOENT && err != -EINVAL)
				return err;
		}
		if (!left--)
			return -ENOENT;
		err = eh_find_mapping(walk, elf->header.start, EH_BELOW, &elf->header);
		if (err)
			return err == -EFAULT ? -ENOENT : err;
	}
}

static noinline_for_stack int load(struct eh_walk *walk)
{
	struct eh_object *object = &walk->object;
	struct eh_elf elf;
	int err;

	object->id = 0;
	object->window.span = 0;
	object->digest.addr = 0;
	err = find_elf(walk, &elf);
	/* A header that is not there now may be after the next mmap() or mprotect(). */
	if (err)
		object->map.flags |= EH_MAP_UNSTABLE;
	else
		err = eh_table_open(walk, &elf, &object->table);
	if (err)
		object->table.kind = err == -E2BIG ? EH_TABLE_TOO_BIG : EH_TABLE_NONE;

	if (eh_error_lasts(err)) {
		eh_cache_add_object(walk);
		return 0;
	}
	/* Unreadable headers leave the frame pointer to try, this time. */
	return err == -EFAULT ? 0 : err;
}

/*
 * The address space has changed since the current object was cached. Is it
 * what @map holds now? The same file can be mapped afresh at the same address
 * and its private tables rewritten, so look at those too.
 */
static bool still_holds(struct eh_walk *walk, const struct eh_mapping *map)
{
	struct eh_object *object = &walk->object;
	struct eh_mapping tables __uninitialized;

	if ((object->map.flags | map->flags) & EH_MAP_UNSTABLE ||
	    object->map.flags != map->flags || !eh_same_mapping(&object->map, map))
		return false;

	object->window.span = 0;
	if (object->table.kind == EH_TABLE_NONE || object->table.kind == EH_TABLE_TOO_BIG)
		return true;

	if (!eh_object_holds(object, object->table.base)) {
		if (eh_find_mapping(walk, object->table.base, EH_AT, &tables) ||
		    tables.flags & EH_MAP_UNSTABLE || !eh_same_file(&tables.file, &object->owner))
			return false;
		map = &tables;
	}
	if (map->flags & EH_MAP_READ)
		eh_open_window(&object->window, map);
	return true;
}

int eh_object_find(struct eh_walk *walk, u64 addr)
{
	struct eh_object *object = &walk->object;
	struct eh_mapping map __uninitialized;
	enum eh_cache_answer answer;
	int err;

	if (eh_object_holds(object, addr))
		return 0;

	answer = eh_cache_find_object(walk, addr);
	if (answer == EH_CACHE_CURRENT)
		return 0;

	err = eh_find_mapping(walk, addr, EH_AT, &map);
	if (err || !(map.flags & EH_MAP_EXEC)) {
		object->map.end = 0;
		return err && err != -EFAULT ? err : -ENOEXEC;
	}

	if (answer == EH_CACHE_OLD && still_holds(walk, &map)) {
		eh_cache_renew_object(walk);
		return 0;
	}
	object->map = map;
	return load(walk);
}
