// SPDX-License-Identifier: GPL-2.0
/*
 * Forms of table that real binaries lack, written to order and compared with
 * libdw like any other file.
 */
#include <dwarf.h>
#include <stdio.h>

#include "compare.h"
#include "image.h"

#define FUNCTIONS	3
#define ROWS		4	/* in each */
#define RANDOM_FDES	500

/* Low, so that two bytes can hold an address. */
#define BASE		0x1000

static const u8 formats[] = { 0, 1, 2, 3, 4, 9, 10, 11, 12 };

/* Do the unwinder on @img and libdw on @copy agree, in at least @rows rows? Frees both. */
static bool agree(struct image *img, struct image *copy, const char *name, unsigned long rows,
		  struct tally *tally)
{
	struct tally tallies[ARRAY_SIZE(all_abis)] = {};
	size_t i = 0;

	while (all_abis[i] != abi_of_image(img))
		i++;
	compare_file(name, img->file, copy->file, img->size, tallies);
	image_free(img);
	image_free(copy);
	*tally = tallies[i];
	if (tally->rows >= rows && tally->steps >= rows / 2 && !tally->differences &&
	    !tally->after_expr)
		return true;
	printf("# %s differs, or has too few rows\n", name);
	return false;
}

static void write_form(struct image *img, struct cie cie, u8 table_encoding)
{
	image_begin(img);
	img->table_encoding = table_encoding ?: img->table_encoding;
	image_cie(img, cie);
	/* Out of order, and with gaps between them. */
	for (int i = FUNCTIONS; i > 0; i--) {
		image_fde_begin(img, 256 * i, 200);
		image_code(img, CODE(DW_CFA_advance_loc + 1, DW_CFA_def_cfa_offset, 16 * i,
				     DW_CFA_offset + 3, i, DW_CFA_set_loc));
		image_pointer(img, cie.encoding, img->text + 256 * i + 100);
		image_code(img, CODE(DW_CFA_val_offset, 5, i, DW_CFA_advance_loc1, 9,
				     DW_CFA_val_expression, 6, BLOCK(DW_OP_lit0 + i, DW_OP_plus)));
		image_fde_end(img);
	}
	image_end(img);
}

static bool form_agrees(const struct eh_abi *abi, enum image_kind kind, struct cie cie,
			u8 table_encoding)
{
	struct image img = { .abi = image_abi_of(abi), .kind = kind, .base = BASE }, copy = img;
	struct tally tally;
	char name[128];

	write_form(&img, cie, table_encoding);
	/*
	 * By the LSB, the CIE id of a record with a 64-bit length still has 4 bytes.
	 * libdw reads 8, as in .debug_frame, so it gets the same rows in that form.
	 */
	cie.wide_id = cie.wide;
	write_form(&copy, cie, table_encoding);
	snprintf(name, sizeof(name), "kind %d, \"%s\", encodings %#x, %#x and %#x", kind,
		 cie.augmentation, cie.encoding, cie.personality_encoding, table_encoding);
	return agree(&img, &copy, name, FUNCTIONS * ROWS, &tally);
}

static bool cie_agrees(const struct eh_abi *abi, struct cie cie)
{
	return form_agrees(abi, WITH_TABLE, cie, 0) && form_agrees(abi, WITHOUT_TABLE, cie, 0) &&
	       form_agrees(abi, WITHOUT_HEADER, cie, 0);
}

static bool version_3(const struct eh_abi *abi, struct cie cie)
{
	cie.version = 3;
	return cie_agrees(abi, cie);
}

static bool version_4(const struct eh_abi *abi, struct cie cie)
{
	cie.version = 4;
	return cie_agrees(abi, cie);
}

static bool wide_lengths(const struct eh_abi *abi, struct cie cie)
{
	cie.wide = true;
	return cie_agrees(abi, cie);
}

static bool alignments(const struct eh_abi *abi, struct cie cie)
{
	cie.code_align = 4;
	cie.data_align = 200;
	return cie_agrees(abi, cie);
}

static bool augmentations(const struct eh_abi *abi, struct cie cie)
{
	static const char *const strings[] = { "", "z", "zR", "zRS", "zL", "zLR", "zPLR", "zRP" };
	bool same = true;
	size_t i;

	cie.encoding = DW_EH_PE_absptr;
	for (i = 0; i < ARRAY_SIZE(strings); i++) {
		cie.augmentation = strings[i];
		same &= cie_agrees(abi, cie);
	}
	return same;
}

