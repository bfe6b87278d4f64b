// SPDX-License-Identifier: GPL-2.0
/*
 * A signal in a frame whose size depends on arm64's vector length, VG. With the
 * longest vectors, the record that gives that length does not fit in the signal
 * frame, and lies behind an extra_context record.
 */
#include <err.h>
#include <sys/prctl.h>
#include <ucontext.h>

#include "cases.h"

#define SHORTEST	16
#define LONGEST		256

#ifndef PR_SME_SET_VL
#define PR_SME_SET_VL	63
#endif

static void last_handler(int signal, siginfo_t *info, void *data)
{
	ucontext_t *context = data;
	const struct _aarch64_ctx *record = (void *)context->uc_mcontext.__reserved;

	while (record->magic && record->magic != EXTRA_MAGIC && record->magic != SVE_MAGIC)
		record = (void *)record + record->size;
	if (record->magic != EXTRA_MAGIC)
		errx(1, "the SVE record is not behind an extra_context");
	busy_callee();
	step_syscall(SYS_exit_group, 0, 0);
}

static void set_length(int option, int length)
{
	const struct sigaction action = { .sa_sigaction = last_handler, .sa_flags = SA_SIGINFO };

	if (sigaction(SIGILL, &action, NULL) || prctl(option, length) < 0)
		err(1, "vector length");
}

static void long_vectors(void)
{
	set_length(PR_SVE_SET_VL, LONGEST);
}
DECLARE_CASE(large_signal_frame, long_vectors);

/* A handler does not run in streaming mode, so its own VG is the wrong one. */
static void long_streaming_vectors(void)
{
	set_length(PR_SVE_SET_VL, SHORTEST);
	set_length(PR_SME_SET_VL, LONGEST);
}
DECLARE_CASE(large_streaming_signal_frame, long_streaming_vectors);
