// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing a row for code that no table covers: the frame's own record, or else the code's.
 *
 * The way to a return can be thousands of instructions long. A record skips a caller only if
 * that caller's return address lies under it, which a few words of the stack can rule out. Each
 * object or region also has a score. Where records have kept proving right, callers' code is
 * left unread, and where reading has kept failing it is seldom tried.
 */
#include "../sources/callee.h"
#include "../sources/stub.h"
#include "walk.h"

/* Is there a record at @fp, whose return address follows a call? */
static bool is_record(struct eh_walk *walk, struct eh_scan *scan, u64 fp)
{
	return !eh_scan_word(walk, scan, fp + walk->abi->word_size) &&
	       !eh_check_call(&walk->lookup.source, scan->map, scan->word);
}

/* How far above the stack pointer the frame's own record ends, or 0 if the stack shows none. */
static unsigned int own_record(struct eh_walk *walk)
{
	const struct eh_abi *abi = walk->abi;
	const u64 sp = eh_frame_sp(abi, &walk->frame), fp = eh_walk_fp(walk), word = abi->word_size;
	struct eh_scan scan = {};
	u64 next;

	/* A return address that is in a link register is not to be seen on the stack. */
	if (abi->lr != EH_REG_NONE || fp - sp > EH_MAX_SCANNED_WORDS * word ||
	    (fp - sp) & (word - 1) || eh_read_word(abi, &walk->reader, fp, &next) ||
	    next < fp + abi->record_end)
		return 0;

	for (u64 addr = sp; addr != fp; addr += word) {
		if (eh_scan_word(walk, &scan, addr) != EH_NOT_CODE)
			return 0;
	}
	/* Other code can point the register at what an old call has left, but hardly at a chain. */
	return is_record(walk, &scan, fp) && is_record(walk, &scan, next) ?
	       fp + abi->record_end - sp : 0;
}

/* Does @walk->row take the same step as the record at the frame pointer? */
static bool agrees_with_record(struct eh_walk *walk)
{
	const struct eh_abi *abi = walk->abi;
	struct eh_frame caller = walk->frame;
	const u64 record = eh_record_start(abi, eh_walk_fp(walk));
	u64 next = 0, linked, ra;

	eh_debit(&walk->reader, EH_COST_STEP);
	if (!eh_region_holds(&walk->reader.stack, record) ||
	    eh_read_word(abi, &walk->reader, record, &linked) ||
	    eh_read_word(abi, &walk->reader, record + abi->word_size, &ra))
		return false;
	/* An interrupted frame's record can be its caller's, and the row then leaves fp alone. */
	return !eh_step(abi, &walk->reader, &walk->row, &walk->frame, &caller) &&
	       caller.ip == (ra & caller.regs.code_mask) &&
	       !eh_reg_get(abi, &walk->reader, &caller.regs, abi->fp, &next) && next == linked;
}

static u64 bit_of(u64 ip)
{
	return BIT_ULL(hash_64(ip, 6));
}

/* A step by a record that floats loses the stack pointer, which the caller's row may need. */
static bool may_trust(const struct eh_abi *abi)
{
	return abi->decoder && !abi->decoder->calls_first && !abi->record_floats;
}

/* The few functions that a linker adds can have records where the program's own have none. */
static void score_record(const struct eh_walk *walk, struct eh_score *score, bool is_own)
{
	int most = EH_RECORDS_MOST;

	if (!is_own)
		score->proven = 0;
	else if (!walk->frame.exact)
		score->proven |= bit_of(walk->frame.ip);
	if (hweight64(score->proven) < EH_RECORDS_CALLERS || !may_trust(walk->abi))
		most = EH_RECORDS_TRUSTED;
	score->records = clamp(score->records + (is_own ? EH_RECORDS_PROOF : -EH_RECORDS_DISPROOF),
			       -EH_RECORDS_DISPROOF, most);
}

/*
 * A function that is only too long for this walk may do for the worker, or a later walk, unless
 * the code here is known to do without returns. One caller that fails at each walk says little
 * about the rest, and a program's entry, which never returns, says nothing.
 */
static void score_reading(struct eh_walk *walk, struct eh_score *score, int cost)
{
	const u64 caller = walk->frame.exact ? 0 : bit_of(walk->frame.ip);
	const bool is_in_vain = walk->lookup.source.jumps_away || score->reading < 0;

	if (walk->row.head.kind < EH_ROW_DOUBTFUL) {
		score->reading = min(score->reading + 1, EH_READING_MOST);
		score->failed = 0;
	} else if (is_in_vain && !(score->failed & caller) &&
		   (!score->reading || cost > EH_READING_COSTLY) &&
		   !eh_walk_is_at_entry(walk, EH_MAX_ENTRY_CODE)) {
		score->reading--;
		score->failed |= caller;
	}
}

/*
 * A runtime can keep its interpreter, which only jumps, next to stubs that return. So in generated
 * code each caller has one chance, unless callers there are known to run in another's frame.
 */
static bool is_hopeless(const struct eh_frame *frame, struct eh_score *score, bool is_generated)
{
	if (score->reading >= EH_READING_HOPELESS ||
	    (is_generated && !frame->exact && !score->host && !(score->failed & bit_of(frame->ip))))
		return false;
	if (--score->reading > EH_READING_HOPELESS - EH_READING_RETRY)
		return true;
	score->reading = EH_READING_HOPELESS;
	score->failed &= ~bit_of(frame->ip);
	return false;
}

