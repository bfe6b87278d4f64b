/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an architecture supplies to the .eh_frame unwinder: a description of
 * each user ABI, which is plain data, and the task's registers.
 */
#ifndef _LINUX_UNWIND_EH_FRAME_ARCH_H
#define _LINUX_UNWIND_EH_FRAME_ARCH_H

#include <linux/types.h>

/*
 * Registers are numbered as in DWARF, from 0. One more, with a high DWARF
 * number, can be tracked as EH_REG_EXTRA. EH_REG_NONE is never known.
 */
#define EH_REG_EXTRA	33
#define EH_NR_REGS	34
#define EH_REG_NONE	EH_NR_REGS

struct eh_walk;
struct pt_regs;

/**
 * struct eh_regs - the registers of one frame
 * @known: bit n is set if @val[n] is register n's value
 * @saved: bit n is set if @val[n] is the address at which register n is
 *         saved; this overrides @known
 * @code_mask: the bits of a return address that are not a signature or tag
 * @val: values and addresses
 */
struct eh_regs {
	u64 known;
	u64 saved;
	u64 code_mask;
	u64 val[EH_NR_REGS];
};

/**
 * enum eh_insn_frame - where the caller is when an instruction is next to run
 * @EH_AT_UNKNOWN: no telling; the instruction only helps to recognise a stub
 * @EH_AT_CALL: as just after the call, with &eh_insn.offset more bytes pushed
 * @EH_AT_CLONE: the same, but a new thread, in which register 0 is zero, has
 *               no caller
 * @EH_AT_SIGNAL: in a signal context, &eh_insn.offset bytes above sp
 * @EH_AT_ROOT: there is none
 */
enum eh_insn_frame {
	EH_AT_UNKNOWN,
	EH_AT_CALL,
	EH_AT_CLONE,
	EH_AT_SIGNAL,
	EH_AT_ROOT,
};

/**
 * struct eh_insn - a pattern for one machine instruction
 * @value: its bytes, as a little-endian number
 * @mask: the bits of @value that must match
 * @size: its length, at most 8; zero ends a list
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

/* A stub is a run of instructions that toolchains emit with no FDE. */
#define EH_STUB(...)	((const struct eh_insn []){ __VA_ARGS__, {} })

/**
 * struct eh_abi - one user ABI
 * @word_mask: all the bits of a word
 * @word_size: 4 or 8
 * @nr_regs: registers 0 to @nr_regs - 1 are tracked
 * @sp: the stack pointer's number
 * @fp: the frame pointer's
 * @ip: the instruction pointer's
 * @lr: the link register's, or EH_REG_NONE if a call pushes its return
 *      address. With one, a frame record can be anywhere in its frame
 * @extra: the DWARF number of EH_REG_EXTRA, or 0
 * @elf_machine: e_machine
 * @signs_ra: DW_CFA_AARCH64_negate_ra_state and its kin are valid
 * @planted_first: try @planted ahead of the tables
 * @sigcontext: each register's offset in a signal context
 * @signal_extra: optional; reads EH_REG_EXTRA from the signal context at
 *                the given address, and returns 0 or an error
 * @is_new_thread: optional; is the task, at the given address, a new thread
 *                 whose tables still describe its parent's stack?
 * @planted: stubs whose start is used as a return address with no call;
 *           ends with NULL
 * @stubs: other stubs; ends with NULL
 * @calls: the call instructions
 */
struct eh_abi {
	u64 word_mask;
	u8 word_size;
	u8 nr_regs;
	u8 sp;
	u8 fp;
	u8 ip;
	u8 lr;
	u8 extra;
	u16 elf_machine;
	bool signs_ra;
	bool planted_first;
	u16 sigcontext[EH_NR_REGS];
	int (*signal_extra)(struct eh_walk *walk, u64 context, u64 *val);
	bool (*is_new_thread)(struct eh_walk *walk, const struct eh_regs *regs, u64 ip);
	const struct eh_insn *const *planted;
	const struct eh_insn *const *stubs;
	const struct eh_insn *calls;
};

extern const struct eh_abi eh_abi_x86_64, eh_abi_i386, eh_abi_arm64;

/**
 * eh_arch_start() - fetch the current task's user registers
 * @user: its saved registers
 * @regs: filled in, apart from the instruction pointer
 *
 * Return: the ABI that the task is running in.
 */
const struct eh_abi *eh_arch_start(struct pt_regs *user, struct eh_regs *regs);

/**
 * eh_arch_leave_uprobe() - step out of code that uprobes put in the process
 * @walk: for eh_read_user()
 * @regs: the registers at @ip
 * @ip: an interrupted address
 *
 * Optional. If @ip is in such code, moves @ip and @regs on to where the program
 * resumes, or back to the start of the uretprobe trampoline if that has yet
 * to trap.
 *
 * Return: 0 or an error from eh_read_user().
 */
int eh_arch_leave_uprobe(struct eh_walk *walk, struct eh_regs *regs, u64 *ip);

/**
 * eh_read_user() - read a number from the task's memory, with no side effect
 * @walk: the walk that pays for it
 * @addr: where
 * @size: 1, 2, 4 or 8
 * @val: the number, zero-extended
 *
 * Return: 0, -EFAULT, -ETIME or -EINTR.
 */
int eh_read_user(struct eh_walk *walk, u64 addr, unsigned int size, u64 *val);

#endif /* _LINUX_UNWIND_EH_FRAME_ARCH_H */
