// SPDX-License-Identifier: GPL-2.0
/*
 * What x86 instructions do to a frame, for the .eh_frame unwinder. This also
 * builds in user space.
 *
 * A write to a register matters only if the value goes on to the stack pointer.
 * So vector instructions and the rarer integer ones are just stepped over.
 */
#include <linux/bits.h>
#include <linux/unwind_eh_frame_decoder.h>

#include <asm/insn.h>

enum { AX, CX, DX, BX, SP, BP };

/**
 * struct operands - an instruction, with its registers as DWARF numbers them
 * @insn: as the kernel's decoder gives it
 * @out: the result
 * @numbers: from the machine's numbers to DWARF's
 * @word: the size of a word
 * @reg: the register in the reg field of its ModRM byte
 * @rm: the one in the r/m field, or EH_REG_OTHER if that names memory
 * @base: if it names memory at a register plus a constant, that register; or EH_REG_OTHER
 * @is_word: its operands are whole words
 */
struct operands {
	struct insn insn;
	struct eh_decoded *out;
	const u8 *numbers;
	int word;
	u8 reg;
	u8 rm;
	u8 base;
	bool is_word;
};

static u8 number(const struct operands *o, unsigned int low, bool high)
{
	return o->numbers[low % 8 + 8 * high];
}

/* The register in the low bits of the opcode. */
static u8 opcode_reg(const struct operands *o)
{
	return number(o, o->insn.opcode.bytes[0], X86_REX_B(o->insn.rex_prefix.bytes[0]));
}

static void read_modrm(struct operands *o)
{
	const u8 modrm = o->insn.modrm.bytes[0], rex = o->insn.rex_prefix.bytes[0];
	const u8 sib = o->insn.sib.bytes[0], base = o->insn.sib.nbytes ? sib : modrm;
	const bool has_index = o->insn.sib.nbytes && (X86_SIB_INDEX(sib) != SP || X86_REX_X(rex));

	o->reg = number(o, X86_MODRM_REG(modrm), X86_REX_R(rex));
	o->rm = EH_REG_OTHER;
	o->base = EH_REG_OTHER;
	if (X86_MODRM_MOD(modrm) == 3)
		o->rm = number(o, modrm, X86_REX_B(rex));
	else if (!has_index && (X86_MODRM_MOD(modrm) || base % 8 != BP) &&
		 o->insn.addr_bytes == o->word)
		o->base = number(o, base, X86_REX_B(rex));
}

static void clobber(struct operands *o, unsigned int reg)
{
	o->out->clobbers |= BIT_ULL(reg);
}

/* In an instruction on bytes, the stack pointer's number as a rule means ah. */
static void clobber_sized(struct operands *o, unsigned int reg)
{
	if (o->insn.opcode.bytes[0] & 1)
		clobber(o, reg);
}

static void move_sp(struct operands *o, int offset)
{
	eh_add_op(o->out, EH_OP_MOVE, o->numbers[SP], o->numbers[SP], offset);
	if (o->insn.opnd_bytes == 2)
		o->out->flow = EH_FLOW_STOP;
}

static void push(struct operands *o, unsigned int reg)
{
	move_sp(o, -o->word);
	eh_add_op(o->out, EH_OP_STORE, reg, o->numbers[SP], 0);
}

static void pop(struct operands *o, unsigned int reg)
{
	move_sp(o, o->word);
	if (reg != EH_REG_OTHER)
		eh_add_op(o->out, EH_OP_LOAD, reg, o->numbers[SP], -o->word);
}

/* Give @reg a value that depends on @base, if both are registers. */
static void assign(struct operands *o, enum eh_op_kind kind, unsigned int reg, unsigned int base,
		   s32 offset)
{
	if (o->is_word && reg != EH_REG_OTHER && base != EH_REG_OTHER)
		eh_add_op(o->out, kind, reg, base, offset);
	else
		clobber(o, reg);
}

static void transfer(struct operands *o, enum eh_flow flow)
{
	o->out->flow = o->insn.opnd_bytes == 2 ? EH_FLOW_STOP : flow;
	o->out->distance = (s64)o->insn.length + o->insn.immediate.value;
}

