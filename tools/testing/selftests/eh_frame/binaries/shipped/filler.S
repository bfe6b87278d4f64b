/* SPDX-License-Identifier: GPL-2.0 */
/* COUNT functions that never run, to make the tables large. */
	.text
	.rept COUNT
	.cfi_startproc
	nop
	.cfi_adjust_cfa_offset 16
	ret
	.cfi_endproc
	.endr

	.section .note.GNU-stack, "", %progbits
