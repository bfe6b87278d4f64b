// SPDX-License-Identifier: GPL-2.0
/*
 * Finding an FDE by .eh_frame_hdr, which holds pairs of a function's start and
 * its FDE, sorted by start. The table only suggests an FDE. If it is out of
 * order the search still ends, and the FDE itself says what it covers.
 */
#include <linux/limits.h>

#include "checkpoint.h"
#include "fde.h"
#include "index.h"

/* Every linker writes this, unless the object is too large for it. */
#define USUAL_ENCODING	(DW_EH_PE_datarel | DW_EH_PE_sdata4)

static bool is_searchable(const struct eh_abi *abi, u8 encoding)
{
	u8 base = encoding & (DW_EH_PE_BASE | DW_EH_PE_indirect);

	return eh_encoded_size(abi, encoding) &&
	       (base == DW_EH_PE_absptr || base == DW_EH_PE_pcrel || base == DW_EH_PE_datarel);
}

/* Note where .eh_frame itself is, for the index. */
static enum eh_reason open_for_index(struct eh_elf *elf, u64 addr, struct eh_table *table)
{
	enum eh_reason reason = EH_OK;
	u64 size = elf->end - addr;

	/* With a search table the index is seldom needed, so a rough size will do. */
	if (!table->first) {
		reason = table->hdr ? eh_elf_bytes_after(elf, addr, &size) :
				      eh_elf_find_section(elf, &addr, &size);
		table->hdr = addr;
	}
	table->frames = addr - table->hdr;
	if (!reason && (size > U32_MAX || table->hdr + table->frames != addr))
		reason = EH_LIMIT;
	table->frames_size = reason ? 0 : size;
	if (table->first)
		return EH_OK;
	return reason == EH_BAD_TABLE ? EH_NO_TABLE : reason;
}

static enum eh_reason open_table(struct eh_elf *elf, struct eh_table *table)
{
	const struct eh_bases bases = { .data = elf->eh_frame_hdr };
	struct eh_cursor c __uninitialized;
	u8 frames_encoding, count_encoding;
	u64 frames = 0, count = 0;

	table->hdr = elf->eh_frame_hdr;
	if (!table->hdr)
		return open_for_index(elf, 0, table);

	eh_cursor_init(&c, elf->reader, &elf->image->tables, table->hdr);
	if (eh_u8(&c) != 1)
		return c.failed ?: EH_NO_TABLE;
	frames_encoding = eh_u8(&c);
	count_encoding = eh_u8(&c);
	table->encoding = eh_u8(&c);
	if (frames_encoding != DW_EH_PE_omit)
		frames = eh_pointer(&c, elf->abi, frames_encoding, &bases);
	if (count_encoding != DW_EH_PE_omit && is_searchable(elf->abi, table->encoding)) {
		count = eh_pointer(&c, elf->abi, count_encoding, &bases);
		table->first = c.addr - table->hdr;
	}
	if (c.failed || count > EH_MAX_TABLE_ENTRIES)
		return c.failed ?: EH_LIMIT;

	table->count = count;
	return open_for_index(elf, frames, table);
}

noinline_for_stack void eh_source_open(struct eh_source *src, struct eh_layout *layout)
{
	struct eh_table *table = &src->object->table;
	struct eh_image *image = &src->object->image;
	struct eh_elf elf __uninitialized;
	enum eh_reason reason;

	elf.abi = src->abi;
	elf.reader = src->reader;
	elf.image = image;
	elf.layout = layout;
	reason = eh_image_open(&elf);
	*table = (struct eh_table){};
	table->failed = reason ?: open_table(&elf, table);
	if (!reason && elf.sframe_size && elf.sframe_size <= U32_MAX) {
		table->sframe = elf.bias + elf.sframe;
		table->sframe_size = elf.sframe_size;
	}
}

