/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that the unit tests unwind. Each test is forked, so it is global.
 *
 * Its image starts with a root function. The sampled function has just been
 * called from there: ROOT_RA is at the stack pointer and in the link register.
 * Any other word of the stack holds WORD_AT() its address, a register holds
 * IN_REG() its number, and the frame pointer is zero.
 */
#ifndef EH_FRAME_UNIT_PROCESS_H
#define EH_FRAME_UNIT_PROCESS_H

#include <dwarf.h>

#include "../image.h"
#include "../load.h"
#include "../space.h"
#include "../task.h"
#include "cache/cache.h"

/* Offsets in the text. */
#define ROOT		0
#define FUNC		64
#define SECOND		(FUNC + 64)
#define BARE		1024	/* code with no FDE */

#define ROOT_RA		(img.text + ROOT + 8)
#define STACK		0x70000000ULL
#define STACK_SIZE	(16 * PAGE_SIZE)
#define SP		(STACK + PAGE_SIZE)
#define WORD_AT(addr)	((addr) ^ 0x21000000)
#define IN_REG(reg)	(0x60000000ULL + 0x100 * (reg))
#define UNKNOWN		0xbadbadbadULL

/* A frame of two words: the frame pointer, then the return address. */
#define RECORD		DW_CFA_def_cfa_offset, 2 * word, DW_CFA_offset + abi->fp, 2, \
			DW_CFA_offset + ra, 1

extern const struct eh_abi *abi;
extern unsigned int word;
/* The return column, and the distance from the stack pointer to the first CFA. */
extern unsigned int ra, pushed;
extern struct image img;
extern struct eh_regs regs;
extern struct chain chain;

void process_begin(const struct eh_abi *process_abi);
void process_end(void);

/* Replace the image with one that has only the root function. */
void new_image(struct image spec);
#define NEW_IMAGE(...)	new_image((struct image){ __VA_ARGS__ })

/* Finish the image, and start a new process from it. */
void load(void);

/* All three, with one more function, of 64 bytes at FUNC. */
void load_function(struct code insns);
void load_function_of(struct cie cie, struct code insns);

/* Finish the image, and map it in place of the last one. */
void reload(u64 ino);

/* Map zeroed pages. They are anonymous if @ino is 0. */
struct area *map_pages(u64 start, unsigned int pages, u64 ino, u32 flags);

void poke_bytes(u64 addr, struct code code);
void poke(u64 addr, u64 val);
void poke_record(u64 addr, u64 fp, u64 return_address);

/* Make this offset in the text the entry point of a 64-bit image. */
void poke_entry(u64 offset);

/* Put a call instruction in front of @addr, and return @addr. */
u64 poke_call(u64 addr);
u64 poke_call_to(u64 addr, u64 target);

/* Load a chain of @depth frames that goes round @count functions, each with @nops more to run. */
void load_cycle(unsigned int count, unsigned int nops, unsigned int depth);

/* Walk from an offset in the text into @chain, and return why it ended. */
int walk_with(enum caching caching, u64 offset);

/* The same, by an immediate walk. */
int walk_at_event(enum caching caching, u64 offset);

/*
 * The same with no cache, with one that lacks the file, and then by the file: cold, and warm
 * both without the fast loop and with it. All must agree, and so must an immediate walk that
 * lacked nothing.
 */
int walk(u64 offset);

/* Does the function there lead to the root function and no further? */
bool reaches_root(u64 offset);

/* Take one step by the tables, or failing that by the code, and look at the result. */
int step(u64 offset);
int step_by_code(u64 offset);
u64 caller_ip(void);
u64 caller_reg(unsigned int reg);

#endif /* EH_FRAME_UNIT_PROCESS_H */
