// SPDX-License-Identifier: GPL-2.0
/*
 * The fast loop, which takes nearly all steps. It cannot fail, and changes
 * nothing until a step is sure to succeed, so eh_step() can take over at any
 * point.
 */
#include <linux/minmax.h>

#include "../cache/view.h"
#include "step.h"

static __always_inline bool load_reg(const struct eh_region *stack, const struct eh_regs *regs,
				     unsigned int reg, u64 *val, unsigned int word_size)
{
	if (!((regs->known | regs->saved) & BIT_ULL(reg)))
		return false;
	*val = regs->val[reg];
	return !(regs->saved & BIT_ULL(reg)) || eh_try_read(stack, *val, val, word_size);
}

static void arrive(const struct eh_abi *abi, struct eh_frame *frame, u64 sp, u64 ip)
{
	frame->regs.val[abi->sp] = sp;
	eh_regs_forget(&frame->regs, BIT_ULL(eh_usual_ra(abi)));
	frame->ip = ip;
	frame->exact = false;
	frame->by_record = false;
}

/*
 * Most frames save the same few registers, and only the outermost save of each
 * matters. So the loop keeps a list of its steps, and goes through that backwards
 * when the registers are wanted, or when the list is full.
 */
#define MAX_TAKEN	96

/* &eh_fast.guesses has a bit for each step. */
#define MAX_GUESSES	64

/*
 * Note where the steps by the rows from @first up to @end have saved registers. The last
 * has led to @cfa, and all but the first are based on the stack pointer.
 */
static __always_inline void note_saves(struct eh_regs *regs, const struct eh_row_head **first,
				       const struct eh_row_head **end, u64 cfa,
				       const unsigned int word_size)
{
	u32 wanted = U32_MAX;

	for (; end-- != first; cfa -= (*end)->cfa_offset) {
		u64 fresh = (*end)->slots_mask & wanted, addr;

		if (likely(!fresh))
			continue;
		wanted &= ~fresh;
		addr = cfa + eh_first_slot(*end);
		for (u64 slots = (*end)->slots; slots; slots >>= EH_SLOT_BITS) {
			unsigned int slot = slots % BIT(EH_SLOT_BITS);

			if (fresh << 1 >> slot & 1)
				regs->by_slot[slot] = addr;
			addr += word_size;
		}
	}
	regs->saved |= ~wanted;
}

/* The walk must see any step that could lead back to an earlier frame, or off the stack. */
static u64 ceiling_of(const struct eh_fast *run, const struct eh_region *stack, u64 sp)
{
	if (sp - stack->start >= stack->span)
		return 0;
	return min(min(run->ceiling, sp + EH_MAX_RISE), stack->start + stack->span);
}

/* The register of a row's CFA, and in the byte above that its kind and method. */
static __always_inline u16 form_of(const struct eh_row_head *row)
{
	return get_unaligned_le16((const u8 *)row + offsetof(struct eh_row_head, cfa_reg));
}

#define FORM_OF_METHOD	0x3000

static const struct eh_slot no_slot;

/* Move *@slot to the mapping at @addr. Returns true if there is one, with any of @flags. */
static __always_inline bool enter(struct eh_view *view, struct eh_reader *reader,
				  const struct eh_slot **slot, u64 addr, u32 flags)
{
	if (likely(addr - (*slot)->start < (*slot)->size))
		return true;
	*slot = eh_view_enter(view, reader, addr);
	return *slot && (*slot)->object.image.text.flags & flags;
}

/* Find the @row for the return address @ra. Only code has rows, so @ra needs no other check. */
static __always_inline bool find_row(struct eh_view *view, struct eh_reader *reader,
				     const struct eh_slot *slot, u64 ra,
				     const struct eh_row_head **row)
{
	if (likely(eh_rows_find_call(slot->entries, slot->capacity, reader, ra - slot->bias, row)))
		return true;
	*row = eh_recent_find(view, reader, slot, ra, false);
	return *row;
}

/*
 * Take up to MAX_TAKEN steps by the method of @head, or with @guesses by both tables and rows
 * from code, which can alternate at every frame. Returns whether to go on.
 */
