// SPDX-License-Identifier: GPL-2.0
/*
 * The current task, for the .eh_frame unwinder: its registers, and its place
 * in the uprobe trampolines.
 */
#include <linux/limits.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/unwind_eh_frame_arch.h>
#include <linux/uprobes.h>

static const struct eh_abi *start_i386(const struct pt_regs *user, struct eh_regs *regs)
{
	const unsigned long val[] = {
		user->ax, user->cx, user->dx, user->bx, user->sp, user->bp, user->si, user->di,
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(val); i++)
		regs->val[i] = (u32)val[i];
	regs->known = BIT(ARRAY_SIZE(val)) - 1;
	return &eh_abi_i386;
}

/* x32 runs as x86-64. Its objects are of the other class, so they have no table. */
const struct eh_abi *eh_arch_start(struct pt_regs *user, struct eh_regs *regs)
{
	regs->saved = 0;
	regs->code_mask = U64_MAX;
	if (!user_64bit_mode(user))
		return start_i386(user, regs);

	regs->val[0] = user->ax;
	regs->val[1] = user->dx;
	regs->val[2] = user->cx;
	regs->val[3] = user->bx;
	regs->val[4] = user->si;
	regs->val[5] = user->di;
	regs->val[6] = user->bp;
	regs->val[7] = user->sp;
	regs->val[8] = user->r8;
	regs->val[9] = user->r9;
	regs->val[10] = user->r10;
	regs->val[11] = user->r11;
	regs->val[12] = user->r12;
	regs->val[13] = user->r13;
	regs->val[14] = user->r14;
	regs->val[15] = user->r15;
	regs->known = GENMASK(15, 0);
	return &eh_abi_x86_64;
}

u64 eh_arch_mm_id(struct mm_struct *mm)
{
	return mm->context.ctx_id;
}

#ifdef CONFIG_UNWIND_USER_UPROBES

/*
 * The trampolines in uprobes.c are mapped as device memory and cannot be read,
 * so go by offset. This is how many bytes each has pushed at each instruction.
 */

/* push, push, push, mov, syscall; then pop, pop, ret to what replaced the first push. */
#define URETPROBE_RETURNING	13
static const u8 uretprobe_pushed[] = {
	[0] = 0, [1] = 8, [2] = 16, [4] = 24, [11] = 24, [13] = 24, [15] = 16, [16] = 8,
};

/* push, push, push, mov, syscall, pop, pop, pop, ret. */
static const u8 uprobe_pushed[] = {
	[0] = 0, [1] = 8, [3] = 16, [4] = 24, [11] = 24, [13] = 24, [14] = 16, [16] = 8, [17] = 0,
};

/* An optimized probe is "lea -128(%rsp), %rsp; call trampoline". */
#define RED_ZONE	128
#define LEA_SIZE	5
#define LEA_THEN_CALL	0xe88024648d48ULL

enum { AX = 0, CX = 2, BX, SI, DI, SP = 7, R11 = 11 };

/* Pop @pushed bytes, which hold the first of @order. */
static void unpush(struct eh_regs *regs, unsigned int pushed, const u8 *order)
{
	unsigned int i;

	regs->val[SP] += pushed;
	for (i = 0; i < pushed / 8; i++) {
		regs->val[order[i]] = regs->val[SP] - 8 * (i + 1);
		regs->saved |= BIT(order[i]);
	}
}

static int leave_uretprobe(struct eh_walk *walk, struct eh_regs *regs, unsigned int offset, u64 *ip)
{
	static const u8 order[] = { AX, CX, R11 };

	unpush(regs, uretprobe_pushed[array_index_nospec(offset, sizeof(uretprobe_pushed))], order);
	if (offset < URETPROBE_RETURNING) {
		*ip -= offset;
		return 0;
	}
	regs->saved &= ~BIT(AX);
	regs->known &= ~BIT(AX);
	return eh_read_user(walk, regs->val[SP] - 8, 8, ip);
}

static int leave_uprobe(struct eh_walk *walk, struct eh_regs *regs, unsigned int offset, u64 *ip)
{
	static const u8 order[] = { CX, R11, AX };
	u64 slot;

	unpush(regs, uprobe_pushed[array_index_nospec(offset, sizeof(uprobe_pushed))], order);
	slot = regs->val[SP];
	regs->val[SP] += 8 + RED_ZONE;
	return eh_read_user(walk, slot, 8, ip);
}

/* Out of line, a rip-relative instruction borrows a register to point past the original. */
static void return_borrowed_reg(struct eh_regs *regs, const struct uprobe_task *utask)
{
	unsigned int reg;

	for (reg = BX; reg <= DI; reg++) {
		if (regs->val[reg] - utask->vaddr - 1 < MAX_UINSN_BYTES)
			regs->val[reg] = utask->autask.saved_scratch_register;
	}
}

static bool in_trampoline(u64 ip)
{
#ifdef CONFIG_UNWIND_USER_NOWAIT
	bool found;

	rcu_read_lock();
	found = in_uprobe_trampoline_nowait(ip);
	rcu_read_unlock();
	return found;
#else
	return in_uprobe_trampoline(ip);
#endif
}

static bool at_optimized_call(struct eh_walk *walk, u64 ip)
{
	u64 code, distance;

	return !eh_read_user(walk, ip - LEA_SIZE, 8, &code) &&
	       (code & GENMASK_ULL(47, 0)) == LEA_THEN_CALL &&
	       !eh_read_user(walk, ip + 1, 4, &distance) &&
	       in_trampoline(ip + 5 + (s32)distance);
}

int eh_arch_leave_uprobe(struct eh_walk *walk, struct eh_regs *regs, u64 *ip)
{
	const struct uprobe_task *utask = current->utask;
	const unsigned int offset = offset_in_page(*ip);

	/* 32-bit tasks have only breakpoints. */
	if (!user_64bit_mode(current_pt_regs()))
		return 0;
	if (offset < ARRAY_SIZE(uretprobe_pushed) && eh_is_uretprobe_trampoline(*ip - offset))
		return leave_uretprobe(walk, regs, offset, ip);
	if (offset < ARRAY_SIZE(uprobe_pushed) && in_trampoline(*ip))
		return leave_uprobe(walk, regs, offset, ip);

	if (utask && utask->xol_vaddr && *ip - utask->vaddr <= MAX_UINSN_BYTES) {
		return_borrowed_reg(regs, utask);
	} else if (at_optimized_call(walk, *ip)) {
		*ip -= LEA_SIZE;
		regs->val[SP] += RED_ZONE;
	}
	return 0;
}

#endif /* CONFIG_UNWIND_USER_UPROBES */
