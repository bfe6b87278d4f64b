// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping by the tables, and what any step must pass before its result is
 * reported. A short stack is better than a false one.
 */
#include <linux/limits.h>
#include <linux/string.h>

#include "../sources/stub.h"
#include "unchecked.h"
#include "uprobes.h"
#include "walk.h"

int eh_read_user(struct eh_walk *walk, u64 addr, unsigned int size, u64 *val)
{
	return -(int)eh_read_slow(&walk->reader, &walk->reader.stack, addr, val, size);
}

/* An interrupted address is a fact, so it is reported whatever it is. */
static void find_interrupted_row(struct eh_walk *walk)
{
	enum eh_reason reason = eh_lookup_row(&walk->lookup, walk->frame.ip, true, &walk->row,
					      &walk->frame);

	if (reason)
		eh_row_none(&walk->row, reason);
	/* As a rule it is a call that gets a task to an address that is not code. */
	if (reason == EH_NOT_CODE)
		eh_entry_row(walk->abi, 0, &walk->row);
}

static void open_stack(struct eh_walk *walk, u64 sp)
{
	struct eh_mapping map __uninitialized;

	if (eh_cache_find_stack(&walk->lookup.view, &walk->reader, sp))
		return;
	if (!eh_find_mapping(&walk->reader, sp, EH_AT, &map)) {
		eh_region_enter(&walk->reader, &walk->reader.stack, &map);
		eh_cache_add_stack(&walk->lookup.view, &walk->lookup.source, &map);
	}
}

/* Is the frame less than @reach into the code at an entry point, on a stack that is still new? */
static bool is_at_entry_point(struct eh_walk *walk, unsigned int reach)
{
	const struct eh_image *image = &walk->lookup.source.object.image;
	u64 ip = walk->frame.ip, sp = eh_frame_sp(walk->abi, &walk->frame);

	return eh_mapping_initial_sp(walk->reader.mm) - sp <= EH_MAX_ENTRY_STACK &&
	       !eh_lookup_object(&walk->lookup, ip) && image->entry != U32_MAX &&
	       ip - image->text.start - image->entry < reach;
}

void eh_walk_start(struct eh_walk *walk, u64 ip)
{
	const struct eh_abi *abi = walk->abi;
	struct eh_frame *frame = &walk->frame;

	frame->ip = ip;
	frame->exact = true;
	frame->guessed = false;
	frame->by_record = false;
	frame->likely_sp = 0;
	walk->may_be_root = false;
	walk->returns_to_zero = false;
	walk->unconfirmed = 0;
	walk->is_analysing = false;
	walk->stopped = false;
	walk->unreported = false;
	memset(walk->steps, 0, sizeof(walk->steps));
	eh_leave_uprobes(walk);
	walk->history.low = eh_frame_sp(abi, frame);
	walk->history.count = 0;

	open_stack(walk, eh_frame_sp(abi, frame));
	find_interrupted_row(walk);
	/* This depends on the registers, so it cannot be a part of a row. */
	if (abi->is_new_thread && abi->is_new_thread(walk, &frame->regs, frame->ip))
		walk->row.head.kind = EH_ROW_OUTERMOST;
	/* glibc's first row for arm64 takes what the loader left in x30 for a caller. */
	if (walk->row.head.kind == EH_ROW_CALL && is_at_entry_point(walk, 1))
		walk->row.head.kind = EH_ROW_OUTERMOST;
}

void eh_walk_finish(struct eh_walk *walk)
{
	eh_lookup_close(&walk->lookup);
	eh_reader_close(&walk->reader);
}

static enum eh_reason follows_call(struct eh_walk *walk)
{
	struct eh_source *source = &walk->lookup.source;

	return eh_stub_follows_call(source, &source->object.image.text, walk->frame.ip);
}

/*
 * A JIT may make its code writable, and so not executable, while it calls its
 * compiler. An address in such code looks like any pointer to data, so it is
 * reported only if the walk gets from there to code that is executable.
 */
