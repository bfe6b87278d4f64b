/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For arm64. main() makes a system call through a leaf that has CFI, and then one through
 * a function that has none and keeps the address of other code in x30.
 */
#include <sys/syscall.h>

#define FUNCTION(name) .type name, %function; name:
#define END(name) .size name, . - name

	.text
FUNCTION(leaf)
	.cfi_startproc
	mov	x8, SYS_getppid
	svc	0
	ret
	.cfi_endproc
END(leaf)

FUNCTION(bystander)
	nop
	ret
END(bystander)

FUNCTION(bare)
	stp	x29, x30, [sp, -16]!
	mov	x29, sp
	adr	x30, bystander + 4
	mov	x8, SYS_getppid
	svc	0
	ldp	x29, x30, [sp], 16
	ret
END(bare)

	.globl	main
FUNCTION(main)
	.cfi_startproc
	stp	x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov	x29, sp
	bl	leaf
	bl	bare
	mov	w0, 0
	ldp	x29, x30, [sp], 16
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	.cfi_endproc
END(main)

	.section .note.GNU-stack, "", %progbits
