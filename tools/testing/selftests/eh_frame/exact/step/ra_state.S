/* SPDX-License-Identifier: GPL-2.0 */
/* DW_CFA_AARCH64_set_ra_state, which Debian's assemblers cannot write yet. */
#include "asm.inc"

#define PACIASP		hint 25
#define AUTIASP		hint 29

#define SET_RA_STATE	0x2b
#define NOT_SIGNED	0
#define SIGNED_SP	1
#define SIGNED_SP_PC	2

	.section .note.GNU-stack, "", %progbits
	.text

/*
 * The last operand is a signed LEB128 that says how many instructions away the
 * signing one is. No frame record is made, so only the rows lead to the caller.
 */
.macro	signing_function name, callee, state, distance:vararg
function \name
	PACIASP
	.cfi_escape SET_RA_STATE, \state, \distance
	stp	x19, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x19, -16
	.cfi_offset x30, -8
	bl	\callee
	ldp	x19, x30, [sp], 16
	.cfi_def_cfa_offset 0
	.cfi_restore x19
	.cfi_restore x30
	AUTIASP
	.cfi_escape SET_RA_STATE, NOT_SIGNED, 0
	ret
end_function \name
.endm

/*
 * A signature is in the same bits whatever went into it, so the CPU need not sign
 * with pc. Each distance is -1, which would advance the location if it were taken
 * for an instruction.
 */
signing_function set_ra_state, signed_with_pc, SIGNED_SP, 0
signing_function signed_with_pc, padded_distance, SIGNED_SP_PC, 0x7f
signing_function padded_distance, busy_callee, SIGNED_SP_PC, 0xff, 0x7f
