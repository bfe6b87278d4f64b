/* SPDX-License-Identifier: GPL-2.0 */
/* For x86-64 and i386. Every call is made with sp a multiple of 16. */
#include <sys/syscall.h>

#include "exact/step/asm.inc"
#include "template.inc"

#ifdef __x86_64__
#define REG(name)	%r##name
#define WORD		8
#define SYSCALL		syscall
#define DWARF_SP	7
#define DWARF_RA	16
/* A relay_fn's argument, once @depth bytes lie under the return address */
#define CALLEE(depth)	%rdi
#else
#define REG(name)	%e##name
#define WORD		4
#define SYSCALL		int $0x80
#define DWARF_SP	4
#define DWARF_RA	8
#define CALLEE(depth)	(depth + WORD)(%esp)
#endif
#define SP REG(sp)
#define BP REG(bp)
#define CX REG(cx)

	.section .note.GNU-stack, "", %progbits
	.text

.macro	signal_return
	mov	$SYS_rt_sigreturn, %eax
	SYSCALL
.endm

/* A lookup at the restorer's address less one finds this row. */
function before_restorer
	ret
end_function before_restorer

function restorer_after_function
	signal_return
end_function restorer_after_function

	.skip	16, 0xcc
function restorer_after_padding
	signal_return
end_function restorer_after_padding

bare_function restorer_without_fde
	signal_return
end_bare_function restorer_without_fde

#ifdef __i386__
function restorer_without_info
	pop	%eax
	mov	$SYS_sigreturn, %eax
	SYSCALL
end_function restorer_without_info
#endif

/* The locals are zeroed, so that a wrong row reads the same in every run. */
.macro	call_in_frame
	.rept	16 / WORD * 2 - 2
	push	$0
	.endr
	call	*CALLEE(32 - WORD)
	leave
.endm

function wrong_after_return
	push	BP
	.cfi_def_cfa_offset 2 * WORD
	.cfi_offset BP, -2 * WORD
	mov	SP, BP
	.cfi_def_cfa_register BP
	test	SP, SP
	jnz	1f
	pop	BP
	.cfi_def_cfa SP, WORD
	.cfi_restore BP
	ret
1:	call_in_frame
	ret
end_function wrong_after_return

function wrong_from_entry
	push	BP
	mov	SP, BP
	call_in_frame
	ret
end_function wrong_from_entry

function wrong_register
	push	BP
	.cfi_def_cfa_offset 2 * WORD
	.cfi_offset BP, -2 * WORD
	mov	SP, BP
	mov	SP, CX
	.cfi_def_cfa_register CX
	xor	CX, CX
	call_in_frame
	.cfi_def_cfa SP, WORD
	.cfi_restore BP
	ret
end_function wrong_register

	begin_template
template_framed:
	push	BP
	mov	SP, BP
	sub	$32 - 2 * WORD, SP
	call	*CALLEE(32 - WORD)
	leave
	ret

template_frameless:
	sub	$32 - WORD, SP
.Lframe_made:
	call	*CALLEE(32 - WORD)
	add	$32 - WORD, SP
.Lframe_gone:
	ret

	begin_cie DWARF_RA
	.byte	DW_CFA_def_cfa, DWARF_SP, WORD
	.byte	DW_CFA_offset + DWARF_RA, WORD
	begin_fde
	.byte	DW_CFA_advance_loc + (.Lframe_made - template_frameless)
	.byte	DW_CFA_def_cfa_offset, 32
	.byte	DW_CFA_advance_loc + (.Lframe_gone - .Lframe_made)
	.byte	DW_CFA_def_cfa_offset, WORD
	end_template
