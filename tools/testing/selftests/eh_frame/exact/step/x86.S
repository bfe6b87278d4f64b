/* SPDX-License-Identifier: GPL-2.0 */
/* For x86-64 and i386. Every call is made with sp a multiple of 16. */
#include "asm.inc"

#ifdef __x86_64__
#define REG(name) %r##name
#define WORD 8
#else
#define REG(name) %e##name
#define WORD 4
#endif
#define SP REG(sp)
#define BP REG(bp)
#define BX REG(bx)

	.section .note.GNU-stack, "", %progbits
	.text

/* A lookup at the next function's address less one finds this wrong CFA. */
function before_trap
	.cfi_def_cfa_offset 16 * WORD
	nop
end_function before_trap

function trap_at_first_byte
	ud2
end_function trap_at_first_byte

/* The callee saves bx and overwrites it, so the CFA needs its saved value. */
function cfa_in_other_register
	push	BX
	.cfi_adjust_cfa_offset WORD
	.cfi_rel_offset BX, 0
	mov	SP, BX
	.cfi_def_cfa_register BX
	sub	$200, SP
	and	$-64, SP
	call	overwrite_bx
	mov	BX, SP
	.cfi_def_cfa_register SP
	pop	BX
	.cfi_adjust_cfa_offset -WORD
	.cfi_restore BX
	ret
end_function cfa_in_other_register

function overwrite_bx
	push	BX
	.cfi_adjust_cfa_offset WORD
	.cfi_rel_offset BX, 0
	xor	BX, BX
	sub	$16 - 2 * WORD, SP
	.cfi_adjust_cfa_offset 16 - 2 * WORD
	call	busy_callee
	add	$16 - 2 * WORD, SP
	.cfi_adjust_cfa_offset 2 * WORD - 16
	pop	BX
	.cfi_adjust_cfa_offset -WORD
	.cfi_restore BX
	ret
end_function overwrite_bx

/* It swaps bx with its return address. */
function return_address_in_register
	xchg	BX, (SP)
	.cfi_offset BX, -WORD
	.cfi_register REG(ip), BX
	sub	$16 - WORD, SP
	.cfi_adjust_cfa_offset 16 - WORD
	call	overwrite_bx
	add	$16 - WORD, SP
	.cfi_adjust_cfa_offset WORD - 16
	xchg	BX, (SP)
	.cfi_restore BX
	.cfi_offset REG(ip), -WORD
	ret
end_function return_address_in_register

/* With bp cleared, only the tables lead on from here. */
function tables_after_frame_pointer
	push	BP
	.cfi_adjust_cfa_offset WORD
	.cfi_rel_offset BP, 0
	xor	BP, BP
	sub	$64 - 2 * WORD, SP
	.cfi_adjust_cfa_offset 64 - 2 * WORD
	call	frame_pointer_only
	add	$64 - 2 * WORD, SP
	.cfi_adjust_cfa_offset 2 * WORD - 64
	pop	BP
	.cfi_adjust_cfa_offset -WORD
	.cfi_restore BP
	ret
end_function tables_after_frame_pointer

/* Its frame is not there at its first two instructions, or its last. */
bare_function frame_pointer_only
	push	BP
	mov	SP, BP
	sub	$48 - 2 * WORD, SP
	call	busy_callee
	leave
	ret
end_bare_function frame_pointer_only
