// SPDX-License-Identifier: GPL-2.0
/* AArch64 threads. */
#include <elf.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "machine.h"

#define BRK_0	0xd4200000
#define LR	30
#define UNTAGGED (~0UL >> 8)

static int transfer_regs(int request, pid_t tid, struct user_regs_struct *regs)
{
	struct iovec io = { regs, sizeof(*regs) };

	return ptrace(request, tid, NT_PRSTATUS, &io);
}

static u32 read_insn(pid_t tid, u64 ip)
{
	return ptrace(PTRACE_PEEKTEXT, tid, ip & ~7UL, NULL) >> ip % 8 * 8;
}

static enum insn_kind decode(u32 insn)
{
	if ((insn & 0xfc000000) == 0x94000000)
		return INSN_CALL;
	if ((insn & 0xffe0001f) == 0xd4000001)
		return INSN_SYSCALL;

	/* Branches to a register, with and without authentication */
	switch (insn & 0xfeff0000) {
	case 0xd61f0000:
		return INSN_INDIRECT_JUMP;
	case 0xd63f0000:
		return INSN_CALL;
	case 0xd65f0000:
		return INSN_RETURN;
	}
	return INSN_OTHER;
}

int machine_read(pid_t tid, struct state *state)
{
	struct user_regs_struct regs;

	if (transfer_regs(PTRACE_GETREGSET, tid, &regs))
		return -1;
	state->ip = regs.pc;
	state->sp = regs.sp & UNTAGGED;
	state->abi = "arm64";
	state->word_size = 8;
	state->kind = decode(read_insn(tid, regs.pc));
	return 0;
}

struct return_point machine_return_point(pid_t tid, const struct state *state)
{
	struct user_regs_struct regs = {};

	transfer_regs(PTRACE_GETREGSET, tid, &regs);
	return (struct return_point) { .ip = regs.regs[LR], .sp = state->sp };
}

long machine_breakpoint(long text)
{
	return (text & ~0xffffffffL) | BRK_0;
}

int machine_set_ip(pid_t tid, u64 ip)
{
	struct user_regs_struct regs;

	if (transfer_regs(PTRACE_GETREGSET, tid, &regs))
		return -1;
	regs.pc = ip;
	return transfer_regs(PTRACE_SETREGSET, tid, &regs);
}
