/* SPDX-License-Identifier: GPL-2.0 */
/* What riscv64.c and riscv64_step.c share. */
#ifndef EH_FRAME_JUDGE_RISCV64_H
#define EH_FRAME_JUDGE_RISCV64_H

#include "machine.h"

#define ECALL		0x00000073
#define C_EBREAK	0x9002

enum { AUIPC = 0x17, AMO = 0x2f, BRANCH = 0x63, JALR = 0x67, JAL = 0x6f };

/* As ptrace has them, with the pc in the place of x0. */
struct regs {
	union {
		u64 pc;
		u64 x[32];
	};
};

static inline u32 bits(u32 insn, unsigned int shift, unsigned int width)
{
	return insn >> shift & ((1U << width) - 1);
}

static inline unsigned int insn_size(u32 insn)
{
	return insn % 4 == 3 ? 4 : 2;
}

/* No compressed instruction has one of those above. */
static inline unsigned int opcode(u32 insn)
{
	return bits(insn, 0, 7);
}

/* Or c.jr, which has bit 12 clear. */
static inline bool is_c_jalr(u32 insn)
{
	return (insn & 0xe07f) == 0x8002 && bits(insn, 7, 5);
}

int transfer_regs(int request, pid_t tid, struct regs *regs);
u32 read_insn(pid_t tid, u64 ip);

#endif
