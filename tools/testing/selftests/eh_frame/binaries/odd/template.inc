/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What jit.c copies: code, and then a CIE and an FDE for template_frameless. The
 * assembler's own would go into this file's .eh_frame, so they are written out.
 */

#define DW_CFA_def_cfa		0x0c
#define DW_CFA_def_cfa_offset	0x0e
#define DW_CFA_advance_loc	0x40
#define DW_CFA_offset		0x80
#define DW_CFA_restore		0xc0
#define PCREL_SDATA4		0x1b

.macro	begin_template
	.section .rodata
	.globl	template_start, template_framed, template_frameless, template_tables
	.globl	template_end
	.balign	8
template_start:
.endm

/* Offsets are in bytes: the alignment factors are 1 for code, and -1 for data. */
.macro	begin_cie return_column
.Lcode_end:
	.balign	8
template_tables:
	.long	.Lfde - . - 4, 0
	.byte	1
	.asciz	"zR"
	.byte	1, 0x7f, \return_column, 1, PCREL_SDATA4
.endm

.macro	begin_fde
	.balign	8, 0
.Lfde:
	.long	.Lterminator - . - 4
	.long	. - template_tables
	.long	template_frameless - .
	.long	.Lcode_end - template_frameless
	.byte	0
.endm

.macro	end_template
	.balign	8, 0
.Lterminator:
	.long	0
template_end:
.endm
