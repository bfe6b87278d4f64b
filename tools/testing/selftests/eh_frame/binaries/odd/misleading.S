/* SPDX-License-Identifier: GPL-2.0 */
/* The assembly of misleading.c. None of it has tables. */
#include <sys/syscall.h>

#include "exact/step/asm.inc"

	.section .note.GNU-stack, "", %progbits
	.text

#if defined(__aarch64__)

bare_function cold_before_epilogue
	sub	sp, sp, 160
	stp	x19, x30, [sp, 144]
	cbnz	x0, 1f
	ldp	x19, x30, [sp, 144]
	add	sp, sp, 160
2:	ret
1:	mov	x19, x0
	bl	3f
	/* Another function's */
	bl	2b
	ldr	x30, [sp], 48
	ret
3:	str	x30, [sp, -16]!
	blr	x19
	brk	0
end_bare_function cold_before_epilogue

.macro	switcher name, switch:vararg
bare_function \name
	stp	x29, x30, [sp, -32]!
	stp	x19, x20, [sp, 16]
	mov	x9, sp
	str	x9, [x0]
	.rept	6
	mov	x0, 0
	.endr
	mov	x8, SYS_exit_group
	\switch
	svc	0
	ldp	x19, x20, [sp, 16]
	ldp	x29, x30, [sp], 32
	ret
end_bare_function \name
.endm

	switcher switch_by_register, mov sp, x1
	switcher switch_by_exchange, orr sp, x1, 16

#else

#ifdef __x86_64__
#define REG(name)	%r##name
#define WORD		8
#define SYSCALL		syscall
#define STATUS		%edi
#define FIRST(depth)	%rdi
#define SECOND(depth)	%rsi
#else
#define REG(name)	%e##name
#define WORD		4
#define SYSCALL		int $0x80
#define STATUS		%ebx
#define FIRST(depth)	(depth + WORD)(%esp)
#define SECOND(depth)	(depth + 2 * WORD)(%esp)
#endif

bare_function cold_before_epilogue
	sub	$160 - WORD, REG(sp)
	mov	FIRST(160 - WORD), REG(ax)
	test	REG(ax), REG(ax)
	jnz	1f
	add	$160 - WORD, REG(sp)
2:	ret
1:	call	3f
	/* Another function's */
	call	2b
	add	$48 - WORD, REG(sp)
	ret
3:	sub	$16 - WORD, REG(sp)
	call	*REG(ax)
	ud2
end_bare_function cold_before_epilogue

.macro	switcher name, switch
bare_function \name
	push	REG(bp)
	push	REG(bx)
	mov	FIRST(2 * WORD), REG(cx)
	mov	REG(sp), (REG(cx))
	mov	SECOND(2 * WORD), REG(dx)
	.rept	6
	xor	STATUS, STATUS
	.endr
	mov	$SYS_exit_group, %eax
	\switch	REG(dx), REG(sp)
	SYSCALL
	pop	REG(bx)
	pop	REG(bp)
	ret
end_bare_function \name
.endm

	switcher switch_by_register, mov
	switcher switch_by_exchange, xchg

#endif
