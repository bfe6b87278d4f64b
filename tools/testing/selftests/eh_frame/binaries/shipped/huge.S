/* SPDX-License-Identifier: GPL-2.0 */
/* Linked before and after some code, this puts it inside a whole huge page. */
	.text
	.skip 2 * 1024 * 1024

	.section .note.GNU-stack, "", %progbits
