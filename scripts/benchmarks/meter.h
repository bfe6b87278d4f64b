/* SPDX-License-Identifier: GPL-2.0 */
/* Under -icount a nanosecond is an instruction, so the clock counts them. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>

/* What a ring of samples holds. */
struct totals {
	long samples;
	long frames;
};

static inline long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000L + t.tv_nsec;
}

/* The system call that is sampled. Inline, so that no frame is libc's. */
static __always_inline void sampled_call(void)
{
#ifdef __x86_64__
	long nr = SYS_getppid;

	asm volatile("syscall" : "+a"(nr) : : "rcx", "r11", "memory");
#else
	register long nr asm("x8") = SYS_getppid;

	asm volatile("svc #0" : : "r"(nr) : "x0", "memory");
#endif
}

/* The end of a call path: makes a sampled_call(), and adds what that took to @spent. */
struct hop;
extern long spent;
long sample(const struct hop *rest);

/* If this is set first, samples have no stacks. */
extern bool meter_without_stacks;

/*
 * Start sampling each sampled_call() of this thread, or of any; or the user time of
 * @pid and its children at 999 Hz. A guest that counts instructions has one CPU.
 */
void meter_syscalls(void);
void meter_all_syscalls(void);
void meter_time(pid_t pid);

/* Empties the ring. */
struct totals meter_read(void);

/* The mean cost of sampled_call() and of reading the clock, with no event open. */
double meter_baseline(void);

/* Map every readable page now, so that no walk takes a fault. */
void prefault(void);

/* Make a sampled_call() as if called from @address, with the stack pointer at @stack. */
void call_from(unsigned long address, unsigned long stack);

/* A return address that ends a stack. */
extern const char call_from_root[] __attribute__((visibility("hidden")));

/*
 * The median cost of a first sample at an address in @twin, over a second one. It is
 * @object, or the same code with other tables.
 */
long miss_cost(const char *object, const char *twin);

#endif
