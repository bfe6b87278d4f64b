// SPDX-License-Identifier: GPL-2.0
/*
 * Patching a page of text splits its mapping for good, even once the protection
 * is put back. Each such page adds two mappings between the ELF header and the
 * code that is linked after this file.
 */
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "odd.h"

/* Room for 400 small pages and the gaps between them. Of larger ones, fewer fit. */
asm(".pushsection .text; patchable: .skip 802 * 4096; patchable_end: .popsection");

static void patch(int pages)
{
	size_t size = getpagesize();
	char *page = patchable + -(uintptr_t)patchable % size;

	for (; pages-- && page + size <= patchable_end; page += 2 * size) {
		if (mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC))
			err(1, "mprotect");
		*page = 1;
		if (mprotect(page, 1, PROT_READ | PROT_EXEC))
			err(1, "mprotect");
	}
}

#define PATCHED_CASE(pages)				\
	static void patch_##pages(void)			\
	{						\
		patch(pages);				\
	}						\
							\
	static void patched_pages_##pages(void)		\
	{						\
		descend(call, busy_callee);		\
	}						\
	DECLARE_CASE(patched_pages_##pages, patch_##pages)

PATCHED_CASE(100);
PATCHED_CASE(140);
PATCHED_CASE(400);
