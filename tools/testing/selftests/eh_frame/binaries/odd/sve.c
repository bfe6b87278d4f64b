// SPDX-License-Identifier: GPL-2.0
/*
 * With stack clash protection, gcc 12 probes a scalable frame with the CFA based
 * on x11, and then gives the CFA by an expression on sp. The epilogue sets only
 * an offset, and means it to be from sp.
 */
#include <arm_sve.h>

#include "odd.h"

static SHADOWED void scalable(int depth)
{
	svint32_t vector = svdup_s32(depth);

	keep(&vector);
	if (depth)
		scalable(depth - 1);
	else
		busy_callee();
	keep(&vector);
}

static void sve_epilogue(void)
{
	scalable(2);
	keep(NULL);
}
DECLARE_CASE(sve_epilogue, NULL);
