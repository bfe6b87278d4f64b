/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EH_FRAME_SHIPPED_WORK_H
#define EH_FRAME_SHIPPED_WORK_H

#define FRAME __attribute__((__noipa__))
#define NO_TAIL_CALL() ({ asm volatile("" : : : "memory"); })

/* Runs some hundred instructions in frames of several shapes, and calls @back once. */
typedef void work_fn(void (*back)(void));
void work(void (*back)(void));

#endif
