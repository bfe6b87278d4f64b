/* SPDX-License-Identifier: GPL-2.0 */
/* Only remote walks use these, and the module has none. */
struct unwind_stacktrace;