static enum eh_reason check_writable_code(struct eh_walk *walk)
{
	if (!(walk->lookup.source.object.image.text.flags & EH_MAP_MEMORY) ||
	    eh_region_holds(&walk->reader.stack, walk->frame.ip) || follows_call(walk))
		return EH_NOT_CODE;

	eh_row_none(&walk->row, EH_NOT_CODE);
	walk->unconfirmed++;
	return EH_OK;
}

/* A runtime starts a chain with a record of its own making, whose frame pointer is zero. */
static bool is_root_record(struct eh_walk *walk, const struct eh_frame *callee)
{
	u64 fp = 0;

	return (callee->guessed || walk->lookup.source.object.image.text.flags & EH_MAP_MEMORY) &&
	       walk->frame.by_record &&
	       !eh_reg_get(walk->abi, &walk->reader, &walk->frame.regs, walk->abi->fp, &fp) && !fp;
}

bool eh_walk_follows_no_call(struct eh_walk *walk)
{
	return !walk->row.head.follows_call && !eh_lookup_object(&walk->lookup, walk->frame.ip) &&
	       follows_call(walk) == EH_NOT_CODE;
}

/* A return address that was guessed is code, but so is any pointer to a function. */
static enum eh_reason check_guess(struct eh_walk *walk, const struct eh_frame *callee)
{
	const struct eh_region *stack = &walk->reader.stack;
	u64 sp = eh_frame_sp(walk->abi, callee);
	u8 kind = walk->row.head.kind;

	/* No call leads to the first three. */
	if (kind == EH_ROW_SIGNAL || kind == EH_ROW_OUTERMOST || kind == EH_ROW_BASE ||
	    !eh_walk_follows_no_call(walk)) {
		walk->unconfirmed = 0;
		return EH_OK;
	}

	/*
	 * Runtimes push return addresses of their own: Java's interpreter does, and
	 * Go when it preempts. They are known by having no tables, and a chain of
	 * frame records that goes on from there to more code.
	 */
	if (kind != EH_ROW_NONE || walk->is_analysing || !eh_region_holds(stack, sp) ||
	    eh_frame_sp(walk->abi, &walk->frame) < sp || eh_region_holds(stack, walk->frame.ip))
		return EH_BAD_FRAME_POINTER;
	walk->unconfirmed = !is_root_record(walk, callee);
	return EH_OK;
}

static enum eh_reason check_return_address(struct eh_walk *walk, const struct eh_frame *callee,
					   bool guess)
{
	enum eh_reason reason;

	/*
	 * Some stacks end with a return address of zero. But zeros are common, so
	 * one means nothing after a guess, and a wrong table can lead to one too.
	 */
	if (!walk->frame.ip) {
		walk->returns_to_zero |= !walk->frame.guessed;
		return guess ? EH_BAD_FRAME_POINTER : EH_NOT_CODE;
	}

	walk->lookup.source.after_guess = guess;
	reason = eh_lookup_row(&walk->lookup, walk->frame.ip, false, &walk->row, &walk->frame);
	walk->lookup.source.after_guess = false;
	if (reason == EH_NOT_CODE)
		return check_writable_code(walk);
	if (!reason && guess)
		return check_guess(walk, callee);
	return reason;
}

enum eh_reason eh_walk_arrive(struct eh_walk *walk, const struct eh_frame *callee,
			      enum eh_reason stepped, bool guess)
{
	const u64 from_sp = eh_frame_sp(walk->abi, callee);
	struct eh_frame *frame = &walk->frame;
	enum eh_reason reason = stepped ?: eh_leave_uprobes(walk);
	bool is_sound;

	frame->guessed |= guess;
	if (!reason && !eh_history_allows(&walk->history, from_sp, callee->ip,
					  eh_frame_sp(walk->abi, frame), frame->ip))
		reason = EH_NO_PROGRESS;
	is_sound = !reason && !guess && !frame->exact;
	if (is_sound)
		walk->reader.blind = false;

