/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stubs are short runs of instructions for which toolchains write no unwind
 * table, or a wrong one. An architecture may list them for the .eh_frame
 * unwinder, which also works without them.
 */
#ifndef _LINUX_UNWIND_EH_FRAME_STUBS_H
#define _LINUX_UNWIND_EH_FRAME_STUBS_H

#include <linux/unwind_eh_frame_arch.h>

/**
 * enum eh_insn_frame - where the caller is when an instruction is next to run
 * @EH_AT_UNKNOWN: no telling; the instruction only helps to recognise a stub
 * @EH_AT_CALL: as just after the call, with &eh_insn.offset more bytes pushed
 * @EH_AT_CLONE: the same, but a new thread has no caller
 * @EH_AT_SIGNAL: in a signal context, &eh_insn.offset bytes above sp
 * @EH_AT_ROOT: there is none
 * @EH_AT_BASE: there is none, unless the frame pointer leads to another stack
 */
enum eh_insn_frame {
	EH_AT_UNKNOWN,
	EH_AT_CALL,
	EH_AT_CLONE,
	EH_AT_SIGNAL,
	EH_AT_ROOT,
	EH_AT_BASE,
};

/**
 * struct eh_insn - a pattern for one machine instruction
 * @value: its first eight bytes, as a little-endian number
 * @mask: the bits of @value that must match
 * @size: its length; zero ends a list
 * @frame: an &enum eh_insn_frame
 * @offset: see @frame
 * @lost: the callee-saved registers that no longer hold the caller's values
 */
struct eh_insn {
	u64 value;
	u64 mask;
	u8 size;
	u8 frame;
	u16 offset;
	u32 lost;
};

#define EH_STUB(...)	((const struct eh_insn []){ __VA_ARGS__, {} })

/**
 * struct eh_stubs - the stubs of one ABI; each list ends with NULL, and the first match wins
 * @signal_returns: what a signal handler returns to, whatever the tables say
 * @thunks: optional; stubs whose tables are known to be wrong
 * @others: stubs that an interrupted address can be in, if it has no table
 * @roots: what runtimes give the first function of a stack to return to
 * @calls: the call instructions, the shortest first
 * @longer: with a link register, if instructions have two lengths: what all longer ones match
 * @trap: optional; the code that a retpoline calls past
 * @result: the register in which clone() returns zero to the new thread
 * @signal_frame: if not zero, the kernel leaves a frame record this far above
 *                the stack pointer that a signal handler usually returns with
 * @context: each register's offset in a signal context
 */
struct eh_stubs {
	const struct eh_insn *const *signal_returns;
	const struct eh_insn *const *thunks;
	const struct eh_insn *const *others;
	const struct eh_insn *const *roots;
	const struct eh_insn *calls;
	struct eh_insn longer;
	struct eh_insn trap;
	u8 result;
	u16 signal_frame;
	u16 context[EH_NR_REGS];
};

extern const struct eh_stubs eh_stubs_x86_64;
extern const struct eh_stubs eh_stubs_i386;
extern const struct eh_stubs eh_stubs_arm64;
extern const struct eh_stubs eh_stubs_riscv64;

#endif /* _LINUX_UNWIND_EH_FRAME_STUBS_H */
