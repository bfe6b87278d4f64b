/* SPDX-License-Identifier: GPL-2.0 */

#include "textflag.h"

TEXT ·Toggle(SB), NOSPLIT, $16-0
	MOVD	$178, R8	// gettid
	SVC
	MOVD	$28, R1		// SIGWINCH
	MOVD	$130, R8	// tkill
	SVC
	// The judge takes the callers an instruction later.
	NOOP
	NOOP
	RET

TEXT ·OnSystemStack(SB), NOSPLIT, $16-8
	MOVD	function+0(FP), R0
	MOVD	R0, 8(RSP)
	CALL	runtime·systemstack(SB)
	RET

TEXT ·CallC(SB), NOSPLIT, $32-8
	MOVD	function+0(FP), R0
	MOVD	R0, 8(RSP)
	MOVD	ZR, 16(RSP)
	CALL	runtime·asmcgocall(SB)
	RET
