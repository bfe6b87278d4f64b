// SPDX-License-Identifier: GPL-2.0
/*
 * What arm64 instructions do to a frame, for the .eh_frame unwinder. This also
 * builds in user space.
 *
 * A write to a register matters only if the value goes on to the stack pointer or
 * is returned to. So vector instructions and atomic ones are just stepped over.
 */
#include <linux/bitops.h>
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/unaligned.h>
#include <linux/unwind_eh_frame_decoder.h>

#include <asm/insn.h>

/* Most instructions take this number for the zero register, and some for the stack pointer. */
#define SP_OR_ZERO	31
#define LR		30

#define IS_64_BIT	BIT(31)
#define IS_VECTOR	BIT(26)

#define NOP		0xd503201f

static u32 field(u32 code, unsigned int shift, unsigned int width)
{
	return code >> shift & (BIT(width) - 1);
}

static s64 signed_field(u32 code, unsigned int shift, unsigned int width)
{
	return sign_extend64(code >> shift, width - 1);
}

static void clobber(struct eh_decoded *out, unsigned int reg, bool may_be_sp)
{
	if (reg != SP_OR_ZERO || may_be_sp)
		out->clobbers |= BIT(reg);
}

static void transfer(struct eh_decoded *out, enum eh_flow flow, s64 words)
{
	out->flow = flow;
	out->distance = words * AARCH64_INSN_SIZE;
}

static void decode_branch(u32 code, struct eh_decoded *out)
{
	const unsigned int reg = field(code, 5, 5);

	if (aarch64_insn_is_b(code)) {
		transfer(out, EH_FLOW_JUMP, signed_field(code, 0, 26));
	} else if (aarch64_insn_is_bl(code)) {
		transfer(out, EH_FLOW_CALL, signed_field(code, 0, 26));
	} else if (aarch64_insn_is_tbz(code) || aarch64_insn_is_tbnz(code)) {
		transfer(out, EH_FLOW_BRANCH, signed_field(code, 5, 14));
	} else if (aarch64_insn_is_branch_imm(code)) {
		transfer(out, EH_FLOW_BRANCH, signed_field(code, 5, 19));
	} else if (aarch64_insn_is_blr(code) || aarch64_insn_is_blr_auth(code)) {
		out->flow = EH_FLOW_CALL;
	} else if (aarch64_insn_is_ret_auth(code)) {
		out->flow = EH_FLOW_RETURN;
	} else if (aarch64_insn_is_ret(code) || (aarch64_insn_is_br(code) && reg == LR)) {
		out->flow = EH_FLOW_RETURN;
		out->target = reg;
	} else if (aarch64_insn_is_br(code) || aarch64_insn_is_br_auth(code)) {
		/*
		 * With BTI a function can be jumped to only through x16 or x17, so those are what
		 * tail calls use. Other registers serve computed gotos, where x30 may be stale.
		 */
		out->flow = reg == 16 || reg == 17 ? EH_FLOW_INDIRECT : EH_FLOW_STOP;
		out->target = reg;
	} else if (aarch64_insn_is_exception(code) && !aarch64_insn_is_svc(code)) {
		out->flow = EH_FLOW_STOP;
	} else if (aarch64_insn_is_mrs(code)) {
		clobber(out, field(code, 0, 5), false);
	} else if (code == NOP) {
		out->flow = EH_FLOW_PADDING;
	}
}

/* A load or store of @reg, which is of interest only if it is a whole general register. */
static void access_one(u32 code, struct eh_decoded *out, bool is_load, bool is_word,
		       unsigned int reg, s32 offset)
{
	if (code & IS_VECTOR || reg == SP_OR_ZERO)
		return;
	if (is_word)
		eh_add_op(out, is_load ? EH_OP_LOAD : EH_OP_STORE, reg, field(code, 5, 5), offset);
	else if (is_load)
		clobber(out, reg, false);
}

/* @mode is 1 if the base is changed after the access, and 3 if before. */
static s32 write_back(u32 code, struct eh_decoded *out, unsigned int mode, s32 offset)
{
	if (!(mode & 1))
		return offset;
	eh_add_op(out, EH_OP_MOVE, field(code, 5, 5), field(code, 5, 5), offset);
	return mode == 1 ? -offset : 0;
}

static void decode_pair(u32 code, struct eh_decoded *out)
{
	const unsigned int opc = field(code, 30, 2);
	const bool is_load = field(code, 22, 1);
	/* The odd one is stgp, which stores a memory tag as well. */
	const int scale = code & IS_VECTOR ? 4 << opc : opc == 2 ? 8 : opc && !is_load ? 16 : 4;
	s32 offset = write_back(code, out, field(code, 23, 2), signed_field(code, 15, 7) * scale);
	const unsigned int regs[] = { field(code, 0, 5), field(code, 10, 5) };
	/* Both addresses come from the old base, so a load into the base goes last. */
	const unsigned int first = is_load && regs[0] == field(code, 5, 5);

	access_one(code, out, is_load, opc == 2, regs[first], offset + 8 * first);
	access_one(code, out, is_load, opc == 2, regs[!first], offset + 8 * !first);
}

