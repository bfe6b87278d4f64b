// SPDX-License-Identifier: GPL-2.0
#include "shadow.h"

/* A ring, so that a stack of any depth keeps its innermost frames. */
static __thread uintptr_t frames[CHAIN_MAX];
static __thread unsigned int nr_frames;

unsigned int shadow_push(void *return_address)
{
	unsigned int depth = nr_frames++;

	/* Claim the slot first: a signal handler can push too. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	frames[depth % CHAIN_MAX] = (uintptr_t)return_address;
	return depth;
}

void shadow_pop(unsigned int *depth)
{
	nr_frames = *depth;
}

void shadow_append(struct chain *chain)
{
	for (unsigned int i = nr_frames; i && chain->nr < CHAIN_MAX; i--)
		chain_add(chain, frames[(i - 1) % CHAIN_MAX]);
}

SHADOWED bool shadow_sample(struct events *events, struct chain *got, struct chain *want)
{
	SHADOW_FRAME();
	struct sample sample;
	uintptr_t ip;

	/* Not through libc, whose frames are not shadowed. */
#if defined(__aarch64__)
	asm volatile("mov x8, %1; svc #0; 1: adr %0, 1b"
		     : "=r" (ip) : "i" (SHADOW_SYSCALL) : "x0", "x8", "memory");
#elif defined(__riscv)
	asm volatile("li a7, %1; ecall; auipc %0, 0"
		     : "=r" (ip) : "i" (SHADOW_SYSCALL) : "a0", "a7", "memory");
#elif defined(__x86_64__)
	asm volatile("mov %1, %%eax; syscall; 1: lea 1b(%%rip), %0"
		     : "=r" (ip) : "i" (SHADOW_SYSCALL) : "rax", "rcx", "r11", "memory");
#else
	asm volatile("mov %1, %%eax; int $0x80; 1: call 2f; 2: pop %0; sub $2b - 1b, %0"
		     : "=r" (ip) : "i" (SHADOW_SYSCALL) : "eax", "memory");
#endif
	want->nr = 0;
	chain_add(want, ip);
	shadow_append(want);

	got->nr = 0;
	if (!events_last(events, &sample))
		return false;
	*got = sample.chain;
	return true;
}
