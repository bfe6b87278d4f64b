/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An x32 or AArch32 program with frame pointers, and neither tables nor libc.
 * Three calls deep, it writes its true chain to stdout as 32-bit words.
 */
#ifdef __arm__
	.arm

/* perf finds fp, sp and lr in the three words below fp. */
.macro	enter_frame
	mov	ip, sp
	push	{fp, ip, lr}
	mov	fp, ip
.endm
#define CALL bl

.macro	write_and_exit
	mov	r0, #1
	ldr	r1, =chain
	mov	r2, #16
	mov	r7, #4
	svc	#0
written:
	mov	r0, #0
	mov	r7, #1
	svc	#0
.endm
#else
#define X32_SYSCALL 0x40000000

.macro	enter_frame
	push	%rbp
	mov	%esp, %ebp
.endm
#define CALL call

.macro	write_and_exit
	mov	$1, %edi
	mov	$chain, %esi
	mov	$16, %edx
	mov	$X32_SYSCALL + 1, %eax
	syscall
written:
	xor	%edi, %edi
	mov	$X32_SYSCALL + 60, %eax
	syscall
.endm
#endif

	.text
	.globl _start
_start:
	CALL	first
in_start:
	nop
first:
	enter_frame
	CALL	second
in_first:
	nop
second:
	enter_frame
	CALL	third
in_second:
	nop
third:
	enter_frame
	write_and_exit

	.data
chain:
	.long	written, in_second, in_first, in_start

	.section .note.GNU-stack, "", %progbits