/* Read the code, unless that has kept failing here. Returns what that has cost. */
static int read_code(struct eh_walk *walk, struct eh_score *score, bool has_chain)
{
	struct eh_source *source = &walk->lookup.source;
	const bool is_generated = source->object->image.text.flags & EH_MAP_VOLATILE;
	const int budget = walk->reader.budget;
	bool record_will_do;

	if (is_hopeless(&walk->frame, score, is_generated)) {
		eh_row_none(&walk->row, EH_BY_ANALYSIS, EH_NO_TABLE);
		return 0;
	}

	has_chain &= is_generated && score->records >= 0;
	record_will_do = has_chain && (walk->frame.exact || eh_trusts_records(score));
	source->has_chain = has_chain;
	source->has_backlog = eh_has_backlog(&walk->lookup.view);
	source->jumps_away = false;
	if (source->trusts_records || !source->has_backlog || !eh_walk_resume_frame(walk))
		eh_lookup_code_row(&walk->lookup, walk->frame.ip, walk->frame.exact, &walk->row);
	source->has_chain = false;
	source->has_backlog = false;
	/* A walk that keeps no scores keeps no backlog either. */
	if (is_generated && !record_will_do && !source->jumps_away && score->process &&
	    score->reading >= 0)
		eh_walk_leave_backlog(walk);

	score_reading(walk, score, budget - walk->reader.budget);
	return budget - walk->reader.budget;
}

/* Compare the row that was read for a return address with the record at the frame pointer. */
static void compare_with_record(struct eh_walk *walk, struct eh_score *score, bool is_generated)
{
	const bool is_sure = walk->row.head.kind < EH_ROW_DOUBTFUL;
	/* Only a packed row of generated code is kept, so each walk would read this one again. */
	const bool is_lost = is_generated && walk->row.head.kind <= EH_ROW_DOUBTFUL &&
			     walk->row.mask && !walk->abi->record_floats;
	const bool agrees = (is_sure || is_lost) && agrees_with_record(walk);

	if (is_sure)
		score_record(walk, score, agrees);
	if (is_lost && agrees)
		eh_lookup_record_row(&walk->lookup, walk->frame.ip, false, eh_record_size(walk),
				     &walk->row);
}

void eh_walk_find_untabled_row(struct eh_walk *walk)
{
	struct eh_lookup *lookup = &walk->lookup;
	struct eh_source *source = &lookup->source;
	struct eh_frame *frame = &walk->frame;
	struct eh_score blank = {}, *score = eh_lookup_score(lookup, frame->ip, true) ?: &blank;
	const bool has_chain = eh_walk_has_chain(walk);
	const bool is_generated = source->object->image.text.flags & EH_MAP_VOLATILE;
	unsigned int size;
	int cost;

	/* One region can hold the work of several compilers, so its callers always need proof. */
	if (has_chain && eh_trusts_records(score) && (frame->exact || !is_generated)) {
		if (eh_is_unread(&walk->row.head))
			return;
		score->records -= !frame->exact;
		source->trusts_records = true;
		read_code(walk, score, true);
		source->trusts_records = false;
		return;
	}

	if (!eh_lookup_read_row(lookup, frame->ip, frame->exact, &walk->row)) {
		size = has_chain && !eh_is_unread(&walk->row.head) ? own_record(walk) : 0;
		if (size) {
			score_record(walk, score, true);
			eh_lookup_record_row(lookup, frame->ip, frame->exact, size, &walk->row);
			return;
		}
		cost = read_code(walk, score, has_chain);
		/*
		 * Code that is too long for this walk would cost each later one as much. But a
		 * walk that had little budget left has not shown that the code is long.
		 */
		if (has_chain && eh_trusts_records(score) && walk->row.head.kind == EH_ROW_NONE &&
		    (walk->row.head.reason != EH_OVER_BUDGET || cost > EH_READING_COSTLY))
			eh_lookup_record_row(lookup, frame->ip, frame->exact, eh_record_size(walk),
					     &walk->row);
	}
	if (!frame->exact && frame->regs.known & BIT_ULL(walk->abi->sp))
		compare_with_record(walk, score, is_generated);
}

/* A record would skip that caller, which the kernel's own walk gives on some ABIs. */
bool eh_walk_find_link(struct eh_walk *walk)
{
	const struct eh_abi *abi = walk->abi;
	u64 slot, saved, ra;

	if (!abi->reports_lr || !abi->decoder || !walk->frame.exact ||
	    eh_reg_get(abi, &walk->reader, &walk->frame.regs, abi->lr, &ra))
		return false;
	slot = eh_record_start(abi, eh_walk_fp(walk)) + abi->word_size;
	if (eh_region_holds(&walk->reader.stack, slot) &&
	    !eh_read_word(abi, &walk->reader, slot, &saved) && saved == ra)
		return false;
	if (eh_lookup_mapping(&walk->lookup, ra) ||
	    !eh_link_is_live(&walk->lookup.source, ra, walk->frame.ip))
		return false;

	/* The function has made no call, but it may have a frame. */
	eh_entry_row(abi, 0, &walk->row);
	walk->row.head.kind = EH_ROW_LIKELY;
	walk->row.lost = ~(BIT_ULL(abi->lr) | BIT_ULL(abi->fp));
	return true;
}
