/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every bound on what a process can make the unwinder do. "Seen" is the
 * largest in a survey of 3,340 ELF files from Debian 12 and 13.
 */
#ifndef _EH_FRAME_LIMITS_H
#define _EH_FRAME_LIMITS_H

/* A table that is past one of these fails with EH_LIMIT. */
#define EH_MAX_PHDRS		256		/* seen: 15 */
#define EH_MAX_SECTIONS		1024
#define EH_MAX_TABLE_ENTRIES	0x1000000	/* seen: 273,931 */
#define EH_MAX_CIE_SIZE		256		/* seen: 44 */
#define EH_MAX_FDE_SIZE		(256 * 1024)	/* seen: 25,328 */
#define EH_MAX_REMEMBERED	4		/* seen: 1 */
#define EH_MAX_EXPR_SIZE	4096		/* seen: 14 */
#define EH_MAX_EXPR_DEPTH	16		/* seen: 4 */
#define EH_MAX_LEB128_SIZE	10		/* enough for 64 bits */
#define EH_MAX_EMPTY_FDES	16		/* behind a real one in a search table */

/* How many mappings are searched for an ELF header, from where it should be. */
#define EH_MAX_NEAR_NEIGHBOURS	8

/* And how many from the code, if it is not there and the code is a file's. */
#define EH_MAX_NEIGHBOURS	256

/* Reclaim can take a page back before it is read. */
#define EH_MAX_FAULT_TRIES	3

/* How often one walk waits for storage: for swap, or for a file to be read. */
#define EH_MAX_WAITS		32

/* How many stretches of stack a walk remembers that it has passed. */
#define EH_MAX_STRETCHES	8

/* A stack pointer that rises by more than this may have moved to another stack. */
#define EH_MAX_RISE		(1024 * 1024)

/* The code at a program's entry point, and the stack that it uses, are no larger. */
#define EH_MAX_ENTRY_CODE	128
#define EH_MAX_ENTRY_STACK	64

/* How much code is searched for a call that shows a row to be wrong. */
#define EH_MAX_CALL_SEARCH	128

/* How much code before that is searched for the start of a prologue or an epilogue. */
#define EH_MAX_LATE_ROW		64

/* How far back either search goes for the start of an instruction, if there are two lengths. */
#define EH_MAX_RESYNC		32

/* How many instructions are decoded for one row. */
#define EH_MAX_ANALYSED		3072

/* How many branches wait to be tried. A loop that has more can hide its own exit. */
#define EH_MAX_FORKS		64

/* How many of a path's calls are shown to return, and how many instructions each may take. */
#define EH_MAX_PATH_CALLS	6
#define EH_MAX_CALLEE_SEARCH	192

/* After this many instructions with no call, a path takes each branch that leads forward. */
#define EH_LONG_RUN		64

/* In straight code, one instruction in this many is looked up among the rows that are known. */
#define EH_JOIN_STRIDE		4

/* How many instructions a function with no frame has after its call, if others have records. */
#define EH_MAX_THUNK		3

/* A longer jump may be one from a function's cold part back to the rest of it. */
#define EH_MAX_NEAR_JUMP	128

/* How many instructions are followed from a call's target, and how far on its function can end. */
#define EH_MAX_CALLER_SEARCH	96
#define EH_MAX_FUNCTION_SIZE	(64 * 1024)

/* A copy of the stack pointer that is further than this above its frame may be another stack's. */
#define EH_MAX_REALIGNED_FRAME	2048

/* The same for a copy in a callee-saved register, which cannot be an argument. */
#define EH_MAX_KEPT_FRAME	(64 * 1024)

/* Branches are told apart by this many values of the low bits of their addresses. */
#define EH_BRANCH_BITS		2048

/* How many bytes back a prologue is looked for, and how many it can have. */
#define EH_MAX_PROLOGUE_SEARCH	1024
#define EH_MAX_PROLOGUE		48

/* How many instructions a function can run before its prologue. */
#define EH_MAX_BEFORE_PROLOGUE	12

/* How large a frame is searched for return addresses, to save analysing its code. */
#define EH_MAX_SCANNED_WORDS	128

