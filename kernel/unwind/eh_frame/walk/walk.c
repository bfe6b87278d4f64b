// SPDX-License-Identifier: GPL-2.0
/*
 * The loop. Every kind of walk runs it, and so do the host's tests and the fuzzer.
 */
#include <linux/string.h>

#include "../sources/stub.h"
#include "uprobes.h"
#include "walk.h"

int eh_read_user(struct eh_walk *walk, u64 addr, unsigned int size, u64 *val)
{
	return -(int)eh_read_slow(&walk->reader, &walk->reader.stack, addr, val, size);
}

void eh_walk_find_interrupted_row(struct eh_walk *walk)
{
	enum eh_reason reason = eh_lookup_row(&walk->lookup, walk->frame.ip, true, &walk->row);

	if (reason)
		eh_row_none(&walk->row, EH_BY_EH_FRAME, reason);
	/* As a rule it is a call that gets a task to an address that is not code. */
	if (reason == EH_NOT_CODE)
		eh_entry_row(walk->abi, 0, &walk->row);
}

bool eh_walk_is_at_entry(struct eh_walk *walk, unsigned int reach)
{
	struct eh_lookup *lookup = &walk->lookup;
	const u64 sp = eh_frame_sp(walk->abi, &walk->frame);

	if (likely(eh_mapping_initial_sp(walk->reader.mm) - sp > EH_MAX_ENTRY_STACK) ||
	    eh_lookup_mapping(lookup, walk->frame.ip))
		return false;
	if (!lookup->slot->is_linked)
		eh_lookup_headers(lookup);
	return lookup->slot->object.image.entry &&
	       walk->frame.ip - lookup->slot->object.image.entry < reach;
}

/*
 * Until a program clears it, the link register holds what the loader left there. glibc's first
 * row for arm64 takes that for a caller, and so does a reading of the code that lacks its table.
 */
static bool is_new_program(struct eh_walk *walk)
{
	const struct eh_regs *regs = &walk->frame.regs;
	const unsigned int lr = walk->abi->lr;
	const struct eh_slot *slot;

	if (lr == EH_REG_NONE || walk->row.head.kind == EH_ROW_CALL)
		return eh_walk_is_at_entry(walk, 1);
	if (!eh_walk_is_at_entry(walk, EH_MAX_ENTRY_CODE))
		return false;
	slot = walk->lookup.slot;
	return (regs->val[lr] & regs->code_mask) - slot->start >= slot->size;
}

static void start(struct eh_walk *walk, u64 ip)
{
	const struct eh_abi *abi = walk->abi;
	struct eh_lookup *lookup = &walk->lookup;
	struct eh_frame *frame = &walk->frame;

	frame->ip = ip;
	frame->exact = true;
	frame->guessed = false;
	frame->by_record = false;
	frame->likely_sp = 0;
	memset((u8 *)walk + offsetof(struct eh_walk, end), 0,
	       offsetof(struct eh_walk, history) - offsetof(struct eh_walk, end));
	eh_lookup_open(lookup, abi, &walk->reader, walk->methods);
	eh_view_open(&lookup->view, &lookup->source, walk->use_cache);
	if (eh_has_uprobes() || unlikely(walk->reader.remote))
		eh_leave_uprobes(walk);
	walk->history.low = eh_frame_sp(abi, frame);
	walk->history.count = 0;

	if (!eh_is_transient(eh_lookup_mapping(lookup, eh_frame_sp(abi, frame))))
		eh_region_enter(&walk->reader, &walk->reader.stack,
				&lookup->slot->object.image.text);
	eh_walk_find_interrupted_row(walk);
	/* This depends on the registers, so it cannot be a part of a row. */
	if ((abi->is_new_thread && abi->is_new_thread(walk, &frame->regs, frame->ip)) ||
	    is_new_program(walk))
		eh_row_init(&walk->row, EH_ROW_OUTERMOST, EH_REG_NONE, EH_REG_NONE, 0);
}

