/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_UNWIND_PROVIDER_H
#define TOOLS_UNWIND_PROVIDER_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/**
 * find_provider() - find the function that a call would have reached without this library
 * @name: its name
 * @caller: an address in the object that made the call
 *
 * Return: the function, or NULL if no object has one.
 */
void *find_provider(const char *name, const void *caller);

/* Does @function belong to LLVM's libunwind? */
bool is_llvm(const void *function);

#pragma GCC visibility pop

#endif