static bool fde_encodings(const struct eh_abi *abi, struct cie cie)
{
	bool same = true;
	size_t i, base;

	for (i = 0; i < ARRAY_SIZE(formats); i++) {
		/* funcrel has no meaning here: there is no function yet. */
		for (base = 0; base <= DW_EH_PE_datarel; base += 0x10) {
			cie.encoding = base | formats[i];
			same &= cie_agrees(abi, cie);
			cie.encoding |= DW_EH_PE_indirect;
			same &= cie_agrees(abi, cie);
		}
	}
	cie.encoding = DW_EH_PE_aligned;
	return cie_agrees(abi, cie) && same;
}

static bool personality_encodings(const struct eh_abi *abi, struct cie cie)
{
	bool same = true;
	size_t i;

	cie.augmentation = "zPR";
	for (i = 0; i < ARRAY_SIZE(formats); i++) {
		/* libdw cannot find the end of a LEB128 here. */
		if ((formats[i] & 7) == DW_EH_PE_uleb128)
			continue;
		cie.personality_encoding = DW_EH_PE_indirect | DW_EH_PE_pcrel | formats[i];
		same &= cie_agrees(abi, cie);
	}
	return same;
}

static bool table_encodings(const struct eh_abi *abi, struct cie cie)
{
	static const u8 bases[] = { DW_EH_PE_absptr, DW_EH_PE_pcrel, DW_EH_PE_datarel };
	bool same = true;
	size_t i, j;

	for (i = 0; i < ARRAY_SIZE(formats); i++) {
		for (j = 0; j < ARRAY_SIZE(bases); j++)
			same &= form_agrees(abi, WITH_TABLE, cie, bases[j] | formats[i]);
	}
	return same;
}

static void put_random_register_rule(struct image *img)
{
	static const u8 ops[] = {
		DW_CFA_offset_extended, DW_CFA_offset_extended_sf, DW_CFA_val_offset,
		DW_CFA_val_offset_sf, DW_CFA_GNU_negative_offset_extended, DW_CFA_register,
		DW_CFA_expression, DW_CFA_val_expression, DW_CFA_undefined, DW_CFA_same_value,
		DW_CFA_restore_extended, DW_CFA_restore, DW_CFA_offset, DW_CFA_offset,
	};
	u8 op = ops[random() % ARRAY_SIZE(ops)];
	u8 reg = random() % (abi_of_image(img)->nr_regs + 16);

	/* libdw keeps arm64's signing state in this column. */
	reg += reg == 34;
	image_code(img, op >= DW_CFA_offset ? CODE(op + reg) : CODE(op, reg));
	if (op == DW_CFA_val_expression && random() % 2)
		image_code(img, CODE(BLOCK(DW_OP_bregx, random() % 48, random() % 128)));
	else if (op == DW_CFA_expression || op == DW_CFA_val_expression)
		image_code(img, CODE(BLOCK(DW_OP_const1s, random(), DW_OP_plus)));
	else if (op == DW_CFA_offset_extended_sf || op == DW_CFA_val_offset_sf)
		image_leb(img, random() % 400 - 200, true);
	else if (op != DW_CFA_undefined && op != DW_CFA_same_value && op != DW_CFA_restore &&
		 op != DW_CFA_restore_extended)
		image_leb(img, random() % (random() % 8 ? 14 : 1000), false);
}

/* Any register that can point at the stack. */
static u8 random_base(const struct eh_abi *abi)
{
	u8 reg = random() % abi->nr_regs;

	return reg == abi->ip ? abi->sp : reg;
}

static void put_random_cfa_rule(struct image *img)
{
	u8 reg = random_base(abi_of_image(img)), n = random() % 128;

	switch (random() % 5) {
	case 0:
		return image_code(img, CODE(DW_CFA_def_cfa_expression, BLOCK(DW_OP_breg0 + reg, n),
					    DW_CFA_advance_loc + 1, DW_CFA_def_cfa, reg, n));
	case 1:
		return image_code(img, CODE(DW_CFA_def_cfa_sf, reg, n));
	case 2:
		return image_code(img, CODE(DW_CFA_def_cfa_register, reg));
	case 3:
		return image_code(img, CODE(DW_CFA_def_cfa_offset, n + 128, n));
	default:
		return image_code(img, CODE(DW_CFA_def_cfa_offset_sf, n));
	}
}

