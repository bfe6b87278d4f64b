/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_UNWIND_RECORDS_H
#define TOOLS_UNWIND_RECORDS_H

#include <stdbool.h>

#include "../../include/uapi/linux/unwind_table.h"

/**
 * next_function() - find the next FDE in a series of .eh_frame records
 * @record: where to start; it is moved past the FDE
 * @table: the FDE and its code, as the kernel wants them
 *
 * Return: false at the end of the series.
 */
__attribute__((visibility("hidden")))
bool next_function(const void **record, struct unwind_table *table);

#endif
