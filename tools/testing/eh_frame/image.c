// SPDX-License-Identifier: GPL-2.0
/*
 * The numbers here come from the psABIs, and not from the unwinder's descriptions.
 */
#include <dwarf.h>
#include <elf.h>

#include "image.h"

static const u8 entry_x86_64[] = { DW_CFA_def_cfa, 7, 8, DW_CFA_offset + 16, 1 };
static const u8 entry_i386[] = { DW_CFA_def_cfa, 4, 4, DW_CFA_offset + 8, 1 };
static const u8 entry_arm64[] = { DW_CFA_def_cfa, 31, 0 };
static const u8 entry_riscv64[] = { DW_CFA_def_cfa, 2, 0 };
static const u8 entry_mips64el[] = { DW_CFA_def_cfa, 29, 0 };
static const u8 entry_sp_in_0[] = { DW_CFA_def_cfa, 0, 0 };
static const u8 entry_offset_cfa[] = { DW_CFA_def_cfa, 15, 0xa0, 0x01 };

/* These three are in the same order. */
const struct eh_abi *const all_abis[7] = {
	&eh_abi_x86_64, &eh_abi_i386, &eh_abi_arm64,
	&eh_abi_riscv64, &abi_mips64el, &abi_sp_in_0, &abi_offset_cfa,
};

static const char *const names[] = {
	"x86_64", "i386", "arm64", "riscv64", "mips64el", "sp_in_0", "offset_cfa",
};

static const struct image_abi image_abis[] = {
	{ EM_X86_64, 8, PAGE_SIZE, 16, { entry_x86_64, sizeof(entry_x86_64) } },
	{ EM_386, 4, PAGE_SIZE, 8, { entry_i386, sizeof(entry_i386) } },
	{ EM_AARCH64, 8, PAGE_SIZE, 30, { entry_arm64, sizeof(entry_arm64) } },
	{ EM_RISCV, 8, PAGE_SIZE, 1, { entry_riscv64, sizeof(entry_riscv64) } },
	{ EM_MIPS, 8, PAGE_SIZE, 31, { entry_mips64el, sizeof(entry_mips64el) } },
	{ EM_SP_IN_0, 4, PAGE_SIZE, 14, { entry_sp_in_0, sizeof(entry_sp_in_0) } },
	{ EM_OFFSET_CFA, 8, PAGE_SIZE, 0, { entry_offset_cfa, sizeof(entry_offset_cfa) } },
};

static size_t index_of(const struct eh_abi *abi)
{
	size_t i;

	for (i = 0; all_abis[i] != abi; i++)
		assert(i + 1 < ARRAY_SIZE(all_abis));
	return i;
}

const char *abi_name(const struct eh_abi *abi)
{
	return names[index_of(abi)];
}

const struct image_abi *image_abi_of(const struct eh_abi *abi)
{
	return &image_abis[index_of(abi)];
}

const struct eh_abi *abi_of_image(const struct image *img)
{
	return all_abis[img->abi - image_abis];
}

struct cie cie_default(const struct eh_abi *abi)
{
	return image_default_cie(image_abi_of(abi));
}

static void put_attributes(struct image *img, const struct sframe_function *function, u8 version)
{
	image_put(img, function->nr_fres, version == 3 ? 2 : 4);
	image_put(img, function->info, 1);
	if (version == 3)
		image_put(img, function->type, 1);
	image_put(img, function->block, version == 3 ? 1 : 3);
}

void image_sframe(struct image *img, u8 version, u8 flags, const struct sframe_function *functions,
		  unsigned int count)
{
	const unsigned int attributes = version == 3 ? 5 : 0, word = img->abi->word_size;
	const bool is_x86 = img->abi->machine == EM_X86_64;
	const u64 at = img->at;
	u64 sizes, fres = 0;

	img->sframe = img->base + (word == 8 ? 64 + 56 * img->phnum : 52 + 32 * img->phnum);
	img->at = img->sframe;
	image_code(img, CODE(0xe2, 0xde, version, flags, is_x86 ? 3 : 2, 0, is_x86 ? -8 : 0, 0));
	image_put(img, count, 8);
	sizes = img->at;
	image_put(img, 0, 8);
	image_put(img, count * (version == 3 ? 16 : 20), 4);

	for (const struct sframe_function *f = functions; f < functions + count; f++) {
		u64 base = flags & SFRAME_PC_RELATIVE ? img->at : img->sframe;

		image_put(img, img->text + f->offset - base, version == 3 ? 8 : 4);
		image_put(img, f->size, 4);
		image_put(img, fres, 4);
		if (version != 3)
			put_attributes(img, f, version);
		fres += attributes + f->fres.size;
	}
	for (const struct sframe_function *f = functions; f < functions + count; f++) {
		if (version == 3)
			put_attributes(img, f, version);
		image_code(img, f->fres);
	}
	img->sframe_end = img->at;
	img->at = sizes;
	image_put(img, fres, 4);
	img->at = at;
}
