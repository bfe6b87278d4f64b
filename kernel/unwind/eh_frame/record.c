// SPDX-License-Identifier: GPL-2.0
/*
 * The headers of CIEs and FDEs.
 */
#include <linux/limits.h>

#include "record.h"

/* Read a record's length. The field that follows is @id_size bytes wide. */
static __always_inline u64 open_record(struct eh_cursor *c, struct eh_walk *walk, u64 addr,
				       unsigned int *id_size)
{
	u64 length;

	eh_cursor_init(c, walk, addr, U64_MAX - addr);
	eh_refill(c);
	length = eh_fixed(c, 4);
	*id_size = 4;
	if (unlikely(length == U32_MAX)) {
		length = eh_fixed(c, 8);
		*id_size = 8;
	}
	return length;
}

/* The letters of the augmentation string after 'z', first in the low byte. */
static u64 read_letters(struct eh_cursor *c, struct eh_cie *cie)
{
	unsigned int shift;
	u64 letters = 0;
	u8 letter = eh_u8(c);

	cie->has_data = letter == 'z';
	if (!cie->has_data) {
		/* With no length, there is no way past what a letter adds. */
		if (letter)
			eh_fail(c, -EINVAL);
		return 0;
	}

	for (shift = 0; (letter = eh_u8(c)); shift += 8) {
		if (shift == 64)
			eh_fail(c, -EINVAL);
		else
			letters |= (u64)letter << shift;
	}
	return letters;
}

static void read_augmentation(struct eh_cursor *c, struct eh_cie *cie, u64 letters)
{
	static const struct eh_bases none;
	u64 size = eh_uleb(c), start = c->addr;
	bool lost = false;

	for (; letters; letters >>= 8) {
		u8 letter = letters, encoding;

		if (letter == 'R') {
			if (lost)
				eh_fail(c, -EINVAL);
			cie->encoding = eh_u8(c);
		} else if (letter == 'S') {
			cie->signal = true;
		} else if (letter == 'B' || letter == 'G' || lost) {
			/* Which key signs, and tagged stacks: both are masked anyway. */
		} else if (letter == 'L') {
			eh_u8(c);
		} else if (letter == 'P') {
			encoding = eh_u8(c);
			if (encoding != DW_EH_PE_omit)
				eh_pointer(c, encoding & ~DW_EH_PE_indirect, &none);
		} else {
			/* Its data has an unknown size, which hides all that follows. */
			lost = true;
		}
	}

	if (c->addr - start > size)
		eh_fail(c, -EINVAL);
	else
		eh_skip(c, size - (c->addr - start));
}

static int read_cie(struct eh_walk *walk, u64 addr, struct eh_cie *cie)
{
	const struct eh_digest *digest = &walk->object.digest;
	struct eh_cursor *c = &cie->insns;
	unsigned int id_size;
	u64 letters;
	u8 version;

	cie->digested = addr == digest->addr;
	if (likely(cie->digested)) {
		cie->addr = addr;
		cie->code_align = digest->code_align;
		cie->data_align = digest->data_align;
		cie->ra = digest->ra;
		cie->encoding = digest->encoding;
		cie->has_data = digest->has_data;
		cie->signal = false;
		return 0;
	}

	eh_narrow(c, open_record(c, walk, addr, &id_size), EH_MAX_CIE_SIZE);
	if (eh_fixed(c, id_size))
		eh_fail(c, -EINVAL);
	version = eh_u8(c);
	if (version != 1 && version != 3)
		eh_fail(c, -EINVAL);

	letters = read_letters(c, cie);
	cie->code_align = eh_uleb(c);
	cie->data_align = eh_sleb(c);
	cie->ra = eh_reg_number(walk->abi, version == 1 ? eh_u8(c) : eh_uleb(c));
	cie->encoding = DW_EH_PE_absptr;
	cie->signal = false;
	if (cie->has_data)
		read_augmentation(c, cie, letters);

	cie->addr = c->err ? 0 : addr;
	return c->err ?: eh_charge(walk, EH_COST_RECORD);
}

int eh_fde_read(struct eh_walk *walk, u64 addr, u64 func, struct eh_fde *fde)
{
	struct eh_cursor *c = &fde->insns;
	struct eh_cie *cie = &fde->cie;
	u64 length, id_addr, id, start;
	unsigned int id_size;
	int err;
	u8 base;

	length = open_record(c, walk, addr, &id_size);
	id_addr = c->addr;
	fde->addr = addr;
	fde->next = length && eh_need(c, length) ? id_addr + length : 0;
	eh_narrow(c, length, EH_MAX_FDE_SIZE);
	id = eh_fixed(c, id_size);
	err = c->err ?: eh_charge(walk, EH_COST_RECORD);
	if (err)
		return err;

	/* A row names the CIE's expressions by 32-bit offsets from the FDE. */
	if (!id || id >= id_addr || id > S32_MAX)
		return -EINVAL;
	if (cie->addr != id_addr - id) {
		err = read_cie(walk, id_addr - id, cie);
		if (err)
			return err;
	}

	fde->bases = (struct eh_bases){};
	if (likely(cie->encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4))) {
		start = c->addr;
		start = (start + (s32)eh_fixed(c, 4)) & walk->abi->word_mask;
	} else {
		start = eh_pointer(c, cie->encoding, &fde->bases);
	}
	/* No header locates the text or the GOT, but the search table implies it. */
	base = cie->encoding & (DW_EH_PE_BASE | DW_EH_PE_indirect);
	if (unlikely(base == DW_EH_PE_textrel || base == DW_EH_PE_datarel) && func) {
		fde->bases.data = func - start;
		start = func;
	}
	fde->bases.func = start;
	fde->size = eh_number(c, cie->encoding) & walk->abi->word_mask;
	if (cie->has_data)
		eh_skip(c, eh_uleb(c));

	if (start + fde->size < start)
		eh_fail(c, -EINVAL);
	return c->err;
}
