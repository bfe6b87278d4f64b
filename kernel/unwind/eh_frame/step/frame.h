/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A frame and its registers. Most saved registers are never needed, so a step
 * only notes where they are, and they are loaded when they are first used.
 */
#ifndef _EH_FRAME_FRAME_H
#define _EH_FRAME_FRAME_H

#include "../memory/reader.h"
#include "../row.h"

/**
 * struct eh_frame - one frame of a stack
 * @ip: its address in the code
 * @exact: it was interrupted there, so @ip is not a return address
 * @guessed: a step that no table vouches for has led to it
 * @by_record: the last step followed a frame record
 * @likely_sp: if the stack pointer is not known, its probable value; or 0
 * @regs: its registers. The stack pointer is never marked as saved. If it is
 *        not known, its entry is still a bound on it from below
 */
struct eh_frame {
	u64 ip;
	bool exact;
	bool guessed;
	bool by_record;
	u64 likely_sp;
	struct eh_regs regs;
};

/* The stack pointer or the bound on it, with no tag. */
static inline u64 eh_frame_sp(const struct eh_abi *abi, const struct eh_frame *frame)
{
	return untagged_addr(frame->regs.val[abi->sp]);
}

static inline void eh_reg_set(struct eh_regs *regs, unsigned int reg, u64 val)
{
	regs->val[reg] = val;
	regs->known |= BIT_ULL(reg);
	regs->saved &= ~BIT_ULL(reg);
}

static inline void eh_regs_forget(struct eh_regs *regs, u64 mask)
{
	regs->known &= ~mask;
	regs->saved &= ~mask;
}

/* For a row that does not say where its function has saved any other register. */
static inline void eh_regs_keep_frame(const struct eh_abi *abi, struct eh_regs *regs)
{
	eh_regs_forget(regs, ~(BIT_ULL(abi->sp) | BIT_ULL(abi->fp) | BIT_ULL(EH_REG_EXTRA)));
}

/* Read one of the task's words from its stack. */
static __always_inline enum eh_reason eh_read_word(const struct eh_abi *abi,
						   struct eh_reader *reader, u64 addr, u64 *val)
{
	if (unlikely(abi->word_size == 4))
		return eh_read(reader, &reader->stack, (u32)addr, val, 4);
	return eh_read(reader, &reader->stack, addr, val, 8);
}

/* Get a register's value, loading it if it was saved. @reg may be EH_REG_NONE. */
static __always_inline enum eh_reason eh_reg_get(const struct eh_abi *abi, struct eh_reader *reader,
						 struct eh_regs *regs, unsigned int reg, u64 *val)
{
	if (regs->saved & BIT_ULL(reg)) {
		enum eh_reason reason = eh_read_word(abi, reader, regs->val[reg], val);

		if (!reason)
			eh_reg_set(regs, reg, *val);
		return reason;
	}
	if (!(regs->known & BIT_ULL(reg)))
		return EH_UNKNOWN_REGISTER;
	*val = regs->val[reg];
	return EH_OK;
}

/* Where the record is that the frame pointer @fp leads to. */
static inline u64 eh_record_start(const struct eh_abi *abi, u64 fp)
{
	return fp + abi->record_end - 2 * abi->word_size;
}

/* Load the frame record that ends at @end: the caller's frame pointer, and the return address. */
static __always_inline bool eh_load_record(u64 end, unsigned int word, u64 *record)
{
	if (word == 8)
		return eh_load(end - 16, record, 16);
	if (!eh_load((u32)end - 8, record, 8))
		return false;
	record[1] = record[0] >> 32;
	record[0] = (u32)record[0];
	return true;
}

/* Does the frame pointer @next, from the record at @fp, lead further up the same stack? */
static __always_inline bool eh_records_link(const struct eh_region *stack, u64 fp, u64 next)
{
	return untagged_addr(next) > untagged_addr(fp) && eh_region_holds(stack, next);
}

/* Note where the slots of a row save registers. */
static __always_inline void eh_regs_note_slots(struct eh_regs *regs, const struct eh_row_head *head,
					       u64 cfa, unsigned int word_size)
{
	u64 addr = cfa + eh_first_slot(head);

	for (u64 slots = head->slots; slots; slots >>= EH_SLOT_BITS, addr += word_size)
		regs->by_slot[slots % BIT(EH_SLOT_BITS)] = addr;
	regs->saved |= head->slots_mask;
}

#endif /* _EH_FRAME_FRAME_H */
