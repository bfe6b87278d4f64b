/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an architecture supplies so that the unwinder can read code that has no
 * tables. A decoder says only what an instruction does to the flow of control
 * and to the general registers. Registers are numbered as in DWARF, below 32.
 */
#ifndef _LINUX_UNWIND_EH_FRAME_DECODER_H
#define _LINUX_UNWIND_EH_FRAME_DECODER_H

#include <linux/unwind_eh_frame_arch.h>

/* No instruction is longer than this. */
#define EH_MAX_INSN_SIZE	16

/* The stack pointer is a multiple of this at a call. */
#define EH_STACK_ALIGNMENT	16

/* Some toolchains fill the gaps between functions with these bytes, up to a multiple of this. */
#define EH_TRAP_PADDING		0xcccccccc
#define EH_FUNCTION_ALIGNMENT	16

/* As the base of EH_OP_MOVE this is zero, and as the source of EH_OP_STORE it is anything. */
#define EH_REG_OTHER		32

/**
 * enum eh_flow - where an instruction leads
 * @EH_FLOW_UNKNOWN: the decoder does not know all that it does
 * @EH_FLOW_TRAP: nowhere
 * @EH_FLOW_NEXT: to the next one
 * @EH_FLOW_PADDING: the same, but it is what compilers put between functions
 * @EH_FLOW_BRANCH: to the next one, or by &eh_decoded.distance
 * @EH_FLOW_JUMP: by &eh_decoded.distance
 * @EH_FLOW_CALL: to a function at that distance, or anywhere if it is zero
 * @EH_FLOW_RETURN: to the caller
 * @EH_FLOW_TAIL_CALL: to another function, by way of the linker's tables
 * @EH_FLOW_INDIRECT: to what may be another function, or a part of this one
 * @EH_FLOW_SWITCH: the same, in the form that a switch or a computed goto takes
 */
enum eh_flow {
	EH_FLOW_UNKNOWN,
	EH_FLOW_TRAP,
	EH_FLOW_NEXT,
	EH_FLOW_PADDING,
	EH_FLOW_BRANCH,
	EH_FLOW_JUMP,
	EH_FLOW_CALL,
	EH_FLOW_RETURN,
	EH_FLOW_TAIL_CALL,
	EH_FLOW_INDIRECT,
	EH_FLOW_SWITCH,
};

enum eh_op_kind {
	EH_OP_MOVE,	/* reg = base + offset */
	EH_OP_ADD,	/* reg = base + the register whose number is offset */
	EH_OP_SUBTRACT,	/* reg = base - the same */
	EH_OP_LOAD,	/* reg = the word at base + offset */
	EH_OP_STORE,	/* the word at base + offset = reg */
	EH_OP_COPY,	/* the word at reg = the word at base + offset */
};

struct eh_op {
	u8 kind;
	u8 reg;
	u8 base;
	s32 offset;
};

/**
 * struct eh_decoded - one instruction
 * @size: its length
 * @flow: an &enum eh_flow
 * @target: the register that a return or an indirect jump goes by, or EH_REG_OTHER
 * @is_sum: it adds two values, as is done to an entry of a table of jumps
 * @is_syscall: it makes a system call
 * @nr_ops: how many @ops there are
 * @distance: from its own start to its target; for a return, the bytes of arguments that it pops
 * @clobbers: the registers that it gives values which @ops do not describe
 * @ops: what it does to whole words, in order. A call's or a return's push or pop is implied
 */
struct eh_decoded {
	u8 size;
	u8 flow;
	u8 target;
	bool is_sum;
	bool is_syscall;
	u8 nr_ops;
	s64 distance;
	u32 clobbers;
	struct eh_op ops[3];
};

static inline void eh_add_op(struct eh_decoded *insn, enum eh_op_kind kind, unsigned int reg,
			     unsigned int base, s32 offset)
{
	insn->ops[insn->nr_ops++] = (struct eh_op){ kind, reg, base, offset };
}

/**
 * struct eh_decoder - the decoder of one ABI
 * @decode: decodes the first instruction in @size bytes. Its result starts as
 *          EH_FLOW_UNKNOWN, with no effects
 * @ends_function: may these eight bytes be the last before a function?
 * @begins_function: are these eight bytes found only at the start of one? Optional
 * @callee_saved: the registers that a call leaves alone, apart from the stack pointer
 * @cost: what @decode costs, in the units of the walk's budget
 * @alignment: instructions start at multiples of this
 * @call_size: the length of a direct call
 * @far_call_size: that of a longer form, which ends like an indirect call; or 0
 * @callee_may_pop: a function can return with more popped than its return address
 * @calls_first: a function may make a call before its prologue, to learn its own address
 * @syscall_reg: the register that holds the number of a system call
 * @clones: the numbers of clone() and clone3(), which can return on a new stack
 */
struct eh_decoder {
	void (*decode)(const u8 *code, unsigned int size, struct eh_decoded *insn);
	bool (*ends_function)(u64 code);
	bool (*begins_function)(u64 code);
	u32 callee_saved;
	u8 cost;
	u8 alignment;
	u8 call_size;
	u8 far_call_size;
	bool callee_may_pop;
	bool calls_first;
	u8 syscall_reg;
	u16 clones[2];
};

#define EH_DECODER(name)	(IS_ENABLED(CONFIG_UNWIND_USER_ANALYSIS) ? &(name) : NULL)

extern const struct eh_decoder eh_decoder_x86_64;
extern const struct eh_decoder eh_decoder_i386;
extern const struct eh_decoder eh_decoder_arm64;
extern const struct eh_decoder eh_decoder_riscv64;

#endif /* _LINUX_UNWIND_EH_FRAME_DECODER_H */