static __always_inline bool loop(const struct eh_abi *abi, struct eh_reader *reader,
				 struct eh_view *view, struct eh_row_head *head,
				 struct eh_frame *frame, struct eh_fast *run,
				 const unsigned int word_size, const bool guesses)
{
	const struct eh_row_head *taken[MAX_TAKEN] __uninitialized, *row = head, *next;
	const size_t most = min_t(size_t, run->end - run->ips, guesses ? MAX_GUESSES : MAX_TAKEN);
	const u16 same = guesses ? ~FORM_OF_METHOD : ~0;
	const u16 usual = (form_of(head) & same & 0xff00) | abi->sp;
	const u64 code_mask = frame->regs.code_mask;
	const struct eh_slot *slot = &no_slot;
	u64 cfa = frame->regs.val[abi->sp], sp = 0, ra;
	const struct eh_region *stack = &reader->stack;
	const u64 ceiling = ceiling_of(run, stack, cfa);
	unsigned long *const ips = run->ips;
	size_t count = 0, noted = 0;

	do {
		if (unlikely((form_of(row) & same) != usual)) {
			u64 base;

			note_saves(&frame->regs, taken + noted, taken + count, cfa, word_size);
			noted = count;
			if (!load_reg(stack, &frame->regs, row->cfa_reg, &base, word_size) ||
			    (s64)(base + row->cfa_offset + row->anchor) < (s64)cfa)
				break;
			sp = cfa;
			cfa = base;
		}

		/* A return address is between sp and the CFA, so all are in the stack, rising. */
		do {
			cfa += row->cfa_offset;
			if (unlikely(cfa >= ceiling) || !eh_load(cfa + row->anchor, &ra, word_size))
				goto undo;
			ra &= code_mask;
			if (unlikely(!enter(view, reader, &slot, ra, EH_MAP_EXEC) ||
				     !find_row(view, reader, slot, ra, &next)))
				goto missed;
			if (guesses && !next->follows_call &&
			    (row->method == EH_BY_ANALYSIS || !count))
				goto undo;
			taken[count] = row;
			ips[count++] = ra;
			row = next;
		} while (count != most && (form_of(row) & same) == usual);
	} while (count != most && (form_of(row) & same) >> 8 == usual >> 8);

	if (likely(!row->has_rules) || !count)
		goto stop;
	/* Only the walk can take the rest of such a row, so the step to it is left undone. */
	row = taken[--count];
	ra = ips[count];
missed:
	run->missed = ra;
	run->cfa = cfa;
undo:
	cfa = row->cfa_reg == abi->sp ? cfa - row->cfa_offset : sp;
stop:
	if (!count)
		return false;

	/* Most walks end here, and then no register is wanted. */
	if (row->kind != EH_ROW_OUTERMOST)
		note_saves(&frame->regs, taken + noted, taken + count, cfa, word_size);
	if (unlikely(head->frame_only))
		eh_regs_keep_frame(abi, &frame->regs);
	frame->guessed |= guesses;
	for (unsigned int i = 0; guesses && i < count; i++)
		run->guesses |= (u64)(taken[i]->method == EH_BY_ANALYSIS) << i;
	*head = *row;
	arrive(abi, frame, cfa, ips[count - 1]);
	run->ips += count;
	return !guesses && count == most && run->ips != run->end &&
	       form_of(head) >> 8 == usual >> 8;
}

static noinline bool follow_guesses(const struct eh_abi *abi, struct eh_reader *reader,
				    struct eh_view *view, struct eh_row_head *head,
				    struct eh_frame *frame, struct eh_fast *run)
{
	if (abi->word_size == 4)
		return loop(abi, reader, view, head, frame, run, 4, true);
	return loop(abi, reader, view, head, frame, run, 8, true);
}

/* Take up to MAX_TAKEN steps by frame records. Returns whether to go on. */
static noinline bool follow_records(const struct eh_abi *abi, struct eh_reader *reader,
				    struct eh_view *view, struct eh_row_head *head,
				    struct eh_frame *frame, struct eh_fast *run)
{
	unsigned long *ips = run->ips, *const end = min(run->end, ips + MAX_TAKEN);
	const u64 word = abi->word_size, code_mask = frame->regs.code_mask;
	u64 sp = frame->regs.val[abi->sp], fp;
	const u64 ceiling = ceiling_of(run, &reader->stack, sp);
	const struct eh_row_head *row = head;
	const struct eh_slot *slot = &no_slot, *trusted = NULL;
	unsigned int unconfirmed = run->unconfirmed;

