/* SPDX-License-Identifier: GPL-2.0 */
#include "asm.inc"

	.section .note.GNU-stack, "", %progbits
	.text

.macro	save first, second, size=16
	addi	sp, sp, -\size
	.cfi_adjust_cfa_offset \size
	sd	\first, \size - 16(sp)
	sd	\second, \size - 8(sp)
	.cfi_offset \first, -16
	.cfi_offset \second, -8
.endm

.macro	restore first, second, size=16
	ld	\first, \size - 16(sp)
	ld	\second, \size - 8(sp)
	addi	sp, sp, \size
	.cfi_adjust_cfa_offset -\size
	.cfi_restore \first
	.cfi_restore \second
.endm

/* A lookup at the next function's address less one finds this wrong CFA. */
function before_trap
	.cfi_def_cfa_offset 128
	.cfi_offset ra, -8
	nop
end_function before_trap

function trap_at_first_byte
	unimp
end_function trap_at_first_byte

/* The callee saves s11 and overwrites it, so the CFA needs its saved value. */
function cfa_in_other_register
	save	s11, ra
	mv	s11, sp
	.cfi_def_cfa_register s11
	addi	a0, sp, -200
	andi	sp, a0, -64
	call	overwrite_s11
	mv	sp, s11
	.cfi_def_cfa_register sp
	restore	s11, ra
	ret
end_function cfa_in_other_register

function overwrite_s11
	save	s11, ra
	li	s11, 0
	call	busy_callee
	restore	s11, ra
	ret
end_function overwrite_s11

function return_address_in_register
	save	s11, s1
	mv	s11, ra
	.cfi_register ra, s11
	call	overwrite_s11
	mv	ra, s11
	.cfi_restore ra
	restore	s11, s1
	ret
end_function return_address_in_register

function tables_after_frame_pointer
	save	s0, ra, 64
	addi	s0, sp, 64
	call	frame_pointer_only
	restore	s0, ra, 64
	ret
end_function tables_after_frame_pointer

/* Its record is not there at its first four instructions, or its last three. */
bare_function frame_pointer_only
	addi	sp, sp, -48
	sd	ra, 40(sp)
	sd	s0, 32(sp)
	addi	s0, sp, 48
	call	busy_callee
	ld	ra, 40(sp)
	ld	s0, 32(sp)
	addi	sp, sp, 48
	ret
end_bare_function frame_pointer_only
