/* SPDX-License-Identifier: GPL-2.0 */

	/* The linker must not move labels that tests take the distance of. */
	.option norelax

.macro hop_code name, cfi, framed, root
	.if \root
	.cfi_undefined ra
	.endif
	addi	sp, sp, -16
	.if \cfi
	.cfi_def_cfa_offset 16
	.endif
	sd	ra, 8(sp)
	sd	s0, 0(sp)
	.if \cfi
	.cfi_offset s0, -16
	.if !\root
	.cfi_offset ra, -8
	.endif
	.endif
	.if \framed
	addi	s0, sp, 16
	.else
	li	s0, 0
	.endif
	.if \cfi & \framed
	.cfi_def_cfa s0, 0
	.endif
	ld	a1, 0(a0)
	addi	a0, a0, 8
	jalr	a1
	label	\name\()_return
	ld	ra, 8(sp)
	ld	s0, 0(sp)
	.if \cfi
	.cfi_def_cfa sp, 16
	.cfi_restore s0
	.if !\root
	.cfi_restore ra
	.endif
	.endif
	addi	sp, sp, 16
	.if \cfi
	.cfi_def_cfa_offset 0
	.endif
	ret
.endm

	function hop_tail
	.cfi_startproc
	ld	t1, 0(a0)
	addi	a0, a0, 8
	jr	t1
	.cfi_endproc
	end hop_tail

	function leaf_syscall
	.cfi_startproc
	ld	a7, 0(a0)
	ld	a1, 16(a0)
	ld	a2, 24(a0)
	ld	a0, 8(a0)
	ecall
	label	leaf_syscall_top
	ret
	.cfi_endproc
	end leaf_syscall

	function leaf_load
	.cfi_startproc
	ld	a0, 0(a0)
	label	leaf_load_top
	lbu	a0, 0(a0)
	ret
	.cfi_endproc
	end leaf_load

	function leaf_spin
	.cfi_startproc
	ld	a0, 0(a0)
1:	addi	a0, a0, -1
	bnez	a0, 1b
	ret
	.cfi_endproc
	end leaf_spin

	function leaf_astray
	.cfi_startproc
	mv	a2, sp
	mv	a3, s0
	ld	s0, 8(a0)
	ld	sp, 0(a0)
	.cfi_def_cfa_offset 16
	.cfi_offset s0, -16
	.cfi_offset ra, -8
	li	a7, __NR_getppid
	ecall
	label	leaf_astray_top
	mv	sp, a2
	mv	s0, a3
	ret
	.cfi_endproc
	end leaf_astray

	function leaf_probed
	.cfi_startproc
	site	stepped_before_save
	li	a1, 0
	site	stepped_sub_sp
	addi	sp, sp, -48
	.cfi_def_cfa_offset 48
	site	stepped_push
	sd	ra, 40(sp)
	.cfi_offset ra, -8
	site	emulated_jump
	j	1f
	unimp
1:	site	emulated_branch
	beqz	a1, 1f
	unimp
1:	site	emulated_call
	jal	probed_callee
	site	emulated_adr
	lla	a1, probed_callee
	site	emulated_indirect_call
	jalr	a1
	site	stepped_pop
	ld	ra, 40(sp)
	.cfi_restore ra
	site	stepped_add_sp
	addi	sp, sp, 48
	.cfi_def_cfa_offset 0
	site	emulated_return
	ret
	.cfi_endproc
	end leaf_probed

	function probed_callee
	.cfi_startproc
	ret
	.cfi_endproc
	end probed_callee
