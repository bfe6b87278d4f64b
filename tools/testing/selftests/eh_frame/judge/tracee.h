/* SPDX-License-Identifier: GPL-2.0 */
/* Stepping a command and its threads. */
#ifndef EH_FRAME_JUDGE_TRACEE_H
#define EH_FRAME_JUDGE_TRACEE_H

#include <stdbool.h>

/* Where the stepping starts. At the first two the stack is known to be empty. */
enum start {
	START_ENTRY,
	START_EXEC,
	START_MARKER,
};

struct trace_options {
	enum start start;
	/* The length of a whole chain at a marker, if its root is no entry point. */
	unsigned int marker_frames;
	bool follow;
	/* Also walk each judged instruction with the unwinder off. */
	bool compare;
	/* Let the worker finish its fetches after each judged instruction. */
	bool settle;
	/* Step from the start, but judge only after the first marker. */
	bool after_marker;
	/* Judge only code in files whose path holds this, if it is set. */
	const char *only;
	/* Kill the command after judging this many, if it is set. */
	unsigned long steps;
};

/* Returns false if the command failed, or could not be judged. */
bool trace_command(char **argv, const struct trace_options *options);

#endif
