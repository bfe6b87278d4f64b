// SPDX-License-Identifier: GPL-2.0
/*
 * ABIs that the kernel has no port for. The portable layers need nothing more
 * than these descriptions to unwind them, which the comparison with libdw shows.
 */
#include <elf.h>

#include "image.h"

/* This is n64, which has no frame records. */
const struct eh_abi abi_mips64el = {
	.word_mask	= U64_MAX,
	.word_size	= 8,
	.nr_regs	= 32,
	.sp		= 29,
	.fp		= EH_REG_NONE,
	.ip		= EH_REG_NONE,
	.lr		= 31,
	.elf_machine	= EM_MIPS,
};

/* Register 0 is always zero there. These two made-up ABIs give it a role. */
const struct eh_abi abi_sp_in_0 = {
	.word_mask	= U32_MAX,
	.word_size	= 4,
	.nr_regs	= 32,
	.sp		= 0,
	.fp		= 31,
	.ip		= EH_REG_NONE,
	.lr		= 14,
	.elf_machine	= EM_SP_IN_0,
	.record_end	= 8,
};

/* As on s390x, the caller's stack pointer is 160 bytes under the CFA. */
const struct eh_abi abi_offset_cfa = {
	.word_mask	= U64_MAX,
	.word_size	= 8,
	.nr_regs	= 32,
	.sp		= 15,
	.fp		= EH_REG_NONE,
	.ip		= EH_REG_NONE,
	.lr		= 0,
	.elf_machine	= EM_OFFSET_CFA,
	.cfa_to_sp	= -160,
};