/* How many ranges of generated code one process can register. */
#define EH_MAX_REGISTERED	262144

/* How often a search of those starts again, while another thread changes them. */
#define EH_MAX_REGISTRY_TRIES	3

/* A remote walk starts again if its target ran, or had its mappings locked, for this long. */
#define EH_MAX_REMOTE_WAIT_MS	1000

/* The cache holds at most this share of the machine's memory, and at most this many bytes. */
#define EH_CACHE_SHARE		32
#define EH_CACHE_MAX_BYTES	(1024UL * 1024 * 1024)

/* The hash table of cached files. */
#define EH_CACHE_BUCKETS	4096
#define EH_CACHE_PER_BUCKET	8

/* The bytes in one file's table: 55 rows at first, and 57,000 at most. */
#define EH_CACHE_MIN_ROWS	4096
#define EH_CACHE_MAX_ROWS	(4 * 1024 * 1024)

/* How many entries are searched for a row. */
#define EH_CACHE_PROBES		32

/* A file with more read-only segments, or higher addresses, is read through the task's memory. */
#define EH_MAX_SEGMENTS		8
#define EH_MAX_LINKED		0x800000000000ULL

/* How many steps of a search of .eh_frame_hdr the cache can take for a file. */
#define EH_GUIDE_LEVELS		6

/* How many bytes of an FDE's instructions lie between two checkpoints. */
#define EH_CHECKPOINT_STRIDE	1024

/* How many mappings a CPU remembers, and how many rows of code that is in no cached file. */
#define EH_RECENT_MAPPINGS	48
#define EH_RECENT_ROWS		512
#define EH_RECENT_WAYS		4

/* How many objects or regions of generated code a CPU has scores for, and a region's size. */
#define EH_SCORES		16
#define EH_SCORE_REGION		(4 * 1024 * 1024)

/*
 * Each frame record that proves to be its frame's own adds to a score, and each caller whose
 * code is left unread takes one off. So one caller in 16 is read. Trust also takes proofs
 * from this many different callers.
 */
#define EH_RECORDS_CALLERS	8
#define EH_RECORDS_PROOF	16
#define EH_RECORDS_DISPROOF	128
#define EH_RECORDS_TRUSTED	48
#define EH_RECORDS_MOST		80

/*
 * Each row that is read from code adds one to a score, up to the first of these. Each reading
 * that cost the second in vain takes one off. Under the third, only one in the fourth is tried.
 */
#define EH_READING_MOST		64
#define EH_READING_COSTLY	1000
#define EH_READING_HOPELESS	(-4)
#define EH_READING_RETRY	128

/* A reading pauses with this much budget left, which pays for any one instruction. */
#define EH_PAUSE_MARGIN		160

/* Another may replace it when its CPU has had this many walks and new mappings without it. */
#define EH_MAX_PAUSE		256

/* How many words of the stack are searched for the frame that generated code runs in. */
#define EH_MAX_HOST_WORDS	24

/* How many FDEs are indexed for one walk, and for a cached file that has no search table. */
#define EH_MAX_WALK_INDEX	10240
#define EH_MAX_FILE_INDEX	700000

/* How many budgets the worker spends on that. */
#define EH_MAX_INDEX_BUDGETS	96

/* How many fetches can be under way, in all and for one filesystem, and one walk can ask for. */
#define EH_MAX_FETCHES		128
#define EH_MAX_FS_FETCHES	32
#define EH_MAX_WALK_FETCHES	3

/* How often one fetch makes its row or its checkpoints again, after it has made room for them. */
#define EH_MAX_FETCH_TRIES	4

/* How much of a file's tables a fetch reads ahead. */
#define EH_MAX_READ_AHEAD	(4 * 1024 * 1024)

/*
 * One budget covers a whole walk, in units of at most about 24 instructions.
 * Work on tables may not touch the reserve, so that frame pointers can still
 * be followed, whatever the tables cost. After each slice the walk reschedules.
 */
#define EH_BUDGET		(256 * 1024)
#define EH_BUDGET_RESERVE	(64 * 1024)
#define EH_BUDGET_SLICE		(16 * 1024)

