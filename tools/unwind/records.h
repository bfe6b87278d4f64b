/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_UNWIND_RECORDS_H
#define TOOLS_UNWIND_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

#include "../../include/uapi/linux/unwind_table.h"

#define KNOWN_PAGES 16

/**
 * struct records - a series of .eh_frame records
 * @next: the record to read next, or NULL at the end
 * @only_one: the series ends after that, with no terminator
 * @readable: pages that have been found so
 */
struct records {
	const void *next;
	bool only_one;
	uintptr_t readable[KNOWN_PAGES];
};

/**
 * next_function() - find the next FDE
 * @records: the series, which is moved past the FDE
 * @table: the FDE and its code, as the kernel wants them
 *
 * Return: false at the end of the series, or where it cannot be read.
 */
__attribute__((visibility("hidden")))
bool next_function(struct records *records, struct unwind_table *table);

#endif
