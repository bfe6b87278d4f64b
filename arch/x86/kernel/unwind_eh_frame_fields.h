/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Splitting an x86 instruction into its fields, for unwind_eh_frame_decoder.c. A walk
 * in an NMI can afford few instructions, and insn_decode() takes several times as long.
 */
#ifndef _ARCH_X86_UNWIND_EH_FRAME_FIELDS_H
#define _ARCH_X86_UNWIND_EH_FRAME_FIELDS_H

#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/unaligned.h>
#include <linux/unwind_eh_frame_decoder.h>

#define REX_B	BIT(0)
#define REX_X	BIT(1)
#define REX_R	BIT(2)
#define REX_W	BIT(3)

enum vex_kind { NO_VEX, VEX, EVEX };

/**
 * struct fields - one instruction
 * @length: its size in bytes
 * @map: 0 for an opcode of one byte; 1 after 0x0f, 2 after 0x0f 0x38, and so on
 * @opcode: the byte within @map
 * @vex: an &enum vex_kind
 * @vex_reg: the register that such a prefix names
 * @rex: its REX prefix, or the same bits from a VEX or EVEX one; or 0
 * @repeat: its prefix 0xf2 or 0xf3, or the one that @vex stands for; or 0
 * @operand_size: in bytes, where that would otherwise be 4
 * @short_address: it has the prefix 0x67
 * @modrm: its ModRM byte, or 0
 * @has_sib: it has @sib too
 * @sib: its SIB byte
 * @displacement: of its operand in memory
 * @immediate: its constant, or the low half of that
 */
struct fields {
	u8 length;
	u8 map;
	u8 opcode;
	u8 vex;
	u8 vex_reg;
	u8 rex;
	u8 repeat;
	u8 operand_size;
	bool short_address;
	u8 modrm;
	bool has_sib;
	u8 sib;
	s32 displacement;
	s32 immediate;
};

/*
 * What follows each opcode, sixteen to a line:
 *
 *   .     nothing
 *   m     a ModRM byte
 *   b B   a constant of one byte; B: after a ModRM byte
 *   z Z   likewise, of the operand's size but at most four bytes
 *   w v   one of two bytes; one of the operand's size
 *   t     a ModRM byte, and for test a constant
 *   o     an address
 *   p     it is a prefix itself
 *   ?     it is not valid, or not worth knowing
 */
static const char one_byte_forms[16][17] = {
	"mmmmbz..mmmmbz..", "mmmmbz..mmmmbz..", "mmmmbzp.mmmmbzp.", "mmmmbzp.mmmmbzp.",
	"................", "................", "..mmppppzZbB....", "bbbbbbbbbbbbbbbb",
	"BZ?Bmmmmmmmmmmmm", "..........?.....", "oooo....bz......", "bbbbbbbbvvvvvvvv",
	"BBw.mmBZ?.w..b..", "mmmm???.mmmmmmmm", "bbbbbbbbzz?b....", "p.pp..tt......mm",
};

static const char two_byte_forms[16][17] = {
	"mmmm?.....?.?m.B", "mmmmmmmmmmmmmmmm", "mmmm????mmmmmmmm", "......?.????????",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.????mmmm",
	"zzzzzzzzzzzzzzzz", "mmmmmmmmmmmmmmmm", "...mBm??...mBmmm", "mmmmmmmmmmBmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm",
};

static inline char by_opcode(const char (*table)[17], u8 opcode)
{
	return table[opcode / 16][opcode % 16];
}

static inline const u8 *split_prefixes(const u8 *at, bool is_64_bit, struct fields *f)
{
	for (const u8 *end = at + EH_MAX_INSN_SIZE - 1;
	     at != end && by_opcode(one_byte_forms, *at) == 'p'; at++) {
		if (*at == 0x66)
			f->operand_size = 2;
		else if (*at == 0x67)
			f->short_address = true;
		else if (*at > 0xf0)
			f->repeat = *at;
	}
	if (is_64_bit && *at >> 4 == 4)
		f->rex = *at++;
	if (f->rex & REX_W)
		f->operand_size = 8;
	return at;
}