/* A remote walk keeps twice as many frames, and pays for each word that it reads. */
#define EH_REMOTE_BUDGET	(4 * EH_BUDGET)
#define EH_REMOTE_RESERVE	(4 * EH_BUDGET_RESERVE)

/* An immediate walk holds up its CPU, so it gets far less, and no slices. */
#define EH_IMMEDIATE_BUDGET	5750
#define EH_IMMEDIATE_RESERVE	250

/* Reading generated code at a return address leaves this much, if frame records lead on. */
#define EH_CHAIN_RESERVE	1400

/*
 * Each unit that a fetch spends delays later ones by this many nanoseconds. At an instruction
 * a nanosecond, one file gets a thirty-second of a CPU, and all together an eighth of each CPU.
 */
#define EH_FETCH_FILE_NS	(32 * 24)
#define EH_FETCH_CPU_NS		(8 * 24)

/* That delay is waived until it adds up to this. A fetch that does not help adds to it. */
#define EH_FETCH_CREDIT_NS	150000000
#define EH_FETCH_FAILURE_NS	100000000

/*
 * How often a walk that follows frame pointers alone checks that it is not going round in a
 * loop: at its first step, at each other stack, and after each EH_MAX_RISE of one stack.
 */
#define EH_MAX_UNCHECKED_SWITCHES	32

/* How often it asks if it is at the start of a thread, which it does before a longer step. */
#define EH_MAX_UNCHECKED_ROOTS	6
#define EH_LONG_STEP		4096

/* How many addresses at the end of such a walk can be found false, before all are. */
#define EH_MAX_FALSE_RECORDS	4U

/* How many pages of the page cache a walk holds at a time. */
#define EH_PEEK_PAGES		32

/* How many immediate walks can be under way on one CPU. */
#define EH_MAX_NESTING		4

#define EH_COST_OP		1	/* one byte of common call frame instructions */
#define EH_COST_SLOW_OP		6	/* any other such instruction */
#define EH_COST_EXPR_OP		6
#define EH_COST_LOAD		6	/* a read that the inline path could not do */
#define EH_COST_BLOCK		12	/* reading and decoding 64 bytes */
#define EH_COST_ENTRY		7	/* the start of one header, CIE or FDE */
#define EH_COST_ELF		84	/* decoding an ELF header */
#define EH_COST_OBJECT		32	/* more, if it is that of the object */
#define EH_COST_LOOKUP		4	/* asking the cache for a row or an object */
#define EH_COST_REGISTRY	6	/* searching the registered tables */
#define EH_COST_PROBE		1	/* each further entry that it looks at */
#define EH_COST_WALK		32	/* only for the counter of work */
#define EH_COST_FAST_STEP	2	/* likewise */
#define EH_COST_ALLOC		64
#define EH_COST_STEP		34	/* a step outside the fast loop, and its checks */
#define EH_COST_LOST_SP		40	/* more, to get the stack pointer back */
#define EH_COST_METHOD		20	/* handing a frame on to the later methods */
#define EH_COST_RUN		12	/* entering the fast loop, or leaving it after a step */
#define EH_COST_STUBS		16	/* matching an instruction against one list of stubs */
#define EH_COST_SEARCH		56	/* reading code, beyond each instruction */
#define EH_COST_FOLLOW		2	/* one on the way to a return, beyond decoding it */
#define EH_COST_JOIN		3	/* asking if an instruction has a row already */
#define EH_COST_SCAN		7	/* asking if a function can start at an address */
#define EH_COST_PEEK		24	/* finding a page in the page cache */
#define EH_COST_TRAP		64	/* a load from a page that is not present */
#define EH_COST_MAPPING		24
#define EH_COST_SEARCH_BELOW	40	/* more, for the mapping below an address */
#define EH_COST_FILE_READ	32
#define EH_COST_MISS		20	/* making a row, beyond what is counted above */
#define EH_COST_SORT		24	/* for each function in an index */
#define EH_COST_FETCH		128	/* starting and ending one */
#define EH_COST_FAULT		1024

#endif /* _EH_FRAME_LIMITS_H */
