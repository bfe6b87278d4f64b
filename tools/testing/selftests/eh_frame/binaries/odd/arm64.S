/* SPDX-License-Identifier: GPL-2.0 */
#include <sys/syscall.h>

#include "exact/step/asm.inc"
#include "template.inc"

#define DWARF_LR 30
#define DWARF_SP 31

	.section .note.GNU-stack, "", %progbits
	.text

.macro	signal_return
	mov	x8, SYS_rt_sigreturn
	svc	0
.endm

/* A lookup at the restorer's address less one finds this row. */
function before_restorer
	ret
end_function before_restorer

function restorer_after_function
	signal_return
end_function restorer_after_function

	.skip	16
function restorer_after_padding
	signal_return
end_function restorer_after_padding

bare_function restorer_without_fde
	signal_return
end_bare_function restorer_without_fde

.macro	save_pair size
	stp	x29, x30, [sp, -\size]!
	.cfi_def_cfa_offset \size
	.cfi_offset x29, -\size
	.cfi_offset x30, 8 - \size
.endm

.macro	restore_pair size
	ldp	x29, x30, [sp], \size
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
.endm

function wrong_after_return
	save_pair 16
	mov	x29, sp
	cbnz	x0, 1f
	restore_pair 16
	ret
1:	blr	x0
	ldp	x29, x30, [sp], 16
	ret
end_function wrong_after_return

function wrong_from_entry
	stp	x29, x30, [sp, -32]!
	mov	x29, sp
	stp	xzr, xzr, [sp, 16]
	blr	x0
	ldp	x29, x30, [sp], 32
	ret
end_function wrong_from_entry

function wrong_register
	save_pair 16
	mov	x29, sp
	mov	x9, sp
	.cfi_def_cfa_register x9
	mov	x9, 0
	blr	x0
	restore_pair 16
	ret
end_function wrong_register

function save_pair_and_call
	save_pair 96
	blr	x1
	restore_pair 96
	ret
end_function save_pair_and_call

	begin_template
template_framed:
	stp	x29, x30, [sp, -48]!
	mov	x29, sp
	blr	x0
	ldp	x29, x30, [sp], 48
	ret

template_frameless:
	str	x30, [sp, -32]!
.Lframe_made:
	blr	x0
	ldr	x30, [sp], 32
.Lframe_gone:
	ret

	begin_cie DWARF_LR
	.byte	DW_CFA_def_cfa, DWARF_SP, 0
	begin_fde
	.byte	DW_CFA_advance_loc + (.Lframe_made - template_frameless)
	.byte	DW_CFA_def_cfa_offset, 32
	.byte	DW_CFA_offset + DWARF_LR, 32
	.byte	DW_CFA_advance_loc + (.Lframe_gone - .Lframe_made)
	.byte	DW_CFA_def_cfa_offset, 0
	.byte	DW_CFA_restore + DWARF_LR
	end_template
