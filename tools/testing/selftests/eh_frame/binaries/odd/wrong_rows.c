// SPDX-License-Identifier: GPL-2.0
/* Assembly whose frame record is right and whose rows are wrong: see x86.S and arm64.S. */
#include "odd.h"

#define WRONG_ROW_CASE(name)				\
	relay_fn wrong_##name;				\
							\
	static void wrong_row_##name(void)		\
	{						\
		descend(wrong_##name, busy_callee);	\
	}						\
	DECLARE_CASE(wrong_row_##name, NULL)

/* An early return with no .cfi_remember_state leaves the rest under the epilogue's row. */
WRONG_ROW_CASE(after_return);
/* There is an FDE, but no rows in it. */
WRONG_ROW_CASE(from_entry);
/* The CFA is said to come from a register that the function then clears. */
WRONG_ROW_CASE(register);
