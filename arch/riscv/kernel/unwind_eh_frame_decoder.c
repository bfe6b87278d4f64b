// SPDX-License-Identifier: GPL-2.0
/*
 * What RV64 instructions do to a frame, for the .eh_frame unwinder. This also
 * builds in user space.
 *
 * The ratified extensions keep to the base formats, so a major opcode tells which general
 * register is written. Those that are left to vendors are unknown.
 */
#include <linux/bitops.h>
#include <linux/unaligned.h>
#include <linux/unwind_eh_frame_decoder.h>

enum { ZERO = 0, RA = 1, SP = 2, T1 = 6, S0 = 8, A0 = 10, A7 = 17, T3 = 28 };

enum opcode {
	LOAD = 0x03, LOAD_FP = 0x07, MISC_MEM = 0x0f, OP_IMM = 0x13, AUIPC = 0x17,
	OP_IMM_32 = 0x1b, STORE = 0x23, STORE_FP = 0x27, AMO = 0x2f, OP = 0x33, LUI = 0x37,
	OP_32 = 0x3b, MADD = 0x43, MSUB = 0x47, NMSUB = 0x4b, NMADD = 0x4f, OP_FP = 0x53,
	OP_V = 0x57, BRANCH = 0x63, JALR = 0x67, JAL = 0x6f, SYSTEM = 0x73, OP_VE = 0x77,
};

#define NOP		0x00000013
#define ECALL		0x00000073
#define EBREAK		0x00100073
#define UNIMP		0xc0001073
#define C_NOP		0x0001

/* The funct3 of a load or a store of a whole register. */
#define DOUBLEWORD	3

static u32 field(u32 code, unsigned int shift, unsigned int width)
{
	return code >> shift & (BIT(width) - 1);
}

/* The sign of an immediate is in bit @from of the instruction, and has the weight of bit @to. */
static s32 sign(u32 code, unsigned int from, unsigned int to)
{
	return -(field(code, from, 1) << to);
}

static s32 i_immediate(u32 code)
{
	return sign(code, 31, 11) | field(code, 20, 11);
}

static unsigned int or_other(unsigned int reg)
{
	return reg == ZERO ? EH_REG_OTHER : reg;
}

static void clobber(struct eh_decoded *out, unsigned int reg)
{
	out->clobbers |= BIT(reg) & ~BIT(ZERO);
}

static void set(struct eh_decoded *out, enum eh_op_kind kind, unsigned int reg, unsigned int base,
		s32 offset)
{
	if (reg != ZERO)
		eh_add_op(out, kind, reg, or_other(base), offset);
}

static void store(struct eh_decoded *out, unsigned int reg, unsigned int base, s32 offset)
{
	eh_add_op(out, EH_OP_STORE, or_other(reg), or_other(base), offset);
}

/* A frame that is too large for an immediate has its size put in a register. */
static void add(struct eh_decoded *out, enum eh_op_kind kind, unsigned int reg, unsigned int base,
		unsigned int other)
{
	if (kind == EH_OP_ADD && other == SP && base != ZERO) {
		set(out, kind, reg, SP, base);
	} else if (other != ZERO && (reg == SP || base == SP)) {
		set(out, kind, reg, base, other);
	} else {
		clobber(out, reg);
		out->is_sum = kind == EH_OP_ADD;
	}
}

/* Clang finishes such a size with addiw. No address is worked out with that. */
static void add_word(struct eh_decoded *out, unsigned int reg, unsigned int base, s32 offset)
{
	if (reg == base && offset)
		set(out, EH_OP_MOVE, reg, base, offset);
	else
		clobber(out, reg);
}

static void transfer(struct eh_decoded *out, enum eh_flow flow, s64 distance)
{
	out->flow = flow;
	out->distance = distance;
}

/* Any other link register is for millicode, which moves its caller's stack pointer. */
static void jump(struct eh_decoded *out, unsigned int link, s64 distance)
{
	transfer(out, link == ZERO ? EH_FLOW_JUMP : link == RA ? EH_FLOW_CALL : EH_FLOW_UNKNOWN,
		 distance);
}

static void jump_by_register(struct eh_decoded *out, unsigned int link, unsigned int reg)
{
	out->target = reg;
	/* The ABI has t1 for tail calls, and a PLT entry links to that. */
	if ((link == ZERO && reg == T1) || (link == T1 && reg == T3))
		out->flow = EH_FLOW_TAIL_CALL;
	else if (link == ZERO)
		out->flow = reg == RA ? EH_FLOW_RETURN : EH_FLOW_INDIRECT;
	else
		jump(out, link, 0);
}

/* Beyond a mebibyte, a direct call or jump is auipc and jalr. They count as one instruction. */
static void decode_auipc(u32 code, u32 next, struct eh_decoded *out)
{
	const unsigned int reg = field(code, 7, 5);

	if (reg == ZERO || (next & 0x707f) != JALR || field(next, 15, 5) != reg) {
		clobber(out, reg);
		return;
	}
	out->size = 8;
	jump(out, field(next, 7, 5), (s64)(s32)(code & 0xfffff000) + i_immediate(next));
}

