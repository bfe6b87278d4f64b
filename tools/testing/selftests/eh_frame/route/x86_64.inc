/* SPDX-License-Identifier: GPL-2.0 */

.macro hop_code name, cfi, framed, root
	.if \root
	.cfi_undefined %rip
	.endif
	push	%rbp
	.if \cfi
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	.endif
	.if \framed
	mov	%rsp, %rbp
	.else
	xor	%rbp, %rbp
	.endif
	.if \cfi & \framed
	.cfi_def_cfa_register %rbp
	.endif
	add	$8, %rdi
	call	*-8(%rdi)
	label	\name\()_return
	pop	%rbp
	.if \cfi
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	.endif
	ret
.endm

	function hop_tail
	.cfi_startproc
	add	$8, %rdi
	jmp	*-8(%rdi)
	.cfi_endproc
	end hop_tail

	function leaf_syscall
	.cfi_startproc
	mov	(%rdi), %rax
	mov	16(%rdi), %rsi
	mov	24(%rdi), %rdx
	mov	8(%rdi), %rdi
	syscall
	label	leaf_syscall_top
	ret
	.cfi_endproc
	end leaf_syscall

	function leaf_load
	.cfi_startproc
	mov	(%rdi), %rax
	label	leaf_load_top
	mov	(%rax), %al
	ret
	.cfi_endproc
	end leaf_load

	function leaf_spin
	.cfi_startproc
	mov	(%rdi), %rax
1:	dec	%rax
	jnz	1b
	ret
	.cfi_endproc
	end leaf_spin

	function leaf_astray
	.cfi_startproc
	mov	%rsp, %rsi
	mov	%rbp, %rdx
	mov	(%rdi), %rsp
	mov	8(%rdi), %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	$__NR_getppid, %eax
	syscall
	label	leaf_astray_top
	mov	%rsi, %rsp
	mov	%rdx, %rbp
	ret
	.cfi_endproc
	end leaf_astray

/* The form that the kernel replaces with a call to its trampoline. */
.macro usdt name
	.balign 16
	site	\name
	.byte	0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
.endm

.macro usdt_cfa_in reg
	mov	%rsp, %\reg
	.cfi_def_cfa_register %\reg
	usdt	usdt_cfa_in_\reg
	nop
	.cfi_def_cfa_register %rsp
.endm

	function leaf_probed
	.cfi_startproc
	site	emulated_push
	push	%rbx
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	site	stepped_sub_sp
	sub	$32, %rsp
	.cfi_def_cfa_offset 48
	site	emulated_nop
	nop
	site	emulated_jump
	jmp	1f
	int3
1:	xor	%eax, %eax
	site	emulated_branch
	jz	1f
	int3
1:	site	emulated_call
	call	probed_callee
	lea	probed_callee(%rip), %rax
	site	stepped_call
	call	*%rax

	/* Out of line, this load borrows rsi. */
	mov	%rsp, %rsi
	.cfi_def_cfa_register %rsi
	site	stepped_rip_relative
	mov	probe_sites(%rip), %rax
	nop
	.cfi_def_cfa_register %rsp

	/* The trampoline's system call overwrites rax, rcx and r11. */
	usdt	usdt
	usdt_cfa_in rax
	usdt_cfa_in rcx
	usdt_cfa_in r11

	site	stepped_add_sp
	add	$32, %rsp
	.cfi_def_cfa_offset 16
	site	stepped_pop
	pop	%rbx
	.cfi_def_cfa_offset 8
	.cfi_restore %rbx
	site	stepped_return
	ret
	.cfi_endproc
	end leaf_probed

	function probed_callee
	.cfi_startproc
	ret
	.cfi_endproc
	end probed_callee
