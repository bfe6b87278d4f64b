// SPDX-License-Identifier: GPL-2.0
/*
 * RISC-V has no PTRACE_SINGLESTEP. A debugger puts a breakpoint on the next instruction, but
 * the unwinder would see that, and would not use its cache for edited code. So an instruction
 * is run from a copy, or emulated if it depends on its address. The thread is then stopped once
 * more where it belongs, which is the stop that the judge sees and that perf samples.
 */
#include <err.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/maps.h"
#include "riscv64.h"

/* Each thread has a word here, far from any other mapping, for its copy and a breakpoint. */
#define COPIES		0x1000000000UL
#define MAX_THREADS	512

#define A0	10
#define A7	17

static struct thread {
	enum { IDLE, FLUSHING, IN_COPY, ENTERING_SYSCALL, STOPPING, DELIVERING } phase;
	/* Before the step, and after it if it runs from the copy. */
	u64 ip, next;
	/* Its last step was a system call, which may have left a signal pending. */
	bool after_syscall;
	/* What its last lr has loaded. */
	u64 reserved;
} threads[MAX_THREADS];

static u64 copy_of(pid_t tid)
{
	return COPIES + tid % MAX_THREADS * sizeof(u64);
}

/* The vDSO's signal return has an ecall, and the judge's own vDSO is the same. */
static u64 find_ecall(pid_t tid)
{
	const u32 stub[] = { 0x00000893 | SYS_rt_sigreturn << 20, ECALL };
	const char *own = (const char *)getauxval(AT_SYSINFO_EHDR);
	struct maps maps = {};
	u64 ecall = 0;

	maps_read(&maps, tid);
	for (const struct mapping *map = maps.all; map != maps.all + maps.nr; map++) {
		const char *found = strcmp(map->path, "[vdso]") ? NULL :
				    memmem(own, map->end - map->start, stub, sizeof(stub));

		if (found)
			ecall = map->start + (found - own) + sizeof(*stub);
	}
	maps_free(&maps);
	return ecall;
}

static void map_copies(pid_t tid, struct regs regs)
{
	const u64 args[] = {
		COPIES, MAX_THREADS * sizeof(u64), PROT_READ | PROT_EXEC,
		MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0,
	};
	int status;

	regs.pc = find_ecall(tid);
	regs.x[A7] = SYS_mmap;
	memcpy(&regs.x[A0], args, sizeof(args));
	transfer_regs(PTRACE_SETREGSET, tid, &regs);
	for (int stop = 0; stop < 2; stop++)
		if (ptrace(PTRACE_SYSCALL, tid, NULL, 0) || waitpid(tid, &status, __WALL) < 0 ||
		    status != W_STOPCODE(SIGTRAP))
			errx(2, "cannot make thread %d call mmap()", tid);
}

/* The number whose bits, from the highest down to bit 1, are at these places in @insn. */
#define DISTANCE(insn, ...) distance(insn, (const u8[]) { __VA_ARGS__, 0 })

static long distance(u32 insn, const u8 *place)
{
	long value = -(long)bits(insn, *place, 1);

	while (*++place)
		value = 2 * value + bits(insn, *place, 1);
	return 2 * value;
}

static u64 get(const struct regs *regs, unsigned int reg)
{
	return reg ? regs->x[reg] : 0;
}

static bool is_taken(u32 insn, u64 a, u64 b)
{
	const bool holds = !bits(insn, 14, 1) ? a == b :
			   bits(insn, 13, 1) ? a < b : (long)a < (long)b;

	return holds != bits(insn, 12, 1);
}

/* A trap makes every sc fail. So this does the store, if the word is as lr saw it. */
static bool emulate_atomic(pid_t tid, u32 insn, u64 address, u64 value, u64 *result)
{
	u64 *reserved = &threads[tid % MAX_THREADS].reserved, now = 0;
	struct iovec local = { &now, 1 << bits(insn, 12, 2) };
	const struct iovec remote = { (void *)address, local.iov_len };
	const bool is_lr = insn >> 27 == 2, is_sc = insn >> 27 == 3;

	if ((!is_lr && !is_sc) || process_vm_readv(tid, &local, 1, &remote, 1, 0) < 0)
		return false;
	local.iov_base = &value;
	if (is_lr)
		*reserved = now;
	else
		*result = now != *reserved || process_vm_writev(tid, &local, 1, &remote, 1, 0) < 0;
	return is_sc;
}

