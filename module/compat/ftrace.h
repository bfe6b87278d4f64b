/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_COMPAT_FTRACE_H
#define _EH_COMPAT_FTRACE_H

#include <linux/ftrace.h>

#ifndef arch_ftrace_regs
#define arch_ftrace_regs(fregs)	(fregs)
#endif

/* The flag with which a callback gets the function's arguments. */
#define EH_FTRACE_ARGUMENTS \
	(IS_ENABLED(CONFIG_HAVE_DYNAMIC_FTRACE_WITH_ARGS) ? 0 : FTRACE_OPS_FL_SAVE_REGS)

/* Where the first or second argument is. The function gets what the callback leaves there. */
static inline unsigned long *eh_ftrace_argument(struct ftrace_regs *fregs, unsigned int n)
{
#ifdef CONFIG_X86
	return n ? &arch_ftrace_regs(fregs)->regs.si : &arch_ftrace_regs(fregs)->regs.di;
#elif defined(CONFIG_RISCV)
	return &arch_ftrace_regs(fregs)->args[n];
#elif defined(CONFIG_HAVE_DYNAMIC_FTRACE_WITH_ARGS)
	return &arch_ftrace_regs(fregs)->regs[n];
#else
	return (unsigned long *)&ftrace_get_regs(fregs)->regs[n];
#endif
}

#endif /* _EH_COMPAT_FTRACE_H */
