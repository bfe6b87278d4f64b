// SPDX-License-Identifier: GPL-2.0
/*
 * Has step_judge check every instruction of each case in step/.
 *
 * usage: step_test [ABI|all [TEXT]]	runs the tests whose name holds TEXT
 *
 * EH_FRAME_LONG=1 steps further into whole programs, and compares every case with
 * frame pointers alone. EH_FRAME_SHOW=N prints the chains at the first N places
 * where each case misses, the known ones too. EH_FRAME_IMMEDIATE=1 judges walks at
 * the event, not deferred ones.
 */
#include <linux/const.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "kselftest.h"
#include "lib/controls.h"
#include "lib/events.h"
#include "lib/targets.h"

#define MAX_WORDS 32

/* Bits of AT_HWCAP and AT_HWCAP2 on arm64 */
#define CPU_SVE		_BITUL(22)
#define CPU_PAUTH	_BITUL(30)
#define CPU2_MTE	_BITUL(18)
#define CPU2_SME	_BITUL(23)

/*
 * For cases that pass through one of the places in judge/known.c. No other case
 * may miss at all, and an exact chain cannot be worse than another, so only the
 * long form takes the time to compare those.
 */
#define KNOWN_ERRORS "--compare"

/* Every object's start-up code has no tables, and in a stripped one no symbols either. */
#define WHOLE_PROGRAM "--missing-tables --min-exact 99"

/* A walk that lacks a page has it fetched for the next one. It may still invent nothing. */
#define AT_THE_EVENT "--max-misses 4"

#ifdef __aarch64__
#define CLANG_ERRORS KNOWN_ERRORS
#else
#define CLANG_ERRORS ""
#endif

/* How far the long form goes into a program, and into the loader. RISC-V steps in software. */
#ifdef __riscv
#define PROGRAM_STEPS	3000
#define LOADER_STEPS	8000
#else
#define PROGRAM_STEPS	30000
#define LOADER_STEPS	1000000
#endif

struct test {
	const char *build, *name;
	/* For step_judge. There may be no miss without an excuse. */
	const char *options;
	/* The ABIs that it is for, or NULL for all. */
	const char *abis;
	unsigned long hwcap, hwcap2;
};

static const char *const shapes[] = {
	"prologues", "variable_frames", "realigned_frames", "realigned_main", "huge_frame",
	"call_at_end",
};

/* Each runs all the shapes. */
static const struct test builds[] = {
	{ "gcc" },
	{ "gcc-O0" },
	{ "gcc-Os" },
	{ "gcc-hardened" },
	{ "gcc-b-key", .abis = "arm64", .hwcap = CPU_PAUTH },
	{ "clang", .options = CLANG_ERRORS },
	{ "clang-O0", .options = CLANG_ERRORS },
};

static const struct test tests[] = {
	{ "gcc", "cfa_in_other_register" },
	{ "gcc", "return_address_in_register" },
	{ "gcc", "tables_after_frame_pointer" },
	{ "gcc", "nested_signals" },
	{ "gcc", "signal_at_first_byte" },
	{ "gcc", "signal_stack_above", KNOWN_ERRORS },
	{ "gcc", "libc_calls", KNOWN_ERRORS },
	{ "gcc", "first_call" },
	{ "lazy", "first_call", "", "x86_64 i386 riscv64" },
	{ "lazy", "first_call", KNOWN_ERRORS, "arm64" },
	{ "gcc", "vdso", "--steps 1000" },
	{ "gcc", "vfork_child" },
	{ "gcc", "fork_child", "", "x86_64 i386 riscv64" },
	{ "gcc", "fork_child", KNOWN_ERRORS, "arm64" },
	{ "gcc", "long_jump", "", "x86_64 i386" },
	{ "gcc", "long_jump", KNOWN_ERRORS, "arm64 riscv64" },
	/* It has known errors too, but is too long to compare each time. */
	{ "throw", "exception" },
	{ "gcc", "openssl_hashes", "", "x86_64 riscv64" },
	{ "gcc", "openssl_rsa", "--steps 8000", "x86_64 riscv64" },
	/* Its arm64 assembly has no tables. */
	{ "gcc", "openssl_hashes", "--compare --missing-tables", "arm64" },
	{ "gcc", "openssl_rsa", "--compare --missing-tables --steps 8000", "arm64" },
	{ "gcc", "other_return_column", "", "arm64" },
	{ "gcc", "a_key", "", "arm64", CPU_PAUTH },
	{ "gcc", "b_key", "", "arm64", CPU_PAUTH },
	{ "gcc", "g_augmentation", "", "arm64" },
	{ "gcc", "tagged_stack", "", "arm64" },
	{ "gcc", "tagged_frame_record", "", "arm64" },
	{ "gcc-sve", "sve_frames", "", "arm64", CPU_SVE },
	{ "gcc", "streaming_frame", "", "arm64", CPU_SVE, CPU2_SME },
	{ "ra-state", "set_ra_state", "", "arm64", CPU_PAUTH },
	{ "gcc", "large_signal_frame", "", "arm64", CPU_SVE },
	{ "gcc", "large_streaming_signal_frame", "", "arm64", CPU_SVE, CPU2_SME },
	{ "gcc", "mte_synchronous", "--compare", "arm64", 0, CPU2_MTE },
	{ "gcc", "mte_asynchronous", "--compare", "arm64", 0, CPU2_MTE },
};