/* These prefixes hold most of their bits inverted. */
static inline const u8 *split_vex(const u8 *at, bool is_64_bit, struct fields *f)
{
	const bool is_short = *at == 0xc5;
	const u8 first = ~at[1], last = is_short ? at[1] : at[2];

	f->vex = *at == 0x62 ? EVEX : VEX;
	f->map = is_short ? 1 : at[1] & (f->vex == EVEX ? 7 : 31);
	f->rex = !is_64_bit ? 0 : is_short ? first >> 5 & REX_R : first >> 5;
	f->vex_reg = (u8)~last >> 3 & (is_64_bit ? 15 : 7);
	f->repeat = last & 2 ? 0xf3 - (last & 1) : 0;
	return at + (is_short ? 2 : f->vex == EVEX ? 4 : 3);
}

static inline const u8 *split_modrm(const u8 *at, struct fields *f)
{
	const unsigned int mod = *at >> 6;
	unsigned int base = *at % 8;

	f->modrm = *at++;
	if (mod == 3)
		return at;
	if (base == 4) {
		f->has_sib = true;
		f->sib = *at++;
		base = f->sib % 8;
	}
	if (mod == 1) {
		f->displacement = (s8)*at;
		return at + 1;
	}
	if (!mod && base != 5)
		return at;
	f->displacement = get_unaligned_le32(at);
	return at + 4;
}

static inline unsigned int immediate_size(char form, bool is_64_bit, const struct fields *f)
{
	switch (form) {
	case 't':
		if (f->modrm >> 3 & 6)
			return 0;
		if (f->opcode & 1)
			return f->operand_size == 2 ? 2 : 4;
		fallthrough;
	case 'b':
	case 'B':
		return 1;
	case 'z':
	case 'Z':
		return f->operand_size == 2 ? 2 : 4;
	case 'w':
		return 2;
	case 'v':
		return f->operand_size;
	case 'o':
		return (is_64_bit ? 8 : 4) >> f->short_address;
	}
	return 0;
}

/* Split the first instruction in @size bytes. Returns false if that cannot be done. */
static __always_inline bool split(const u8 *code, unsigned int size, bool is_64_bit,
				  struct fields *f)
{
	/* The longest run of prefixes and all that can follow it fit, so no read needs a check. */
	u8 bytes[EH_MAX_INSN_SIZE + 24] = {};
	const u8 *at = bytes;
	char form;

	if (likely(size == EH_MAX_INSN_SIZE))
		memcpy(bytes, code, EH_MAX_INSN_SIZE);
	else
		memcpy(bytes, code, size % EH_MAX_INSN_SIZE);
	*f = (struct fields){ .operand_size = 4 };
	at = split_prefixes(at, is_64_bit, f);

	/* A REX prefix must come last, and not before one that has the same bits. */
	if (f->rex && (*at >> 4 == 4 || *at == 0x62 || *at / 2 == 0xc4 / 2))
		return false;
	if (*at == 0x0f) {
		f->map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
		at += f->map == 1 ? 1 : 2;
	} else if ((*at == 0x62 || *at / 2 == 0xc4 / 2) && (is_64_bit || at[1] >= 0xc0)) {
		at = split_vex(at, is_64_bit, f);
	}
	f->opcode = *at++;

	if (!f->map)
		form = f->vex ? '?' : by_opcode(one_byte_forms, f->opcode);
	else if (f->map == 1)
		form = by_opcode(two_byte_forms, f->opcode);
	else
		form = f->map == 3 ? 'B' : 'm';
	/* With those prefixes, all but vzeroupper have a ModRM byte. */
	if (f->vex && f->map == 1 && f->opcode != 0x77 && form != 'B')
		form = 'm';

	if (form == 'm' || form == 't' || form == 'B' || form == 'Z') {
		/* 16-bit addresses have forms of their own. */
		if (f->short_address && !is_64_bit)
			return false;
		at = split_modrm(at, f);
	}
	size = min(size, EH_MAX_INSN_SIZE - 1U);
	f->length = immediate_size(form, is_64_bit, f);
	f->immediate = f->length == 1 ? (s8)*at : f->length == 2 ? (s16)get_unaligned_le16(at) :
		       f->length ? (s32)get_unaligned_le32(at) : 0;
	f->length += at - bytes;
	return form != '?' && form != 'p' && f->length <= size;
}

#endif /* _ARCH_X86_UNWIND_EH_FRAME_FIELDS_H */
