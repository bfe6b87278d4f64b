// SPDX-License-Identifier: GPL-2.0
/*
 * Calls getppid() under stacks whose ends are known: 50 whole ones, 30 that end in
 * assembly with no table, 15 that end in generated code, and 5 that are too deep.
 * With an argument, it waits at a call of that kind: "assembly" or "deep".
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef pid_t callee_fn(void);

/* It clears the frame pointer, and keeps its return address where no method looks. */
extern void lost_in_assembly(callee_fn *callee);
extern const char lost_in_assembly_end[];

asm(".text\n"
	".globl lost_in_assembly, lost_in_assembly_end\n"
	".type lost_in_assembly, %function\n"
	"lost_in_assembly:\n"
#ifdef __aarch64__
	"stp x29, x19, [sp, -16]!; mov x29, 0; mvn x19, x30\n"
	"blr x0\n"
	"mvn x30, x19; ldp x29, x19, [sp], 16; ret\n"
#elif defined(__riscv)
	"addi sp, sp, -16; sd s0, 0(sp); sd s1, 8(sp); li s0, 0; not s1, ra\n"
	"jalr a0\n"
	"not ra, s1; ld s0, 0(sp); ld s1, 8(sp); addi sp, sp, 16; ret\n"
#else
	"pop %rax; push %rbp; push %rbx; xor %ebp, %ebp; mov %rax, %rbx; not %rbx\n"
	"call *%rdi\n"
	"mov %rbx, %rax; not %rax; pop %rbx; pop %rbp; jmp *%rax\n"
#endif
	"lost_in_assembly_end:\n"
	".size lost_in_assembly, . - lost_in_assembly");

static callee_fn *bottom = getppid;

static void descend(int depth)
{
	void (*next)(int depth) = descend;

	asm volatile("" : "+r" (next));
	if (depth)
		next(depth - 1);
	else
		bottom();
	asm volatile("" : : "r" (depth));
}

int main(int argc, char **argv)
{
	const size_t size = lost_in_assembly_end - (const char *)lost_in_assembly;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc > 1) {
		bottom = pause;
		if (!strcmp(argv[1], "deep"))
			descend(2000);
		lost_in_assembly(pause);
	}

	memcpy(code, lost_in_assembly, size);
	__builtin___clear_cache(code, code + size);
	for (int i = 0; i < 100; i++) {
		if (i < 50)
			descend(3);
		else if (i < 80)
			lost_in_assembly(getppid);
		else if (i < 95)
			((void (*)(callee_fn *))code)(getppid);
		else
			descend(600);
	}
	return 0;
}