/* add, or, adc, sbb, and, sub, xor and cmp, each in six forms. */
static void decode_arithmetic(struct operands *o, u8 opcode)
{
	const u8 form = opcode % 8;

	/* The first is what zeroed memory decodes as. The others push or pop a segment. */
	if ((!opcode && !o->insn.modrm.bytes[0]) || form >= 6)
		o->out->flow = EH_FLOW_STOP;
	else if (opcode < 0x38)
		clobber_sized(o, form < 2 ? o->rm : form < 4 ? o->reg : o->numbers[AX]);
	o->out->is_sum = opcode < 4;
}

static void decode_group_5(struct operands *o, u8 extension)
{
	const bool has_index = o->insn.sib.nbytes && o->base == EH_REG_OTHER;

	if (extension < 2) {		/* inc, dec */
		clobber(o, o->rm);
	} else if (extension == 2) {	/* call */
		o->out->flow = EH_FLOW_CALL;
	} else if (extension == 6) {
		push(o, o->rm);
	} else if (extension == 4 && !has_index) {
		/* A jump by way of a fixed address is one through the global offset table. */
		o->out->flow = o->rm == o->base ? EH_FLOW_TAIL_CALL : EH_FLOW_INDIRECT;
		o->out->target = o->rm;
	} else {
		o->out->flow = EH_FLOW_STOP;
	}
}

static void decode_one_byte(struct operands *o, u8 opcode)
{
	const u8 extension = X86_MODRM_REG(o->insn.modrm.bytes[0]);
	const s32 displacement = o->insn.displacement.value;
	const u32 immediate = o->insn.immediate.value;

	switch (opcode) {
	case 0x00 ... 0x3f:
		return decode_arithmetic(o, opcode);
	case 0x40 ... 0x4f:	/* inc, dec */
	case 0x91 ... 0x97:	/* xchg */
	case 0xb8 ... 0xbf:	/* mov $n */
		return clobber(o, opcode_reg(o));
	case 0x50 ... 0x57:
		return push(o, opcode_reg(o));
	case 0x58 ... 0x5f:
		return pop(o, opcode_reg(o));
	case 0x68: case 0x6a: case 0x9c:
		return push(o, EH_REG_OTHER);
	case 0x8f:
		return pop(o, o->rm);
	case 0x9d:
		return pop(o, EH_REG_OTHER);
	case 0xc9:		/* leave */
		eh_add_op(o->out, EH_OP_MOVE, o->numbers[SP], o->numbers[BP], 0);
		return pop(o, o->numbers[BP]);
	case 0x63: case 0x69: case 0x6b:	/* movslq, imul */
		return clobber(o, o->reg);
	case 0x81: case 0x83:
		if (extension == 0 || extension == 5)
			assign(o, EH_OP_MOVE, o->rm, o->rm, extension ? -immediate : immediate);
		else if (extension != 7)
			clobber(o, o->rm);
		return;
	case 0x87:		/* xchg */
		clobber(o, o->reg);
		fallthrough;
	case 0xc1: case 0xc7: case 0xd1: case 0xd3:	/* shifts, mov $n */
		return clobber(o, o->rm);
	case 0x89:
		if (o->is_word && o->base != EH_REG_OTHER)
			return eh_add_op(o->out, EH_OP_STORE, o->reg, o->base, displacement);
		return assign(o, EH_OP_MOVE, o->rm, o->reg, 0);
	case 0x8b:
		if (o->rm != EH_REG_OTHER)
			return assign(o, EH_OP_MOVE, o->reg, o->rm, 0);
		return assign(o, EH_OP_LOAD, o->reg, o->base, displacement);
	case 0x8d:		/* lea, which is also how 32-bit code is padded */
		if (o->reg == o->base && !displacement)
			break;
		return assign(o, EH_OP_MOVE, o->reg, o->base, displacement);
	case 0x90:
		break;
	case 0xf7:		/* not, neg */
		return clobber(o, extension == 2 || extension == 3 ? o->rm : EH_REG_OTHER);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return transfer(o, EH_FLOW_BRANCH);
	case 0xe8:
		/* A call of the next instruction is how 32-bit code learns its own address. */
		return immediate ? transfer(o, EH_FLOW_CALL) : push(o, EH_REG_OTHER);
	case 0xe9: case 0xeb:
		return transfer(o, EH_FLOW_JUMP);
	case 0xc2: case 0xc3:
		o->out->flow = EH_FLOW_RETURN;
		o->out->distance = immediate;
		return;
	case 0xff:
		return decode_group_5(o, extension);
	/* pusha, popa, enter, traps, and far calls and jumps */
	case 0x60: case 0x61: case 0x9a: case 0xc8: case 0xca ... 0xcc: case 0xcf: case 0xea:
	case 0xf1: case 0xf4:
		o->out->flow = EH_FLOW_STOP;
		return;
	default:
		return;
	}
	o->out->flow = EH_FLOW_PADDING;
}

