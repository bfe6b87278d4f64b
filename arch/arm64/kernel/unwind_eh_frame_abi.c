// SPDX-License-Identifier: GPL-2.0
/*
 * The arm64 user ABI, for the .eh_frame unwinder. This also builds in user
 * space.
 */
#include <linux/elf.h>
#include <linux/limits.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/unwind_eh_frame_decoder.h>
#include <linux/unwind_eh_frame_stubs.h>
#include <linux/unwind_user_reason.h>

/* The records in a sigcontext; see <uapi/asm/sigcontext.h>. */
#define FIRST_RECORD	288
#define SVE_RECORD	0x53564501
#define EXTRA_RECORD	0x45585401
/* The kernel puts only FPSIMD, ESR, GCS and extra records in front of the SVE one. */
#define MAX_RECORDS	8

/* The interrupted code may be in streaming mode, which has its own vector length. */
static int signal_vg(struct eh_walk *walk, u64 context, u64 *vg)
{
	u64 addr = context + FIRST_RECORD, head;

	/* A record starts with its magic number and its size. */
	for (int i = 0; i < MAX_RECORDS && !eh_read_user(walk, addr, 8, &head); i++) {
		if ((u32)head == SVE_RECORD && !eh_read_user(walk, addr + 8, 2, vg)) {
			*vg /= 8;
			return 0;
		}
		/* Records that do not fit in the context go on where the extra one points. */
		if ((u32)head != EXTRA_RECORD)
			addr += head >> 32;
		else if (eh_read_user(walk, addr + 8, 8, &addr))
			break;
	}
	return -EH_UNKNOWN_REGISTER;
}

#define NR_CLONE	220
#define NR_CLONE3	435
#define SVC_THEN_CMP	0xf100001fd4000001ULL	/* svc #0; cmp x0, #0 */

/* glibc's FDE for clone() goes on over the compare and branch after the call. */
static bool is_new_thread(struct eh_walk *walk, const struct eh_regs *regs, u64 ip)
{
	u64 code, back;

	if (regs->val[0] || (regs->val[8] != NR_CLONE && regs->val[8] != NR_CLONE3))
		return false;

	for (back = 4; back <= 8; back += 4) {
		if (!eh_read_user(walk, ip - back, 8, &code) && code == SVC_THEN_CMP)
			return true;
	}
	return false;
}

/* The registers are x0 to x30, sp and pc; and VG, the vector length in 64-bit words. */
const struct eh_abi eh_abi_arm64 = {
	.word_mask	= U64_MAX,
	.word_size	= 8,
	.nr_regs	= 33,
	.sp		= 31,
	.fp		= 29,
	.ip		= 32,
	.lr		= 30,
	.elf_machine	= EM_AARCH64,
	.record_end	= 16,
	.record_floats	= true,
	/* Go's helpers that have no frame put a record under the stack pointer. */
	.record_slack	= 16,
	.extra		= 46,
	.signs_ra	= true,
	.plt_push	= 16,
	.signal_extra	= signal_vg,
	.is_new_thread	= is_new_thread,
	.stubs		= &eh_stubs_arm64,
	.sframe_abi	= 2,
	.decoder	= EH_DECODER(eh_decoder_arm64),
};
