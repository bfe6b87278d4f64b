/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that route.h declares, from the macros of one ABI. */
#include <asm/unistd.h>

.macro label name
	.globl \name
	.hidden \name
\name:
.endm

.macro function name
	.balign 64
	.type \name, %function
	label \name
.endm

.macro end name
	label \name\()_end
	.size \name, . - \name
.endm

/* Lists the next instruction in probe_sites[]. */
.macro site name
.Lsite\@:
	.pushsection .rodata
.Lname\@:
	.asciz "\name"
	.popsection
	.pushsection .data.rel.ro, "aw"
	.dc.a .Lname\@, .Lsite\@
	.popsection
.endm

	.section .data.rel.ro, "aw"
	.balign 8
	label probe_sites

	.text
#if defined(__aarch64__)
#include "arm64.inc"
#elif defined(__riscv)
#include "riscv64.inc"
#elif defined(__x86_64__)
#include "x86_64.inc"
#else
#include "i386.inc"
#endif

.macro hop name, framed=0, root=0
	function \name
	.cfi_startproc
	hop_code \name, 1, \framed, \root
	.cfi_endproc
	end \name
.endm

	hop hop_root, root=1
	hop hop_a
	hop hop_b
	hop hop_c
	hop hop_framed, framed=1

	function hop_bare
	hop_code hop_bare, 0, 1, 0
	end hop_bare

	.section .data.rel.ro, "aw"
	.dc.a 0, 0

	.section .note.GNU-stack, "", %progbits
