// SPDX-License-Identifier: GPL-2.0
/*
 * .eh_frame_hdr: pairs of a function's start and its FDE, sorted by start.
 * The table only suggests an FDE. If it is out of order the search still
 * ends, and the FDE itself says what it covers.
 */
#include <linux/limits.h>

#include "index.h"
#include "table.h"

#define USUAL_ENCODING	(DW_EH_PE_datarel | DW_EH_PE_sdata4)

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
static __always_inline int read_field(struct eh_walk *walk, const struct eh_table *table,
				      u8 encoding, u64 field, u64 *val)
{
	unsigned int size = eh_encoded_size(walk->abi, encoding);
	u64 addr = table->base + table->first + field * size, raw;
	int err = eh_read_fast(walk, EH_TABLES, addr, size, &raw);

	if (err)
		return err;
	if (encoding & DW_EH_PE_signed)
		raw = sign_extend64(raw, 8 * size - 1);
	if ((encoding & DW_EH_PE_BASE) == DW_EH_PE_datarel)
		raw += table->base;
	else if ((encoding & DW_EH_PE_BASE) == DW_EH_PE_pcrel)
		raw += addr;
	*val = raw & walk->abi->word_mask;
	return 0;
}

/* Returns how many entries start at or before @pc, or an error. */
static __always_inline int count_up_to(struct eh_walk *walk, u8 encoding, u64 pc)
{
	const struct eh_table table = walk->object.table;
	u64 low = 0, high = table.size;

	while (low < high) {
		u64 mid = (low + high) / 2, start;
		int err = read_field(walk, &table, encoding, 2 * mid, &start);

		if (err)
			return err;
		if (start <= pc)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

/* The same for the usual table, if it is all in the window and present; else -EAGAIN. */
static int count_up_to_fast(struct eh_walk *walk, u64 pc)
{
	const struct eh_object *object = &walk->object;
	u64 first = object->table.base + object->table.first;
	u64 low = first, count = object->table.size;
	s64 offset = pc - object->table.base;

	if (!count || walk->abi->word_size != 8 || !eh_in_window(&object->window, first) ||
	    !eh_in_window(&object->window, first + 8 * (count - 1)))
		return -EAGAIN;

	pagefault_disable();
	do {
		u64 half = count / 2, start;

		if (!__eh_load(low + 8 * half, 4, &start))
			break;
		if ((s32)start <= offset) {
			low += 8 * (half + 1);
			count -= half + 1;
		} else {
			count = half;
		}
	} while (count);
	pagefault_enable();
	return count ? -EAGAIN : (int)((low - first) / 8);
}

static __always_inline int read_entry(struct eh_walk *walk, u8 encoding, u64 entry,
				      struct eh_fde *fde)
{
	const struct eh_table *table = &walk->object.table;
	u64 start = 0, addr = 0;

	return read_field(walk, table, encoding, 2 * entry, &start) ?:
	       read_field(walk, table, encoding, 2 * entry + 1, &addr) ?:
	       eh_fde_read(walk, addr, start, fde);
}

/*
 * A function that compiles to nothing has an empty FDE, with the same start
 * as the next function. Some linkers list both, in either order; lld lists
 * only the first, and the real one follows it in .eh_frame.
 */
static noinline int skip_empty(struct eh_walk *walk, u64 entry, u64 pc, struct eh_fde *fde)
{
	int err, i;

	for (i = 0; i < EH_MAX_EMPTY_FDES && fde->next; i++) {
		err = eh_fde_read(walk, fde->next, 0, fde);
		if (!eh_error_lasts(err) || (!err && eh_fde_covers(fde, pc)))
			return err;
		if (!err && fde->size)
			break;
	}

	for (i = 0; entry--; i++) {
		if (i == EH_MAX_EMPTY_FDES)
			return -E2BIG;
		err = read_entry(walk, walk->object.table.encoding, entry, fde);
		if (err || fde->size)
			return err;
	}
	return -ENOENT;
}

static __always_inline int search(struct eh_walk *walk, u8 encoding, u64 pc, struct eh_fde *fde)
{
	int count, err;

	err = eh_charge(walk, 2 * EH_COST_OP * fls(walk->object.table.size));
	if (err)
		return err;

	count = encoding == USUAL_ENCODING ? count_up_to_fast(walk, pc) : -EAGAIN;
	if (count == -EAGAIN)
		count = count_up_to(walk, encoding, pc);
	if (count <= 0)
		return count ?: -ENOENT;

	err = read_entry(walk, encoding, count - 1, fde);
	if (!err && unlikely(!fde->size))
		err = skip_empty(walk, count - 1, pc, fde);
	return err;
}

int eh_table_find(struct eh_walk *walk, u64 pc, struct eh_fde *fde)
{
	const struct eh_table *table = &walk->object.table;
	int err;

	fde->cie.addr = 0;
	switch (table->kind) {
	case EH_TABLE_SORTED:
		/* The constant gives the usual encoding a search of its own. */
		if (likely(table->encoding == USUAL_ENCODING))
			err = search(walk, USUAL_ENCODING, pc, fde);
		else
			err = search(walk, table->encoding, pc, fde);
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