/* The earlier methods have had no row, or have @failed. Ask @method, unless that was done. */
static void find_later_row(struct eh_walk *walk, enum eh_method method, bool failed)
{
	const struct eh_row_head *head = &walk->row.head;
	enum eh_reason reason;

	/* A function's frame can vary, and a record was shown to suffice only for one size. */
	if (head->method >= method &&
	    !(method == EH_BY_ANALYSIS && head->method == EH_BY_FRAME_POINTER && head->frame_size &&
	      head->frame_size != eh_record_size(walk)))
		return;

	reason = eh_spend(&walk->reader, EH_COST_METHOD, 0) ?:
		 eh_lookup_mapping(&walk->lookup, walk->frame.ip);
	if (reason)
		eh_row_none(&walk->row, method, eh_is_transient(reason) ? reason : EH_NO_TABLE);
	else if (IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) && method == EH_BY_ANALYSIS && !failed)
		eh_walk_find_untabled_row(walk);
	else
		eh_lookup_later_row(&walk->lookup, walk->frame.ip, walk->frame.exact, method,
				    &walk->row);
}

/* perf's tool adds the caller of a leaf itself, but only where the code is in a file. */
static void note_leaf(struct eh_walk *walk)
{
	const struct eh_row *row = &walk->row;
	const unsigned int lr = walk->abi->lr;

	walk->leaf_caller = 0;
	walk->leaf_has_table = row->head.kind == EH_ROW_CALL;
	if (row->head.kind != EH_ROW_FAST && !((row->mask | row->head.slots_mask) & BIT_ULL(lr)) &&
	    !eh_lookup_mapping(&walk->lookup, walk->frame.ip) &&
	    walk->lookup.slot->object.image.text.file)
		walk->leaf_caller = walk->frame.regs.val[lr];
}

enum eh_reason eh_walk_step(struct eh_walk *walk, struct eh_frame *callee)
{
	const struct eh_abi *abi = walk->abi;
	enum eh_reason reason = eh_step(abi, &walk->reader, &walk->row, callee, &walk->frame);
	u64 val;

	if (reason || !walk->frame.exact || !abi->signal_extra)
		return reason;
	if (abi->signal_extra(walk, callee->regs.val[abi->sp] + walk->row.head.cfa_offset, &val))
		eh_regs_forget(&walk->frame.regs, BIT_ULL(EH_REG_EXTRA));
	else
		eh_reg_set(&walk->frame.regs, EH_REG_EXTRA, val);
	return EH_OK;
}

/* Move to the caller, by @walk->row or else @by_record. If that fails, the frame is unchanged. */
static noinline enum eh_reason move(struct eh_walk *walk, enum eh_method method, bool by_record)
{
	const bool has_sp = walk->frame.regs.known & BIT_ULL(walk->abi->sp);
	const bool guess = by_record || !has_sp || eh_row_is_guess(&walk->row.head);
	struct eh_frame callee = walk->frame;
	enum eh_reason reason;

	walk->reader.blind = false;
	if (by_record)
		reason = eh_walk_step_by_record(walk, &callee);
	else if (has_sp)
		reason = eh_walk_step(walk, &callee);
	else
		reason = eh_walk_step_without_sp(walk, &callee);
	reason = reason ?: eh_believe(walk, &callee, method, guess);
	if (!reason) {
		walk->may_be_root = false;
		walk->returns_to_zero = false;
		return EH_OK;
	}

	eh_row_none(&walk->row, method, reason);
	if (!walk->stopped)
		walk->frame = callee;
	if (by_record)
		return reason == EH_NO_PROGRESS ? EH_BAD_FRAME_POINTER : reason;
	if (!has_sp)
		return reason == EH_BAD_FRAME_POINTER ? EH_UNKNOWN_REGISTER : reason;
	/* A guess that comes to nothing does not show that anything is wrong with a table. */
	return guess && !eh_is_transient(reason) ? EH_NO_TABLE : reason;
}

static enum eh_reason try_row(struct eh_walk *walk, enum eh_method method)
{
	const struct eh_row_head *head = &walk->row.head;
	u64 result;

	switch (head->kind) {
	case EH_ROW_NONE:
		return head->reason;
	case EH_ROW_OUTERMOST:
		return EH_OUTERMOST;
	case EH_ROW_BASE:
		/* Only a frame record can show that there is a caller after all. */
		walk->may_be_root = true;
		eh_row_none(&walk->row, EH_BY_FRAME_POINTER, EH_NO_TABLE);
		return EH_NO_TABLE;
	case EH_ROW_CLONE:
		/* clone() returns zero to the new thread. */
		if (!eh_reg_get(walk->abi, &walk->reader, &walk->frame.regs,
				walk->abi->stubs->result, &result) && !result)
			return EH_OUTERMOST;
	}
	return move(walk, method, false);
}

