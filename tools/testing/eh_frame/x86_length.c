// SPDX-License-Identifier: GPL-2.0
/* Linux's own x86 decoder, as the judge of ours. */
#include <asm/insn.h>
#include <linux/unwind_eh_frame_decoder.h>

#include "x86_length.h"

bool x86_length_differs(const struct eh_abi *abi, const u8 *code, unsigned int size)
{
	struct eh_decoded ours = {};
	struct insn theirs;

	if (abi->decoder->alignment != 1)
		return false;
	abi->decoder->decode(code, size, &ours);
	if (ours.flow <= EH_FLOW_TRAP ||
	    insn_decode(&theirs, code, size, abi->word_size == 8 ? INSN_MODE_64 : INSN_MODE_32))
		return false;
	/* insn_get_prefixes() stops at four different ones, and takes a fifth for the opcode. */
	if (inat_is_legacy_prefix(inat_get_opcode_attribute(theirs.opcode.bytes[0])) &&
	    !theirs.vex_prefix.nbytes)
		return false;
	/* Linux's knows no operands for a prefix, or a shift by a constant, that is not valid. */
	if (theirs.opcode.nbytes > 1 &&
	    (!(theirs.attr & ~INAT_VARIANT) ||
	     (theirs.opcode.bytes[1] - 0x71U < 3 && !theirs.immediate.nbytes)))
		return false;
	return ours.size != theirs.length;
}
