/* SPDX-License-Identifier: GPL-2.0 */

#include "textflag.h"

TEXT ·toggle(SB), NOSPLIT, $16-0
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
