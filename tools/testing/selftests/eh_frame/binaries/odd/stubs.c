// SPDX-License-Identifier: GPL-2.0
/* Short pieces of code that the toolchain puts between a caller and its callee. */
#include <dlfcn.h>
#include <err.h>

#include "odd.h"

/* gcc writes a trampoline on the stack, which loads the outer frame's address. */
static void nested_function(void)
{
	int calls = 0;

	void nested(void)
	{
		busy_callee();
		calls++;
	}

	descend(call, nested);
	keep(&calls);
}
DECLARE_CASE(nested_function, NULL);

static void *choose(void)
{
	return busy_callee;
}

ATTRIBUTE(__ifunc__("choose")) static void chosen(void);

static SHADOWED void call_chosen(void)
{
	chosen();
	keep(NULL);
}

static void indirect_function(void)
{
	descend(call, call_chosen);
}
DECLARE_CASE(indirect_function, NULL);

static void (*touch_tls)(void);

static void load_tls_library(void)
{
	void *library = dlopen("$ORIGIN/tls.so", RTLD_NOW);

	touch_tls = library ? dlsym(library, "touch_tls") : NULL;
	if (!touch_tls)
		errx(1, "%s", dlerror());
}

/* The first use takes the descriptor's slow path, which allocates the variable. */
static void tls_descriptor(void)
{
	descend(call, touch_tls);
	descend(call, touch_tls);
}
DECLARE_CASE(tls_descriptor, load_tls_library, .needs_clean_stack = sizeof(long) == 4);
