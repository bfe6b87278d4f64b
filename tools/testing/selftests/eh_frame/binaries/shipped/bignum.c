// SPDX-License-Identifier: GPL-2.0
/* Arithmetic in GMP, whose assembly has no tables and keeps no frame pointer. */
#include <dlfcn.h>
#include <err.h>

#include "judge/litter.h"
#include "judge/marker.h"
#include "work.h"

/* Enough of gmp.h to need only the library. */
struct integer {
	int allocated, size;
	unsigned long *limbs;
};

static struct integer a, b, product, quotient, remainder_;
static char digits[1024];

static int (*set)(struct integer *to, const char *text, int base);
static void (*power)(struct integer *to, const struct integer *x, unsigned long exponent);
static void (*multiply)(struct integer *to, const struct integer *x, const struct integer *y);
static void (*add)(struct integer *to, const struct integer *x, const struct integer *y);
static void (*divide)(struct integer *quotient, struct integer *remainder,
		      const struct integer *x, const struct integer *y);
static char *(*print)(char *to, int base, const struct integer *x);

static void *find(void *library, const char *name)
{
	void *symbol = library ? dlsym(library, name) : NULL;

	if (!symbol)
		errx(1, "%s", dlerror());
	return symbol;
}

static FRAME void calculate(void)
{
	multiply(&product, &a, &b);
	add(&product, &product, &a);
	multiply(&quotient, &a, &a);
	divide(&quotient, &remainder_, &product, &b);
	print(digits, 10, &quotient);
	NO_TAIL_CALL();
}

/* Stepped from the entry point, so that no caller is taken on trust. */
int main(int argc, char **argv)
{
	void *library;

	step_toggle();
	library = dlopen(argv[1], RTLD_NOW);
	set = find(library, "__gmpz_init_set_str");
	power = find(library, "__gmpz_pow_ui");
	multiply = find(library, "__gmpz_mul");
	add = find(library, "__gmpz_add");
	divide = find(library, "__gmpz_tdiv_qr");
	print = find(library, "__gmpz_get_str");

	set(&a, "1234567891", 10);
	set(&b, "9876543211", 10);
	set(&product, "0", 10);
	set(&quotient, "0", 10);
	set(&remainder_, "0", 10);
	power(&a, &a, 22);
	power(&b, &b, 17);
	calculate();
	litter_stack();

	step_toggle();
	calculate();
	step_toggle();
	return 0;
}
