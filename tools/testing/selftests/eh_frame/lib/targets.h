/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the programs that were built beside a test. */
#ifndef EH_FRAME_LIB_TARGETS_H
#define EH_FRAME_LIB_TARGETS_H

/* The caller's ABI, and an initializer for all that its kernel has tables for. */
#if defined(__aarch64__)
#define NATIVE_ABI "arm64"
#define ALL_ABIS { "arm64" }
#elif defined(__riscv)
#define NATIVE_ABI "riscv64"
#define ALL_ABIS { "riscv64" }
#elif defined(__x86_64__)
#define NATIVE_ABI "x86_64"
#define ALL_ABIS { "x86_64", "i386" }
#else
#define NATIVE_ABI "i386"
#define ALL_ABIS { "i386" }
#endif

/*
 * The allocated path of bin/@abi/@name beside the running test. NULL if it was
 * not built for lack of a toolchain: the test then skips.
 */
char *target_path(const char *abi, const char *name);

/*
 * Runs step_judge, from beside the running test, with @args up to a NULL.
 * Returns its exit status: 0 for a pass.
 */
int step_judge(const char *const args[]);

#endif
