// SPDX-License-Identifier: GPL-2.0
/* RV64 threads. */
#include <elf.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "riscv64.h"

#define RA	1
#define SP	2

int transfer_regs(int request, pid_t tid, struct regs *regs)
{
	struct iovec io = { regs, sizeof(*regs) };

	return ptrace(request, tid, NT_PRSTATUS, &io);
}

/* The word after the last instruction need not be mapped. */
static u32 read_half(pid_t tid, u64 ip)
{
	return ptrace(PTRACE_PEEKTEXT, tid, ip & ~7UL, NULL) >> ip % 8 * 8 & 0xffff;
}

u32 read_insn(pid_t tid, u64 ip)
{
	u32 low = read_half(tid, ip);

	return insn_size(low) == 2 ? low : low | read_half(tid, ip + 2) << 16;
}

static enum insn_kind decode(u32 insn)
{
	const unsigned int rd = bits(insn, 7, 5);

	if (insn == ECALL)
		return INSN_SYSCALL;
	if (is_c_jalr(insn))
		return bits(insn, 12, 1) ? INSN_CALL : rd == RA ? INSN_RETURN : INSN_INDIRECT_JUMP;
	if ((opcode(insn) == JAL || opcode(insn) == JALR) && rd == RA)
		return INSN_CALL;
	if (opcode(insn) == JALR)
		return bits(insn, 15, 5) == RA ? INSN_RETURN : INSN_INDIRECT_JUMP;
	return INSN_OTHER;
}

int machine_read(pid_t tid, struct state *state)
{
	struct regs regs;

	if (transfer_regs(PTRACE_GETREGSET, tid, &regs))
		return -1;
	state->ip = regs.pc;
	state->sp = regs.x[SP];
	state->abi = "riscv64";
	state->word_size = 8;
	state->kind = decode(read_insn(tid, regs.pc));
	return 0;
}

struct return_point machine_return_point(pid_t tid, const struct state *state)
{
	struct regs regs = {};

	transfer_regs(PTRACE_GETREGSET, tid, &regs);
	return (struct return_point) { .ip = regs.x[RA], .sp = state->sp };
}

int machine_after_step(pid_t tid, const struct state *before)
{
	return 0;
}

long machine_breakpoint(long text)
{
	return (text & ~0xffffL) | C_EBREAK;
}

int machine_set_ip(pid_t tid, u64 ip)
{
	struct regs regs;

	if (transfer_regs(PTRACE_GETREGSET, tid, &regs))
		return -1;
	regs.pc = ip;
	return transfer_regs(PTRACE_SETREGSET, tid, &regs);
}
