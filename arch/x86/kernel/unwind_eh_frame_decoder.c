// SPDX-License-Identifier: GPL-2.0
/*
 * What x86 instructions do to a frame, for the .eh_frame unwinder. This also
 * builds in user space.
 *
 * Any register's value can go on to the stack pointer. So an instruction counts as
 * known only if the maps below say which general registers it writes.
 */
#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/unwind_eh_frame_decoder.h>

#include "unwind_eh_frame_fields.h"

enum { AX, CX, DX, BX, SP, BP, SI, DI, R11 = 11 };

/*
 * What each opcode writes, sixteen to a line:
 *
 *   .     no general register
 *   r m   the register in the reg field, or in the r/m field; R and M: one byte of it
 *   x X   both of those
 *   o O   the register in the low bits of the opcode
 *   a d   ax; ax and dx
 *   s     what string instructions do: ax, cx, si and di
 *   c     ax, cx and dx
 *   t     it traps
 *   *     it has a case of its own
 *   ?     it is not known
 */
static const char one_byte_map[16][17] = {
	"*mRraa??MmRraa??", "MmRraa??MmRraa??", "MmRraa?aMmRraa?a", "MmRraa?a.......a",
	"oooooooooooooooo", "****************", "???r????*r*rssss", "****************",
	"**?*..XxM*R*m*.*", "********ad?.**.a", "aa..ssss..ssssss", "OOOOOOOO********",
	"Mm**??**?*??t*.?", "MmMmaa?a.......a", "****aa..**?*aa..", "?t??t.**......M*",
};

static const char two_byte_map[16][17] = {
	"?*rr?*?????t?...", "..............**", "????????....rr..", "?d?d????????????",
	"rrrrrrrrrrrrrrrr", "r...............", "................", "..........??..*.",
	"****************", "MMMMMMMMMMMMMMMM", "??*.mm?????mmm*r", "**?m??rrrtmmrrrr",
	"Xx...r.*oooooooo", ".......r........", "................", "...............t",
};

/**
 * struct operands - an instruction, with its registers as DWARF numbers them
 * @insn: its fields
 * @out: the result
 * @numbers: from the machine's numbers to DWARF's
 * @word: the size of a word
 * @reg: the register in the reg field of its ModRM byte
 * @rm: the one in the r/m field, or EH_REG_OTHER if that names memory
 * @base: if it names memory at a register plus a constant, that register; or EH_REG_OTHER
 * @is_word: its operands are whole words
 */
struct operands {
	struct fields insn;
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
	return number(o, o->insn.opcode, o->insn.rex & REX_B);
}

/* What the reg field holds where it names no register. */
static u8 extension_of(const struct operands *o)
{
	return o->insn.modrm >> 3 & 7;
}

static __always_inline void read_modrm(struct operands *o)
{
	const struct fields *f = &o->insn;
	const u8 mod = f->modrm >> 6, base = f->has_sib ? f->sib : f->modrm;
	const bool has_index = f->has_sib && ((f->sib >> 3 & 7) != SP || f->rex & REX_X);

	o->reg = number(o, extension_of(o), f->rex & REX_R);
	o->rm = EH_REG_OTHER;
	o->base = EH_REG_OTHER;
	if (mod == 3)
		o->rm = number(o, f->modrm, f->rex & REX_B);
	else if (!has_index && (mod || base % 8 != BP) && !f->short_address)
		o->base = number(o, base, f->rex & REX_B);
}

static void clobber(struct operands *o, unsigned int reg)
{
	o->out->clobbers |= BIT_ULL(reg);
}

/* Without a REX prefix, the numbers of sp, bp, si and di mean ah, ch, dh and bh. */
static void clobber_byte(struct operands *o, unsigned int reg)
{
	for (int i = SP; i <= DI && !o->insn.rex; i++) {
		if (reg == o->numbers[i])
			return clobber(o, o->numbers[i - SP]);
	}
	clobber(o, reg);
}

