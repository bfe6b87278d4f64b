// SPDX-License-Identifier: GPL-2.0
/*
 * What the module has to do for itself on RISC-V. There is no note to take: no NMI comes
 * before the user's registers are saved, and the perf tool adds no caller.
 */
#include "module.h"

struct eh_hook eh_arch_note_hook;

bool eh_arch_read_note(struct unwind_immediate *stack, bool is_sample)
{
	return true;
}
