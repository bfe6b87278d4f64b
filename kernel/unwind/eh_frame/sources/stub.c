// SPDX-License-Identifier: GPL-2.0
/*
 * Code for which toolchains write no FDE, or a wrong one: PLTs, signal returns,
 * retpolines and the like. The architecture lists the instructions; this matches
 * them, and makes up the row that should have been there.
 */
#include <linux/minmax.h>

#include "stub.h"

/* Eight bytes of the code at @addr. Those outside the mapping read as zero. */
static noinline enum eh_reason read_code(struct eh_source *src, const struct eh_mapping *map,
					 u64 addr, u64 *code)
{
	u64 from = clamp(addr, map->start, map->end - sizeof(*code));
	struct eh_region region = { .kind = EH_REGION_CODE };
	enum eh_reason reason;

	*code = 0;
	if (!(map->flags & EH_MAP_READ) || addr + sizeof(*code) <= map->start || addr >= map->end)
		return EH_OK;

	if (map->flags & EH_MAP_EXEC)
		region.file = map->file;
	eh_region_enter_file(src->reader, &region, map);
	reason = eh_read(src->reader, &region, from, code, sizeof(*code));
	*code = from > addr ? *code << 8 * (from - addr) : *code >> 8 * (addr - from);
	return reason;
}

static __always_inline enum eh_reason read_insn(struct eh_source *src, u64 addr, u64 *code,
						bool exact)
{
	const struct eh_mapping *text = &src->object->image.text;
	struct eh_region region __uninitialized;
	enum eh_reason reason = EH_OK;
	const u8 *bytes;

	eh_region_enter_file(src->reader, &region, text);
	bytes = eh_held_bytes(&src->reader->pages, region.start, addr, sizeof(*code));
	if (bytes && addr - text->start <= text->end - text->start - sizeof(*code))
		*code = get_unaligned_le64(bytes);
	else if (unlikely(!eh_try_read(&region, addr, code, sizeof(*code))))
		reason = read_code(src, text, addr, code);
	if (exact && text->flags & EH_MAP_EDITED)
		eh_mapping_hide_breakpoint(addr, code);
	return reason;
}

enum eh_reason eh_stub_read(struct eh_source *src, u64 addr, u64 *code)
{
	return read_insn(src, addr, code, false);
}

static bool matches(const struct eh_insn *insn, u64 code)
{
	return (code & insn->mask) == insn->value;
}

static void make_row(const struct eh_abi *abi, const struct eh_insn *insn, u64 ip,
		     struct eh_row *row)
{
	static const u8 kinds[] = {
		[EH_AT_CALL] = EH_ROW_GUESS, [EH_AT_CLONE] = EH_ROW_CLONE,
		[EH_AT_ROOT] = EH_ROW_OUTERMOST, [EH_AT_BASE] = EH_ROW_BASE,
	};

	row->start = ip;
	row->end = ip + 1;
	if (insn->frame == EH_AT_SIGNAL) {
		eh_row_init(row, EH_ROW_SIGNAL, abi->ip, abi->sp, insn->offset);
		for (unsigned int reg = 0; reg < abi->nr_regs; reg++)
			eh_set_rule(row, reg, EH_RULE_OFFSET, abi->stubs->context[reg]);
	} else {
		eh_entry_row(abi, insn->offset, row);
		row->head.kind = kinds[insn->frame];
		row->lost = insn->lost;
	}
}

/* @ip matches the instruction @at. Is the rest of its @stub around it? */
static noinline enum eh_reason try_stub(struct eh_source *src, const struct eh_insn *stub,
					const struct eh_insn *at, u64 ip, struct eh_row *row)
{
	const struct eh_insn *insn;
	u64 addr = ip, code;

	for (insn = stub; insn != at; insn++)
		addr -= insn->size;
	for (insn = stub; insn->size; addr += insn++->size) {
		enum eh_reason reason = read_insn(src, addr, &code, true);

		if (reason || !matches(insn, code))
			return reason ?: EH_NO_TABLE;
	}
	make_row(src->abi, at, ip, row);
	return EH_OK;
}

