/* SPDX-License-Identifier: GPL-2.0 */
/* The selftests' ELF writer, for the ABIs that the unwinder has descriptions of. */
#ifndef EH_FRAME_IMAGE_H
#define EH_FRAME_IMAGE_H

#include <linux/unwind_eh_frame_arch.h>

#include "../selftests/eh_frame/lib/image.h"

/* No real machine has these numbers. */
#define EM_SP_IN_0	0xfe00
#define EM_OFFSET_CFA	0xfe01

extern const struct eh_abi abi_mips64el, abi_sp_in_0, abi_offset_cfa;

/* The kernel's three, and then those. */
extern const struct eh_abi *const all_abis[7];
const char *abi_name(const struct eh_abi *abi);

const struct image_abi *image_abi_of(const struct eh_abi *abi);
const struct eh_abi *abi_of_image(const struct image *img);

/* Its rules are those at a function's first instruction. */
struct cie cie_default(const struct eh_abi *abi);

/* What an image needs in order to take image_sframe(). */
#define SFRAME_ROOM	.phnum = 6, .gap = 192

/* The flags of a section that a linker has sorted, and whose addresses are relative to it. */
#define SFRAME_SORTED		1
#define SFRAME_PC_RELATIVE	4

/* An FDE, for @size bytes at @offset in the text. */
struct sframe_function {
	u32 offset;
	u32 size;
	u8 info;
	u8 type;
	u8 block;
	u8 nr_fres;
	struct code fres;
};

/* Write an SFrame section into the gap after the program headers. */
void image_sframe(struct image *img, u8 version, u8 flags, const struct sframe_function *functions,
		  unsigned int count);

#endif /* EH_FRAME_IMAGE_H */