static void decode_two_bytes(struct operands *o, u8 opcode)
{
	switch (opcode) {
	case 0x80 ... 0x8f:
		return transfer(o, EH_FLOW_BRANCH);
	case 0x40 ... 0x4f:	/* cmov */
	case 0xaf: case 0xb6: case 0xb7: case 0xbe: case 0xbf:	/* imul, movzx, movsx */
		return clobber(o, o->reg);
	case 0x1f:
		o->out->flow = EH_FLOW_PADDING;
		return;
	/* ud2, sysenter, pushes and pops of fs and gs, ud1 and ud0 */
	case 0x0b: case 0x34: case 0xa0: case 0xa1: case 0xa8: case 0xa9: case 0xb9: case 0xff:
		o->out->flow = EH_FLOW_STOP;
		return;
	}
}

static void decode(const u8 *code, unsigned int size, struct eh_decoded *out, const u8 *numbers,
		   int word)
{
	struct operands o __uninitialized;

	/* The extensions that have 32 registers also have pushes and pops of their own. */
	if (insn_decode(&o.insn, code, size, word == 8 ? INSN_MODE_64 : INSN_MODE_32) ||
	    insn_is_rex2(&o.insn) || (insn_is_evex(&o.insn) && insn_vex_m_bits(&o.insn) == 4))
		return;

	out->size = o.insn.length;
	out->flow = EH_FLOW_NEXT;
	if (insn_is_avx_or_xop(&o.insn))
		return;

	o.out = out;
	o.numbers = numbers;
	o.word = word;
	o.is_word = o.insn.opnd_bytes == word;
	read_modrm(&o);
	if (o.insn.opcode.nbytes == 1)
		decode_one_byte(&o, o.insn.opcode.bytes[0]);
	else if (o.insn.opcode.nbytes == 2)
		decode_two_bytes(&o, o.insn.opcode.bytes[1]);
}

static bool ends_function(u64 code)
{
	const u8 last = code >> 56, second = code >> 48, fifth = code >> 24;
	const u32 tail = code >> 32;

	/* ret, int3, hlt, nop; jmp, ud2, jmp *%reg; call, jmp */
	if (last == 0xc3 || last == 0xcc || last == 0xf4 || last == 0x90 || second == 0xeb ||
	    tail >> 16 == 0x0b0f || (second == 0xff && last / 8 == 0xe0 / 8) ||
	    fifth / 2 == 0xe8 / 2)
		return true;
	if (last)
		return false;

	/* The long nops all end with a displacement of zero, of four bytes or of one. */
	if (!tail)
		return (u16)(code >> 16) == 0x801f || (u16)(code >> 16) == 0x0084 ||
		       (u16)(code >> 16) == 0xb68d || (u16)(code >> 16) == 0x26b4 ||
		       (u16)(code >> 16) == 0xbf8d || (u16)(code >> 16) == 0x27bc;
	return tail >> 8 == 0x1f0f || tail == 0x401f0f || tail == 0x441f || tail >> 8 == 0x768d ||
	       tail == 0x26748d;
}

static void decode_64(const u8 *code, unsigned int size, struct eh_decoded *out)
{
	static const u8 numbers[16] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	decode(code, size, out, numbers, 8);
}

const struct eh_decoder eh_decoder_x86_64 = {
	.decode		= decode_64,
	.ends_function	= ends_function,
	.callee_saved	= BIT(3) | BIT(6) | GENMASK_ULL(15, 12),
	.cost		= 20,
	.alignment	= 1,
	.call_size	= 5,
};

static void decode_32(const u8 *code, unsigned int size, struct eh_decoded *out)
{
	static const u8 numbers[16] = { 0, 1, 2, 3, 4, 5, 6, 7 };

	decode(code, size, out, numbers, 4);
}

const struct eh_decoder eh_decoder_i386 = {
	.decode		= decode_32,
	.ends_function	= ends_function,
	.callee_saved	= BIT(3) | GENMASK_ULL(7, 5),
	.cost		= 20,
	.alignment	= 1,
	.call_size	= 5,
	.callee_may_pop	= true,
};
