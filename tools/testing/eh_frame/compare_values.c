// SPDX-License-Identifier: GPL-2.0
/*
 * The registers and the stack that rows are tried on, and what libdw's
 * expressions come to there.
 */
#include <dwarf.h>

#include "compare.h"
#include "space.h"

#define STACK		0xe0000000
#define STACK_SIZE	(4 << 20)

/* Every word points at another, near the middle. */
static u64 stack[STACK_SIZE / 8];

void map_sample_stack(const struct eh_abi *abi, struct eh_regs *regs)
{
	static unsigned int filled_for;
	unsigned int i, word = abi->word_size;

	for (i = 0; filled_for != word && i < STACK_SIZE / word; i++) {
		u64 val = STACK + STACK_SIZE / 2 + hash_32(i, 14) * 8;

		memcpy((u8 *)stack + i * word, &val, word);
	}
	filled_for = word;
	space_map(&(struct area){
		.map = { STACK, STACK + STACK_SIZE, .flags = EH_MAP_READ | EH_MAP_MEMORY },
		.bytes = (u8 *)stack,
	});

	*regs = (struct eh_regs){ .known = BIT_ULL(EH_NR_REGS) - 1, .code_mask = abi->word_mask };
	for (i = 0; i < EH_NR_REGS; i++)
		regs->val[i] = STACK + STACK_SIZE / 2 + 0x148 * i;
	regs->val[EH_REG_EXTRA] = 6;
	/* A CFA is then above the stack pointer, whichever register it is based on. */
	regs->val[abi->sp] = STACK + STACK_SIZE / 2 - 0x148;
}

u8 *sample_stack_at(u64 addr)
{
	return addr - STACK <= STACK_SIZE - 8 ? (u8 *)stack + (addr - STACK) : NULL;
}

unsigned int tracked(const struct eh_abi *abi, u64 dwarf)
{
	if (abi->elf_machine == EM_AARCH64 && dwarf == 46)
		return EH_REG_EXTRA;
	return dwarf < abi->nr_regs ? dwarf : EH_REG_NONE;
}

static u64 reg_value(const struct eh_abi *abi, const struct eh_frame *frame, u64 dwarf,
		     enum eh_reason *reason)
{
	unsigned int reg = tracked(abi, dwarf);

	if (reg != EH_REG_NONE)
		return frame->regs.val[reg];
	*reason = EH_UNKNOWN_REGISTER;
	return 0;
}

static bool apply_binary(u8 atom, u64 *a, u64 b)
{
	switch (atom) {
	case DW_OP_and:
		*a &= b;
		return true;
	case DW_OP_plus:
		*a += b;
		return true;
	case DW_OP_minus:
		*a -= b;
		return true;
	case DW_OP_mul:
		*a *= b;
		return true;
	case DW_OP_shl:
		*a <<= b;
		return true;
	case DW_OP_ge:
		*a = (s64)*a >= (s64)b;
		return true;
	default:
		return false;
	}
}

/* Knows only the operations that real tables use. Any other is a difference. */
enum eh_reason evaluate(const struct eh_abi *abi, const struct eh_frame *frame, u64 cfa,
			const Dwarf_Op *op, size_t count, u64 *result)
{
	u64 values[64], *top = values;
	enum eh_reason reason = EH_OK;

	for (*top = 0; count && !reason; count--, op++) {
		switch (op->atom) {
		case DW_OP_call_frame_cfa:
			*++top = cfa;
			break;
		case DW_OP_lit0 ... DW_OP_lit31:
			*++top = op->atom - DW_OP_lit0;
			break;
		case DW_OP_const1u ... DW_OP_consts:
			*++top = op->number;
			break;
		case DW_OP_breg0 ... DW_OP_breg31:
			*++top = reg_value(abi, frame, op->atom - DW_OP_breg0, &reason) +
				 op->number;
			break;
		case DW_OP_regx:
			*++top = reg_value(abi, frame, op->number, &reason);
			break;
		case DW_OP_bregx:
			*++top = reg_value(abi, frame, op->number, &reason) + op->number2;
			break;
		case DW_OP_plus_uconst:
			*top += op->number;
			break;
		case DW_OP_deref:
			if (!sample_stack_at(*top))
				return EH_UNREADABLE;
			*top = get_le(sample_stack_at(*top), abi->word_size);
			break;
		case DW_OP_drop:
			top--;
			break;
		case DW_OP_stack_value:
			break;
		default:
			top--;
			if (top < values || !apply_binary(op->atom, top, top[1]))
				return EH_BAD_TABLE;
		}
		if (top < values || top == values + ARRAY_SIZE(values) - 1)
			return EH_BAD_TABLE;
		*top &= abi->word_mask;
	}
	*result = *top;
	return reason;
}
