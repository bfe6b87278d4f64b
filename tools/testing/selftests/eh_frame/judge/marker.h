/* SPDX-License-Identifier: GPL-2.0 */
/* How a program under step_judge switches the stepping off and on. */
#ifndef EH_FRAME_JUDGE_MARKER_H
#define EH_FRAME_JUDGE_MARKER_H

#include <signal.h>
#include <sys/syscall.h>

#include "../lib/base.h"

/* Ignored by default, so the program also runs alone. */
#define STEP_MARKER_SIGNAL SIGWINCH

static inline ATTRIBUTE(__always_inline__) long step_syscall(long nr, long a, long b)
{
#if defined(__aarch64__)
	register long x8 asm("x8") = nr, x0 asm("x0") = a, x1 asm("x1") = b;

	asm volatile("svc #0" : "+r" (x0) : "r" (x8), "r" (x1) : "memory");
	return x0;
#elif defined(__riscv)
	register long a7 asm("a7") = nr, a0 asm("a0") = a, a1 asm("a1") = b;

	asm volatile("ecall" : "+r" (a0) : "r" (a7), "r" (a1) : "memory");
	return a0;
#elif defined(__x86_64__)
	asm volatile("syscall" : "+a" (nr) : "D" (a), "S" (b) : "rcx", "r11", "memory");
	return nr;
#else
	asm volatile("int $0x80" : "+a" (nr) : "b" (a), "c" (b) : "memory");
	return nr;
#endif
}

/*
 * Inline, so that the stack is the same where one function switches the
 * stepping off and where it switches it on again.
 */
#define step_toggle() \
	step_syscall(SYS_tkill, step_syscall(SYS_gettid, 0, 0), STEP_MARKER_SIGNAL)

#endif
