/* SPDX-License-Identifier: GPL-2.0 */

.macro hop_code name, cfi, framed, root
	.if \root
	.cfi_undefined %eip
	.endif
	mov	4(%esp), %eax
	add	$4, %eax
	push	%ebp
	.if \cfi
	.cfi_def_cfa_offset 8
	.cfi_offset %ebp, -8
	.endif
	.if \framed
	mov	%esp, %ebp
	.else
	xor	%ebp, %ebp
	.endif
	.rept 2
	push	%eax
	.if \cfi
	.cfi_adjust_cfa_offset 4
	.endif
	.endr
	.if \cfi & \framed
	.cfi_def_cfa %ebp, 8
	.endif
	call	*-4(%eax)
	label	\name\()_return
	add	$8, %esp
	.if \cfi
	.cfi_def_cfa %esp, 8
	.endif
	pop	%ebp
	.if \cfi
	.cfi_def_cfa_offset 4
	.cfi_restore %ebp
	.endif
	ret
.endm

.macro save reg
	push	%\reg
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset %\reg, 0
.endm

.macro restore reg
	pop	%\reg
	.cfi_adjust_cfa_offset -4
	.cfi_restore %\reg
.endm

	function hop_tail
	.cfi_startproc
	mov	4(%esp), %eax
	addl	$4, 4(%esp)
	jmp	*(%eax)
	.cfi_endproc
	end hop_tail

	function leaf_syscall
	.cfi_startproc
	mov	4(%esp), %eax
	save	ebx
	mov	4(%eax), %ebx
	mov	8(%eax), %ecx
	mov	12(%eax), %edx
	mov	(%eax), %eax
	int	$0x80
	label	leaf_syscall_top
	restore	ebx
	ret
	.cfi_endproc
	end leaf_syscall

	function leaf_load
	.cfi_startproc
	mov	4(%esp), %eax
	mov	(%eax), %eax
	label	leaf_load_top
	mov	(%eax), %al
	ret
	.cfi_endproc
	end leaf_load

	function leaf_spin
	.cfi_startproc
	mov	4(%esp), %eax
	mov	(%eax), %eax
1:	dec	%eax
	jnz	1b
	ret
	.cfi_endproc
	end leaf_spin

	function leaf_astray
	.cfi_startproc
	mov	4(%esp), %eax
	mov	%esp, %ecx
	mov	%ebp, %edx
	mov	(%eax), %esp
	mov	4(%eax), %ebp
	.cfi_def_cfa_offset 16
	.cfi_offset %ebp, -8
	mov	$__NR_getppid, %eax
	int	$0x80
	label	leaf_astray_top
	mov	%ecx, %esp
	mov	%edx, %ebp
	ret
	.cfi_endproc
	end leaf_astray

	function leaf_probed
	.cfi_startproc
	site	emulated_push
	save	ebx
	site	stepped_sub_sp
	sub	$24, %esp
	.cfi_def_cfa_offset 32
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
1:	add	$probed_callee - 1b, %eax
	site	stepped_call
	call	*%eax
	site	stepped_add_sp
	add	$24, %esp
	.cfi_def_cfa_offset 8
	site	stepped_pop
	restore	ebx
	site	stepped_return
	ret
	.cfi_endproc
	end leaf_probed

	function probed_callee
	.cfi_startproc
	mov	(%esp), %eax
	ret
	.cfi_endproc
	end probed_callee