static void decode_system(u32 code, struct eh_decoded *out)
{
	if (code == ECALL) {
		out->is_syscall = true;
		clobber(out, A0);
	} else if (code == EBREAK || code == UNIMP) {
		out->flow = EH_FLOW_TRAP;
	} else if (field(code, 12, 3)) {			/* CSRs, and may-be-operations */
		clobber(out, field(code, 7, 5));
	} else if ((code & ~BIT(24)) != 0x00d00073) {		/* wrs.nto, wrs.sto */
		out->flow = EH_FLOW_UNKNOWN;
	}
}

static void decode_full(u32 code, u32 next, struct eh_decoded *out)
{
	const unsigned int rd = field(code, 7, 5), rs1 = field(code, 15, 5);
	const unsigned int rs2 = field(code, 20, 5);
	const unsigned int funct3 = field(code, 12, 3), funct7 = code >> 25;

	switch (field(code, 0, 7)) {
	case LOAD:
		if (funct3 == DOUBLEWORD)
			set(out, EH_OP_LOAD, rd, rs1, i_immediate(code));
		else
			clobber(out, rd);
		break;
	case STORE:
		if (funct3 == DOUBLEWORD)
			store(out, rs2, rs1, (i_immediate(code) & ~0x1f) | rd);
		break;
	case OP_IMM:
		if (code == NOP)
			out->flow = EH_FLOW_PADDING;
		else if (!funct3)
			set(out, EH_OP_MOVE, rd, rs1, i_immediate(code));
		else
			clobber(out, rd);
		break;
	case OP_IMM_32:
		add_word(out, rd, rs1, funct3 ? 0 : i_immediate(code));
		break;
	case OP:
		if (!funct3 && !(funct7 & ~0x20))
			add(out, funct7 ? EH_OP_SUBTRACT : EH_OP_ADD, rd, rs1, rs2);
		else
			clobber(out, rd);
		break;
	case LUI:
		set(out, EH_OP_MOVE, rd, ZERO, code & 0xfffff000);
		break;
	case AUIPC:
		decode_auipc(code, next, out);
		break;
	case AMO:
		if (funct3 == 4 && rd != ZERO)			/* amocas.q has a pair */
			clobber(out, rd | 1);
		fallthrough;
	case OP_32:
		clobber(out, rd);
		break;
	case OP_FP:
		/* Comparisons, conversions to integers, and moves */
		if (funct7 >> 2 == 0x14 || funct7 >> 2 == 0x18 || funct7 >> 2 == 0x1c)
			clobber(out, rd);
		break;
	case OP_V:
		/* vsetvl and its kin; vmv.x.s, vcpop and vfirst */
		if (funct3 == 7 || (funct3 == 2 && funct7 >> 1 == 0x10))
			clobber(out, rd);
		break;
	case BRANCH:
		transfer(out, EH_FLOW_BRANCH, (s32)(sign(code, 31, 12) | field(code, 7, 1) << 11 |
						    field(code, 25, 6) << 5 | (rd & ~1)));
		break;
	case JAL:
		jump(out, rd, (s32)(sign(code, 31, 20) | field(code, 12, 8) << 12 |
				    field(code, 20, 1) << 11 | field(code, 21, 10) << 1));
		break;
	case JALR:
		jump_by_register(out, rd, rs1);
		break;
	case SYSTEM:
		decode_system(code, out);
		break;
	case LOAD_FP: case STORE_FP: case MISC_MEM: case OP_VE:
	case MADD: case MSUB: case NMSUB: case NMADD:
		break;
	default:
		out->flow = EH_FLOW_UNKNOWN;
	}
}

/* The compressed loads and stores, which reach x8 to x15; and c.addi4spn. */
static void decode_quadrant_0(u32 code, struct eh_decoded *out)
{
	const unsigned int reg = S0 + field(code, 2, 3), base = S0 + field(code, 7, 3);
	const s32 offset = field(code, 5, 2) << 6 | field(code, 10, 3) << 3;

	switch (code >> 13) {
	case 0:							/* c.addi4spn */
		if (!field(code, 5, 8))				/* zeroed memory */
			out->flow = EH_FLOW_TRAP;
		else
			set(out, EH_OP_MOVE, reg, SP,
			    field(code, 7, 4) << 6 | field(code, 11, 2) << 4 |
			    field(code, 5, 1) << 3 | field(code, 6, 1) << 2);
		break;
	case 2:							/* c.lw */
		clobber(out, reg);
		break;
	case 3:							/* c.ld */
		set(out, EH_OP_LOAD, reg, base, offset);
		break;
	case 4:							/* c.lbu, c.lh; c.sb, c.sh */
		if (!field(code, 11, 1))
			clobber(out, reg);
		break;
	case 7:							/* c.sd */
		store(out, reg, base, offset);
	}
}

