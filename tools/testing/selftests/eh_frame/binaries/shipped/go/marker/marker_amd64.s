/* SPDX-License-Identifier: GPL-2.0 */

#include "textflag.h"

TEXT ·Toggle(SB), NOSPLIT, $16-0
	MOVQ	$186, AX	// gettid
	SYSCALL
	MOVQ	AX, DI
	MOVQ	$28, SI		// SIGWINCH
	MOVQ	$200, AX	// tkill
	SYSCALL
	// The judge takes the callers an instruction later.
	BYTE	$0x90
	BYTE	$0x90
	RET

TEXT ·OnSystemStack(SB), NOSPLIT, $8-8
	MOVQ	function+0(FP), AX
	MOVQ	AX, 0(SP)
	CALL	runtime·systemstack(SB)
	RET

TEXT ·CallC(SB), NOSPLIT, $24-8
	MOVQ	function+0(FP), AX
	MOVQ	AX, 0(SP)
	MOVQ	$0, 8(SP)
	CALL	runtime·asmcgocall(SB)
	RET
