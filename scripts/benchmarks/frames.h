/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_FRAMES_H
#define BENCH_FRAMES_H

#define NR_FRAMES 512
#define NR_HOPS 50000

/* A call path: each function calls the next one, with the rest of the path. */
struct hop {
	long (*call)(const struct hop *rest);
};

extern const struct hop frames[NR_FRAMES], hops[NR_HOPS];

/* Fill @made from @regions new mappings, with @each functions of generated code in each. */
void generate_hops(struct hop *made, int regions, int each);

#endif
