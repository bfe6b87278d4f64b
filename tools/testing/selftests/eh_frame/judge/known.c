// SPDX-License-Identifier: GPL-2.0
/*
 * A place is found by its symbol or by its instructions, and never by its
 * address, so that it is still found when a library is rebuilt.
 * docs/toolchain-errors.md has a line for each name here.
 */
#include <fnmatch.h>
#include <stddef.h>

#include "known.h"
#include "lib/controls.h"

#define NOT_FALSE	(MISS_SHORT | MISS_SKIPPED)
#define ANY_CHAIN	(NOT_FALSE | MISS_INVENTED)

struct known {
	/* The ABI, object and symbol are shell patterns, with ksh's alternatives. */
	const char *name, *abi, *object;
	unsigned int misses;
	/* One of these two. Code is bytes in hex, in which a dot stands for any digit. */
	const char *symbol, *code;
	/* The addresses that miss, from the start of either. A symbol's default is all. */
	int first, last;
	/* The row is also wrong while a function that is called from here runs. */
	bool in_callees;
	/* Of those addresses, only the ones that no FDE covers, and only with analysis off. */
	bool without_fde;
	/* Nor can the analysis find a return from them. */
	bool despite_analysis;
};

#define LIBGCC(for_abi, function, from, to) {					\
	"libgcc", for_abi, "libgcc_s.so.1", ANY_CHAIN, .in_callees = true,	\
	.symbol = function, .first = from, .last = to,				\
}

#define I386_STRING(start, from, to) \
	{ "string functions", "i386", "libc.so.6", ANY_CHAIN, .code = start, from, to }

