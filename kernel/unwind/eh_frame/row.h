/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A row says how to find the caller's registers at one address. It first gives
 * the canonical frame address (CFA), which is as a rule the stack pointer from
 * before the call. Most registers are then found at some offset from the CFA.
 *
 * Making a row reads no register and no stack, and applying one needs no table.
 */
#ifndef _EH_FRAME_ROW_H
#define _EH_FRAME_ROW_H

#include <linux/bitops.h>
#include <linux/nospec.h>
#include <linux/types.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/unwind_user_reason.h>

struct eh_region;

enum eh_rule_kind {
	EH_RULE_UNDEFINED,
	EH_RULE_UNKNOWN,	/* valid, but beyond what is tracked */
	EH_RULE_OFFSET,		/* saved at CFA + value */
	EH_RULE_VAL_OFFSET,	/* is CFA + value */
	EH_RULE_REGISTER,	/* is in register number value */
	EH_RULE_EXPR,		/* saved where the expression says */
	EH_RULE_VAL_EXPR,	/* is what the expression says */
	EH_RULE_BASED,		/* saved at register number base + value */
	EH_RULE_VAL_BASED,	/* is register number base + value */
};

struct eh_rule {
	u16 kind;
	u16 base;
	s32 value;
};

/* The order matters: see eh_row_is_guess(). */
enum eh_row_kind {
	EH_ROW_FAST,		/* a call that the fast loop can step through */
	EH_ROW_CALL,		/* the frame was called */
	EH_ROW_GUESS,		/* the same, but no table says so */
	EH_ROW_LIKELY,		/* a guess that the caller's call must not contradict */
	EH_ROW_DOUBTFUL,	/* a guess that the caller's call must confirm */
	EH_ROW_CLONE,		/* the same, but a new thread has no caller */
	EH_ROW_SIGNAL,		/* the "caller" was interrupted, and made no call */
	EH_ROW_OUTERMOST,	/* there is no caller */
	EH_ROW_BASE,		/* there is none, unless a frame record leads on */
	EH_ROW_NONE,		/* there is no row, for the reason given */
};

/* How a caller is found, in the order that the methods are tried. */
enum eh_method {
	EH_BY_EH_FRAME,
	EH_BY_SFRAME,
	EH_BY_ANALYSIS,
	EH_BY_FRAME_POINTER,
	EH_NR_METHODS
};

#define EH_WITNESS_SIZE	32

#define EH_SLOT_BITS	5
#define EH_NR_SLOTS	(64 / EH_SLOT_BITS)

/**
 * struct eh_row_head - the part of a row that has a small, fixed size
 * @slots: the register that is saved in each word from eh_first_slot() upwards,
 *         lowest bits first. Each is its number plus one, or zero for none
 * @slots_mask: the registers in @slots
 * @code_done: for a checkpoint, how far into its function it is
 * @anchor: an offset from the CFA. For EH_ROW_FAST, the return address is there
 * @fde_done: for a checkpoint, how far into its FDE it is
 * @cfa_offset: added to @cfa_reg to give the CFA
 * @frame_size: for EH_BY_FRAME_POINTER, how far above the stack pointer the frame record
 *              must end to be the frame's own; or 0 for any distance; or EH_UNREAD
 * @cfa_reg: the register that the CFA is based on
 * @kind: an &enum eh_row_kind
 * @method: an &enum eh_method
 * @frame_only: the caller inherits no register but its stack and frame pointers
 * @is_likely: the row has the form of EH_ROW_FAST, but needs the check of EH_ROW_LIKELY
 * @ra: the register that holds the return address
 * @has_rules: in the cache, the row has more than this head
 * @follows_call: the address comes after a call, or its code cannot be read
 * @below: how far under @anchor the first slot is
 * @reason: for EH_ROW_NONE, an &enum eh_reason
 */
struct eh_row_head {
	u64 slots;
	union {
		u32 slots_mask;
		u32 code_done;
	};
	union {
		s32 anchor;
		u32 fde_done;
	};
	union {
		s32 cfa_offset;
		s32 frame_size;
	};
	u8 cfa_reg;
	u8 kind : 4;
	u8 method : 2;
	u8 frame_only : 1;
	u8 is_likely : 1;
	u8 ra : 6;
	u8 has_rules : 1;
	u8 follows_call : 1;
	union {
		u8 below;
		u8 reason;
	};
};

/*
 * No table covers the address, and its function has a frame record there if it has one at
 * its calls. Whether it does has not been read from the code: see &struct eh_score.
 */
#define EH_UNREAD	(-1)

