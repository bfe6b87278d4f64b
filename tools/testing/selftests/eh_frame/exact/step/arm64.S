/* SPDX-License-Identifier: GPL-2.0 */
#include "asm.inc"

#define PACIASP	hint 25
#define PACIBSP	hint 27
#define AUTIASP	hint 29
#define AUTIBSP	hint 31
#define SMSTART_SM .inst 0xd503437f
#define SMSTOP_SM .inst 0xd503427f
#define TAG	0x5a00000000000000

	.arch armv8.5-a+sve+memtag
	.section .note.GNU-stack, "", %progbits
	.text

.macro	save first, second, size=16
	stp	\first, \second, [sp, -\size]!
	.cfi_adjust_cfa_offset \size
	.cfi_rel_offset \first, 0
	.cfi_rel_offset \second, 8
.endm

.macro	restore first, second, size=16
	ldp	\first, \second, [sp], \size
	.cfi_adjust_cfa_offset -\size
	.cfi_restore \first
	.cfi_restore \second
.endm

/* A lookup at the next function's address less one finds this wrong CFA. */
function before_trap
	.cfi_def_cfa_offset 128
	.cfi_offset x30, -8
	nop
end_function before_trap

function trap_at_first_byte
	udf	0
end_function trap_at_first_byte

/* The callee saves x19 and overwrites it, so the CFA needs its saved value. */
function cfa_in_other_register
	save	x19, x30
	mov	x19, sp
	.cfi_def_cfa_register x19
	sub	x0, sp, 200
	and	sp, x0, -64
	bl	overwrite_x19
	mov	sp, x19
	.cfi_def_cfa_register sp
	restore	x19, x30
	ret
end_function cfa_in_other_register

function overwrite_x19
	save	x19, x30
	mov	x19, 0
	bl	busy_callee
	restore	x19, x30
	ret
end_function overwrite_x19

function return_address_in_register
	save	x19, x20
	mov	x19, x30
	.cfi_register x30, x19
	bl	overwrite_x19
	mov	x30, x19
	.cfi_restore x30
	restore	x19, x20
	ret
end_function return_address_in_register

/* As glibc 2.36's rawmemchr does, but right at every instruction. */
function other_return_column
	.cfi_return_column x15
	.cfi_register x15, x30
	mov	x15, x30
	.cfi_same_value x15
	bl	keeps_x15
	ret	x15
end_function other_return_column

function keeps_x15
	nop
	ret
end_function keeps_x15

function a_key
	PACIASP
	.cfi_negate_ra_state
	save	x19, x30
	bl	busy_callee
	restore	x19, x30
	AUTIASP
	.cfi_negate_ra_state
	ret
end_function a_key

function b_key
	.cfi_b_key_frame
	PACIBSP
	.cfi_negate_ra_state
	save	x19, x30
	bl	a_key
	restore	x19, x30
	AUTIBSP
	.cfi_negate_ra_state
	ret
end_function b_key

/* Calls x0 with a tag in sp, and so in every frame record below. */
function call_tagged
	save	x29, x30
	mov	x29, sp
	mov	x1, TAG
	orr	x1, x29, x1
	mov	sp, x1
	blr	x0
	mov	x1, sp
	and	sp, x1, 0x00ffffffffffffff
	restore	x29, x30
	ret
end_function call_tagged

function tagged_stack
	adr	x0, cfa_in_other_register
	b	call_tagged
end_function tagged_stack

function tagged_frame_record
	adr	x0, tables_after_frame_pointer
	b	call_tagged
end_function tagged_frame_record

/* A frame record gives no sp, so this row's CFA must be found from x29. */
function tables_after_frame_pointer
	save	x29, x30, 64
	mov	x29, sp
	sub	sp, sp, 32
	.cfi_adjust_cfa_offset 32
	bl	frame_pointer_only
	add	sp, sp, 32
	.cfi_adjust_cfa_offset -32
	restore	x29, x30, 64
	ret
end_function tables_after_frame_pointer

/*
 * Its record, which holds a signed address, is not there at its first three
 * instructions, or its last two.
 */
bare_function frame_pointer_only
	PACIASP
	stp	x29, x30, [sp, -48]!
	mov	x29, sp
	bl	busy_callee
	ldp	x29, x30, [sp], 48
	AUTIASP
	ret
end_bare_function frame_pointer_only

/* Makes \instruction run in a frame of three vectors, with no frame record. */
.macro	in_scalable_frame instruction:vararg
	addvl	sp, sp, -3
	/* def_cfa_expression: breg31 16, bregx VG 0, lit24, mul, plus */
	.cfi_escape 0x0f, 8, 0x8f, 16, 0x92, 46, 0, 0x48, 0x1e, 0x22
	\instruction
	addvl	sp, sp, 3
	.cfi_def_cfa sp, 16
.endm

/* In streaming mode VG is the streaming vector length. */
function streaming_frame
	save	x19, x30
	SMSTART_SM
	in_scalable_frame bl keeps_x15
	SMSTOP_SM
	restore	x19, x30
	ret
end_function streaming_frame

/* These trap, as a system call would drop the vectors from the signal frame. */
function large_signal_frame
	save	x19, x30
	in_scalable_frame udf 0
	restore	x19, x30
	ret
end_function large_signal_frame

function large_streaming_signal_frame
	save	x19, x30
	SMSTART_SM
	in_scalable_frame udf 0
	SMSTOP_SM
	restore	x19, x30
	ret
end_function large_streaming_signal_frame

function set_tag
	stg	x0, [x0]
	ret
end_function set_tag

function call_on_stack
	save	x29, x30
	mov	x29, sp
	.cfi_def_cfa_register x29
	mov	sp, x1
	blr	x0
	mov	sp, x29
	.cfi_def_cfa_register sp
	restore	x29, x30
	ret
end_function call_on_stack
