// SPDX-License-Identifier: GPL-2.0
/*
 * The last resort: following frame records as the stock kernel does.
 */
#include <linux/limits.h>

#include "unchecked.h"
#include "uprobes.h"

/*
 * The budget may have gone by now, so what this costs comes on top. A step up the same
 * stack is as cheap as in the stock walk, and the number of others is bounded.
 */
unsigned int eh_walk_unchecked(struct eh_walk *walk, unsigned long *ips, unsigned int room)
{
	const struct eh_abi *abi = walk->abi;
	const unsigned int word = abi->word_size;
	const u64 record_end = abi->record_end, code_mask = walk->frame.regs.code_mask;
	const bool probed = eh_has_uprobes();
	u64 sp = eh_frame_sp(abi, &walk->frame), ceiling = 0, fp = 0;
	unsigned int count, switches = EH_MAX_UNCHECKED_SWITCHES;

	walk->reader.stack.start = 0;
	walk->reader.stack.size = U64_MAX;
	walk->reader.stack.span = U64_MAX;
	if (eh_reg_get(abi, &walk->reader, &walk->frame.regs, abi->fp, &fp))
		return 0;

	for (count = 0; count < room && fp && !(fp & (word - 1)); count++) {
		u64 end = untagged_addr(fp + record_end), record[2] __uninitialized, ra;

		if (!eh_load_record(fp + record_end, word, record))
			break;
		fp = record[0];
		ra = record[1] & code_mask;
		if (probed)
			ra = eh_see_through_uretprobe(abi, ra, end) & code_mask;
		if (!ra)
			break;

		if (unlikely(end <= sp || end >= ceiling)) {
			u64 ip = count ? ips[count - 1] : walk->frame.ip;

			if (!switches-- || !eh_history_allows(&walk->history, sp, ip, end, ra))
				break;
			eh_history_add(&walk->history, sp, ip, end);
			ceiling = eh_history_ceiling(&walk->history, end, end + EH_MAX_RISE);
		}
		ips[count] = ra;
		sp = end;
	}
	return count;
}
