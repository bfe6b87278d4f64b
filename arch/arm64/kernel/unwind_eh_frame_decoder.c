// SPDX-License-Identifier: GPL-2.0
/*
 * What arm64 instructions do to a frame, for the .eh_frame unwinder. This also
 * builds in user space.
 *
 * Any register's value can go on to the stack pointer, or be returned to. So an
 * instruction counts as known only if all the general registers that it writes are.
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

/* retaa and retab; and PAuth_LR's forms of them, which take a register or a label. */
static bool is_signed_return(u32 code)
{
	return (code & 0xfffffbe0) == 0xd65f0be0 || (code & 0xffc0001f) == 0x5500001f;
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
	} else if (aarch64_insn_is_branch_imm(code) || (code & 0xff000000) == 0x54000000) {
		transfer(out, EH_FLOW_BRANCH, signed_field(code, 5, 19));
	} else if (aarch64_insn_is_blr(code) || aarch64_insn_is_blr_auth(code)) {
		out->flow = EH_FLOW_CALL;
	} else if (is_signed_return(code)) {
		out->flow = EH_FLOW_RETURN;
	} else if (aarch64_insn_is_ret(code) || (aarch64_insn_is_br(code) && reg == LR)) {
		out->flow = EH_FLOW_RETURN;
		out->target = reg;
	} else if (aarch64_insn_is_br(code) || aarch64_insn_is_br_auth(code)) {
		/*
		 * With BTI a function can be jumped to only through x16 or x17, so those are what
		 * tail calls use. Other registers serve computed gotos, where x30 may be stale.
		 */
		out->flow = reg == 16 || reg == 17 ? EH_FLOW_INDIRECT : EH_FLOW_SWITCH;
		out->target = reg;
	} else if (aarch64_insn_is_svc(code)) {
		out->is_syscall = true;
		clobber(out, 0, false);
	} else if (aarch64_insn_is_exception(code)) {
		out->flow = EH_FLOW_TRAP;
	} else if ((code & 0xffe00000) == 0xd5200000) {		/* mrs, sysl */
		clobber(out, field(code, 0, 5), false);
	} else if ((code & 0xffe00000) != 0xd5000000) {		/* hints, barriers, msr, sys */
		out->flow = EH_FLOW_UNKNOWN;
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

/* The instructions for memory tags. A store can move its base, in units of 16 bytes. */
static void decode_tags(u32 code, struct eh_decoded *out)
{
	const unsigned int mode = field(code, 10, 2);

	if (mode)
		write_back(code, out, mode, 16 * signed_field(code, 12, 9));
	else
		clobber(out, field(code, 0, 5), false);
}

/* Exclusive, ordered and atomic accesses. These name up to two pairs of registers. */
static void decode_atomic(u32 code, struct eh_decoded *out)
{
	const unsigned int reg = field(code, 0, 5), status = field(code, 16, 5);

	clobber(out, reg, false);
	clobber(out, field(code, 10, 5), false);
	clobber(out, status, false);
	if ((code & 0xbfa00000) == 0x08200000)		/* casp */
		clobber(out, status | 1, false);
}

static void decode_memory(u32 code, struct eh_decoded *out)
{
	const unsigned int size = field(code, 30, 2), opc = field(code, 22, 2);
	const unsigned int reg = field(code, 0, 5), base = field(code, 5, 5);
	const bool is_word = size == 3 && opc < 2, is_load = opc && (size < 3 || is_word);

	if ((code & 0x3a000000) == 0x28000000 && size != 3) {
		decode_pair(code, out);
	} else if ((code & 0x3b000000) == 0x39000000) {		/* [base, #unsigned] */
		access_one(code, out, is_load, is_word, reg, field(code, 10, 12) << size);
	} else if ((code & 0x3b200000) == 0x38000000) {		/* [base, #signed] */
		access_one(code, out, is_load, is_word, reg,
			   write_back(code, out, field(code, 10, 2), signed_field(code, 12, 9)));
	} else if ((code & 0x3b200c00) == 0x38200800 ||		/* [base, index] */
		   (code & 0x3f200c00) == 0x19000000) {		/* ldapur, stlur */
		access_one(code, out, is_load, false, reg, 0);
	} else if ((code & 0x3b000000) == 0x18000000) {		/* a literal */
		access_one(code, out, size != 3, false, reg, 0);
	} else if ((code & 0xbe000000) == 0x0c000000) {		/* ld1, st1 and their kin */
		if (field(code, 23, 1))
			clobber(out, base, true);
	} else if ((code & 0xff200000) == 0xd9200000) {
		decode_tags(code, out);
	} else if ((code & 0x3f000000) == 0x08000000) {
		decode_atomic(code, out);
	} else if ((code & 0x3f200c00) == 0x38200000 &&		/* ldadd and its kin; swp, ldapr */
		   (!field(code, 15, 1) || !field(code, 12, 2))) {
		clobber(out, reg, false);
	} else {
		out->flow = EH_FLOW_UNKNOWN;
	}
}

/* Does the destination's number 31 mean the stack pointer? */
static bool may_write_sp(u32 code)
{
	/* add, sub, addg and subg with a constant, and add and sub with an extended register */
	if ((code & 0x3f000000) == 0x11000000 || (code & 0x3f200000) == 0x0b200000)
		return (code & 0x00c00000) != 0x00c00000;
	/* and, orr and eor with a constant; irg; addpt and subpt */
	return ((code & 0x1f800000) == 0x12000000 && field(code, 29, 2) != 3) ||
	       (code & 0xffe0fc00) == 0x9ac01000 || (code & 0xbfe0e000) == 0x9a002000;
}

static void decode_arithmetic(u32 code, struct eh_decoded *out)
{
	const unsigned int reg = field(code, 0, 5), base = field(code, 5, 5);
	const unsigned int other = field(code, 16, 5);
	const bool by_constant = aarch64_insn_is_add_imm(code) || aarch64_insn_is_sub_imm(code);
	const bool by_reg = aarch64_insn_is_add_ext(code) || aarch64_insn_is_sub_ext(code);
	const bool subtracts = field(code, 30, 1), is_word = code & IS_64_BIT;
	const s32 constant = field(code, 10, 12) << 12 * field(code, 22, 1);

	/* Signing and authenticating leave the address, and ccmp has flags in place of a result. */
	if (code >> 16 == 0xdac1 || (code & 0x1fe00000) == 0x1a400000)
		return;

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
		clobber(out, reg, may_write_sp(code));
	out->is_sum = aarch64_insn_is_add(code) || aarch64_insn_is_add_ext(code);
}

/* Vector instructions write a general register only to convert, extract or count. */
static void decode_vector(u32 code, struct eh_decoded *out)
{
	const unsigned int reg = field(code, 0, 5), conversion = field(code, 16, 3);

	if ((code & 0xffa0f000) == 0x04205000)			/* addvl, addpl, addsvl */
		clobber(out, reg, true);
	else if ((code & 0x5f20fc00) == 0x1e200000 || (code & 0x5f200000) == 0x1e000000)
		clobber(out, conversion / 2 == 1 || conversion == 7 ? SP_OR_ZERO : reg, false);
	else if ((code & 0xbfe0ec00) == 0x0e002c00 ||		/* smov, umov */
		 (code & 0xffa0f000) == 0x04a05000 ||		/* rdvl */
		 (code & 0xff20e000) == 0x0420e000 ||		/* cntb, incb and their kin */
		 (code & 0xff2ee000) == 0x0520a000 ||		/* lasta, clasta */
		 (code & 0xff38c000) == 0x25208000 ||		/* cntp */
		 (code & 0xff38f800) == 0x25288800)		/* incp and its kin */
		clobber(out, reg, false);
}

static void decode(const u8 *bytes, unsigned int size, struct eh_decoded *out)
{
	const u32 code = size >= AARCH64_INSN_SIZE ? get_unaligned_le32(bytes) : 0;

	out->size = AARCH64_INSN_SIZE;
	out->flow = EH_FLOW_NEXT;
	if (code <= U16_MAX)					/* udf, and zeroed memory */
		out->flow = EH_FLOW_TRAP;
	else if (aarch64_insn_is_class_branch_sys(code))
		decode_branch(code, out);
	else if ((code & 0x0a000000) == 0x08000000)
		decode_memory(code, out);
	else if ((code & 0x1c000000) == 0x10000000 || (code & 0x0e000000) == 0x0a000000)
		decode_arithmetic(code, out);
	else if ((code & 0x0e000000) == 0x0e000000 || (code & 0x1e000000) == 0x04000000)
		decode_vector(code, out);
	else
		out->flow = EH_FLOW_UNKNOWN;
}

static bool ends_function(u64 bytes)
{
	const u32 code = bytes >> 32;

	return !code || code == NOP || aarch64_insn_is_brk(code) || aarch64_insn_is_b(code) ||
	       (aarch64_insn_is_branch(code) && !aarch64_insn_is_branch_imm(code)) ||
	       aarch64_insn_is_bl(code) || is_signed_return(code);
}

const struct eh_decoder eh_decoder_arm64 = {
	.decode		= decode,
	.ends_function	= ends_function,
	.callee_saved	= GENMASK_ULL(29, 19),
	.cost		= 18,
	.alignment	= AARCH64_INSN_SIZE,
	.call_size	= AARCH64_INSN_SIZE,
	.syscall_reg	= 8,
	.clones		= { 220, 435 },
};
