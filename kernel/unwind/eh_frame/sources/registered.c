// SPDX-License-Identifier: GPL-2.0
/*
 * Rows from the tables that a process has registered for its generated code.
 */
#include "../memory/registry.h"
#include "fde.h"
#include "sframe.h"

/*
 * LuaJIT covers all of its code with one FDE that has no rules, only so that its
 * handler of exceptions is called. Such a row must not hide the other methods.
 */
static bool says_nothing(const struct eh_abi *abi, const struct eh_row *row)
{
	if (row->head.kind == EH_ROW_OUTERMOST || row->mask & BIT_ULL(EH_COLUMN_CFA))
		return false;
	return row->head.cfa_reg == EH_REG_NONE ||
	       (abi->lr == EH_REG_NONE && !(row->mask & BIT_ULL(row->head.ra)));
}

/* A JIT writes a few entries and no search table. */
static noinline_for_stack enum eh_reason search_entries(struct eh_source *src, u64 start, u64 size,
							u64 ip, bool exact, struct eh_row *row)
{
	const u64 pc = exact ? ip : ip - 1;
	struct eh_fde fde __uninitialized;

	fde.cie.addr = 0;
	for (u64 addr = start; addr && addr - start < size; addr = fde.next) {
		enum eh_reason reason = eh_fde_read(src, addr, 0, &fde);

		if (eh_is_transient(reason))
			return reason;
		/* What is not a valid FDE is as a rule a CIE. */
		if (reason || !eh_fde_covers(&fde, pc))
			continue;
		return eh_cfi_run(src, &fde, pc, row) ?:
		       says_nothing(src->abi, row) ? EH_NO_TABLE : EH_OK;
	}
	return EH_NO_TABLE;
}

enum eh_reason eh_registered_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row)
{
	const u64 pc = exact ? ip : ip - 1;
	struct eh_registration found;
	const struct unwind_table *table = &found.table;
	enum eh_reason reason = EH_NO_TABLE;

	/* A cached file's rows must not depend on the process. */
	if (!src->reader->layout)
		reason = eh_registry_find(src->reader->mm, pc, pc + 1, &found);
	if (reason)
		return reason;
	if (IS_ENABLED(CONFIG_UNWIND_USER_SFRAME) && table->format == UNWIND_TABLE_SFRAME)
		return eh_sframe_row_from(src, table->table_start, table->table_size, ip, exact,
					  row);
	return search_entries(src, table->table_start, table->table_size, ip, exact, row);
}
