/* SPDX-License-Identifier: GPL-2.0 */

#include "textflag.h"

TEXT ·toggle(SB), NOSPLIT, $16-0
	MOVD	$178, R8	// gettid
	SVC
	MOVD	$28, R1		// SIGWINCH
	MOVD	$130, R8	// tkill
	SVC
	// The judge takes the callers an instruction later.
	NOOP
	NOOP
	RET
