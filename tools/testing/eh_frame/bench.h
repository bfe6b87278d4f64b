/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EH_FRAME_BENCH_H
#define EH_FRAME_BENCH_H

#define NR_FUNCTIONS	2048
#define END_OF_PATH	NR_FUNCTIONS

/* Each calls the one that @path names next. The last is bench_leaf(). */
extern long (*const functions[NR_FUNCTIONS + 1])(const u16 *path, long val);

long bench_leaf(const u16 *path, long val);

#endif /* EH_FRAME_BENCH_H */