static const struct known errors[] = {
	/* gcc builds these without tables, and they keep no frame. */
	{
		"crtstuff", "*", "*", NOT_FALSE, .without_fde = true, .in_callees = true,
		.symbol = "@(frame_dummy|?(de)register_tm_clones|__do_global_dtors_aux)",
	},
	/* Nor do glibc's pieces of these. x86-64's are short enough to be known as stubs. */
	{
		"_init", "i386", "*", NOT_FALSE, .without_fde = true, .in_callees = true,
		.symbol = "_init", .last = 0x23,
	},
	{
		"_init", "i386", "*", NOT_FALSE, .without_fde = true, .in_callees = true,
		.symbol = "_fini", .last = 0x17,
	},
	{
		"_init", "arm64", "*", MISS_SKIPPED, .without_fde = true,
		.symbol = "@(_init|_fini|call_weak_fn)",
	},
	/* bl abort; nop; b main. This wrapper is in _start's FDE, which calls it outermost too. */
	{ "_start", "arm64", "*", MISS_SHORT, .code = "......9. 1f2003d5 ......1.", 4, 8 },
	/* hlt; mov (%esp),%ebx; ret. _start calls this, and its FDE calls it outermost too. */
	{ "_start", "i386", "*", MISS_SHORT, .code = "f4 8b1c24 c3", 1, 4 },

	/*
	 * From their call of uw_install_context_1() on, these copy the handler's registers
	 * over those that their rows give as their callers'. Rows before that are right.
	 */
	LIBGCC("x86_64", "_Unwind_RaiseException", 0x32b, 0x3a4),
	LIBGCC("x86_64", "_Unwind_Resume", 0x141, 0x20d),
	LIBGCC("i386", "_Unwind_RaiseException", 0x1b8, 0x21f),
	LIBGCC("i386", "_Unwind_Resume", 0x7b, 0x119),
	LIBGCC("arm64", "_Unwind_RaiseException", 0x178, 0x19c),
	LIBGCC("arm64", "_Unwind_RaiseException", 0xd0, 0x110),
	LIBGCC("arm64", "_Unwind_Resume", 0x98, 0xf8),
	LIBGCC("riscv64", "_Unwind_RaiseException", 0x2b2, 0x354),
	LIBGCC("riscv64", "_Unwind_Resume", 0xd4, 0x176),

	/* A case in odd/ whose FDE has no rows, before its frame record is complete. */
	{
		"wrong_from_entry", "*", "odd", NOT_FALSE,
		.symbol = "wrong_from_entry", .first = 1, .last = 4,
	},

	/*
	 * call 1f; 0: pause; lfence; jmp 0b; 1: mov %reg,(sp); ret. A function has called
	 * this part of itself, which no row says, so it is in the chain once and not twice.
	 */
	{
		"thunk-inline", "@(x86_64|i386)", "retpoline-gcc-inline", MISS_SKIPPED,
		.code = "e807000000 f390 0faee8 ebf9", 0, 16,
	},
	/* Such a thunk sets an offset where the CFA is an expression, and nothing undoes it. */
	{
		"thunk-inline", "i386", "retpoline-gcc-inline", NOT_FALSE,
		.symbol = "main", .in_callees = true,
	},

	/* mov %reg,(sp); ... ret. lld's PLT header calls this too, with two more words pushed. */
	{
		"lazy retpoline", "x86_64", "retpoline-clang-lazy", NOT_FALSE,
		.code = "4c891c24 c3", 0, 4,
	},
	{
		"lazy retpoline", "i386", "retpoline-clang-lazy", NOT_FALSE,
		.code = "890c24 8b4c2404 89442404 89c8 59 c3", 0, 14,
	},

	/* mov %ebx,28(%esp); mov %esp,%ebx; and $-n,%esp. The rows leave out 32 bytes. */
	{
		"_dl_tlsdesc_dynamic", "i386", "ld-linux.so.2", NOT_FALSE,
		.code = "895c241c 89e3 83e4", 0, 0xe0, .in_callees = true,
	},
	/* cmp %rdx,%rcx; jb __chk_fail. The FDE ends before the padding that follows. */
	{
		"__memcpy_chk", "x86_64", "libc.so.6", NOT_FALSE,
		.code = "4839d1 0f82........", 9, 72, .without_fde = true,
	},
	/* mov 12(%esp),%eax; cmp %eax,16(%esp); jb __chk_fail */
	{
		"__memcpy_chk", "i386", "libc.so.6", NOT_FALSE,
		.code = "8b44240c 39442410 0f82........", 14, 77, .without_fde = true,
		.despite_analysis = true,
	},
	/* push %eax; mov %ecx,%eax; shr $2,%ecx; and $3,%eax; rep movsl. No row has the push. */
	{
		"memcpy", "i386", "libc.so.6", NOT_FALSE,
		.code = "50 89c8 c1e902 83e003 f3a5", 1, 15,
	},
	/* mov (%eax),%ecx; mov %ecx,(%edx); mov 8(%esp),%eax; pop %ebx; ret. The CFA is 8 low. */
	{
		"SSSE3 memcpy", "i386", "libc.so.6", ANY_CHAIN,
		.code = "8b08 890a 8b442408 5b c3", -50, 9,
	},
	/*
	 * These string functions, known by their first instructions, have rows that
	 * miscount their pushes and pops between the two offsets: at a ret, for one, the
	 * CFA is not esp + 4.
	 */
	I386_STRING("57 56 53 55 8b442414 8b542418 89c7 31c9 88d6", 0x1, 0x1bc),
	/* The loader has its own copy of that one. */
	{
		"string functions", "i386", "ld-linux.so.2", ANY_CHAIN,
		.code = "57 56 53 55 8b442414 8b542418 89c7 31c9 88d6", 0x1, 0x1bc,
	},
	I386_STRING("8b4c2404 660f6e4c2408 8b54240c 85d2 745e", 0x70, 0x72),
	I386_STRING("53 8b4c2410 8b44240c 8b542408 39d0 0f87", 0x103, 0x4a5),
	I386_STRING("53 8b4c2410 8b44240c 8b542408 83f930 732e 38d0 721a", 0x1710, 0x1fe4),
	I386_STRING("53 8b4c2410 8b44240c 8b542408 39c2 722d", 0x370, 0x2244),
	I386_STRING("53 8b4c2410 8b44240c 8b542408 39c2 721d", 0xfe0, 0x110c),
	I386_STRING("0f85........ 53 e8........ 81c3........ 8b542408 8b44", 0x24b0, 0x24c1),
	I386_STRING("0f85........ 53 e8........ 81c3........ 55 8b54240c", 0x2830, 0x283e),
	I386_STRING("0f85........ 53 e8........ 81c3........ 57 8b54240c", 0x310, 0x4b1),
	I386_STRING("8b542404 57 8b7c240c 83ef04", 0x2e9, 0x6ea),
	I386_STRING("57 8b4c2408 660f6e4c240c 89cf 660f62c9", 0x200, 0x2b4),
	/* push %edi; push %esi; mov %edx,%esi; push %ebp; mov %ecx,%ebp. Rows follow the movs. */
	{ "late push", "i386", "rg", ANY_CHAIN, .code = "57 56 89d6 55 89cd 50", 2, 5 },
	/* mov $SYS_clone3,%eax; int $0x80. The FDE ends before the system call. */
	{
		"clone3", "i386", "libc.so.6", NOT_FALSE,
		.code = "b8b3010000 cd80", 5, 19, .without_fde = true,
	},

	/* ldp x19,x20,[x0]; ldp x21,x22,[x0,#16]. The row gives the mangled x30 of the jmp_buf. */
	{
		"__longjmp", "arm64", "libc.so.6", ANY_CHAIN,
		.code = "135040a9 155841a9", -12, 184, .in_callees = true,
	},
	/* bti c; stp x8,x9,[sp,#-208]!. The first row leaves out what the PLT has pushed. */
	{
		"_dl_runtime_resolve", "arm64", "ld-linux-aarch64.so.1", ANY_CHAIN,
		.code = "5f2403d5 e827b3a9",
	},
	/* ld ra,0(a0); ld s0,8(a0). The FDE has no rows, so ra is the target's before sp is. */
	{ "__longjmp", "riscv64", "libc.so.6", MISS_INVENTED, .code = "83300500 0065", 4, 48 },
#if CLANG_MAJOR >= 15
	/* The prologue's rows are ahead of the two instructions that are scheduled before it. */
	{ "clang 19", "arm64", "step-clang", ANY_CHAIN, .symbol = "realigned_main", .last = 8 },
#endif
	/* mov x3,x1; sxtw x2,w0. Rust's main(), from LLVM 19, has the same error. */
	{ "clang 19", "arm64", "rg", MISS_SKIPPED, .code = "e30301aa 027c4093", -4, 20 },
	/* mov x16,x0, or w16,w0. So begin Rust's atomic helpers, which have no FDE and no frame. */
	{ "atomics", "arm64", "rg", MISS_SKIPPED, .code = "f00300.a", 0, 24, .without_fde = true },
	/* stp x29,x27,[sp,#-24]; sub x29,sp,#24; bl duffzero. Go makes that record early. */
	{
		"duffzero", "arm64", "go-*", MISS_INVENTED,
		.code = "fdef3ea9 fd6300d1", 8, 12, .in_callees = true,
	},
	{}
};