/* Returns false for an instruction that can run from a copy. */
static bool emulate(pid_t tid, u32 insn, struct regs *regs)
{
	const u64 ip = regs->pc, a = get(regs, bits(insn, 15, 5)), b = get(regs, bits(insn, 20, 5));
	u64 next = ip + insn_size(insn), result = next;
	unsigned int rd = bits(insn, 7, 5);

	if (opcode(insn) == AUIPC) {
		result = ip + (int)(insn & 0xfffff000);
	} else if (opcode(insn) == JAL) {
		next = ip + DISTANCE(insn, 31, 19, 18, 17, 16, 15, 14, 13, 12, 20,
				     30, 29, 28, 27, 26, 25, 24, 23, 22, 21);
	} else if (opcode(insn) == JALR) {
		next = (a + ((int)insn >> 20)) & ~1UL;
	} else if (opcode(insn) == BRANCH) {
		if (is_taken(insn, a, b))
			next = ip + DISTANCE(insn, 31, 7, 30, 29, 28, 27, 26, 25, 11, 10, 9, 8);
		rd = 0;
	} else if (is_c_jalr(insn)) {
		next = regs->x[rd] & ~1UL;
		rd = bits(insn, 12, 1);
	} else if ((insn & 0xe003) == 0xa001) {			/* c.j */
		next = ip + DISTANCE(insn, 12, 8, 10, 9, 6, 7, 2, 11, 5, 4, 3);
		rd = 0;
	} else if ((insn & 0xc003) == 0xc001) {			/* c.beqz, c.bnez */
		if (!!regs->x[8 + rd % 8] == bits(insn, 13, 1))
			next = ip + DISTANCE(insn, 12, 6, 5, 2, 11, 10, 4, 3);
		rd = 0;
	} else if (opcode(insn) != AMO || !emulate_atomic(tid, insn, a, b, &result)) {
		return false;
	}
	regs->x[rd] = result;
	regs->pc = next;
	return true;
}

void machine_stop_again(pid_t tid, int signal)
{
	syscall(SYS_tkill, tid, signal);
	ptrace(PTRACE_CONT, tid, NULL, 0);
}

static void run_copy(pid_t tid, u32 insn, struct regs *regs)
{
	const u64 code = insn | (u64)C_EBREAK << 8 * insn_size(insn);

	if (ptrace(PTRACE_POKETEXT, tid, copy_of(tid), code)) {
		map_copies(tid, *regs);
		if (ptrace(PTRACE_POKETEXT, tid, copy_of(tid), code))
			err(2, "copying an instruction");
	}
	regs->pc = copy_of(tid);
	transfer_regs(PTRACE_SETREGSET, tid, regs);
	ptrace(PTRACE_CONT, tid, NULL, 0);
}

void machine_step(pid_t tid, int signal)
{
	struct thread *thread = &threads[tid % MAX_THREADS];
	struct regs regs;
	siginfo_t info;
	u32 insn;

	if (transfer_regs(PTRACE_GETREGSET, tid, &regs) ||
	    ptrace(PTRACE_GETSIGINFO, tid, NULL, &info))
		return;
	insn = read_insn(tid, regs.pc);
	thread->ip = regs.pc;
	thread->next = regs.pc + insn_size(insn);

	if (signal) {
		thread->phase = DELIVERING;
		syscall(SYS_tkill, tid, SIGSTOP);
		ptrace(PTRACE_CONT, tid, NULL, signal);
	} else if (info.si_code >> 8 > 0) {
		/* It is at a ptrace event, and so inside a system call. */
		ptrace(PTRACE_SYSCALL, tid, NULL, 0);
	} else if (thread->after_syscall) {
		/* That signal comes before the next instruction, and SIGSTOP would overtake it. */
		thread->phase = FLUSHING;
		thread->after_syscall = false;
		run_copy(tid, C_EBREAK, &regs);
	} else if (insn == ECALL) {
		thread->phase = ENTERING_SYSCALL;
		thread->after_syscall = true;
		ptrace(PTRACE_SYSCALL, tid, NULL, 0);
	} else if (emulate(tid, insn, &regs)) {
		thread->phase = STOPPING;
		transfer_regs(PTRACE_SETREGSET, tid, &regs);
		machine_stop_again(tid, SIGSTOP);
	} else {
		thread->phase = IN_COPY;
		run_copy(tid, insn, &regs);
	}
}

/* Returns false if the stop is only a part of a step. Makes the end of one look like a trap. */
static bool on_stop(pid_t tid, int *status)
{
	struct thread *thread = &threads[tid % MAX_THREADS];
	const int phase = thread->phase, signal = WSTOPSIG(*status);
	siginfo_t info = { .si_signo = SIGTRAP, .si_code = TRAP_TRACE };
	struct regs regs;

	thread->phase = IDLE;
	if (phase == IDLE || !WIFSTOPPED(*status) || transfer_regs(PTRACE_GETREGSET, tid, &regs))
		return true;
	if (phase == ENTERING_SYSCALL)
		return signal != SIGTRAP || ptrace(PTRACE_SYSCALL, tid, NULL, 0);
	if (phase == FLUSHING) {
		machine_set_ip(tid, thread->ip);
		if (signal == SIGTRAP)
			machine_step(tid, 0);
		return signal != SIGTRAP;
	}
	if (phase == IN_COPY) {
		const bool has_run = regs.pc != copy_of(tid);

		machine_set_ip(tid, has_run ? thread->next : thread->ip);
		if (!has_run || signal != SIGTRAP)
			return true;
		thread->phase = STOPPING;
		machine_stop_again(tid, SIGSTOP);
		return false;
	}
	if (signal == SIGSTOP) {
		/* This is how the kernel tells of a step into a signal handler. */
		if (phase == DELIVERING && regs.pc != thread->ip)
			info.si_code = SIGTRAP;
		ptrace(PTRACE_SETSIGINFO, tid, NULL, &info);
		*status = W_STOPCODE(SIGTRAP);
	}
	return true;
}

pid_t machine_wait(int *status)
{
	pid_t tid;

	do
		tid = waitpid(-1, status, __WALL);
	while (tid > 0 && !on_stop(tid, status));
	return tid;
}