static enum eh_reason try_frame_pointer(struct eh_walk *walk, bool is_first)
{
	const bool by_record = !is_first || !walk->at_function_start;
	enum eh_reason reason;

	if (!by_record)
		eh_entry_row(walk->abi, 0, &walk->row);
	else if (eh_may_analyse(&walk->lookup.source) && eh_walk_find_link(walk) &&
		 !move(walk, EH_BY_ANALYSIS, false))
		return EH_OK;
	reason = move(walk, EH_BY_FRAME_POINTER, by_record);
	if (!reason || !by_record)
		return reason;

	walk->stopped = walk->reader.blind;
	/* The x86 loaders have no table for the code at their entry point. */
	if (walk->may_be_root || walk->returns_to_zero ||
	    (walk->end == EH_NO_TABLE && eh_walk_is_at_entry(walk, EH_MAX_ENTRY_CODE))) {
		walk->stopped = false;
		return EH_OUTERMOST;
	}
	if (walk->stopped)
		return reason;
	/* The frame's own address was taken for writable code, and nothing has borne that out. */
	if (walk->unconfirmed && eh_lookup_mapping(&walk->lookup, walk->frame.ip) == EH_NOT_CODE)
		return EH_NOT_CODE;
	if (eh_may_analyse(&walk->lookup.source) && eh_walk_find_host(walk))
		return move(walk, EH_BY_ANALYSIS, false) ? reason : EH_OK;
	return reason;
}

unsigned int eh_walk(struct eh_walk *walk, u64 ip, unsigned long *ips, unsigned int room)
{
	const struct eh_row_head *head = &walk->row.head;
	unsigned int count = 0;

	start(walk, ip);
	do {
		enum eh_method method;
		bool failed = false;
		u64 sp;

		ips[count++] = walk->frame.ip;
		/* Cached rows need no choice of method, and take nearly all steps. */
		if (IS_ENABLED(CONFIG_UNWIND_USER_CACHE) && walk->use_fast_loop)
			count += eh_walk_fast(walk, ips + count, room - count);
		walk->end = count < room ? EH_NO_TABLE : EH_FULL;
		if (count == room)
			break;
		if (likely(head->kind == EH_ROW_OUTERMOST && !walk->report)) {
			walk->end = EH_OUTERMOST;
			break;
		}

		ip = walk->frame.ip;
		sp = walk->frame.regs.val[walk->abi->sp];
		for (method = 0; method < EH_NR_METHODS && !walk->stopped; method++) {
			enum eh_reason result = EH_NO_TABLE;

			if (!(walk->methods & BIT(method)))
				continue;
			if (method != EH_BY_FRAME_POINTER)
				find_later_row(walk, method, failed);
			if (count == 1 && walk->abi->lr != EH_REG_NONE && !failed)
				note_leaf(walk);

			if (method == EH_BY_FRAME_POINTER) {
				result = try_frame_pointer(walk, count == 1);
			} else if (head->method == method) {
				failed |= head->kind != EH_ROW_NONE || head->reason != EH_NO_TABLE;
				result = try_row(walk, method);
			}
			/* Code that could not be read tells the user nothing about what to mend. */
			if (method == EH_BY_ANALYSIS && result && result != EH_OVER_BUDGET &&
			    result != EH_KILLED)
				result = EH_NO_TABLE;
			if (unlikely(walk->report))
				walk->report(walk, method, ip, sp, result);

			/* The first method that had something to go by best tells what is wrong. */
			if (walk->end == EH_NO_TABLE || !result || result == EH_OUTERMOST)
				walk->end = result;
			walk->steps[method] += !result;
			if (!result || result == EH_OUTERMOST)
				break;
		}
	} while (!walk->end);

	/* A stack that frame pointers alone would give must not be lost for want of checks. */
	if (unlikely(walk->stopped))
		count += eh_walk_unchecked(walk, ips + count, room - count);
	else if (eh_may_analyse(&walk->lookup.source) && eh_has_backlog(&walk->lookup.view))
		eh_walk_read_backlog(walk);
	eh_lookup_close(&walk->lookup);
	eh_reader_close(&walk->reader);
	return count - walk->unconfirmed;
}
