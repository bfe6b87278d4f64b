/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fuzzer's input: a &struct scene, and then the bytes that every mapping
 * and file holds, repeated as often as it takes.
 */
#ifndef EH_FRAME_FUZZ_H
#define EH_FRAME_FUZZ_H

#include <linux/unwind_eh_frame_arch.h>

#include "sources/analysis.h"
#include "walk/lookup.h"

#define SCENE_BASE	0x1000
#define SCENE_AREAS	8
#define SCENE_ROUNDS	4

#define SCENE_LEARNS	BIT(1)
#define SCENE_TRUSTS	BIT(2)
#define SCENE_DESPAIRS	BIT(3)

/**
 * struct scene_area - a mapping
 * @page: its first page, from SCENE_BASE
 * @pages: its size; 0 for none
 * @offset: the page of the bytes that it starts with
 * @ino: its file, modulo 4; 0 is anonymous memory
 * @flags: EH_MAP_*
 * @absent: bit n % 8 is set if page n is not present
 * @faults_needed: for those pages
 * @ctime: its file's
 */
struct scene_area {
	u8 page;
	u8 pages;
	u8 offset;
	u8 ino;
	u8 flags;
	u8 absent;
	u8 faults_needed;
	u8 ctime;
};

enum scene_change {
	KEEP_MAPPINGS,
	MAP_ELSEWHERE,		/* only the sequence number moves */
	MAP_AREA,
	UNMAP_AREA,
	MAP_MANY,		/* many copies of the area's first page, each one sampled */
	SAMPLE_ALL,		/* every address of the area's first pages is sampled */
	NR_CHANGES
};

/**
 * struct scene_round - a change to the address space, and then a sample
 * @ip: where it is taken; 0 for no more rounds
 * @change: an &enum scene_change
 * @changing: bit 0: another thread is changing the address space meanwhile; bit 1:
 *            and has its mappings locked; bit 2: the shrinker has just run
 * @area: for the change
 */
struct scene_round {
	u16 ip;
	u8 change;
	u8 changing;
	struct scene_area area;
};

/**
 * struct scene - a process, and what befalls it
 * @abi: an index into all_abis[]
 * @failing_allocations: one bit for each
 * @file_error: bit 0: the file cannot be read; bit 1: it is not in memory
 * @rewrite_every: every so many loads, what was loaded changes
 * @rewrite_with: by this
 * @kill_after: the task is killed after so many loads
 * @remap_after: the round's area is mapped after so many loads
 * @tag: the top byte of each register
 * @mode: the &enum eh_mode of its walks
 * @faults_wait: if odd, each fault waits for storage
 * @analyses: if odd, its code is analysed. The SCENE_* bits say what earlier walks have shown
 * @format: that of the table that it has registered for all of its code; or 0
 * @table: where that is
 * @table_size: its size
 * @initial_sp: the stack pointer that the program started with
 * @unknown: the registers that are not known
 * @regs: their values
 * @areas: the first mappings
 * @rounds: the samples
 */
struct scene {
	u8 abi;
	u8 failing_allocations;
	u8 file_error;
	u8 rewrite_every;
	u8 rewrite_with;
	u8 kill_after;
	u8 remap_after;
	u8 tag;
	u8 mode;
	u8 faults_wait;
	u8 analyses;
	u8 format;
	u16 table;
	u16 table_size;
	u16 initial_sp;
	u64 unknown;
	u16 regs[EH_NR_REGS];
	struct scene_area areas[SCENE_AREAS];
	struct scene_round rounds[SCENE_ROUNDS];
};

/* The linker's --wrap lets the fuzzer see whether a frame's own record was found. */
typeof(eh_lookup_record_row) __real_eh_lookup_record_row, __wrap_eh_lookup_record_row;
typeof(eh_lookup_confirm) __real_eh_lookup_confirm, __wrap_eh_lookup_confirm;
typeof(eh_score_of) __real_eh_score_of, __wrap_eh_score_of;
typeof(eh_analysis_row) __real_eh_analysis_row, __wrap_eh_analysis_row;
typeof(eh_lookup_code_row) __real_eh_lookup_code_row, __wrap_eh_lookup_code_row;

#endif /* EH_FRAME_FUZZ_H */
