/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an architecture supplies to the .eh_frame unwinder: a description of
 * each user ABI, and the task's registers.
 */
#ifndef _LINUX_UNWIND_EH_FRAME_ARCH_H
#define _LINUX_UNWIND_EH_FRAME_ARCH_H

#include <linux/types.h>

/* Registers are numbered as in DWARF. The value of EH_REG_NONE is never known. */
#define EH_NR_REGS	34
#define EH_REG_NONE	EH_NR_REGS

/* One register with a high DWARF number can be tracked, under this number. */
#define EH_REG_EXTRA	(EH_NR_REGS - 1)

struct eh_decoder;
struct eh_stubs;
struct eh_walk;
struct mm_struct;
struct pt_regs;
struct task_struct;

/**
 * struct eh_regs - the registers of one frame
 * @known: bit n is set if @val[n] is register n's value
 * @saved: bit n is set if @val[n] is the address at which register n is
 *         saved; this overrides @known
 * @code_mask: the bits of a return address that are not a signature or tag
 * @no_reg: never read
 * @val: values and addresses
 * @by_slot: the same, by register number plus one, which saves a loop a test
 */
struct eh_regs {
	u64 known;
	u64 saved;
	u64 code_mask;
	union {
		struct {
			u64 no_reg;
			u64 val[EH_NR_REGS];
		};
		u64 by_slot[1 + EH_NR_REGS];
	};
};

/**
 * struct eh_abi - one user ABI
 * @word_mask: all the bits of a word
 * @word_size: 4 or 8
 * @nr_regs: registers 0 to @nr_regs - 1 are tracked
 * @sp: the stack pointer's number
 * @fp: the frame pointer's, or EH_REG_NONE if there are no frame records
 * @ip: the instruction pointer's, or EH_REG_NONE. A signal frame needs one: if DWARF
 *      gives it none, take a number that no table has a rule for
 * @lr: the link register's, or EH_REG_NONE if a call pushes its return address
 * @elf_machine: e_machine
 * @cfa_to_sp: what the caller's stack pointer is above the canonical frame
 *             address (CFA), unless a rule says otherwise
 * @record_end: the end of a frame record, from where the frame pointer points.
 *              A record is the caller's frame pointer, then the return address
 * @record_floats: a record can be anywhere in its frame, not only at the top
 * @record_slack: a record that ends less than this far under the stack pointer
 *                still belongs to the frame
 * @reports_lr: the kernel's own walk gives the link register as the first caller
 * @extra: the DWARF number of EH_REG_EXTRA, if that is not below @nr_regs
 * @signs_ra: DW_CFA_AARCH64_negate_ra_state and its kin are valid
 * @plt_push: what the PLT's header pushes and the loader's tables leave out
 * @signal_extra: optional; reads EH_REG_EXTRA from the signal context at
 *                the given address, and returns 0 if it could
 * @is_new_thread: optional; is the task, at the given address, a new thread
 *                 whose tables still describe its parent's stack?
 * @stubs: optional; code that is recognised by its instructions
 * @sframe_abi: its number in an SFrame header, or 0
 * @decoder: optional; for reading code that has no tables
 */
struct eh_abi {
	u64 word_mask;
	u8 word_size;
	u8 nr_regs;
	u8 sp;
	u8 fp;
	u8 ip;
	u8 lr;
	u16 elf_machine;
	s16 cfa_to_sp;
	u8 record_end;
	bool record_floats;
	u8 record_slack;
	bool reports_lr;
	u8 extra;
	bool signs_ra;
	u8 plt_push;
	int (*signal_extra)(struct eh_walk *walk, u64 context, u64 *val);
	bool (*is_new_thread)(struct eh_walk *walk, const struct eh_regs *regs, u64 ip);
	const struct eh_stubs *stubs;
	u8 sframe_abi;
	const struct eh_decoder *decoder;
};

extern const struct eh_abi eh_abi_x86_64;
extern const struct eh_abi eh_abi_i386;
extern const struct eh_abi eh_abi_arm64;
extern const struct eh_abi eh_abi_riscv64;

/**
 * eh_arch_start() - fetch the current task's user registers
 * @user: its saved registers
 * @regs: filled in, apart from the instruction pointer
 *
 * Return: the ABI that the task is running in.
 */
const struct eh_abi *eh_arch_start(struct pt_regs *user, struct eh_regs *regs);

/**
 * eh_arch_start_remote() - correct what eh_arch_start() has taken from the current task
 * @task: the task that is to be unwound, which is not running
 * @regs: its registers
 *
 * Optional.
 */
void eh_arch_start_remote(struct task_struct *task, struct eh_regs *regs);

/**
 * eh_arch_mm_id() - name an address space
 * @mm: the current task's
 *
 * Return: a number from 1 to 2^62 that no other address space has had. It may change.
 * Or 0 if there is none, and then each walk looks up its mappings afresh.
 */
u64 eh_arch_mm_id(struct mm_struct *mm);

/**
 * eh_arch_can_walk() - may the current task be unwound at this event?
 * @user: its saved registers
 * @event: the registers at the event, user or kernel; or NULL outside an NMI
 *
 * For CONFIG_UNWIND_USER_IMMEDIATE.
 *
 * Return: true if @user is complete and of an ABI that is described, addresses in it
 * mean what they say, and the CPU is using the task's address space.
 */
bool eh_arch_can_walk(struct pt_regs *user, struct pt_regs *event);

/**
 * eh_arch_vdso() - find the kernel's own copy of the current task's vDSO
 * @base: where a mapping with no file starts
 * @size: set to the size of the copy, or to 0 if the vDSO is not at @base
 *
 * For CONFIG_UNWIND_USER_IMMEDIATE.
 *
 * Return: the copy, or NULL.
 */
const void *eh_arch_vdso(u64 base, u64 *size);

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
 * @size: from 1 to 8
 * @val: the number, zero-extended
 *
 * Return: 0, or a negated &enum eh_reason.
 */
int eh_read_user(struct eh_walk *walk, u64 addr, unsigned int size, u64 *val);

/* True if return probes send the current task to @addr. This is safe in any context. */
bool eh_is_uretprobe_trampoline(u64 addr);

#endif /* _LINUX_UNWIND_EH_FRAME_ARCH_H */
