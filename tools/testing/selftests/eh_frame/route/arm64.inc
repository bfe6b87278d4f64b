/* SPDX-License-Identifier: GPL-2.0 */

.macro hop_code name, cfi, framed, root
	.if \root
	.cfi_undefined x30
	.endif
	stp	x29, x30, [sp, #-16]!
	.if \cfi
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.if !\root
	.cfi_offset x30, -8
	.endif
	.endif
	.if \framed
	mov	x29, sp
	.else
	mov	x29, xzr
	.endif
	.if \cfi & \framed
	.cfi_def_cfa_register x29
	.endif
	ldr	x1, [x0], #8
	blr	x1
	label	\name\()_return
	ldp	x29, x30, [sp], #16
	.if \cfi
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.if !\root
	.cfi_restore x30
	.endif
	.endif
	ret
.endm

	function hop_tail
	.cfi_startproc
	ldr	x16, [x0], #8
	br	x16
	.cfi_endproc
	end hop_tail

	function leaf_syscall
	.cfi_startproc
	ldp	x1, x2, [x0, #16]
	ldp	x8, x0, [x0]
	svc	#0
	label	leaf_syscall_top
	ret
	.cfi_endproc
	end leaf_syscall

	function leaf_load
	.cfi_startproc
	ldr	x0, [x0]
	label	leaf_load_top
	ldrb	w0, [x0]
	ret
	.cfi_endproc
	end leaf_load

	function leaf_spin
	.cfi_startproc
	ldr	x0, [x0]
1:	sub	x0, x0, #1
	cbnz	x0, 1b
	ret
	.cfi_endproc
	end leaf_spin

	function leaf_astray
	.cfi_startproc
	mov	x2, sp
	mov	x3, x29
	ldp	x1, x29, [x0]
	mov	sp, x1
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov	x8, #__NR_getppid
	svc	#0
	label	leaf_astray_top
	mov	sp, x2
	mov	x29, x3
	ret
	.cfi_endproc
	end leaf_astray

	function leaf_probed
	.cfi_startproc
	site	stepped_before_save
	mov	x1, xzr
	site	stepped_push
	str	x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	site	stepped_sub_sp
	sub	sp, sp, #32
	.cfi_def_cfa_offset 48
	site	emulated_nop
	nop
	site	emulated_jump
	b	1f
	brk	#0
1:	site	emulated_branch
	cbz	x1, 1f
	brk	#0
1:	site	emulated_call
	bl	probed_callee
	site	emulated_adr
	adr	x1, probed_callee
	site	emulated_indirect_call
	blr	x1
	site	stepped_add_sp
	add	sp, sp, #32
	.cfi_def_cfa_offset 16
	site	stepped_pop
	ldr	x30, [sp], #16
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	site	emulated_return
	ret
	.cfi_endproc
	end leaf_probed

	function probed_callee
	.cfi_startproc
	ret
	.cfi_endproc
	end probed_callee
