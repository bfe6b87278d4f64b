/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every bound on what a process can make the unwinder do. "Seen" is the
 * largest in a survey of 3,340 ELF files from Debian 12 and 13.
 */
#ifndef _EH_FRAME_LIMITS_H
#define _EH_FRAME_LIMITS_H

/* Past one of these, the walk ends with -E2BIG. */
#define EH_MAX_PHDRS		256		/* seen: 15 */
#define EH_MAX_SECTIONS		1024
#define EH_MAX_TABLE_ENTRIES	0x1000000	/* seen: 273,931 */
#define EH_MAX_CIE_SIZE		256		/* seen: 44 */
#define EH_MAX_FDE_SIZE		(256 * 1024)	/* seen: 25,328 */
#define EH_MAX_REMEMBERED	4		/* seen: 1 */
#define EH_MAX_EXPR_SIZE	4096		/* seen: 14 */
#define EH_MAX_EXPR_DEPTH	16		/* seen: 4 */
#define EH_MAX_LEB128_SIZE	10		/* enough for 64 bits */
#define EH_MAX_EMPTY_FDES	16		/* in front of a real one */

/*
 * How many neighbouring mappings are searched for an object's headers. Past
 * that, the code has no table. Anonymous code is nearly always a JIT's, and
 * is searched again after each mmap(), so it gets less.
 */
#define EH_MAX_NEIGHBOURS	256
#define EH_MAX_ANON_NEIGHBOURS	8

/* Reclaim can take a page back before it is read. */
#define EH_MAX_FAULT_TRIES	3

/* What one process holds once it has been unwound: 64 KiB in all. */
#define EH_CACHE_OBJECTS	128
#define EH_CACHE_ROWS		1056
#define EH_CACHE_STACKS		32
#define EH_CACHE_PROBES		8
#define EH_CACHE_SIZE		(64 * 1024)

/* The rows that a walk with no cache keeps, and what makes one worth it. */
#define EH_MEMO_ROWS		8
#define EH_MEMO_MIN_COST	256

/* The index of objects with no search table: 16 KiB a chunk, 8 MiB a process. */
#define EH_INDEX_CHUNK_FDES	1352
#define EH_INDEX_MAX_CHUNKS	512

/*
 * One budget covers a whole walk; past it the walk ends with -ETIME. A unit
 * is at most about 32 instructions. After each slice the walk reschedules,
 * and stops if the task has been killed.
 */
#define EH_BUDGET		(256 * 1024)
#define EH_BUDGET_SLICE		(16 * 1024)

#define EH_COST_OP		1	/* one byte of common CFI instructions */
#define EH_COST_SLOW_OP		4	/* any other CFI instruction */
#define EH_COST_EXPR_OP		5
#define EH_COST_LOAD		3	/* one word outside the straight path */
#define EH_COST_BLOCK		12	/* reading and decoding 64 bytes */
#define EH_COST_RECORD		8	/* one header, CIE or FDE */
#define EH_COST_MAPPING		24
#define EH_COST_FILE_READ	32
#define EH_COST_MISS		32
#define EH_COST_SORT		24	/* for each FDE in an index */
#define EH_COST_FAULT		1024

#endif /* _EH_FRAME_LIMITS_H */
