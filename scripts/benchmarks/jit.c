// SPDX-License-Identifier: GPL-2.0
/* Generated code, which keeps frame records and has no tables. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "frames.h"

#ifdef __x86_64__
/* push %rbp; mov %rsp,%rbp; add $8,%rdi; call *-8(%rdi); pop %rbp; ret */
static const char code[32] = "\x55\x48\x89\xe5\x48\x83\xc7\x08\xff\x57\xf8\x5d\xc3";
#else
/* stp x29,x30,[sp,#-16]!; mov x29,sp; ldr x1,[x0],#8; blr x1; ldp x29,x30,[sp],#16; ret */
static const unsigned int code[8] = {
	0xa9bf7bfd, 0x910003fd, 0xf8408401, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0,
};
#endif

void generate_hops(struct hop *made, int regions, int each)
{
	size_t page = getpagesize(), size = (each * sizeof(code) + page - 1) & -page;
	/* A writable page after each region keeps it a mapping of its own. */
	char *at = mmap(NULL, regions * (size + page), PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (at == MAP_FAILED)
		err(1, "mmap");
	for (; regions; regions--, at += size + page) {
		for (int i = 0; i < each; i++)
			made++->call = memcpy(at + i * sizeof(code), code, sizeof(code));
		__builtin___clear_cache(at, at + size);
		if (mprotect(at, size, PROT_READ | PROT_EXEC))
			err(1, "mprotect");
	}
}