/* Look in @list for the instruction @code, at @ip; if @first, only at the stubs' starts. */
static __always_inline enum eh_reason find(struct eh_source *src, const struct eh_insn *const *list,
					   u64 ip, u64 code, bool first, struct eh_row *row)
{
	eh_debit(src->reader, list && !first ? EH_COST_STUBS : 0);
	for (; list && *list; list++) {
		const struct eh_insn *insn = *list;

		do {
			enum eh_reason reason = EH_NO_TABLE;

			if (unlikely(matches(insn, code)) && insn->frame != EH_AT_UNKNOWN)
				reason = try_stub(src, *list, insn, ip, row);
			if (reason != EH_NO_TABLE)
				return reason;
		} while (!first && (++insn)->size);
	}
	return EH_NO_TABLE;
}

enum eh_reason eh_stub_override(struct eh_source *src, u64 ip, bool exact, struct eh_row *row)
{
	const struct eh_stubs *stubs = src->abi->stubs;
	enum eh_reason reason;
	u64 code;

	if (!stubs)
		return EH_NO_TABLE;
	reason = read_insn(src, ip, &code, exact);
	if (!exact)
		return reason ?: find(src, stubs->signal_returns, ip, code, true, row);

	reason = reason ?: find(src, stubs->signal_returns, ip, code, false, row);
	return reason == EH_NO_TABLE ? find(src, stubs->thunks, ip, code, false, row) : reason;
}

enum eh_reason eh_stub_row(struct eh_source *src, u64 ip, bool exact, struct eh_row *row)
{
	const struct eh_stubs *stubs = src->abi->stubs;
	enum eh_reason reason;
	u64 code;

	if (!stubs)
		return EH_NO_TABLE;
	reason = read_insn(src, ip, &code, exact) ?:
		 find(src, exact ? stubs->others : NULL, ip, code, false, row);
	return reason == EH_NO_TABLE ? find(src, stubs->roots, ip, code, false, row) : reason;
}

bool eh_stub_follows_trap(struct eh_source *src, u64 addr)
{
	const struct eh_insn *trap = &src->abi->stubs->trap;
	u64 code;

	return trap->size && !read_insn(src, addr - trap->size, &code, false) &&
	       matches(trap, code);
}

bool eh_ends_with_call(const struct eh_abi *abi, u64 code)
{
	for (const struct eh_insn *call = abi->stubs->calls; call->size; call++) {
		if (matches(call, code >> 8 * (sizeof(code) - call->size)))
			return true;
	}
	return false;
}

/* What does not look like the start of a longer instruction is at least the end of one. */
u64 eh_stub_insn_start(struct eh_source *src, u64 start, u64 addr)
{
	const struct eh_stubs *stubs = src->abi->stubs;
	u64 code;

	start = max(start, addr - EH_MAX_RESYNC);
	while (stubs->longer.size && addr > start &&
	       !read_insn(src, addr - stubs->calls->size, &code, false) &&
	       matches(&stubs->longer, code))
		addr -= stubs->calls->size;
	return addr;
}

bool eh_stub_has_call(struct eh_source *src, u64 addr, u64 end)
{
	const struct eh_stubs *stubs = src->abi->stubs;
	u64 code;

	while (addr < end && !read_insn(src, addr, &code, false)) {
		for (const struct eh_insn *call = stubs->calls; call->size; call++) {
			if (matches(call, code))
				return true;
		}
		addr += (matches(&stubs->longer, code) ? stubs->longer.size : 0) ?:
			stubs->calls->size;
	}
	return false;
}

enum eh_reason eh_check_call(struct eh_source *src, const struct eh_mapping *map, u64 ip)
{
	u64 code;

	if (!src->abi->stubs || !(map->flags & EH_MAP_READ))
		return EH_UNREADABLE;
	return read_code(src, map, ip - sizeof(code), &code) ?:
	       eh_ends_with_call(src->abi, code) ? EH_OK : EH_NOT_CODE;
}