	reason = eh_spend(&walk->reader, EH_COST_STEP, 0) ?: reason;
	if (!reason && frame->exact)
		find_interrupted_row(walk);
	if (!reason && !frame->exact)
		reason = check_return_address(walk, callee, guess);
	/* The callee's frame pointer would skip this caller, so go on from the caller's. */
	if (reason && is_sound && eh_walk_stop_at_caller(walk)) {
		eh_row_none(&walk->row, reason);
		eh_history_add(&walk->history, from_sp, callee->ip, eh_frame_sp(walk->abi, frame));
		return reason;
	}
	if (reason) {
		*frame = *callee;
		eh_row_undecided(&walk->row, reason);
		return reason;
	}

	eh_history_add(&walk->history, from_sp, callee->ip, eh_frame_sp(walk->abi, frame));
	walk->may_be_root = false;
	walk->returns_to_zero = false;
	return EH_OK;
}

static bool is_new_thread(struct eh_walk *walk)
{
	u64 result;

	return !eh_reg_get(walk->abi, &walk->reader, &walk->frame.regs, walk->abi->stubs->result,
			   &result) && !result;
}

static void restore_signal_extra(struct eh_walk *walk, const struct eh_frame *callee)
{
	u64 context = callee->regs.val[walk->abi->sp] + walk->row.head.cfa_offset, val;

	if (walk->abi->signal_extra(walk, context, &val))
		eh_regs_forget(&walk->frame.regs, BIT_ULL(EH_REG_EXTRA));
	else
		eh_reg_set(&walk->frame.regs, EH_REG_EXTRA, val);
}

enum eh_reason eh_walk_step(struct eh_walk *walk, struct eh_frame *callee)
{
	enum eh_reason reason = eh_step(walk->abi, &walk->reader, &walk->row, callee, &walk->frame);

	if (!reason && walk->frame.exact && walk->abi->signal_extra)
		restore_signal_extra(walk, callee);
	return reason;
}

noinline enum eh_reason eh_walk_by_row(struct eh_walk *walk, bool guess)
{
	const enum eh_row_kind kind = walk->row.head.kind;
	struct eh_frame callee = walk->frame;
	enum eh_reason reason;

	if (unlikely(!(callee.regs.known & BIT_ULL(walk->abi->sp))))
		return eh_walk_without_sp(walk, &callee);

	reason = eh_walk_step(walk, &callee);
	if (!reason && (kind == EH_ROW_LIKELY || kind == EH_ROW_DOUBTFUL))
		reason = eh_check_unsure_row(walk, &callee);
	reason = eh_walk_arrive(walk, &callee, reason, guess);
	/* A guess that comes to nothing does not show that anything is wrong with a table. */
	return guess && reason && !eh_may_pass(reason) ? EH_NO_TABLE : reason;
}

enum eh_reason eh_walk_tables(struct eh_walk *walk)
{
	const struct eh_row_head *head = &walk->row.head;

	if (head->method != EH_BY_EH_FRAME) {
		walk->may_be_root = is_at_entry_point(walk, EH_MAX_ENTRY_CODE);
		return EH_NO_TABLE;
	}
	if (head->kind == EH_ROW_OUTERMOST)
		return EH_OUTERMOST;
	if (head->kind == EH_ROW_CLONE && is_new_thread(walk))
		return EH_OUTERMOST;
	if (head->kind == EH_ROW_BASE) {
		walk->may_be_root = true;
		return EH_NO_TABLE;
	}
	if (head->kind == EH_ROW_NONE) {
		/* The x86 loaders have no table for the code at their entry point. */
		walk->may_be_root = head->reason == EH_NO_TABLE &&
				    is_at_entry_point(walk, EH_MAX_ENTRY_CODE);
		return head->reason;
	}
	return eh_walk_by_row(walk, head->kind == EH_ROW_GUESS || head->kind == EH_ROW_CLONE);
}

enum eh_reason eh_walk_from_entry(struct eh_walk *walk)
{
	if (walk->stopped)
		return EH_NO_TABLE;
	eh_entry_row(walk->abi, 0, &walk->row);
	return eh_walk_by_row(walk, true);
}
