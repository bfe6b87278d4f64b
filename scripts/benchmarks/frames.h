/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_FRAMES_H
#define BENCH_FRAMES_H

#define NR_FRAMES 512

/* A call path: each function calls the next one, with the rest of the path. */
struct hop {
	long (*call)(const struct hop *rest);
};

extern const struct hop frames[NR_FRAMES];

#endif
