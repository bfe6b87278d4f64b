// SPDX-License-Identifier: GPL-2.0
/* Code in libc, the loader, the vDSO and OpenSSL. */
#include <dlfcn.h>
#include <err.h>
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void libc_calls(void)
{
	char *words[5] = { "frame", "row", "table", "entry", "rule" };
	char *text = malloc(100);

	qsort(words, 5, sizeof(*words), compare);
	snprintf(text, 100, "%s %d %.3f", words[0], getppid(), 0.7);
	strtod(strrchr(text, ' '), NULL);
	free(text);
}
DECLARE_CASE(libc_calls, libc_calls);

/* Nothing else calls it. On i386 it goes through __kernel_vsyscall. */
static void first_call(void)
{
	getpgid(0);
	keep(NULL);
}
DECLARE_CASE(first_call, NULL);

/*
 * A stepped thread may never read the clock between two ticks, so the judge is
 * left to end this one.
 */
static void vdso(void)
{
	struct timespec now;
	unsigned int cpu;

	time(NULL);
	getcpu(&cpu, NULL);
	clock_getres(CLOCK_MONOTONIC, &now);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	for (;;)
		clock_gettime(CLOCK_MONOTONIC, &now);
}
DECLARE_CASE(vdso, NULL);

static void reap(pid_t pid)
{
	int status;

	if (pid < 0 || waitpid(pid, &status, 0) != pid || status)
		errx(1, "the child failed");
}

static void vfork_child(void)
{
	pid_t pid = vfork();

	if (!pid) {
		busy_callee();
		_exit(0);
	}
	reap(pid);
}
DECLARE_CASE(vfork_child, NULL);

static void fork_child(void)
{
	pid_t pid = fork();

	if (!pid) {
		busy_callee();
		_exit(0);
	}
	reap(pid);
}
DECLARE_CASE(fork_child, NULL);

static SHADOWED void jump_from(int depth, jmp_buf target)
{
	if (depth > 0)
		jump_from(depth - 1, target);
	else if (!depth)
		longjmp(target, 1);
	keep(NULL);
}

static void long_jump(void)
{
	jmp_buf target;

	if (!setjmp(target))
		jump_from(3, target);
	busy_callee();
	keep(NULL);
}
DECLARE_CASE(long_jump, NULL);

/* Through dlsym(), so that building needs no OpenSSL for each ABI. */
static struct {
	int (*init[3])(void *context);
	int (*update[3])(void *context, const void *data, size_t size);
	int (*mod_exp)(void *result, void *base, void *power, void *modulus, void *context,
		       void *montgomery);
	void *result, *base, *power, *modulus, *context, *montgomery;
} crypto;

static void *crypto_symbol(const char *name)
{
	void *library = dlopen("libcrypto.so.3", RTLD_NOW);
	void *symbol = library ? dlsym(library, name) : NULL;

	if (!symbol)
		errx(1, "%s", dlerror());
	return symbol;
}

static void *crypto_new(const char *name)
{
	return ((void *(*)(void))crypto_symbol(name))();
}

static void openssl_hashes(void)
{
	long context[64], block[32] = {};

	for (int i = 0; i < 3; i++) {
		crypto.init[i](context);
		crypto.update[i](context, block, 128);
	}
}

static void openssl_rsa(void)
{
	if (!crypto.mod_exp(crypto.result, crypto.base, crypto.power, crypto.modulus,
			    crypto.context, crypto.montgomery))
		errx(1, "BN_mod_exp_mont_consttime failed");
}

static void load_openssl(void)
{
	static const char *const hashes[3][2] = {
		{ "SHA1_Init", "SHA1_Update" },
		{ "SHA256_Init", "SHA256_Update" },
		{ "SHA512_Init", "SHA512_Update" },
	};
	void *(*number)(const void *bytes, int size, void *to) = crypto_symbol("BN_bin2bn");
	int (*set)(void *to, void *modulus, void *context) = crypto_symbol("BN_MONT_CTX_set");
	char bytes[128];

	for (int i = 0; i < 3; i++) {
		crypto.init[i] = crypto_symbol(hashes[i][0]);
		crypto.update[i] = crypto_symbol(hashes[i][1]);
	}
	memset(bytes, 0xd3, sizeof(bytes));
	crypto.mod_exp = crypto_symbol("BN_mod_exp_mont_consttime");
	crypto.result = number(bytes, 1, NULL);
	crypto.base = number(bytes, 100, NULL);
	crypto.power = number(bytes, 1, NULL);
	crypto.modulus = number(bytes, sizeof(bytes), NULL);
	crypto.context = crypto_new("BN_CTX_new");
	crypto.montgomery = crypto_new("BN_MONT_CTX_new");
	set(crypto.montgomery, crypto.modulus, crypto.context);
	openssl_rsa();
}
DECLARE_CASE(openssl_hashes, load_openssl);
DECLARE_CASE(openssl_rsa, load_openssl);
