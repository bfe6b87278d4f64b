// SPDX-License-Identifier: GPL-2.0
/*
 * A JIT that registers tables with whichever unwinder it is linked with. It prints how
 * many of its functions that unwinder knows, before and after it takes them back.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../../unwind/unwinders.h"

#define FUNCTIONS	500
#define CODE_SIZE	16

struct fde {
	uint32_t length, to_cie;
	uint64_t start, size, instructions;
};

struct section {
	uint8_t cie[24];
	struct fde fdes[FUNCTIONS];
};

static char code[FUNCTIONS][CODE_SIZE];

/* The section is followed by @zeros bytes, and then by a page that cannot be read. */
static struct section *make_section(size_t zeros)
{
	static const uint8_t cie[24] = {
		20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0, 0x0c, 7, 8,
	};
	const size_t page = getpagesize(), size = (sizeof(struct section) / page + 1) * page;
	char *map = mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);
	struct section *section;

	if (map == MAP_FAILED || mprotect(map + size, page, PROT_NONE))
		return NULL;
	section = (struct section *)(map + size - zeros) - 1;
	memcpy(section->cie, cie, sizeof(cie));
	for (int i = 0; i < FUNCTIONS; i++) {
		section->fdes[i] = (struct fde){
			sizeof(struct fde) - 4, sizeof(cie) + i * sizeof(struct fde) + 4,
			(uintptr_t)code[i], CODE_SIZE,
		};
	}
	return section;
}

static void print_known(void)
{
	uintptr_t bases[3];
	int known = 0;

	for (int i = 0; i < FUNCTIONS; i++)
		known += !!_Unwind_Find_FDE(code[i] + 4, bases);
	printf("known %d\n", known);
}

static void change(const char *way, struct section *section, int add)
{
	void (*own)(uintptr_t fde), (*orc)(uintptr_t section);

	if (!strcmp(way, "each-fde")) {
		for (int i = 0; i < FUNCTIONS; i++)
			(add ? __register_frame : __deregister_frame)(&section->fdes[i]);
		return;
	}
	if (!strcmp(way, "own-functions")) {
		own = dlsym(RTLD_DEFAULT,
			    add ? "__unw_add_dynamic_fde" : "__unw_remove_dynamic_fde");
		for (int i = 0; i < FUNCTIONS; i++)
			own((uintptr_t)&section->fdes[i]);
		return;
	}

	/* ORC looks for these, and makes do with libgcc's functions. */
	orc = dlsym(RTLD_DEFAULT, add ? "__unw_add_dynamic_eh_frame_section" :
					"__unw_remove_dynamic_eh_frame_section");
	if (!strcmp(way, "orc") && orc)
		orc((uintptr_t)section);
	else
		(add ? __register_frame : __deregister_frame)(section);
}

int jit(const char *way)
{
	/* LLVM reads a section until it meets a CIE that it cannot parse. */
	struct section *section = make_section(strcmp(way, "each-fde") ? 64 : 0);

	if (!section)
		return 1;
	change(way, section, 1);
	print_known();
	change(way, section, 0);
	print_known();
	return 0;
}
