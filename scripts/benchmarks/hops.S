/* SPDX-License-Identifier: GPL-2.0 */
/*
 * COUNT functions that each call the next of a struct hop path, and their list.
 * They keep frame records and have tables, so either method gets through them.
 */

	.macro hop room
	.text
	.p2align 4
0:	.cfi_startproc
#ifdef __x86_64__
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	push %rbx
	.cfi_offset %rbx, -24
	sub $\room + 8, %rsp
	.cfi_def_cfa_offset \room + 32
	add $8, %rdi
	call *-8(%rdi)
	leave
	.cfi_def_cfa_offset 8
#else
	stp x29, x30, [sp, #-\room - 32]!
	.cfi_def_cfa_offset \room + 32
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	mov x29, sp
	str x19, [sp, #16]
	.cfi_rel_offset x19, 16
	ldr x1, [x0], #8
	blr x1
	ldp x29, x30, [sp], #\room + 32
	.cfi_def_cfa_offset 0
#endif
	ret
	.cfi_endproc
	.data
	.quad 0b
	.endm

	.data
	.p2align 3
	.globl hops
	.type hops, %object
hops:
	.rept COUNT / 5
	.irp room, 0, 16, 32, 48, 64
	hop \room
	.endr
	.endr

	.section .note.GNU-stack, "", %progbits
