// SPDX-License-Identifier: GPL-2.0
/*
 * Code in which the way to a return does not show the frame. This is built with no
 * tables, and with its cold parts set aside. Some cases end the program.
 */
#include <sys/syscall.h>
#include <unistd.h>

#include "judge/litter.h"
#include "odd.h"

static int trouble = 1;

static SHADOWED ATTRIBUTE(__cold__) void warn(void)
{
	keep(&trouble);
}

static SHADOWED ATTRIBUTE(__cold__) ATTRIBUTE(__noreturn__) void give_up(void)
{
	busy_callee();
	_exit(0);
}

/* The cold part of each of these ends in a call, and that of the next one follows it. */
#define CHECKER(name, size, failure)		\
	SHADOWED void name(void (*then)(void))	\
	{					\
		char buffer[size];		\
						\
		keep(buffer);			\
		if (trouble)			\
			failure;		\
		keep(buffer);			\
	}

relay_fn fails_directly, only_warns, fails_in_libc, warns_too, fails_by_pointer, warns_last;

CHECKER(fails_directly, 232, give_up())
CHECKER(only_warns, 24, warn())
CHECKER(fails_in_libc, 168, (warn(), _exit(0)))
CHECKER(warns_too, 56, warn())
CHECKER(fails_by_pointer, 296, (warn(), then(), __builtin_unreachable()))
CHECKER(warns_last, 88, warn())

#define RELAY_CASE(name, relay, callee)		\
	static void name(void)			\
	{					\
		descend(relay, callee);		\
		keep(NULL);			\
	}					\
	DECLARE_CASE(name, NULL)

RELAY_CASE(noreturn_direct, fails_directly, NULL);
RELAY_CASE(noreturn_library, fails_in_libc, NULL);
RELAY_CASE(noreturn_pointer, fails_by_pointer, give_up);
RELAY_CASE(cold_part_returns, only_warns, NULL);

/* In the assembly: a cold part that is followed by one with an epilogue of its own. */
relay_fn cold_before_epilogue;
RELAY_CASE(noreturn_before_epilogue, cold_before_epilogue, give_up);

enum { HALT, LOAD, MULTIPLY, CALL };

/* Each handler ends in a jump by a register, as a function that has no frame can. */
#define INTERPRETER(name, on_call)						\
	static SHADOWED long name(const char *op)				\
	{									\
		static const void *const handlers[] = {				\
			&&halt, &&load, &&multiply, &&call,			\
		};								\
		long values[40], top = 20;					\
										\
		keep(values);							\
		goto *handlers[(int)*op++];					\
load:		values[++top] = *op++;						\
		goto *handlers[(int)*op++];					\
multiply:	top--;								\
		values[top] *= values[top + 1];					\
		goto *handlers[(int)*op++];					\
call:		on_call;							\
		goto *handlers[(int)*op++];					\
halt:		return values[top];						\
	}

INTERPRETER(interpret_as_leaf, values[top]++)
INTERPRETER(interpret, busy_callee())

static void computed_goto(void)
{
	static char program[] = { LOAD, 3, LOAD, 5, MULTIPLY, CALL, LOAD, 7, MULTIPLY, HALT };

	interpret_as_leaf(program);
	interpret(program);
	keep(NULL);
}
DECLARE_CASE(computed_goto, NULL);

/* In the assembly. Each saves its registers and @from, and exits once it is on @to. */
void switch_by_register(void **from, void *to);
void switch_by_exchange(void **from, void *to);

static void *own_sp, *other_stack[64] ATTRIBUTE(__aligned__(16));

static void litter_other_stack(void)
{
	for (size_t i = 0; i < sizeof(other_stack) / sizeof(*other_stack); i++)
		other_stack[i] = own_return_address();
}

static void stack_switch(void)
{
	switch_by_register(&own_sp, other_stack);
	keep(NULL);
}
DECLARE_CASE(stack_switch, litter_other_stack);

static void stack_exchange(void)
{
	switch_by_exchange(&own_sp, other_stack);
	keep(NULL);
}
DECLARE_CASE(stack_exchange, litter_other_stack);