/* Do what a letter of the maps says. */
static void apply_letter(struct operands *o, char letter)
{
	switch (letter) {
	case 'x':
		clobber(o, o->rm);
		fallthrough;
	case 'r':
		clobber(o, o->reg);
		break;
	case 'X':
		clobber_byte(o, o->rm);
		fallthrough;
	case 'R':
		clobber_byte(o, o->reg);
		break;
	case 'm':
		clobber(o, o->rm);
		break;
	case 'M':
		clobber_byte(o, o->rm);
		break;
	case 'o':
		clobber(o, opcode_reg(o));
		break;
	case 'O':
		clobber_byte(o, opcode_reg(o));
		break;
	case 's':
		o->out->clobbers |= BIT(o->numbers[SI]) | BIT(o->numbers[DI]) |
				    BIT(o->numbers[CX]) | BIT(o->numbers[AX]);
		break;
	case 'c':
		clobber(o, o->numbers[CX]);
		fallthrough;
	case 'd':
		clobber(o, o->numbers[DX]);
		fallthrough;
	case 'a':
		clobber(o, o->numbers[AX]);
		break;
	case 't':
		o->out->flow = EH_FLOW_TRAP;
		break;
	case '?':
		o->out->flow = EH_FLOW_UNKNOWN;
		break;
	}
}

static void move_sp(struct operands *o, int offset)
{
	eh_add_op(o->out, EH_OP_MOVE, o->numbers[SP], o->numbers[SP], offset);
	if (o->insn.operand_size == 2)
		o->out->flow = EH_FLOW_UNKNOWN;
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
	o->out->flow = o->insn.operand_size == 2 ? EH_FLOW_UNKNOWN : flow;
	o->out->distance = (s64)o->insn.length + o->insn.immediate;
}

static void decode_group_5(struct operands *o, u8 extension)
{
	if (extension < 2) {		/* inc, dec */
		clobber(o, o->rm);
	} else if (extension == 2) {	/* call */
		o->out->flow = EH_FLOW_CALL;
	} else if (extension == 6) {
		push(o, o->rm);
		if (o->base == o->numbers[SP] && o->insn.displacement >= 0)
			eh_add_op(o->out, EH_OP_COPY, o->base, o->base,
				  (u32)o->insn.displacement + o->word);
	} else if (extension != 4) {
		o->out->flow = EH_FLOW_UNKNOWN;
	} else if (o->insn.has_sib && o->base == EH_REG_OTHER) {
		o->out->flow = EH_FLOW_SWITCH;
	} else {
		/* A jump by way of a fixed address is one through the global offset table. */
		o->out->flow = o->rm == o->base ? EH_FLOW_TAIL_CALL : EH_FLOW_INDIRECT;
		o->out->target = o->rm;
	}
}

static void make_syscall(struct operands *o)
{
	o->out->is_syscall = true;
	clobber(o, o->numbers[AX]);
	if (o->word == 8)
		o->out->clobbers |= BIT(o->numbers[CX]) | BIT(o->numbers[R11]);
}