/* Installed programs, from their entry point. Each runs for longer than it is stepped. */
static const char *const programs[][4] = {
	{ "sqlite3", ":memory:", "select max(printf('%x', value)) from generate_series(1, 9999)" },
	{ "bash", "-c", "while :; do :; done" },
	{ "perl", "-e", "1 while 1" },
	{ "python3", "-c", "while True: pass" },
	{ "rg", "-c", "x", "/dev/zero" },
};

static const char *wanted = "";

static bool is_long(void)
{
	return !strcmp(getenv("EH_FRAME_LONG") ?: "", "1");
}

/* Debian's kernel for RISC-V faults in its own walk, which wakes a task that ptrace has stopped. */
static bool can_compare(void)
{
	return strcmp(NATIVE_ABI, "riscv64") || !unwinder_is_module();
}

static bool has_cpu_for(const struct test *test)
{
	return (getauxval(AT_HWCAP) & test->hwcap) == test->hwcap &&
	       (getauxval(AT_HWCAP2) & test->hwcap2) == test->hwcap2;
}

/* @command ends with a NULL. */
static bool judge(const char *options, const char *const command[])
{
	const char *args[MAX_WORDS], *show = getenv("EH_FRAME_SHOW");
	char words[256], *rest = words;
	int nr = 0;

	snprintf(words, sizeof(words), "--max-misses 0 --show %s %s %s %s %s", show ?: "1",
		 show ? "--show-excused" : "", is_long() ? "--compare" : "", options,
		 events_are_immediate() ? AT_THE_EVENT : "");
	for (char *word; (word = strtok_r(rest, " ", &rest));)
		if (can_compare() || strcmp(word, "--compare"))
			args[nr++] = word;
	while (*command)
		args[nr++] = *command++;
	args[nr] = NULL;
	return !step_judge(args);
}

static bool judge_case(const struct test *test, const char *path)
{
	const char *const command[3] = { path, test->name };
	char options[128];

	snprintf(options, sizeof(options), "--after-marker --follow %s", test->options ?: "");
	return judge(options, command);
}

static void run(const char *abi, const struct test *test)
{
	char title[128], program[64], *path;

	snprintf(title, sizeof(title), "%s %s %s", abi, test->build, test->name);
	if ((test->abis && !strstr(test->abis, abi)) || !strstr(title, wanted))
		return;
	snprintf(program, sizeof(program), "step-%s", test->build);
	path = target_path(abi, program);
	if (!path)
		ksft_test_result_code(KSFT_SKIP, title, "no toolchain");
	else if (!has_cpu_for(test))
		ksft_test_result_code(KSFT_SKIP, title, "the CPU lacks a feature");
	else
		ksft_test_result(judge_case(test, path), "%s\n", title);
	free(path);
}

/* From the loader's first instruction. */
static void run_loader(const char *abi)
{
	char title[64], *path;

	snprintf(title, sizeof(title), "%s loader", abi);
	if (!strstr(title, wanted))
		return;
	path = target_path(abi, "step-gcc");
	if (path) {
		const char *const command[3] = { path, "prologues" };
		char options[128];

		snprintf(options, sizeof(options), "--start exec " WHOLE_PROGRAM " --steps %d",
			 is_long() ? LOADER_STEPS : 5000);
		ksft_test_result(judge(options, command), "%s\n", title);
	} else {
		ksft_test_result_code(KSFT_SKIP, title, "no toolchain");
	}
	free(path);
}

static void run_program(const char *const command[])
{
	char title[64], path[64], options[128];
	const char *const words[5] = { path, command[1], command[2], command[3] };
	int steps = is_long() ? PROGRAM_STEPS : 2000;

	snprintf(options, sizeof(options), WHOLE_PROGRAM " --steps %d --min-steps %d",
		 steps, steps);
	snprintf(title, sizeof(title), "%s %s", NATIVE_ABI, command[0]);
	snprintf(path, sizeof(path), "/usr/bin/%s", command[0]);
	if (!strstr(title, wanted))
		return;
	if (access(path, X_OK))
		ksft_test_result_code(KSFT_SKIP, title, "not installed");
	else
		ksft_test_result(judge(options, words), "%s\n", title);
}

static void run_abi(const char *abi)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(builds); i++) {
		for (unsigned int j = 0; j < ARRAY_SIZE(shapes); j++) {
			struct test test = builds[i];

			test.name = shapes[j];
			run(abi, &test);
		}
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(tests); i++)
		run(abi, &tests[i]);
	run_loader(abi);
	for (unsigned int i = 0; i < ARRAY_SIZE(programs) && !strcmp(abi, NATIVE_ABI); i++)
		run_program(programs[i]);
}

int main(int argc, char **argv)
{
	static const char *const abis[] = ALL_ABIS;

	if (argc > 2)
		wanted = argv[2];
	ksft_print_header();
	if (!can_compare())
		ksft_test_result_code(KSFT_SKIP, "against frame pointers", "that walk hangs");
	for (unsigned int i = 0; i < ARRAY_SIZE(abis); i++)
		if (argc < 2 || !strcmp(argv[1], "all") || !strcmp(argv[1], abis[i]))
			run_abi(abis[i]);
	ksft_set_plan(ksft_test_num());
	ksft_exit(ksft_test_num() && !ksft_get_fail_cnt());
}
