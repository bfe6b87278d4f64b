/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A compiler gives a function that is unreachable an FDE of no bytes, which
 * then starts where the next function does. Here work() has one before its own
 * FDE and second() one after, so the order of a linker's sort does not matter.
 * bfd and gold drop such FDEs.
 */
#ifdef __aarch64__
#define ENTER	str x30, [sp, -16]!; .cfi_adjust_cfa_offset 16; .cfi_offset x30, -16
#define LEAVE	ldr x30, [sp], 16; .cfi_adjust_cfa_offset -16; .cfi_restore x30
#define CALL	bl
#elif defined(__x86_64__)
#define ENTER	push %rax; .cfi_adjust_cfa_offset 8
#define LEAVE	pop %rcx; .cfi_adjust_cfa_offset -8
#define CALL	call
#else
#define ENTER	sub $8, %esp; .cfi_adjust_cfa_offset 8; push 12(%esp); .cfi_adjust_cfa_offset 4
#define LEAVE	add $12, %esp; .cfi_adjust_cfa_offset -12
#define CALL	call
#endif

	.text
	.cfi_startproc
	.cfi_endproc

	.globl work
	.type work, %function
work:
	.cfi_startproc
	ENTER
	CALL second
	LEAVE
	ret
	.cfi_endproc

	.subsection 2
second:
	.cfi_startproc
	ENTER
	CALL real_work
	LEAVE
	ret
	.cfi_endproc

	/* Later in .eh_frame, but at the same address. */
	.subsection 1
	.cfi_startproc
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
