// SPDX-License-Identifier: GPL-2.0
/*
 * GCC's cleanup-13.c, as elfutils ships it, finds a return address with an
 * expression that checks nearly every operator. Where it would abort, compare
 * the kernel's chain with libgcc's.
 */
#include <execinfo.h>
#include <stdlib.h>

#include "backtrace.h"
#include "lib/shadow.h"

static SHADOWED void compare_chains(void);

#define __LITTLE_ENDIAN__ 1
#define abort compare_chains
#define main cleanup_main
#include "tests/cleanup-13.c"
#undef main

static void to_chain(void **addresses, int nr, struct chain *chain)
{
	/* The first is where each was called. */
	for (int i = 1; i < nr; i++)
		chain_add(chain, (uintptr_t)addresses[i]);
}

static SHADOWED void compare_chains(void)
{
	struct chain got = {}, want = {};
	void *addresses[CHAIN_MAX];

	to_chain(addresses, kernel_backtrace(addresses, CHAIN_MAX), &got);
	to_chain(addresses, backtrace(addresses, CHAIN_MAX), &want);
	chain_print("kernel", &got, 0);
	chain_print("libgcc", &want, 0);
	exit(!chain_equal(&got, &want) || !chain_is_whole(&got, 0));
}

#ifdef __aarch64__
/* It has rules only for x86. This frame is one record, with x30 at CFA - 8. */
static SHADOWED void callme_arm64(void)
{
	static const unsigned char program[] = { CFI_PROGRAM OP_lit8 OP_minus OP_nop_termination };

	asm volatile(".cfi_escape 0x10, 30, (%c0 & 0x7f) + 0x80, %c0 >> 7, "
		     CFI_ESCAPE_VAL(CFI_PROGRAM OP_lit8 OP_minus OP_nop_termination)
		     : : "i" (sizeof(program)));
	compare_chains();
}
#endif

int main(void)
{
#ifdef __aarch64__
	callme_arm64();
#endif
	cleanup_main();
	return 1;
}
