// SPDX-License-Identifier: GPL-2.0

#include "textflag.h"

TEXT ·Toggle(SB), NOSPLIT, $16-0
	MOVQ	$186, AX	// gettid
	SYSCALL
	MOVQ	AX, DI
	MOVQ	$28, SI		// SIGWINCH
	MOVQ	$200, AX	// tkill
	SYSCALL
	RET
