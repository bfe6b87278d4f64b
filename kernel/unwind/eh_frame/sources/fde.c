// SPDX-License-Identifier: GPL-2.0
/*
 * The headers of CIEs and FDEs, as the Linux Standard Base lays them out.
 */
#include <linux/limits.h>

#include "fde.h"

/* Read the length of a CIE or an FDE. The field after it has 4 bytes even if this has 8. */
static __always_inline u64 open_entry(struct eh_cursor *c, struct eh_source *src, u64 addr)
{
	u64 length;

	eh_cursor_init(c, src->reader, &src->object->image.tables, addr);
	eh_refill(c);
	length = eh_fixed(c, 4);
	return unlikely(length == U32_MAX) ? eh_fixed_slow(c, 8) : length;
}

/* The letters of the augmentation string after 'z', with the first in the low byte. */
static u64 read_letters(struct eh_cursor *c, struct eh_cie *cie)
{
	u8 letter = eh_u8(c);
	u64 letters = 0;

	/* Only 'z' gives the length of the data that other letters add. */
	cie->has_data = letter == 'z';
	if (letter && !cie->has_data)
		eh_fail(c, EH_BAD_TABLE);

	for (unsigned int shift = 0; letter && (letter = eh_u8(c)); shift += 8) {
		if (shift == 64)
			eh_fail(c, EH_BAD_TABLE);
		else
			letters |= (u64)letter << shift;
	}
	return letters;
}

static void read_augmentation(struct eh_cursor *c, const struct eh_abi *abi, struct eh_cie *cie,
			      u64 letters)
{
	static const struct eh_bases none;
	u64 size = eh_uleb(c), start = c->addr;
	bool lost = false;

	for (; letters; letters >>= 8) {
		u8 letter = letters, encoding;

		if (letter == 'R') {
			if (lost)
				eh_fail(c, EH_BAD_TABLE);
			cie->encoding = eh_u8(c);
		} else if (letter == 'S') {
			cie->signal = true;
		} else if (letter == 'B' || letter == 'G' || lost) {
			/* These announce signatures and tags, which are always masked off. */
		} else if (letter == 'L' || letter == 'P') {
			/* These serve exceptions only. */
			encoding = eh_u8(c);
			if (letter == 'P' && encoding != DW_EH_PE_omit)
				eh_pointer(c, abi, encoding & ~DW_EH_PE_indirect, &none);
		} else {
			/* Its data has an unknown size, which hides all that follows. */
			lost = true;
		}
	}

	if (c->addr - start > size)
		eh_fail(c, EH_BAD_TABLE);
	else
		eh_skip(c, size - (c->addr - start));
}

static bool use_cached_cie(const struct eh_cached_cie *cached, u64 addr, struct eh_cie *cie)
{
	cie->is_cached_cie = addr == cached->addr;
	if (unlikely(!cie->is_cached_cie))
		return false;

	cie->addr = addr;
	cie->code_align = cached->code_align;
	cie->data_align = cached->data_align;
	cie->ra = cached->ra;
	cie->encoding = cached->encoding;
	cie->has_data = cached->has_data;
	return true;
}

static enum eh_reason read_cie(struct eh_source *src, u64 addr, struct eh_cie *cie)
{
	struct eh_cursor *c = &cie->insns;
	u64 letters;
	u8 version;

	cie->signal = false;
	if (use_cached_cie(&src->object->table.cached_cie, addr, cie))
		return EH_OK;

	eh_narrow(c, open_entry(c, src, addr), EH_MAX_CIE_SIZE);
	if (eh_fixed(c, 4))
		eh_fail(c, EH_BAD_TABLE);
	/* Like libgcc, this takes any version. From 4 on, two sizes follow the letters. */
	version = eh_u8(c);
	letters = read_letters(c, cie);
	if (version >= 4 && (eh_u8(c) != src->abi->word_size || eh_u8(c)))
		eh_fail(c, EH_BAD_TABLE);

	cie->code_align = eh_uleb(c);
	cie->data_align = eh_sleb(c);
	cie->ra = eh_reg_number(src->abi, version == 1 ? eh_u8(c) : eh_uleb(c));
	cie->encoding = DW_EH_PE_absptr;
	if (cie->has_data)
		read_augmentation(c, src->abi, cie, letters);

	cie->addr = c->failed ? 0 : addr;
	return c->failed ?: eh_charge(src->reader, EH_COST_ENTRY);
}

static __always_inline void read_range(const struct eh_abi *abi, u64 func, struct eh_fde *fde)
{
	u8 encoding = fde->cie.encoding, base = encoding & (DW_EH_PE_BASE | DW_EH_PE_indirect);
	struct eh_cursor *c = &fde->insns;

	fde->bases = (struct eh_bases){};
	/* Compilers all use this one, and it is worth not being decoded in general. */
	if (likely(encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))) {
		fde->bases.func = c->addr;
		fde->bases.func = (fde->bases.func + (s32)eh_fixed(c, 4)) & abi->word_mask;
		fde->size = (s32)eh_fixed(c, 4) & abi->word_mask;
		return;
	}

	fde->bases.func = eh_pointer(c, abi, encoding, &fde->bases);
	fde->size = eh_number(c, abi, encoding) & abi->word_mask;
	/* No header says where the text or the GOT starts, but the search table implies it. */
	if ((base == DW_EH_PE_textrel || base == DW_EH_PE_datarel) && func)
		fde->bases = (struct eh_bases){ func - fde->bases.func, func };
}

enum eh_reason eh_fde_read(struct eh_source *src, u64 addr, u64 func, struct eh_fde *fde)
{
	struct eh_cursor *c = &fde->insns;
	u64 length = open_entry(c, src, addr), id_addr = c->addr, id;
	enum eh_reason reason;

	fde->addr = addr;
	fde->next = length && eh_need(c, length) ? id_addr + length : 0;
	eh_narrow(c, length, EH_MAX_FDE_SIZE);
	/* In an FDE this is the distance back to its CIE, and in a CIE it is zero. */
	id = eh_fixed(c, 4);
	reason = c->failed ?: eh_charge(src->reader, EH_COST_ENTRY);
	if (!reason && (!id || id >= id_addr || id > S32_MAX))
		reason = EH_BAD_TABLE;
	if (!reason && fde->cie.addr != id_addr - id)
		reason = read_cie(src, id_addr - id, &fde->cie);
	if (reason)
		return reason;

	read_range(src->abi, func, fde);
	if (fde->cie.has_data)
		eh_skip(c, eh_uleb(c));
	if (fde->bases.func + fde->size < fde->size)
		eh_fail(c, EH_BAD_TABLE);
	return c->failed;
}
