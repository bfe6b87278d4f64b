// SPDX-License-Identifier: GPL-2.0
/*
 * Sparing code with frame records its analysis, as the way to a return can be
 * thousands of instructions long. A record skips a caller only if that caller's
 * return address lies under it, and a few words of the stack show whether one does.
 */
#include "../sources/stub.h"
#include "walk.h"

/**
 * struct scan - a look at some words of the stack
 * @source: the walk's sources
 * @word: the last word that was read
 * @map: the mapping that it points into, if that is code
 */
struct scan {
	struct eh_source *source;
	u64 word;
	struct eh_mapping map;
};

/* Does the word at @addr point to code? Returns EH_OK, EH_NOT_CODE, or why there is no telling. */
static enum eh_reason test_word(struct scan *scan, u64 addr)
{
	struct eh_reader *reader = scan->source->reader;
	enum eh_reason reason;

	reason = eh_charge(reader, EH_COST_LOAD) ?:
		 eh_read_word(scan->source->abi, reader, addr, &scan->word);
	if (reason || scan->word < PAGE_SIZE)
		return reason ?: EH_NOT_CODE;
	if (!eh_mapping_holds(&scan->map, scan->word))
		reason = eh_find_mapping(reader, scan->word, EH_AT, &scan->map);
	if (reason || !(scan->map.flags & EH_MAP_EXEC))
		return reason ?: EH_NOT_CODE;
	return EH_OK;
}

/* Is there a record at @fp, whose return address follows a call? */
static bool is_record(struct scan *scan, u64 fp)
{
	return !test_word(scan, fp + scan->source->abi->word_size) &&
	       !eh_check_call(scan->source, &scan->map, scan->word);
}

/* True if @frame's frame pointer leads up the stack to a record, and that to another. */
static bool has_chain(struct eh_source *source, struct eh_frame *frame)
{
	const struct eh_abi *abi = source->abi;
	struct eh_reader *reader = source->reader;
	u64 fp = 0, next;

	return !eh_reg_get(abi, reader, &frame->regs, abi->fp, &fp) &&
	       eh_records_link(&reader->stack, eh_frame_sp(abi, frame) - abi->record_end, fp) &&
	       !eh_read_word(abi, reader, fp, &next) && eh_records_link(&reader->stack, fp, next);
}

/* How far above the stack pointer @frame's own record ends, or 0 if the stack shows none. */
static unsigned int own_record(struct eh_source *source, struct eh_frame *frame)
{
	const struct eh_abi *abi = source->abi;
	const u64 sp = eh_frame_sp(abi, frame), word = abi->word_size;
	struct eh_reader *reader = source->reader;
	struct scan scan = { .source = source };
	u64 fp = 0, next;

	/* A return address that is in a link register is not to be seen on the stack. */
	if (abi->lr != EH_REG_NONE || eh_reg_get(abi, reader, &frame->regs, abi->fp, &fp) ||
	    fp - sp > EH_MAX_SCANNED_WORDS * word || (fp - sp) & (word - 1))
		return 0;
	if (eh_read_word(abi, reader, fp, &next) || next < fp + abi->record_end ||
	    !eh_region_holds(&reader->stack, next))
		return 0;

	for (u64 addr = sp; addr != fp; addr += word) {
		if (test_word(&scan, addr) != EH_NOT_CODE)
			return 0;
	}
	/* Other code can point the register at what an old call has left, but hardly at a chain. */
	return is_record(&scan, fp) && is_record(&scan, next) ? fp + abi->record_end - sp : 0;
}

void eh_walk_find_untabled_row(struct eh_walk *walk)
{
	struct eh_lookup *lookup = &walk->lookup;
	struct eh_source *source = &lookup->source;
	struct eh_frame *frame = &walk->frame;
	s32 size = own_record(source, frame);

	if (!size) {
		source->has_chain = source->object->image.text.flags & EH_MAP_VOLATILE &&
				    has_chain(source, frame);
		size = eh_lookup_code_row(lookup, frame->ip, frame->exact, &walk->row);
		source->has_chain = false;
		/* The code's row stands unless this frame's record takes the same step. */
		if (size < 0 || (size && size != eh_record_size(walk)))
			return;
	}
	eh_lookup_record_row(lookup, frame->ip, frame->exact, size, &walk->row);
}