/* The same as read_field(), for any encoding and wherever the table is. */
static noinline enum eh_reason decode_field(struct eh_source *src, u32 n, s64 *offset)
{
	const struct eh_table *table = &src->object->table;
	unsigned int size = eh_encoded_size(src->abi, table->encoding);
	u64 addr = table->hdr + table->first + (u64)n * size, val;
	enum eh_reason reason = eh_read_slow(src->reader, &src->object->image.tables, addr, &val,
					     size);

	if (table->encoding & DW_EH_PE_signed)
		val = sign_extend64(val, 8 * size - 1);
	if ((table->encoding & DW_EH_PE_BASE) == DW_EH_PE_pcrel)
		val += addr;
	if ((table->encoding & DW_EH_PE_BASE) != DW_EH_PE_datarel)
		val -= table->hdr;
	*offset = sign_extend64(val, 8 * src->abi->word_size - 1);
	return reason;
}

/*
 * Field 2n of the table is the start of the nth function, and field 2n + 1 its
 * FDE. Read one as an offset from the header. @fields is the address of field 0.
 */
static __always_inline enum eh_reason read_field(struct eh_source *src, bool usual, u64 fields,
						 u32 n, s64 *offset)
{
	enum eh_reason reason;
	u64 val;

	if (!usual)
		return decode_field(src, n, offset);
	reason = eh_read(src->reader, &src->object->image.tables, fields + 4ULL * n, &val, 4);
	*offset = (s32)val;
	return reason;
}

/*
 * A function that compiles to nothing has an empty FDE, with the same start as
 * the next function. Most linkers list both, in either order. lld lists only the
 * first, and then the real one can be anywhere in .eh_frame.
 */
static noinline enum eh_reason skip_empty(struct eh_source *src, u32 entry, s64 start, u64 pc,
					  struct eh_fde *fde)
{
	u64 hdr = src->object->table.hdr, mask = src->abi->word_mask;
	enum eh_reason reason;
	s64 other, offset;

	for (int i = 0; entry--; i++) {
		reason = decode_field(src, 2 * entry, &other);
		if (!reason && other != start)
			break;
		reason = reason ?: i == EH_MAX_EMPTY_FDES ? EH_LIMIT :
			 decode_field(src, 2 * entry + 1, &offset) ?:
			 eh_fde_read(src, (hdr + offset) & mask, (hdr + start) & mask, fde);
		if (reason || fde->size)
			return reason;
	}
	return eh_index_find(src, pc, fde);
}

static __always_inline u32 middle_of(const struct eh_bisection *search)
{
	return (search->low + search->high) / 2;
}

/* Keep one half of @search, whose middle entry has this @start. Returns true for the upper. */
static __always_inline bool halve(struct eh_bisection *search, s64 start)
{
	if (start > search->wanted) {
		search->high = middle_of(search);
		return false;
	}
	search->found = start;
	search->low = middle_of(search) + 1;
	return true;
}

void eh_guide_descend(const struct eh_guide *guide, struct eh_bisection *search)
{
	struct eh_bisection copy = *search;

	for (unsigned int n = 1; guide->has_starts && n < ARRAY_SIZE(guide->starts);)
		n = 2 * n + halve(&copy, guide->starts[n]);
	*search = copy;
}

/* Find the last entry that starts at or before the address, and the offset of its FDE. */
static __always_inline enum eh_reason bisect(struct eh_source *src, bool usual,
					     struct eh_bisection *search, s64 *fde)
{
	const struct eh_table *table = &src->object->table;
	const u64 fields = table->hdr + table->first;
	struct eh_bisection copy = *search;
	enum eh_reason reason;
	s64 start;

	while (copy.low < copy.high) {
		reason = read_field(src, usual, fields, 2 * middle_of(&copy), &start);
		if (unlikely(reason))
			return reason;
		halve(&copy, start);
	}
	*search = copy;
	return copy.low ? read_field(src, usual, fields, 2 * copy.low - 1, fde) : EH_NO_TABLE;
}

static enum eh_reason search(struct eh_source *src, u64 pc, struct eh_fde *fde)
{
	const struct eh_table *table = &src->object->table;
	const u64 hdr = table->hdr, mask = src->abi->word_mask;
	enum eh_reason reason = eh_charge(src->reader, 2 * EH_COST_OP * fls(table->count));
	struct eh_bisection search = {
		.wanted = sign_extend64(pc - hdr, 8 * src->abi->word_size - 1),
		.high = table->count,
	};
	s64 offset = 0;

