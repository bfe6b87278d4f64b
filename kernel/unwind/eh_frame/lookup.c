// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to its row: cache, object, FDE, instructions.
 */
#include <linux/minmax.h>

#include "cfi.h"
#include "lookup.h"
#include "quirks.h"
#include "stub.h"
#include "table.h"
#include "uprobes.h"

static noinline_for_stack int row_from_tables(struct eh_walk *walk, struct eh_row *row)
{
	/* A call can be the last instruction of its function. */
	u64 pc = walk->ip - !walk->exact;
	struct eh_fde fde __uninitialized;
	int err = eh_table_find(walk, pc, &fde);

	/* No call leads to a signal return stub, and its FDE need not start early. */
	if (err == -ENOENT && !walk->exact) {
		err = eh_table_find(walk, ++pc, &fde);
		if (eh_error_lasts(err) && (err || !fde.cie.signal))
			return -ENOENT;
	}
	return err ?: eh_cfi_run(&fde, pc, row);
}

static int find_row(struct eh_walk *walk, struct eh_row *row)
{
	const struct eh_abi *abi = walk->abi;
	bool planted_first = abi->planted_first && !walk->exact;
	int err = planted_first ? eh_stub_find(walk, abi->planted, row) : -ENOENT;

	if (err == -ENOENT) {
		err = row_from_tables(walk, row);
		if (!err)
			eh_mend_row(abi, row);
	}
	if (err == -ENOENT && !planted_first)
		err = eh_stub_find(walk, abi->planted, row);
	if (err == -ENOENT && walk->exact)
		err = eh_stub_find(walk, abi->stubs, row);
	return err;
}

/* With no cache, deep recursion through one huge FDE would use up the budget. */
static bool find_memo(struct eh_walk *walk)
{
	unsigned int i, count = min_t(unsigned int, walk->nr_memos, EH_MEMO_ROWS);

	for (i = 0; i < count && !walk->exact; i++) {
		if (walk->memo[i].ip == walk->ip) {
			walk->packed = walk->memo[i].row;
			return true;
		}
	}
	return false;
}

static void keep_row(struct eh_walk *walk, bool from_tables, int cost)
{
	if (!walk->cache) {
		if (!walk->exact && cost >= EH_MEMO_MIN_COST)
			walk->memo[walk->nr_memos++ % EH_MEMO_ROWS] =
				(struct eh_memo){ walk->ip, walk->packed };
	} else if (from_tables) {
		eh_cache_add_row(walk, walk->row.start, walk->row.end);
	} else if (!walk->exact || !(walk->object.map.flags & EH_MAP_UNSTABLE)) {
		/* This came from the code itself, which a JIT rewrites. */
		eh_cache_add_row(walk, walk->ip, walk->ip + 1);
	}
}

static void fail(struct eh_walk *walk, int err)
{
	walk->packed.kind = EH_PACKED_FAILED;
	walk->error = err;
}

static void miss(struct eh_walk *walk)
{
	int err, budget = eh_budget_left(walk);

	walk->misses++;
	err = eh_charge(walk, EH_COST_MISS) ?: find_row(walk, &walk->row);
	if (err && err != -ENOENT)
		return fail(walk, err);

	if (err)
		walk->packed = (struct eh_packed_row){ .kind = EH_PACKED_NO_TABLE };
	else
		eh_row_pack(walk->abi, &walk->row, &walk->packed);

	if (walk->packed.kind != EH_PACKED_GENERAL)
		keep_row(walk, !err && walk->row.stub == EH_AT_UNKNOWN,
			 budget - eh_budget_left(walk));
}

int eh_lookup(struct eh_walk *walk, u64 ip, bool exact)
{
	int err;
	u32 id;

	walk->ip = ip;
	walk->exact = exact;
	err = eh_leave_uprobes(walk);
	if (err)
		return err;
	if (!walk->ip || walk->ip >= EH_KEY_LIMIT)
		return walk->ip || exact ? -ENOEXEC : -ENODATA;

	id = eh_cache_find_row(walk);
	if (id && eh_cache_is_current(walk, id)) {
		walk->hits++;
		return 0;
	}

	err = eh_object_find(walk, walk->ip);
	if (err && !eh_object_holds(&walk->object, walk->ip))
		return err;

	/* An object that has kept its id is still in place, and so are its rows. */
	if (err)
		fail(walk, err);
	else if (id ? id == walk->object.id : find_memo(walk))
		walk->hits++;
	else
		miss(walk);
	return 0;
}