static __always_inline bool eh_is_unread(const struct eh_row_head *head)
{
	return head->method == EH_BY_FRAME_POINTER && head->frame_size == EH_UNREAD;
}

/* Where the slots start, from the CFA. */
static __always_inline s64 eh_first_slot(const struct eh_row_head *head)
{
	return (s64)head->anchor - head->below;
}

/*
 * If the CFA is given by an expression, that is the rule in this column. So is an
 * EH_RULE_BASED that finds it in memory, and then &eh_row_head.cfa_offset is added.
 */
#define EH_COLUMN_CFA	(EH_REG_NONE + 1)

/**
 * struct eh_row - a row
 * @head: how to find the CFA and the return address
 * @lost: the registers that the caller's frame does not inherit
 * @start: the first address that the row holds for
 * @end: the address after the last
 * @is_last: for a row from .eh_frame, its function ends there too
 * @witness: for a row from code, where the EH_WITNESS_SIZE bytes are that make or undo the frame
 * @tables: where its expressions are, in the task's memory
 * @origin: a rule names an expression by its distance from this address
 * @mask: the registers that have an entry in @rules; the rest keep their value
 * @rules: the rule for each register
 */
struct eh_row {
	struct eh_row_head head;
	u64 lost;
	u64 start;
	u64 end;
	bool is_last;
	u64 witness;
	struct eh_region *tables;
	u64 origin;
	u64 mask;
	struct eh_rule rules[EH_COLUMN_CFA + 1];
};

#define eh_for_each_reg(reg, mask) \
	for (u64 left = (mask); left && ((reg) = __ffs64(left), true); left &= left - 1)

/* The tracked register for a DWARF register number, or EH_REG_NONE. */
static inline unsigned int eh_reg_number(const struct eh_abi *abi, u64 dwarf)
{
	if (dwarf < abi->nr_regs)
		return array_index_nospec((unsigned int)dwarf, (unsigned int)abi->nr_regs);
	if (dwarf == abi->extra)
		return EH_REG_EXTRA;
	return EH_REG_NONE;
}

static inline bool eh_has_rule(const struct eh_row *row, unsigned int reg, enum eh_rule_kind kind)
{
	return row->mask & BIT_ULL(reg) && row->rules[reg].kind == kind;
}

static inline void eh_set_rule(struct eh_row *row, unsigned int reg, enum eh_rule_kind kind,
			       s32 value)
{
	if (reg == EH_REG_NONE)
		return;
	row->mask |= BIT_ULL(reg);
	row->rules[reg] = (struct eh_rule){ .kind = kind, .value = value };
}

static inline void eh_set_based_rule(struct eh_row *row, unsigned int reg, enum eh_rule_kind kind,
				     unsigned int base, s32 value)
{
	eh_set_rule(row, reg, kind, value);
	row->rules[reg].base = base;
}

/* Begin a row that says nothing but "the CFA is @reg + @offset". */
static inline void eh_row_init(struct eh_row *row, enum eh_row_kind kind, unsigned int ra,
			       unsigned int reg, s32 offset)
{
	row->head = (struct eh_row_head){
		.cfa_offset = offset, .cfa_reg = reg, .ra = ra, .kind = kind,
	};
	row->lost = 0;
	row->mask = 0;
}

/* Note that no method up to @method has a row, and why. */
static inline void eh_row_none(struct eh_row *row, enum eh_method method, enum eh_reason reason)
{
	eh_row_init(row, EH_ROW_NONE, EH_REG_NONE, EH_REG_NONE, 0);
	row->head.method = method;
	row->head.reason = reason;
}

static inline bool eh_row_is_guess(const struct eh_row_head *head)
{
	return (head->kind >= EH_ROW_GUESS && head->kind <= EH_ROW_CLONE) ||
	       head->method >= EH_BY_ANALYSIS;
}

/* Is @row's CFA found by something other than the stack pointer or the frame pointer? */
static inline bool eh_has_foreign_base(const struct eh_abi *abi, const struct eh_row *row)
{
	return row->mask & BIT_ULL(EH_COLUMN_CFA) ||
	       (row->head.cfa_reg != abi->sp && row->head.cfa_reg != abi->fp);
}

/* How far a call moves the stack pointer. */
static inline int eh_pushed_by_call(const struct eh_abi *abi)
{
	return abi->lr == EH_REG_NONE ? abi->word_size : 0;
}

/* The column that compilers use for the return address. */
static inline unsigned int eh_usual_ra(const struct eh_abi *abi)
{
	return abi->lr == EH_REG_NONE ? abi->ip : abi->lr;
}

#endif /* _EH_FRAME_ROW_H */