/* Returns a letter of the maps, for whatever else the instruction writes. */
static char decode_one_byte(struct operands *o, u8 opcode)
{
	const u8 extension = extension_of(o);
	const s32 displacement = o->insn.displacement;
	const u32 immediate = o->insn.immediate;

	switch (opcode) {
	case 0x00:		/* add, which is what zeroed memory decodes as */
		return o->insn.modrm ? 'M' : 't';
	case 0x50 ... 0x57:
		push(o, opcode_reg(o));
		break;
	case 0x58 ... 0x5f:
		pop(o, opcode_reg(o));
		break;
	case 0x68: case 0x6a: case 0x9c:
		push(o, EH_REG_OTHER);
		break;
	case 0x8f:		/* pop, or the prefix of AMD's XOP */
		if (extension)
			return '?';
		pop(o, o->rm);
		break;
	case 0x9d:
		pop(o, EH_REG_OTHER);
		break;
	case 0xc9:		/* leave */
		eh_add_op(o->out, EH_OP_MOVE, o->numbers[SP], o->numbers[BP], 0);
		pop(o, o->numbers[BP]);
		break;
	case 0x80:		/* arithmetic with a constant, of which the last is cmp */
		return extension == 7 ? '.' : 'M';
	case 0x81: case 0x83:
		if (extension != 0 && extension != 5)
			return extension == 7 ? '.' : 'm';
		assign(o, EH_OP_MOVE, o->rm, o->rm, extension ? -immediate : immediate);
		break;
	case 0x89:
		if (o->is_word && o->base != EH_REG_OTHER)
			eh_add_op(o->out, EH_OP_STORE, o->reg, o->base, displacement);
		else
			assign(o, EH_OP_MOVE, o->rm, o->reg, 0);
		break;
	case 0x8b:
		if (o->rm != EH_REG_OTHER)
			assign(o, EH_OP_MOVE, o->reg, o->rm, 0);
		else
			assign(o, EH_OP_LOAD, o->reg, o->base, displacement);
		break;
	case 0x8d:		/* lea, which is also how 32-bit code is padded */
		if (o->reg == o->base && !displacement && o->is_word)
			o->out->flow = EH_FLOW_PADDING;
		else
			assign(o, EH_OP_MOVE, o->reg, o->base, displacement);
		break;
	case 0x90 ... 0x97:	/* xchg with ax, of which one is nop */
		if (opcode_reg(o) == o->numbers[AX]) {
			o->out->flow = EH_FLOW_PADDING;
			break;
		}
		clobber(o, opcode_reg(o));
		return 'a';
	case 0xb8 ... 0xbf:	/* mov $n. A small one may be the number of a system call. */
		if (o->insn.operand_size != 4 || immediate > U16_MAX)
			return 'o';
		eh_add_op(o->out, EH_OP_MOVE, opcode_reg(o), EH_REG_OTHER, immediate);
		break;
	case 0xc6: case 0xc7:	/* mov $n; xabort and xbegin */
		return extension ? '?' : opcode & 1 ? 'm' : 'M';
	case 0xf6: case 0xf7:	/* test; not and neg; mul and div */
		return extension < 2 ? '.' : extension > 3 ? 'd' : opcode & 1 ? 'm' : 'M';
	case 0xe0 ... 0xe3:	/* loop */
		clobber(o, o->numbers[CX]);
		fallthrough;
	case 0x70 ... 0x7f:
		transfer(o, EH_FLOW_BRANCH);
		break;
	case 0xe8:
		/* A call of the next instruction is how 32-bit code learns its own address. */
		if (immediate)
			transfer(o, EH_FLOW_CALL);
		else
			push(o, EH_REG_OTHER);
		break;
	case 0xe9: case 0xeb:
		transfer(o, EH_FLOW_JUMP);
		break;
	case 0xc2: case 0xc3:
		o->out->flow = EH_FLOW_RETURN;
		o->out->distance = (u16)immediate;
		break;
	case 0xcd:		/* int */
		if ((u8)immediate != 0x80)
			return 't';
		make_syscall(o);
		break;
	case 0xff:
		decode_group_5(o, extension);
		break;
	}
	return '.';
}

/* The same, for the opcodes that follow 0x0f. */
static char decode_two_bytes(struct operands *o, u8 opcode)
{
	const u8 modrm = o->insn.modrm;

	switch (opcode) {
	case 0x01:		/* xgetbv, xend, xtest, rdpkru, wrpkru and rdtscp */
		return modrm == 0xd0 || modrm == 0xd5 || modrm == 0xd6 || modrm == 0xee ||
		       modrm == 0xef || modrm == 0xf9 ? 'c' : '?';
	case 0x05:
		make_syscall(o);
		break;
	case 0x1e:		/* rdssp; endbr */
		return extension_of(o) == 1 ? 'm' : '.';
	case 0x1f:
		o->out->flow = EH_FLOW_PADDING;
		break;
	case 0x7e:		/* movd; with 0xf3, a move between vector registers */
		return o->insn.repeat == 0xf3 ? '.' : 'm';
	case 0x80 ... 0x8f:
		transfer(o, EH_FLOW_BRANCH);
		break;
	case 0xa2:		/* cpuid */
		clobber(o, o->numbers[BX]);
		return 'c';
	case 0xae:		/* rdfsbase and rdgsbase; fences, xsave and so on */
		return extension_of(o) < 2 ? 'm' : '.';
	case 0xb0: case 0xb1: case 0xc7:	/* cmpxchg, cmpxchg16b, rdrand */
		apply_letter(o, 'd');
		return opcode == 0xb0 ? 'M' : 'm';
	}
	return '.';
}

