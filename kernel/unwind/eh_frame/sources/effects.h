/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a run of instructions does to a frame. No real register or stack is seen:
 * each value is given in terms of the registers as they were when the run began.
 */
#ifndef _EH_FRAME_EFFECTS_H
#define _EH_FRAME_EFFECTS_H

#include <linux/unwind_eh_frame_decoder.h>

#include "../row.h"

/* A value can start from a register, from zero (EH_REG_OTHER), or from one of these. */
#define EH_ROOT_UNKNOWN	(EH_REG_OTHER + 1)
#define EH_ROOT_MOVED	(EH_REG_OTHER + 2)	/* the stack pointer, after it was realigned */

/**
 * struct eh_value - a value
 * @offset: what is added last, before any load
 * @inner: for @indirect; or for EH_ROOT_MOVED, which of the moves it follows
 * @root: where it starts from
 * @indirect: @offset is added to the word at @root + @inner, not to @root itself
 * @loaded: it is not that sum, but the word that was there when the run began
 */
struct eh_value {
	s32 offset;
	s16 inner;
	u8 root;
	u8 indirect : 1;
	u8 loaded : 1;
};

/**
 * struct eh_summary - enough of the effects to go on from a branch in its other direction
 * @sp: the stack pointer's value
 * @fp: the frame pointer's
 * @lr: the link register's
 * @changed: the registers that have been written
 * @stored: those of &eh_effects.places that are set
 */
struct eh_summary {
	struct eh_value sp;
	struct eh_value fp;
	struct eh_value lr;
	u32 changed;
	u32 stored;
};

/**
 * struct eh_effects - the effects so far
 * @abi: the task's ABI
 * @changed: the registers that have been written; the rest have their first values
 * @known: those of them that have an entry in @values
 * @stored: the registers that have an entry in @places
 * @moves: how often the stack pointer has moved by an unknown amount
 * @top: where the top of the stack was when it was last written
 * @at_top: what was written there
 * @copy: where a word of the stack was first copied to, as a moved return address is
 * @at_copy: that word
 * @values: each register's value
 * @places: where each callee-saved register has been saved; and a copy of the stack pointer
 * @saved: the values that are there
 */
struct eh_effects {
	const struct eh_abi *abi;
	u32 changed;
	u32 known;
	u32 stored;
	s16 moves;
	struct eh_value top;
	struct eh_value at_top;
	struct eh_value copy;
	struct eh_value at_copy;
	struct eh_value values[EH_REG_OTHER];
	struct eh_value places[EH_REG_OTHER];
	struct eh_value saved[EH_REG_OTHER];
};

void eh_effects_init(struct eh_effects *e, const struct eh_abi *abi);

/* Add those of @insn, but not of a function that it calls. */
void eh_effects_add(struct eh_effects *e, const struct eh_decoded *insn);

/* Add those of a call. */
void eh_effects_call(struct eh_effects *e);

void eh_effects_save(const struct eh_effects *e, struct eh_summary *summary);
void eh_effects_restore(struct eh_effects *e, const struct eh_summary *summary);

/* The value of a register, or of EH_REG_NONE, which is unknown. */
static inline struct eh_value eh_effects_reg(const struct eh_effects *e, unsigned int reg)
{
	if (reg < EH_REG_OTHER && !(e->changed & BIT(reg)))
		return (struct eh_value){ .root = reg };
	if (reg < EH_REG_OTHER && e->known & BIT(reg))
		return e->values[reg % EH_REG_OTHER];
	return (struct eh_value){ .root = EH_ROOT_UNKNOWN };
}

/* Is @value a constant distance from @reg's first value? */
static inline bool eh_value_is_from(struct eh_value value, unsigned int reg)
{
	return value.root == reg && !value.indirect && !value.loaded;
}

/*
 * The run ends with a return, by the register @target if that is not EH_REG_OTHER.
 * Make the row for its start, or return false.
 */
bool eh_row_of_return(struct eh_effects *e, unsigned int target, struct eh_row *row);

/*
 * If the run has just made a frame record, take the frame down again as its epilogue will,
 * and return true. The return address is next to the record.
 */
bool eh_effects_undo_record(struct eh_effects *e);

/*
 * The run began at a function's first instruction. Make the row for its end, or
 * return false and leave @row alone.
 */
bool eh_row_of_prologue(const struct eh_effects *e, struct eh_row *row);

#endif /* _EH_FRAME_EFFECTS_H */