static void decode_memory(u32 code, struct eh_decoded *out)
{
	const unsigned int size = field(code, 30, 2), opc = field(code, 22, 2);
	const unsigned int reg = field(code, 0, 5);
	const bool is_word = size == 3 && opc < 2, is_load = opc && (size < 3 || is_word);

	if ((code & 0x3a000000) == 0x28000000)
		decode_pair(code, out);
	else if ((code & 0x3b000000) == 0x39000000)	/* [base, #unsigned] */
		access_one(code, out, is_load, is_word, reg, field(code, 10, 12) << size);
	else if ((code & 0x3b200000) == 0x38000000)	/* [base, #signed], perhaps written back */
		access_one(code, out, is_load, is_word, reg,
			   write_back(code, out, field(code, 10, 2), signed_field(code, 12, 9)));
	else if ((code & 0x3b200c00) == 0x38200800)	/* [base, index] */
		access_one(code, out, is_load, false, reg, 0);
	else if (aarch64_insn_is_ldr_lit(code))
		clobber(out, reg, false);
	else if ((code & 0xbe800000) == 0x0c800000)	/* ld1, st1 and their kin, written back */
		clobber(out, field(code, 5, 5), true);
}

static void decode_arithmetic(u32 code, struct eh_decoded *out)
{
	const unsigned int reg = field(code, 0, 5), base = field(code, 5, 5);
	const unsigned int other = field(code, 16, 5);
	const bool by_constant = aarch64_insn_is_add_imm(code) || aarch64_insn_is_sub_imm(code);
	const bool by_reg = aarch64_insn_is_add_ext(code) || aarch64_insn_is_sub_ext(code);
	const bool subtracts = field(code, 30, 1), is_word = code & IS_64_BIT;
	const s32 constant = field(code, 10, 12) << 12 * field(code, 22, 1);

	/* A frame that is too large for a constant has its size put in a register. */
	if (aarch64_insn_is_movz(code) && !field(code, 21, 2) && reg != SP_OR_ZERO)
		eh_add_op(out, EH_OP_MOVE, reg, EH_REG_OTHER, field(code, 5, 16));
	else if (is_word && by_constant)
		eh_add_op(out, EH_OP_MOVE, reg, base, subtracts ? -constant : constant);
	else if (is_word && by_reg && field(code, 10, 6) == 0x18 && other != SP_OR_ZERO)
		eh_add_op(out, subtracts ? EH_OP_SUBTRACT : EH_OP_ADD, reg, base, other);
	else if (is_word && aarch64_insn_is_mov_reg(code) && max(reg, other) != SP_OR_ZERO)
		eh_add_op(out, EH_OP_MOVE, reg, other, 0);
	else
		clobber(out, reg, by_constant || by_reg || aarch64_insn_is_and_imm(code));
	out->is_sum = aarch64_insn_is_add(code) || aarch64_insn_is_add_ext(code);
}

static void decode(const u8 *bytes, unsigned int size, struct eh_decoded *out)
{
	const u32 code = size >= AARCH64_INSN_SIZE ? get_unaligned_le32(bytes) : 0;

	/* These are udf, and so is zeroed memory. */
	if (code <= U16_MAX)
		return;

	out->size = AARCH64_INSN_SIZE;
	out->flow = EH_FLOW_NEXT;
	if (aarch64_insn_is_class_branch_sys(code))
		decode_branch(code, out);
	else if ((code & 0x0a000000) == 0x08000000)
		decode_memory(code, out);
	else if ((code & 0x1c000000) == 0x10000000 || (code & 0x0e000000) == 0x0a000000)
		decode_arithmetic(code, out);
	else if ((code & 0xffa0f000) == 0x04205000)	/* addvl, addpl */
		clobber(out, field(code, 0, 5), true);
}

static bool ends_function(u64 bytes)
{
	const u32 code = bytes >> 32;

	return !code || code == NOP || aarch64_insn_is_brk(code) || aarch64_insn_is_b(code) ||
	       (aarch64_insn_is_branch(code) && !aarch64_insn_is_branch_imm(code)) ||
	       aarch64_insn_is_bl(code);
}

const struct eh_decoder eh_decoder_arm64 = {
	.decode		= decode,
	.ends_function	= ends_function,
	.callee_saved	= GENMASK_ULL(29, 19),
	.cost		= 8,
	.alignment	= AARCH64_INSN_SIZE,
	.call_size	= AARCH64_INSN_SIZE,
};
