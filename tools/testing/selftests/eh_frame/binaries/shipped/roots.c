// SPDX-License-Identifier: GPL-2.0
/*
 * roots clone|thread|context
 *
 * Steps through the places where a new stack begins.
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "judge/marker.h"
#include "work.h"

#define STACK_SIZE (256 * 1024)

static FRAME void nothing(void)
{
	NO_TAIL_CALL();
}

/* Fills a stack, and the space above it, with what looks like a caller. */
static char *new_stack(void)
{
	void **stack = mmap(NULL, 2 * STACK_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (stack == MAP_FAILED)
		err(1, "mmap");
	for (size_t i = 0; i < 2 * STACK_SIZE / sizeof(*stack); i++)
		stack[i] = __builtin_return_address(0);
	return (char *)stack;
}

static int child(void *unused)
{
	nothing();
	return 0;
}

static void *thread(void *unused)
{
	nothing();
	return NULL;
}

static FRAME void use_clone(char *stack)
{
	pid_t pid;

	step_toggle();
	pid = clone(child, stack + STACK_SIZE, CLONE_VM | SIGCHLD, NULL);
	step_toggle();
	if (pid < 0 || waitpid(pid, NULL, 0) < 0)
		err(1, "clone");
}

/* glibc uses clone3 for these, where it can. */
static FRAME void use_thread(char *stack)
{
	pthread_attr_t attributes;
	pthread_t id;
	int error;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, STACK_SIZE);
	if (pthread_create(&id, &attributes, thread, NULL) || pthread_join(id, NULL))
		errx(1, "pthread_create");
	step_toggle();
	error = pthread_create(&id, &attributes, thread, NULL);
	step_toggle();
	if (error || pthread_join(id, NULL))
		errx(1, "pthread_create");
}

static ucontext_t main_context, other_context;

static FRAME void coroutine(void)
{
	work(nothing);
	swapcontext(&other_context, &main_context);
	nothing();
	NO_TAIL_CALL();
}

static FRAME void use_context(char *stack)
{
	getcontext(&other_context);
	other_context.uc_stack = (stack_t) { .ss_sp = stack, .ss_size = STACK_SIZE };
	other_context.uc_link = &main_context;
	makecontext(&other_context, coroutine, 0);

	step_toggle();
	swapcontext(&main_context, &other_context);
	swapcontext(&main_context, &other_context);
	step_toggle();
}

int main(int argc, char **argv)
{
	char *stack = new_stack();

	if (argc == 2 && !strcmp(argv[1], "clone"))
		use_clone(stack);
	else if (argc == 2 && !strcmp(argv[1], "thread"))
		use_thread(stack);
	else if (argc == 2 && !strcmp(argv[1], "context"))
		use_context(stack);
	else
		errx(1, "usage: roots clone|thread|context");
	return 0;
}
