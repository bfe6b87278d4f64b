/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces of code that step_test has judged at every instruction. */
#ifndef EH_FRAME_STEP_CASES_H
#define EH_FRAME_STEP_CASES_H

#include "judge/marker.h"
#include "lib/shadow.h"

struct step_case {
	const char *name;
	/* Runs at full speed first, if it is set. */
	void (*prepare)(void);
	void (*run)(void);
	/* A wrong table would lead to an old return address: see judge/litter.h. */
	bool needs_clean_stack;
};

#define DECLARE_CASE(id, preparation, ...)					\
	static const struct step_case case_##id					\
	ATTRIBUTE(__used__, __section__("step_cases"), __aligned__(sizeof(long))) = \
		{ #id, preparation, id, __VA_ARGS__ }

/* Makes the compiler keep what @pointer points to, and a call before it a call. */
static inline ATTRIBUTE(__always_inline__) void keep(void *pointer)
{
	asm volatile("" : : "r" (pointer) : "memory");
}

/* A call of a function with saved registers and locals, which calls a leaf. */
void busy_callee(void);

/* In the assembly. Its first instruction raises SIGILL. */
void trap_at_first_byte(void);

/* Cases in the assembly */
void cfa_in_other_register(void);
void return_address_in_register(void);
void tables_after_frame_pointer(void);

/* The same, on arm64 only */
void other_return_column(void);
void a_key(void);
void b_key(void);
void tagged_stack(void);
void tagged_frame_record(void);
void streaming_frame(void);
void large_signal_frame(void);
void large_streaming_signal_frame(void);
void set_ra_state(void);

/* Gives the 16 bytes at @pointer the tag that it has. */
void set_tag(void *pointer);
void call_on_stack(void (*function)(void), void *top);

#endif
