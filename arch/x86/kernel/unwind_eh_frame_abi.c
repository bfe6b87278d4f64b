// SPDX-License-Identifier: GPL-2.0
/*
 * The x86 user ABIs, for the .eh_frame unwinder. This also builds in user space.
 */
#include <linux/elf.h>
#include <linux/limits.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/unwind_eh_frame_decoder.h>
#include <linux/unwind_eh_frame_stubs.h>

/* The registers are rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15 and rip. */
const struct eh_abi eh_abi_x86_64 = {
	.word_mask	= U64_MAX,
	.word_size	= 8,
	.nr_regs	= 17,
	.sp		= 7,
	.fp		= 6,
	.ip		= 16,
	.lr		= EH_REG_NONE,
	.elf_machine	= EM_X86_64,
	.record_end	= 16,
	.stubs		= &eh_stubs_x86_64,
	.sframe_abi	= 3,
	.decoder	= EH_DECODER(eh_decoder_x86_64),
};

/* The registers are eax, ecx, edx, ebx, esp, ebp, esi, edi and eip. */
const struct eh_abi eh_abi_i386 = {
	.word_mask	= U32_MAX,
	.word_size	= 4,
	.nr_regs	= 9,
	.sp		= 4,
	.fp		= 5,
	.ip		= 8,
	.lr		= EH_REG_NONE,
	.elf_machine	= EM_386,
	.record_end	= 8,
	.stubs		= &eh_stubs_i386,
	.decoder	= EH_DECODER(eh_decoder_i386),
};