/* The compressed arithmetic, jumps and branches. */
static void decode_quadrant_1(u32 code, struct eh_decoded *out)
{
	const s32 immediate = sign(code, 12, 5) | field(code, 2, 5);
	const unsigned int reg = field(code, 7, 5);

	switch (code >> 13) {
	case 0:							/* c.addi */
		if (code == C_NOP)
			out->flow = EH_FLOW_PADDING;
		set(out, EH_OP_MOVE, reg, reg, immediate);
		break;
	case 1:							/* c.addiw */
		add_word(out, reg, reg, immediate);
		break;
	case 2:							/* c.li */
		set(out, EH_OP_MOVE, reg, ZERO, immediate);
		break;
	case 3:
		if (reg == SP)					/* c.addi16sp */
			set(out, EH_OP_MOVE, SP, SP,
			    sign(code, 12, 9) | field(code, 3, 2) << 7 | field(code, 5, 1) << 6 |
			    field(code, 2, 1) << 5 | field(code, 6, 1) << 4);
		else if (immediate)				/* c.lui; or else c.mop */
			set(out, EH_OP_MOVE, reg, ZERO, immediate * 4096);
		break;
	case 4:							/* c.sub, c.andi and their kin */
		clobber(out, S0 + reg % 8);
		break;
	case 5:							/* c.j */
		jump(out, ZERO, (s32)(sign(code, 12, 11) | field(code, 8, 1) << 10 |
				      field(code, 9, 2) << 8 | field(code, 6, 1) << 7 |
				      field(code, 7, 1) << 6 | field(code, 2, 1) << 5 |
				      field(code, 11, 1) << 4 | field(code, 3, 3) << 1));
		break;
	default:						/* c.beqz, c.bnez */
		transfer(out, EH_FLOW_BRANCH,
			 (s32)(sign(code, 12, 8) | field(code, 5, 2) << 6 | field(code, 2, 1) << 5 |
			       field(code, 10, 2) << 3 | field(code, 3, 2) << 1));
	}
}

/* The compressed instructions that reach every register. */
static void decode_quadrant_2(u32 code, struct eh_decoded *out)
{
	const unsigned int reg = field(code, 7, 5), other = field(code, 2, 5);
	const bool bit_12 = field(code, 12, 1);

	switch (code >> 13) {
	case 0:							/* c.slli */
	case 2:							/* c.lwsp */
		clobber(out, reg);
		break;
	case 3:							/* c.ldsp */
		set(out, EH_OP_LOAD, reg, SP,
		    field(code, 2, 3) << 6 | bit_12 << 5 | field(code, 5, 2) << 3);
		break;
	case 4:
		if (other != ZERO && bit_12)			/* c.add */
			add(out, EH_OP_ADD, reg, reg, other);
		else if (other != ZERO)				/* c.mv */
			set(out, EH_OP_MOVE, reg, other, 0);
		else if (reg != ZERO)				/* c.jalr, c.jr */
			jump_by_register(out, bit_12 ? RA : ZERO, reg);
		else						/* c.ebreak */
			out->flow = EH_FLOW_TRAP;
		break;
	case 7:							/* c.sdsp */
		store(out, other, SP, field(code, 7, 3) << 6 | field(code, 10, 3) << 3);
	}
}

static void decode(const u8 *bytes, unsigned int size, struct eh_decoded *out)
{
	const u32 half = size >= 2 ? get_unaligned_le16(bytes) : 0;

	out->size = half % 4 == 3 ? 4 : 2;
	out->flow = EH_FLOW_NEXT;
	if (half % 4 == 0)
		decode_quadrant_0(half, out);
	else if (half % 4 == 1)
		decode_quadrant_1(half, out);
	else if (half % 4 == 2)
		decode_quadrant_2(half, out);
	else if (size >= 4)
		decode_full(get_unaligned_le32(bytes),
			    size >= 8 ? get_unaligned_le32(bytes + 4) : 0, out);
	else
		out->flow = EH_FLOW_TRAP;
}

static bool is_last(u32 code)
{
	const u32 half = code >> 16;

	/* c.j; and c.jr, c.jalr and c.ebreak */
	return (half & 0xe003) == 0xa001 || (half & 0xe07f) == 0x8002 ||
	       field(code, 0, 7) == JAL || field(code, 0, 7) == JALR ||
	       !code || code == NOP || code == EBREAK;
}

/* Zero and c.nop can be padding, but more often they are the upper half of an instruction. */
static bool ends_function(u64 bytes)
{
	return is_last(bytes >> 32) || (bytes >> 48 <= C_NOP && is_last(bytes >> 16));
}

const struct eh_decoder eh_decoder_riscv64 = {
	.decode		= decode,
	.ends_function	= ends_function,
	.callee_saved	= GENMASK_ULL(9, 8) | GENMASK_ULL(27, 18),
	.cost		= 18,
	.alignment	= 2,
	.call_size	= 4,
	.far_call_size	= 8,
	.syscall_reg	= A7,
	.clones		= { 220, 435 },
};
