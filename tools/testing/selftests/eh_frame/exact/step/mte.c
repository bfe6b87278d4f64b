// SPDX-License-Identifier: GPL-2.0
/*
 * A stack under arm64's Memory Tagging Extension. Its memory has a tag other
 * than zero, so the kernel can read it only through a pointer with that tag, or
 * with tag checks off.
 */
#include <err.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cases.h"

#define STACK_SIZE	(128 * 1024)
#define GRANULE		16
#define TAG		(5UL << 56)

static char *stack;
static sigjmp_buf after_fault;

static void on_fault(int signal)
{
	siglongjmp(after_fault, 1);
}

static void on_signal(int signal)
{
	tables_after_frame_pointer();
	keep(NULL);
}

static void check_that_tags_count(const char *untagged)
{
	signal(SIGSEGV, on_fault);
	if (!sigsetjmp(after_fault, 1)) {
		asm volatile("ldrb wzr, %0" : : "m" (*untagged));
		/* An asynchronous fault is reported at the next entry to the kernel. */
		getppid();
		errx(1, "tags are not checked");
	}
	/* From here on a fault ends the program, one that the kernel's reads raise too. */
	signal(SIGSEGV, SIG_DFL);
}

static void tag_stack(unsigned long checks)
{
	char *untagged = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE | PROT_MTE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (untagged == MAP_FAILED ||
	    prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | checks, 0, 0, 0))
		err(1, "tagged memory");
	stack = untagged + TAG;
	for (char *granule = stack; granule < stack + STACK_SIZE; granule += GRANULE)
		set_tag(granule);
	check_that_tags_count(untagged);
	signal(SIGUSR1, on_signal);
}

static void check_at_once(void)
{
	tag_stack(PR_MTE_TCF_SYNC);
}

static void check_later(void)
{
	tag_stack(PR_MTE_TCF_ASYNC);
}

static void on_tagged_stack(void)
{
	cfa_in_other_register();
	tables_after_frame_pointer();
	step_syscall(SYS_tkill, step_syscall(SYS_gettid, 0, 0), SIGUSR1);
	keep(NULL);
}

static void mte_synchronous(void)
{
	call_on_stack(on_tagged_stack, stack + STACK_SIZE);
	keep(NULL);
}
DECLARE_CASE(mte_synchronous, check_at_once);

static void mte_asynchronous(void)
{
	mte_synchronous();
}
DECLARE_CASE(mte_asynchronous, check_later);