static bool matches(const char *pattern, const char *text)
{
	return text && !fnmatch(pattern, text, FNM_EXTMATCH);
}

static bool has_code(const struct site *site, long distance, const char *code)
{
	static const char hex[] = "0123456789abcdef";

	for (unsigned int digit = 0; *code; code++) {
		const u8 *byte = site_bytes(site, distance + digit / 2, 1);

		if (*code == ' ')
			continue;
		if (!byte)
			return false;
		if (*code != '.' && *code != hex[digit % 2 ? *byte % 16 : *byte / 16])
			return false;
		digit++;
	}
	return true;
}

static bool is_at(const struct known *error, const struct site *site)
{
	u64 distance;

	if (error->symbol)
		return matches(error->symbol, site_symbol(site, &distance)) &&
		       distance >= error->first && (!error->last || distance <= error->last);
	for (int offset = error->first; offset <= error->last; offset++)
		if (has_code(site, -offset, error->code))
			return true;
	return false;
}

static bool lacks_a_row(const struct known *error, const struct site *site)
{
	return !site_has_fde(site) && (error->despite_analysis || read_number(ANALYSIS_PATH) != 1);
}

const char *known_error(const char *abi, const struct site *site, bool innermost,
			unsigned int misses)
{
	for (const struct known *error = errors; error->name; error++)
		if (!(misses & ~error->misses) && (innermost || error->in_callees) &&
		    matches(error->abi, abi) && matches(error->object, site_object(site)) &&
		    is_at(error, site) && (!error->without_fde || lacks_a_row(error, site)))
			return error->name;
	return NULL;
}