static void put_random_row(struct image *img, int *depth)
{
	const struct code advances[] = {
		CODE(DW_CFA_advance_loc + 2), CODE(DW_CFA_advance_loc1, 3, DW_CFA_nop),
		CODE(DW_CFA_advance_loc2, 4, 0, DW_CFA_GNU_args_size, 0x90, 1),
		CODE(DW_CFA_advance_loc4, 5, 0, 0, 0),
	};
	bool deeper = random() % 2;

	if (random() % 2)
		put_random_cfa_rule(img);
	if (deeper ? *depth < EH_MAX_REMEMBERED : *depth > 0) {
		image_put(img, deeper ? DW_CFA_remember_state : DW_CFA_restore_state, 1);
		*depth += deeper ? 1 : -1;
	}
	while (random() % 3)
		put_random_register_rule(img);
	if (abi_of_image(img)->signs_ra)
		image_put(img, DW_CFA_AARCH64_negate_ra_state, 1);
	image_code(img, advances[random() % ARRAY_SIZE(advances)]);
}

/* As compilers write them: a frame, then registers saved in its top words. */
static void put_random_prologue(struct image *img)
{
	const struct eh_abi *abi = abi_of_image(img);
	u8 slot = 1 + random() % 2;

	image_code(img, CODE(DW_CFA_def_cfa, random() % 2 ? abi->sp : random_base(abi)));
	image_leb(img, 128 + 16 * (random() % 100), false);
	image_code(img, CODE(DW_CFA_offset + img->abi->ra, slot, DW_CFA_advance_loc + 4));
	for (int i = 0; i < 7; i++) {
		slot += 1 + !(random() % 4);
		image_code(img, CODE(DW_CFA_offset + random() % abi->nr_regs, slot,
				     DW_CFA_advance_loc + 4));
	}
}

static void put_random_rows(struct image *img)
{
	for (int row = 0, depth = 0; row < 16; row++)
		put_random_row(img, &depth);
}

static bool random_agrees(const struct eh_abi *abi, void (*put_rows)(struct image *img),
			  unsigned int rows, struct tally *tally)
{
	struct image img = {
		.abi = image_abi_of(abi), .max_fdes = RANDOM_FDES,
		.frames_size = 512 * RANDOM_FDES, .text_size = 128 * RANDOM_FDES,
	};
	struct image copy = img;

	image_begin(&img);
	for (int i = 0; i < RANDOM_FDES; i++) {
		image_fde_begin(&img, 128 * i, 120);
		put_rows(&img);
		image_fde_end(&img);
	}
	image_end(&img);
	image_begin(&copy);
	memcpy(copy.file, img.file, img.size);
	return agree(&img, &copy, "random", rows * RANDOM_FDES, tally);
}

static bool random_instructions(const struct eh_abi *abi, struct cie cie)
{
	struct tally tally;

	return random_agrees(abi, put_random_rows, 16, &tally);
}

static bool random_prologues(const struct eh_abi *abi, struct cie cie)
{
	struct tally tally;

	/* The fast loop is only for ABIs in which the caller's stack pointer is the CFA. */
	return random_agrees(abi, put_random_prologue, 8, &tally) &&
	       (abi->cfa_to_sp || tally.fast_steps >= RANDOM_FDES);
}

void compare_forms(void (*report)(bool passed, const char *abi, const char *what))
{
	static const struct {
		const char *name;
		bool (*agrees)(const struct eh_abi *abi, struct cie cie);
	} forms[] = {
		{ "set_loc and the val_ rules", cie_agrees },
		{ "CIE version 3", version_3 },
		{ "CIE version 4", version_4 },
		{ "64-bit lengths, where libdw wants a wider CIE id than the LSB", wide_lengths },
		{ "alignment factors", alignments },
		{ "augmentations", augmentations },
		{ "FDE pointer encodings", fde_encodings },
		{ "personality encodings", personality_encodings },
		{ "search table encodings", table_encodings },
		{ "every instruction, in random order", random_instructions },
		{ "prologues that save any register", random_prologues },
	};
	size_t i, j;

	for (i = 0; i < ARRAY_SIZE(all_abis); i++) {
		for (j = 0; j < ARRAY_SIZE(forms); j++)
			report(forms[j].agrees(all_abis[i], cie_default(all_abis[i])),
			       abi_name(all_abis[i]), forms[j].name);
	}
}
