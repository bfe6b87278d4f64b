/* SPDX-License-Identifier: GPL-2.0 */

/* A bare function has no FDE. */
.macro	bare_function name
	.globl	\name
	.hidden	\name
	.type	\name, %function
\name:
.endm

.macro	end_bare_function name
	.size	\name, . - \name
.endm

.macro	function name
	bare_function \name
	.cfi_startproc
.endm

.macro	end_function name
	.cfi_endproc
	end_bare_function \name
.endm
