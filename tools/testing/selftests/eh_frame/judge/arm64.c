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
	if ((insn & 0x3fe00000) == 0x08000000)
		return INSN_STORE_EXCLUSIVE;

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

/*
 * A trap makes the next store-exclusive fail, so a loop that tries it again would
 * never end. No other thread has run since the load, so the store is done here.
 */
int machine_after_step(pid_t tid, const struct state *before)
{
	u32 insn = before->kind == INSN_STORE_EXCLUSIVE ? read_insn(tid, before->ip) : 0;
	unsigned int status = insn >> 16 & 31, base = insn >> 5 & 31, source = insn & 31;
	struct user_regs_struct regs;
	struct iovec from, to;
	u64 value;

	if (!insn || status == 31)
		return 0;
	if (transfer_regs(PTRACE_GETREGSET, tid, &regs))
		return -1;

	value = source == 31 ? 0 : regs.regs[source];
	from = (struct iovec) { &value, 1 << (insn >> 30) };
	to = (struct iovec) { (void *)(base == 31 ? regs.sp : regs.regs[base]), from.iov_len };
	regs.regs[status] = 0;
	if (process_vm_writev(tid, &from, 1, &to, 1, 0) < 0)
		return -1;
	return transfer_regs(PTRACE_SETREGSET, tid, &regs);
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
