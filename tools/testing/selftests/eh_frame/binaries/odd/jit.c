// SPDX-License-Identifier: GPL-2.0
/* Generated code: the template in the assembly, copied to memory that is in no ELF file. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "odd.h"

#define WRITABLE	(PROT_READ | PROT_WRITE)
#define EXECUTABLE	(PROT_READ | PROT_EXEC)

static char *page;

static void *generated(const char *label)
{
	return page + (label - template_start);
}

static void protect(int protection)
{
	if (mprotect(page, getpagesize(), protection))
		err(1, "mprotect");
}

static void generate_in(int flags, int fd)
{
	page = mmap(NULL, getpagesize(), WRITABLE, flags, fd, 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	memcpy(page, template_start, template_end - template_start);
	__builtin___clear_cache(page, generated(template_end));
	protect(EXECUTABLE);
	__register_frame(generated(template_tables));
}

static void generate(void)
{
	generate_in(MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static void generate_in_memfd(void)
{
	int fd = memfd_create("jit", 0);

	if (fd < 0 || ftruncate(fd, getpagesize()))
		err(1, "memfd");
	generate_in(MAP_SHARED, fd);
}

static void jit_direct(void)
{
	descend(generated(template_framed), busy_callee);
}
DECLARE_CASE(jit_direct, generate);

static void jit_frameless(void)
{
	descend(generated(template_frameless), busy_callee);
}
DECLARE_CASE(jit_frameless, generate);

/* On arm64 a step by the frame pointer loses sp, which this function's row needs. */
ATTRIBUTE(__optimize__("omit-frame-pointer"))
static SHADOWED void enter(void (*callee)(void))
{
	relay_fn *relay = generated(template_framed);

	relay(callee);
	keep(NULL);
}

static void jit_from_no_record(void)
{
	descend(enter, busy_callee);
}
DECLARE_CASE(jit_from_no_record, generate);

#ifdef __aarch64__
/* Calls @relay with x29 saved beside x30, as in a frame record, but not pointing at them. */
void save_pair_and_call(void (*callee)(void), relay_fn *relay);

static SHADOWED void enter_with_pair(void (*callee)(void))
{
	save_pair_and_call(callee, generated(template_framed));
}

static void jit_from_saved_pair(void)
{
	descend(enter_with_pair, busy_callee);
}
DECLARE_CASE(jit_from_saved_pair, generate);
#endif

/* A JIT that never has code both writable and executable does this to patch its caller. */
static SHADOWED void compile(void)
{
	protect(WRITABLE);
	busy_callee();
	protect(EXECUTABLE);
	keep(NULL);
}

static void jit_writable(void)
{
	descend(generated(template_framed), compile);
}
DECLARE_CASE(jit_writable, generate);

static void jit_writable_memfd(void)
{
	jit_writable();
}
DECLARE_CASE(jit_writable_memfd, generate_in_memfd);

static void jit_writable_twice(void)
{
	descend(generated(template_framed), jit_writable);
}
DECLARE_CASE(jit_writable_twice, generate);

static void load_code(int signal)
{
	protect(EXECUTABLE);
	keep(NULL);
}

static void generate_on_demand(void)
{
	generate();
	protect(PROT_NONE);
	signal(SIGSEGV, load_code);
}

static void jit_on_demand(void)
{
	jit_direct();
}
DECLARE_CASE(jit_on_demand, generate_on_demand);