/* The maps after 0x0f 0x38 and 0x0f 0x3a, and those that only a VEX or EVEX prefix reaches. */
static char vector_letter(struct operands *o, unsigned int map, u8 opcode)
{
	switch (map << 8 | opcode) {
	case 0x17e: case 0x57e:
		return decode_two_bytes(o, opcode);
	/* Conversions to an integer, moves of a mask, and extractions */
	case 0x12c: case 0x12d: case 0x150: case 0x193: case 0x1c5: case 0x1d7:
	case 0x52c: case 0x52d: case 0x3f0:
		return 'r';
	case 0x16c: case 0x16d: case 0x178: case 0x179:
	case 0x56c: case 0x56d: case 0x578: case 0x579:
		return o->insn.repeat ? 'r' : '.';
	case 0x314 ... 0x317:
		return 'm';
	case 0x360 ... 0x363:	/* pcmpestri and its kin */
		return 'c';
	case 0x2e0 ... 0x2ff:	/* movbe, crc32, adcx, BMI and cmpccxadd */
		/* blsr and its kin, and mulx, write the register in the prefix. */
		if (o->insn.vex && (opcode == 0xf3 || opcode == 0xf6))
			clobber(o, o->numbers[o->insn.vex_reg]);
		return o->insn.vex == EVEX ? '?' : opcode == 0xf3 ? '.' : 'r';
	}
	/* Maps 4 and 7 are APX's, which has pushes and pops of its own. */
	return map && map < 7 && map != 4 ? '.' : '?';
}

static __always_inline void decode(const u8 *code, unsigned int size, struct eh_decoded *out,
				   const u8 *numbers, int word)
{
	struct operands o __uninitialized;
	char letter;
	u8 opcode;

	if (!split(code, size, word == 8, &o.insn))
		return;

	out->size = o.insn.length;
	out->flow = EH_FLOW_NEXT;
	o.out = out;
	o.numbers = numbers;
	o.word = word;
	o.is_word = o.insn.operand_size == word;
	read_modrm(&o);

	opcode = o.insn.opcode;
	if (o.insn.vex || o.insn.map > 1)
		letter = vector_letter(&o, o.insn.map, opcode);
	else
		letter = by_opcode(o.insn.map ? two_byte_map : one_byte_map, opcode);
	if (letter == '*')
		letter = o.insn.map ? decode_two_bytes(&o, opcode) : decode_one_byte(&o, opcode);
	if (letter != '.')
		apply_letter(&o, letter);
	out->is_sum = !o.insn.map && opcode < 4;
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

/* mov %eax, -PAGES(%rsp); push %rbp: a probe of the stack, and then a frame. */
static bool begins_function(u64 code)
{
	return (code & 0xffff000fffffffffULL) == 0x55ff000000248489ULL;
}

static void decode_64(const u8 *code, unsigned int size, struct eh_decoded *out)
{
	static const u8 numbers[16] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

	decode(code, size, out, numbers, 8);
}

const struct eh_decoder eh_decoder_x86_64 = {
	.decode		= decode_64,
	.ends_function	= ends_function,
	.begins_function = begins_function,
	.callee_saved	= BIT(3) | BIT(6) | GENMASK_ULL(15, 12),
	.cost		= 24,
	.alignment	= 1,
	.call_size	= 5,
	.syscall_reg	= AX,
	.clones		= { 56, 435 },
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
	.cost		= 24,
	.alignment	= 1,
	.call_size	= 5,
	.callee_may_pop	= true,
	.calls_first	= true,
	.syscall_reg	= AX,
	.clones		= { 120, 435 },
};