	if (!load_reg(&reader->stack, &frame->regs, abi->fp, &fp, word))
		return false;

	do {
		u64 cfa = fp + abi->record_end, record[2] __uninitialized, ra;
		const struct eh_row_head *next;

		/* A record that points one word up, or stands alone, needs the walk's checks. */
		if (fp & (word - 1) || cfa >= ceiling || cfa < sp + 2 * word ||
		    !eh_load_record(cfa, word, record) || record[0] == fp + word ||
		    (ips == run->ips && !frame->by_record &&
		     !eh_records_link(&reader->stack, fp, record[0])))
			break;
		if (row->frame_size == EH_UNREAD) {
			const u64 ip = ips == run->ips ? frame->ip : ips[-1];

			if (!enter(view, reader, &slot, ip, EH_MAP_EXEC) ||
			    (slot != trusted &&
			     !eh_trusts_records(eh_score_of(view, slot, ip, false))))
				break;
			trusted = slot;
		} else if (row->frame_size && row->frame_size != cfa - sp) {
			break;
		}
		ra = record[1] & code_mask;
		if (!enter(view, reader, &slot, ra, EH_MAP_EXEC | EH_MAP_MEMORY))
			break;
		if (!slot->is_linked)
			next = eh_recent_find(view, reader, slot, ra, false);
		else if (!find_row(view, reader, slot, ra, &next))
			break;
		if (!next || next->has_rules)
			break;
		/* An interpreter's own return addresses have no table, and lie within a chain. */
		if (!next->follows_call &&
		    (next->kind != EH_ROW_NONE || eh_region_holds(&reader->stack, ra) ||
		     !eh_records_link(&reader->stack, fp, record[0])))
			break;
		/* Code that is writable just now needs executable code above it. */
		if (likely(slot->object.image.text.flags & EH_MAP_EXEC))
			unconfirmed = !next->follows_call;
		else if (next->method == EH_BY_FRAME_POINTER && next->follows_call &&
			 !eh_region_holds(&reader->stack, ra))
			unconfirmed++;
		else
			break;
		*ips++ = ra;
		fp = record[0];
		sp = cfa;
		row = next;
	} while (ips != end && row->method == EH_BY_FRAME_POINTER);

	if (ips == run->ips)
		return false;
	*head = *row;
	eh_regs_forget(&frame->regs, eh_lost_by_record(abi));
	eh_reg_set(&frame->regs, abi->fp, fp);
	arrive(abi, frame, sp, ips[-1]);
	frame->guessed = true;
	frame->by_record = true;
	frame->likely_sp = 0;
	run->unconfirmed = unconfirmed;
	run->ips = ips;
	return ips == end && ips != run->end && head->method == EH_BY_FRAME_POINTER;
}

void eh_step_fast(const struct eh_abi *abi, struct eh_reader *reader, struct eh_view *view,
		  struct eh_row_head *head, struct eh_frame *frame, struct eh_fast *run)
{
	bool more;

	run->missed = 0;
	do {
		rcu_read_lock();
		view->section++;
		if (head->method == EH_BY_FRAME_POINTER)
			more = follow_records(abi, reader, view, head, frame, run);
		else if (unlikely(head->method == EH_BY_ANALYSIS || frame->by_record))
			more = follow_guesses(abi, reader, view, head, frame, run);
		else if (unlikely(abi->word_size == 4))
			more = loop(abi, reader, view, head, frame, run, 4, false);
		else
			more = loop(abi, reader, view, head, frame, run, 8, false);
		rcu_read_unlock();
	} while (more && !eh_spend(reader, 0, 0));
}

void eh_step_fast_finish(const struct eh_abi *abi, const struct eh_row_head *head,
			 struct eh_frame *frame, struct eh_fast *run)
{
	eh_regs_note_slots(&frame->regs, head, run->cfa, abi->word_size);
	if (head->frame_only)
		eh_regs_keep_frame(abi, &frame->regs);
	arrive(abi, frame, run->cfa, run->missed);
	*run->ips++ = run->missed;
}
