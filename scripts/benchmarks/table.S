/* SPDX-License-Identifier: GPL-2.0 */
/* 250,000 functions that never run, each with an FDE of the median size. */

	.text
	.rept 250000
	.cfi_startproc
	.irp n, 3, 12, 13
	.skip 4
	.cfi_adjust_cfa_offset 16
	.cfi_rel_offset \n, 0
	.endr
	.skip 32
	.rept 3
	.skip 4
	.cfi_adjust_cfa_offset -16
	.endr
	.cfi_endproc
	.endr

	.section .note.GNU-stack, "", %progbits
