/* SPDX-License-Identifier: GPL-2.0 */
/* Code that is odd, but real. Each file holds cases for step/main.c to run. */
#ifndef EH_FRAME_ODD_H
#define EH_FRAME_ODD_H

#include "exact/step/cases.h"

/* A function that calls @callee, and so is between it and its own caller. */
typedef void relay_fn(void (*callee)(void));

/* Calls @relay, with @callee, from under two ordinary frames. */
void descend(relay_fn *relay, void (*callee)(void));

/* An ordinary relay_fn. */
void call(void (*callee)(void));

/* In the assembly: the code that jit.c copies, and the signal returns of restorers.c. */
extern const char template_start[], template_end[];
/* Two relay_fns: one that makes a frame record, and one that has only an FDE. */
extern const char template_framed[], template_frameless[], template_tables[];

void restorer_after_function(void);
void restorer_after_padding(void);
void restorer_without_fde(void);
void restorer_without_info(void);

/* The text that mappings.c patches. */
extern ATTRIBUTE(__visibility__("hidden")) char patchable[], patchable_end[];

/* In libgcc */
void __register_frame(void *tables);

#endif