	if (src->store && src->reader->layout)
		src->store->descend(src, &search);
	/* A copy of the loop that knows the encoding takes half the time. */
	if (!reason && likely(table->encoding == USUAL_ENCODING))
		reason = bisect(src, true, &search, &offset);
	else if (!reason)
		reason = bisect(src, false, &search, &offset);

	reason = reason ?:
		 eh_fde_read(src, (hdr + offset) & mask, (hdr + search.found) & mask, fde);
	if (!reason && unlikely(!fde->size))
		return skip_empty(src, search.low - 1, search.found, pc, fde);
	return reason;
}

static enum eh_reason find_fde(struct eh_source *src, u64 pc, struct eh_fde *fde)
{
	enum eh_reason reason = src->object->table.failed;

	fde->cie.addr = 0;
	if (!reason && src->object->table.first)
		reason = search(src, pc, fde);
	if (!reason && !src->object->table.first)
		reason = eh_index_find(src, pc, fde);
	return reason ?: eh_fde_covers(fde, pc) ? EH_OK : EH_NO_TABLE;
}

/* No call leads to a signal return, so its FDE need not cover the byte before it. */
static bool starts_signal_fde(struct eh_source *src, u64 ip, struct eh_fde *fde,
			      enum eh_reason *reason)
{
	enum eh_reason found = find_fde(src, ip, fde);

	if (eh_is_transient(found) || (!found && fde->cie.signal))
		*reason = found;
	return !*reason;
}

noinline_for_stack enum eh_reason eh_table_row(struct eh_source *src, u64 ip, bool exact,
					       struct eh_row *row)
{
	/*
	 * A return address is that of the instruction after the call. If the call
	 * never returns, that can belong to another function, or have another
	 * row. The byte before it is always a part of the call itself.
	 */
	u64 pc = exact ? ip : ip - 1;
	struct eh_fde fde __uninitialized;
	enum eh_reason reason = find_fde(src, pc, &fde);

	if (reason == EH_NO_TABLE && !exact && starts_signal_fde(src, ip, &fde, &reason))
		pc = ip;
	reason = reason ?: eh_cfi_run(src, &fde, pc, row);
	row->is_last = !reason && row->end == fde.bases.func + fde.size;
	return reason;
}

noinline_for_stack void eh_checkpoints_build(struct eh_source *src, u64 pc)
{
	struct eh_fde fde __uninitialized;
	struct eh_row row __uninitialized;

	if (!find_fde(src, pc, &fde) && eh_has_checkpoints(&fde.insns))
		eh_cfi_run(src, &fde, EH_CHECKPOINTS_ONLY, &row);
}

/* Run the CIE of the FDE in the middle of the table, and none of that FDE's own instructions. */
static void prime_cie(struct eh_source *src)
{
	const struct eh_table *table = &src->object->table;
	struct eh_fde fde __uninitialized;
	s64 offset;

	fde.cie.addr = 0;
	if (decode_field(src, table->count / 2 * 2 + 1, &offset) ||
	    eh_fde_read(src, (table->hdr + offset) & src->abi->word_mask, 0, &fde))
		return;
	eh_narrow(&fde.insns, 0, 0);
	eh_cfi_run(src, &fde, fde.bases.func, &(struct eh_row){});
}

noinline_for_stack bool eh_guide_build(struct eh_source *src, struct eh_guide *guide)
{
	const struct eh_table *table = &src->object->table;
	const u64 fields = table->hdr + table->first;

	if (table->failed || !table->count || table->encoding != USUAL_ENCODING)
		return false;

	/* A table of one page needs none. And no half that they lead to may be empty. */
	guide->has_starts = table->count > PAGE_SIZE / 8 && table->count >> EH_GUIDE_LEVELS;
	for (unsigned int n = 1; guide->has_starts && n < ARRAY_SIZE(guide->starts); n++) {
		struct eh_bisection search = { .high = table->count };
		s64 start;

		/* The bits of n after the first say which halves lead to it. */
		for (int bit = fls(n) - 2; bit >= 0; bit--)
			halve(&search, !(n & BIT(bit)));
		if (read_field(src, true, fields, 2 * middle_of(&search), &start))
			return false;
		guide->starts[n] = start;
	}
	prime_cie(src);
	guide->cie = table->cached_cie;
	return true;
}
