/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EH_FRAME_OUTSIDE_BACKTRACE_H
#define EH_FRAME_OUTSIDE_BACKTRACE_H

int kernel_backtrace(void **addresses, int size);

#endif
