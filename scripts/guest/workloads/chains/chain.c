// SPDX-License-Identifier: GPL-2.0
/* Multiplies matrices for ever, in OpenBLAS. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

#define SIZE	200

enum { ROW_MAJOR = 101, NOT_TRANSPOSED = 111 };

static double a[SIZE * SIZE], b[SIZE * SIZE], c[SIZE * SIZE];

int main(void)
{
	void (*dgemm)(int order, int a_way, int b_way, int m, int n, int k, double alpha,
		      const double *a, int a_step, const double *b, int b_step, double beta,
		      double *c, int c_step);

	dgemm = dlsym(dlopen("libopenblas.so.0", RTLD_NOW), "cblas_dgemm");
	if (!dgemm)
		errx(1, "%s", dlerror());
	puts("ready");
	fflush(stdout);
	for (;;)
		dgemm(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, SIZE, SIZE, SIZE, 0.5, a, SIZE, b,
		      SIZE, 0.5, c, SIZE);
}
