// SPDX-License-Identifier: GPL-2.0
/*
 * .eh_frame_hdr: pairs of a function's start and its FDE, sorted by start.
 * The table only suggests an FDE. If it is out of order the search still
 * ends, and the FDE itself says what it covers.
 */
#include <linux/limits.h>

#include "index.h"
#include "table.h"

struct entry {
	u64 start;
	u64 fde;
	u32 index;
};

static bool is_searchable(const struct eh_abi *abi, u8 encoding)
{
	u8 base = encoding & (DW_EH_PE_BASE | DW_EH_PE_indirect);

	return eh_encoded_size(abi, encoding) &&
	       (base == DW_EH_PE_absptr || base == DW_EH_PE_pcrel || base == DW_EH_PE_datarel);
}

static int open_unsorted(struct eh_table *table, u64 addr, u64 size)
{
	if (size > U32_MAX)
		return -E2BIG;
	*table = (struct eh_table){ .base = addr, .size = size, .kind = EH_TABLE_UNSORTED };
	return 0;
}

int eh_table_open(struct eh_walk *walk, const struct eh_elf *elf, struct eh_table *table)
{
	const struct eh_bases bases = { .data = elf->eh_frame_hdr };
	u8 frames_encoding, count_encoding, encoding;
	struct eh_cursor c __uninitialized;
	u64 frames = 0, size = 0, count;

	if (!elf->eh_frame_hdr)
		return eh_elf_find_section(walk, elf, &frames, &size) ?:
		       open_unsorted(table, frames, size);

	eh_cursor_init(&c, walk, elf->eh_frame_hdr, U8_MAX);
	if (eh_u8(&c) != 1)
		return c.err ?: -ENOENT;
	frames_encoding = eh_u8(&c);
	count_encoding = eh_u8(&c);
	encoding = eh_u8(&c);
	if (frames_encoding != DW_EH_PE_omit)
		frames = eh_pointer(&c, frames_encoding, &bases);

	if (count_encoding == DW_EH_PE_omit || !is_searchable(walk->abi, encoding))
		return c.err ?: eh_elf_bytes_after(walk, elf, frames, &size) ?:
		       open_unsorted(table, frames, size);

	count = eh_pointer(&c, count_encoding, &bases);
	if (c.err || count > EH_MAX_TABLE_ENTRIES)
		return c.err ?: -E2BIG;

	*table = (struct eh_table){
		.base = elf->eh_frame_hdr,
		.size = count,
		.first = c.addr - elf->eh_frame_hdr,
		.encoding = encoding,
		.kind = EH_TABLE_SORTED,
	};
	return 0;
}

/* Field 2n is entry n's start, and field 2n + 1 its FDE. */
static int read_field(struct eh_walk *walk, u64 field, u64 *val)
{
	const struct eh_table *table = &walk->object.table;
	unsigned int size = eh_encoded_size(walk->abi, table->encoding);
	u64 addr = table->base + table->first + field * size, raw = 0;
	int err = eh_read(walk, EH_TABLES, addr, size, &raw);

	if (table->encoding & DW_EH_PE_signed)
		raw = sign_extend64(raw, 8 * size - 1);
	if ((table->encoding & DW_EH_PE_BASE) == DW_EH_PE_datarel)
		raw += table->base;
	else if ((table->encoding & DW_EH_PE_BASE) == DW_EH_PE_pcrel)
		raw += addr;
	*val = raw & walk->abi->word_mask;
	return err;
}

static int read_entry(struct eh_walk *walk, u32 index, struct entry *entry)
{
	entry->index = index;
	return read_field(walk, 2 * index, &entry->start) ?:
	       read_field(walk, 2 * index + 1, &entry->fde);
}

/* Both searches go by this, so they agree even on entries that wrap around. */
static s64 distance(const struct eh_walk *walk, u64 addr)
{
	return sign_extend64(addr - walk->object.table.base, 8 * walk->abi->word_size - 1);
}

/* Find the last entry that starts at or before @pc, or else the first. */
static noinline int find_entry(struct eh_walk *walk, u64 pc, struct entry *entry)
{
	u32 index = 0, count, half;

	for (count = walk->object.table.size; count > 1; count -= half) {
		u64 start;
		int err;

		half = count / 2;
		err = read_field(walk, 2 * (index + half), &start);
		if (err)
			return err;
		if (distance(walk, start) <= distance(walk, pc))
			index += half;
	}
	return read_entry(walk, index, entry);
}

/* Linkers all write one encoding, and its pages are nearly always present. */
static bool find_usual_entry(struct eh_walk *walk, u64 pc, struct entry *entry)
{
	const struct eh_table *table = &walk->object.table;
	s64 offset = distance(walk, pc);
	s32 pair[2];

	if (table->encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || offset != (s32)offset ||
	    !eh_bisect(walk, table->base + table->first, table->size, offset, &entry->index, pair))
		return false;

	entry->start = (table->base + pair[0]) & walk->abi->word_mask;
	entry->fde = (table->base + pair[1]) & walk->abi->word_mask;
	return true;
}

/*
 * A function that compiles to nothing has an empty FDE, with the same start
 * as the next function. Some linkers list both, in either order; lld lists
 * only the first, and the real one follows it in .eh_frame.
 */
static noinline int skip_empty(struct eh_walk *walk, u32 index, u64 pc, struct eh_fde *fde)
{
	int err, i;

	for (i = 0; i < EH_MAX_EMPTY_FDES && fde->next; i++) {
		err = eh_fde_read(walk, fde->next, 0, fde);
		if (!eh_error_lasts(err) || (!err && eh_fde_covers(fde, pc)))
			return err;
		if (!err && fde->size)
			break;
	}

	for (i = 0; index--; i++) {
		struct entry entry;

		if (i == EH_MAX_EMPTY_FDES)
			return -E2BIG;
		err = read_entry(walk, index, &entry) ?:
		      eh_fde_read(walk, entry.fde, entry.start, fde);
		if (err || fde->size)
			return err;
	}
	return -ENOENT;
}

static int search(struct eh_walk *walk, u64 pc, struct eh_fde *fde)
{
	struct entry entry __uninitialized;
	u32 count = walk->object.table.size;
	int err = count ? eh_charge(walk, 2 * EH_COST_OP * fls(count)) : -ENOENT;

	if (!err && !find_usual_entry(walk, pc, &entry))
		err = find_entry(walk, pc, &entry);
	if (err || entry.start > pc)
		return err ?: -ENOENT;

	err = eh_fde_read(walk, entry.fde, entry.start, fde);
	if (!err && unlikely(!fde->size))
		err = skip_empty(walk, entry.index, pc, fde);
	return err;
}

int eh_table_find(struct eh_walk *walk, u64 pc, struct eh_fde *fde)
{
	int err;

	fde->cie.addr = 0;
	switch (walk->object.table.kind) {
	case EH_TABLE_SORTED:
		err = search(walk, pc, fde);
		break;
	case EH_TABLE_UNSORTED:
		err = eh_index_find(walk, pc, fde);
		break;
	case EH_TABLE_TOO_BIG:
		return -E2BIG;
	default:
		return -ENOENT;
	}
	return err ?: eh_fde_covers(fde, pc) ? 0 : -ENOENT;
}
