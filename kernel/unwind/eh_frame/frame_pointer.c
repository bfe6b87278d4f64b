// SPDX-License-Identifier: GPL-2.0
/*
 * Stepping through code that has no table, by its frame record: the caller's
 * frame pointer, then the return address.
 *
 * Such code need not keep a frame pointer at all, and then the register holds
 * anything. So this reads through the checked reader, and doubts what it finds.
 */
#include <linux/minmax.h>

#include "lookup.h"
#include "regs.h"
#include "step.h"
#include "stub.h"

/* Would a genuine return address here have to come after a call instruction? */
static bool needs_call(const struct eh_walk *walk, bool same_stack)
{
	switch (walk->packed.kind) {
	case EH_PACKED_OUTERMOST:
		return false;
	case EH_PACKED_GENERAL:
		return !walk->row.signal;
	case EH_PACKED_NO_TABLE:
	case EH_PACKED_FAILED:
		/* Runtimes such as Go's plant return addresses in their own code. */
		return !same_stack;
	default:
		return true;
	}
}

/*
 * On one stack the records rise, but Go has many stacks in one mapping and
 * links their records. Believe a fall only in the middle of a chain of
 * records, and only to new ground, so that a loop is never followed.
 */
static bool may_switch_stack(const struct eh_walk *walk, u64 end)
{
	return walk->record_end == walk->regs.val[walk->abi->sp] && end <= walk->lowest_sp;
}

/*
 * No record can overlap its caller's. Where C calls Go, one is made under
 * another, with the saved frame pointer in the place of a return address.
 */
static u64 skip_half_record(struct eh_walk *walk, u64 fp)
{
	u64 next;

	return !eh_read_word(walk, fp, &next) && next == fp + walk->abi->word_size ? next : fp;
}

int eh_step_frame_pointer(struct eh_walk *walk)
{
	const struct eh_abi *abi = walk->abi;
	struct eh_regs *regs = &walk->regs;
	bool has_lr = abi->lr != EH_REG_NONE, has_sp = regs->known & BIT_ULL(abi->sp);
	u64 sp = untagged_addr(regs->val[abi->sp]), fp, end, ra;
	bool same_stack;
	int err;

	err = eh_reg_get(walk, abi->fp, &fp);
	if (err || !fp)
		return err && err != -ENXIO ? err : -ENOENT;
	if (fp & (abi->word_size - 1))
		return -ERANGE;

	fp = skip_half_record(walk, fp);
	err = eh_read_word(walk, fp + abi->word_size, &ra);
	if (err)
		return err == -EFAULT ? -ERANGE : err;

	/* Go's records can start under sp, and lie wholly under it in its leaf helpers. */
	same_stack = !sp || eh_in_window(&walk->stack, sp);
	end = untagged_addr(fp) + 2 * abi->word_size;
	if (end + (has_lr && has_sp ? 2 * abi->word_size : 0) <= sp) {
		if (!has_sp || (same_stack && !may_switch_stack(walk, end)))
			return -ERANGE;
		same_stack = false;
		walk->lowest_sp = min(walk->lowest_sp, untagged_addr(fp));
	}
	walk->record_end = end;

	/* With a link register the frame's size is not known, only a bound. */
	regs->known = (regs->known & BIT_ULL(EH_REG_EXTRA)) | (has_lr ? 0 : BIT_ULL(abi->sp));
	regs->saved = (regs->saved & BIT_ULL(EH_REG_EXTRA)) | BIT_ULL(abi->fp);
	regs->val[abi->sp] = end;
	regs->val[abi->fp] = fp;

	err = eh_lookup(walk, ra & regs->code_mask, false);
	if (err || !needs_call(walk, same_stack))
		return err;
	return eh_object_find(walk, walk->ip) ?: eh_check_call(walk);
}
