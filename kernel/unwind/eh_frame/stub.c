// SPDX-License-Identifier: GPL-2.0
/*
 * Code that toolchains emit with no FDE: PLTs, signal returns and the like.
 * The architecture lists the instructions; this matches them and makes up the
 * row that the toolchain left out.
 */
#include <linux/minmax.h>

#include "reader.h"
#include "stub.h"
#include "uprobes.h"

/* The code at @addr. Bytes outside the mapping read as zero. */
static int read_code(struct eh_walk *walk, u64 addr, u64 *code)
{
	const struct eh_mapping *map = &walk->object.map;
	u64 from = clamp(addr, map->start, map->end - sizeof(*code));
	int err;

	*code = 0;
	if (!(map->flags & EH_MAP_READ) || addr + sizeof(*code) <= map->start || addr >= map->end)
		return 0;

	err = eh_read(walk, EH_CODE, from, sizeof(*code), code);
	*code = from > addr ? *code << 8 * (from - addr) : *code >> 8 * (addr - from);
	eh_hide_uprobe(addr, code);
	return err;
}

static bool matches(const struct eh_insn *insn, u64 code)
{
	return (code & insn->mask) == insn->value;
}

static int match_stub(struct eh_walk *walk, const struct eh_insn *insn, u64 addr)
{
	for (; insn->size; addr += insn++->size) {
		u64 code;
		int err = read_code(walk, addr, &code);

		if (err || !matches(insn, code))
			return err ?: -ENOENT;
	}
	return 0;
}

static void make_signal_row(const struct eh_abi *abi, const struct eh_insn *insn,
			    struct eh_row *row)
{
	unsigned int reg;

	eh_init_rules(&row->rules, abi->sp, insn->offset);
	for (reg = 0; reg < abi->nr_regs; reg++)
		eh_set_rule(&row->rules, reg, EH_RULE_OFFSET, abi->sigcontext[reg]);
	row->ra = abi->ip;
}

static void make_call_row(const struct eh_abi *abi, const struct eh_insn *insn, struct eh_row *row)
{
	u64 lost = insn->lost;
	unsigned int reg;

	if (abi->lr == EH_REG_NONE) {
		eh_init_rules(&row->rules, abi->sp, insn->offset + abi->word_size);
		eh_set_rule(&row->rules, abi->ip, EH_RULE_OFFSET, -abi->word_size);
	} else {
		eh_init_rules(&row->rules, abi->sp, insn->offset);
	}
	row->ra = eh_usual_ra(abi);

	if (insn->frame == EH_AT_ROOT)
		lost |= BIT_ULL(row->ra);
	eh_for_each_reg(reg, lost)
		eh_set_rule(&row->rules, reg, EH_RULE_UNDEFINED, 0);
}

static void make_row(const struct eh_walk *walk, const struct eh_insn *insn, struct eh_row *row)
{
	row->start = walk->ip;
	row->end = walk->ip + 1;
	row->origin = 0;
	row->stub = insn->frame;
	row->signal = insn->frame == EH_AT_SIGNAL;
	if (row->signal)
		make_signal_row(walk->abi, insn, row);
	else
		make_call_row(walk->abi, insn, row);
}

int eh_stub_find(struct eh_walk *walk, const struct eh_insn *const *stubs, struct eh_row *row)
{
	u64 code;
	int err = read_code(walk, walk->ip, &code);

	if (err)
		return err;

	for (; *stubs; stubs++) {
		const struct eh_insn *insn = *stubs;
		u64 start = walk->ip;

		do {
			if (matches(insn, code) && insn->frame != EH_AT_UNKNOWN) {
				err = match_stub(walk, *stubs, start);
				if (!err)
					make_row(walk, insn, row);
				if (err != -ENOENT)
					return err;
			}
			start -= insn++->size;
		} while (insn->size && walk->exact);
	}
	return -ENOENT;
}

int eh_check_call(struct eh_walk *walk)
{
	const struct eh_insn *call;
	u64 code;
	int err = read_code(walk, walk->ip - sizeof(code), &code);

	/* Code that can only be run gets the benefit of the doubt. */
	if (err || !(walk->object.map.flags & EH_MAP_READ))
		return err;

	for (call = walk->abi->calls; call->size; call++) {
		if (matches(call, code >> 8 * (sizeof(code) - call->size)))
			return 0;
	}
	return -ERANGE;
}
