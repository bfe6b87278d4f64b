// SPDX-License-Identifier: GPL-2.0
/* x86-64 and i386 threads, as a 64-bit tracer sees them. */
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "machine.h"

#define USER32_CS	0x23
#define CALL		0xe8
#define JUMP		0xe9
/* Of either, with its 32-bit displacement */
#define BRANCH_SIZE	5
/* pause; lfence */
#define SPECULATION_TRAP "\xf3\x90\x0f\xae\xe8"

static bool is_prefix(u8 byte, unsigned int word_size)
{
	static const u8 prefixes[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3,
	};

	return memchr(prefixes, byte, sizeof(prefixes)) ||
	       (word_size == 8 && (byte & 0xf0) == 0x40);
}

static enum insn_kind decode(u64 text, unsigned int word_size)
{
	u8 second;

	while (is_prefix(text, word_size))
		text >>= 8;
	second = text >> 8;

	switch ((u8)text) {
	case CALL:
		/* A call of the next instruction only fetches its address. */
		return (u32)(text >> 8) ? INSN_CALL : INSN_OTHER;
	case 0xc2:
	case 0xc3:
		return INSN_RETURN;
	case 0xff:
		if ((second >> 3 & 7) == 2)
			return INSN_CALL;
		return (second >> 3 & 7) == 4 ? INSN_INDIRECT_JUMP : INSN_OTHER;
	case 0x0f:
		return second == 0x05 || second == 0x34 ? INSN_SYSCALL : INSN_OTHER;
	case 0xcd:
		return INSN_SYSCALL;
	}
	return INSN_OTHER;
}

/* The next page may be unmapped, so do not read across its start in one go. */
static u64 read_text(pid_t tid, u64 ip)
{
	unsigned int shift = ip % 8 * 8;
	u64 low;

	if (ip % PAGE_SIZE <= PAGE_SIZE - 8)
		return ptrace(PTRACE_PEEKTEXT, tid, ip, NULL);
	low = ptrace(PTRACE_PEEKTEXT, tid, ip - ip % 8, NULL);
	return low >> shift |
	       (u64)ptrace(PTRACE_PEEKTEXT, tid, ip - ip % 8 + 8, NULL) << (64 - shift);
}

/*
 * A retpoline or a return thunk makes a call only to mislead the branch
 * predictor. Its return address leads to a trap, and is overwritten or dropped
 * before the return, so it is no caller. lld's PLT entries jump to a shared trap.
 */
static bool never_returns(pid_t tid, u64 ip)
{
	u64 next = ip + BRANCH_SIZE, text = read_text(tid, next);

	if ((u8)text == JUMP)
		text = read_text(tid, next + BRANCH_SIZE + (int)(text >> 8));
	return !memcmp(&text, SPECULATION_TRAP, strlen(SPECULATION_TRAP));
}

int machine_read(pid_t tid, struct state *state)
{
	struct user_regs_struct regs;
	u64 text;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &regs))
		return -1;
	state->ip = regs.rip;
	state->sp = regs.rsp;
	state->abi = regs.cs == USER32_CS ? "i386" : "x86_64";
	state->word_size = regs.cs == USER32_CS ? 4 : 8;
	text = read_text(tid, regs.rip);
	state->kind = decode(text, state->word_size);
	if ((u8)text == CALL && never_returns(tid, regs.rip))
		state->kind = INSN_OTHER;
	return 0;
}

struct return_point machine_return_point(pid_t tid, const struct state *state)
{
	u64 word = ptrace(PTRACE_PEEKDATA, tid, state->sp, NULL);

	return (struct return_point) {
		.ip = state->word_size == 4 ? (u32)word : word,
		.sp = state->sp + state->word_size,
	};
}

int machine_after_step(pid_t tid, const struct state *before)
{
	return 0;
}

long machine_breakpoint(long text)
{
	return (text & ~0xffL) | 0xcc;
}

int machine_set_ip(pid_t tid, u64 ip)
{
	return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rip), ip);
}
