// SPDX-License-Identifier: GPL-2.0
/* The cases that need chosen instructions: see x86.S, arm64.S and riscv64.S. */
#include <err.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cases.h"

DECLARE_CASE(cfa_in_other_register, NULL);
DECLARE_CASE(return_address_in_register, NULL);
DECLARE_CASE(tables_after_frame_pointer, NULL);

#ifdef __aarch64__
DECLARE_CASE(other_return_column, NULL);
DECLARE_CASE(a_key, NULL);
DECLARE_CASE(b_key, NULL);
DECLARE_CASE(streaming_frame, NULL);

/* Without this the kernel takes no tagged address from a task. */
static void allow_tags(void)
{
	if (prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0))
		err(1, "prctl");
}
DECLARE_CASE(tagged_stack, allow_tags);
DECLARE_CASE(tagged_frame_record, allow_tags);

/* The program comes first. Its tables follow their header, in one segment. */
static int retag_cie(struct dl_phdr_info *info, size_t size, void *unused)
{
	typeof(info->dlpi_phdr) phdr, end = info->dlpi_phdr + info->dlpi_phnum;
	uintptr_t header = 0;
	char *augmentation;

	for (phdr = info->dlpi_phdr; phdr < end; phdr++)
		if (phdr->p_type == PT_GNU_EH_FRAME)
			header = phdr->p_vaddr;
	for (phdr = info->dlpi_phdr; phdr < end; phdr++)
		if (phdr->p_type == PT_LOAD && header - phdr->p_vaddr < phdr->p_filesz)
			break;
	if (phdr == end)
		errx(1, "no tables");
	augmentation = memmem((void *)(info->dlpi_addr + header),
			      phdr->p_vaddr + phdr->p_filesz - header, "zRB", 4);
	if (!augmentation)
		errx(1, "no CIE with the B augmentation");
	augmentation += 2;
	if (mprotect((void *)((uintptr_t)augmentation & -(uintptr_t)getpagesize()), 1,
		     PROT_READ | PROT_WRITE | PROT_EXEC))
		err(1, "mprotect");
	*augmentation = 'G';
	return 1;
}

/* Older assemblers and linkers know no G, so make it of a B that has not yet run. */
static void make_tagged_cie(void)
{
	dl_iterate_phdr(retag_cie, NULL);
}

static void g_augmentation(void)
{
	b_key();
}
DECLARE_CASE(g_augmentation, make_tagged_cie);
#endif
