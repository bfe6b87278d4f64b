// SPDX-License-Identifier: GPL-2.0
/*
 * Versions 2 and 3 of SFrame, as the specification that comes with binutils gives them.
 */
#include <linux/minmax.h>

#include "../memory/cursor.h"
#include "sframe.h"

#define MAGIC			0xdee2

#define FLAG_SORTED		BIT(0)
#define FLAG_FRAME_POINTER	BIT(1)
#define FLAG_PC_RELATIVE	BIT(2)

/* In an FDE's two bytes of information. */
#define FDE_ADDRESS_SIZE	0x0f
#define FDE_REPEATS		BIT(4)
#define FDE_SIGNAL		BIT(7)
#define FDE_TYPE		0x1f
#define FDE_TYPE_FLEXIBLE	1

/* In an FRE's. */
#define FRE_FROM_SP		BIT(0)
#define FRE_COUNT(info)		((info) >> 1 & 15)
#define FRE_WORD_SIZE(info)	(1U << ((info) >> 5 & 3))

/* In the control word of a flexible FRE. */
#define CONTROL_FROM_REG	BIT(0)
#define CONTROL_LOADS		BIT(1)
#define CONTROL_REG_SHIFT	3

/**
 * struct section - a section's header
 * @start: where it is
 * @fdes: where its FDEs are, sorted by the starts of their functions
 * @fres: where its FREs are
 * @end: where they end
 * @nr_fdes: how many FDEs there are
 * @version: 2 or 3
 * @flags: FLAG_*
 * @fixed_ra: where every return address is, from the CFA; or 0
 */
struct section {
	u64 start;
	u64 fdes;
	u64 fres;
	u64 end;
	u32 nr_fdes;
	u8 version;
	u8 flags;
	s8 fixed_ra;
};

/**
 * struct function - an FDE
 * @start: its first address
 * @size: how many bytes of code it covers
 * @nr_fres: how many FREs it has
 * @info: FDE_*
 * @type: FDE_TYPE_*
 * @block: for FDE_REPEATS, the size of each of the stubs that its FREs describe
 */
struct function {
	u64 start;
	u32 size;
	u32 nr_fres;
	u8 info;
	u8 type;
	u8 block;
};

static unsigned int fde_size(const struct section *sec)
{
	return sec->version == 2 ? 20 : 16;
}

static unsigned int start_size(const struct section *sec)
{
	return sec->version == 2 ? 4 : 8;
}

static void seek(struct eh_cursor *c, u64 addr, u64 end)
{
	if (c->failed)
		return;
	eh_cursor_init(c, c->reader, c->region, addr);
	if (addr > end)
		eh_fail(c, EH_BAD_TABLE);
	else
		c->end = end;
}

/*
 * GNU ld sizes the segment before it merges its inputs, and leaves zeroes in what that
 * saves. A linker that does not know the format joins them end to end, each aligned to
 * at most a word. Then another header follows, and the first one's addresses may be wrong.
 */
static enum eh_reason check_rest(struct eh_cursor *c, u64 addr, u64 end)
{
	u8 bits = 0;

	seek(c, addr, min(end, addr + sizeof(u64)));
	while (!eh_at_end(c))
		bits |= eh_u8(c);
	return c->failed ?: bits ? EH_BAD_TABLE : EH_OK;
}

static enum eh_reason read_header(struct eh_cursor *c, const struct eh_abi *abi, u64 size,
				  struct section *sec)
{
	u64 fixed, body, fres_size;

	sec->start = c->addr;
	eh_narrow(c, size, U32_MAX);
	fixed = eh_fixed(c, 8);
	sec->version = fixed >> 16;
	sec->flags = fixed >> 24;
	sec->fixed_ra = fixed >> 48;
	sec->nr_fdes = eh_fixed(c, 4);
	eh_skip(c, 4);
	fres_size = eh_fixed(c, 4);
	/* The last two fields are offsets, from the end of the header and of its optional part. */
	body = c->addr + 8 + (fixed >> 56);
	sec->fdes = body + eh_fixed(c, 4);
	sec->fres = body + eh_fixed(c, 4);
	sec->end = sec->fres + fres_size;
	if (eh_is_transient(c->failed))
		return c->failed;

	if (c->failed || (u16)fixed != MAGIC || (sec->version != 2 && sec->version != 3) ||
	    !abi->sframe_abi || (u8)(fixed >> 32) != abi->sframe_abi ||
	    sec->flags & ~(FLAG_SORTED | FLAG_FRAME_POINTER | FLAG_PC_RELATIVE))
		return EH_NO_TABLE;
	if (sec->nr_fdes > EH_MAX_TABLE_ENTRIES)
		return EH_LIMIT;

	if (!(sec->flags & FLAG_SORTED) || sec->end - sec->start > size ||
	    sec->fdes + (u64)sec->nr_fdes * fde_size(sec) > sec->fres)
		return EH_BAD_TABLE;
	return check_rest(c, sec->end, sec->start + size);
}

/* Where a function starts, given the first field of its FDE, which is at @addr. */
static u64 start_of(const struct section *sec, u64 addr, u64 field)
{
	return (sec->flags & FLAG_PC_RELATIVE ? addr : sec->start) +
	       sign_extend64(field, 8 * start_size(sec) - 1);
}

/* Find the last FDE that starts at or before @pc. */
static enum eh_reason bisect(struct eh_cursor *c, const struct section *sec, u64 pc, u64 *fde)
{
	enum eh_reason reason = eh_charge(c->reader, 3 * EH_COST_OP * fls(sec->nr_fdes));
	u32 low = 0, high = sec->nr_fdes;

	while (!reason && low < high) {
		const u32 middle = (low + high) / 2;
		const u64 addr = sec->fdes + (u64)middle * fde_size(sec);
		u64 field;

		if (sec->version == 2)
			reason = eh_read(c->reader, c->region, addr, &field, 4);
		else
			reason = eh_read(c->reader, c->region, addr, &field, 8);
		if (!reason && start_of(sec, addr, field) <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	*fde = sec->fdes + (u64)(low - 1) * fde_size(sec);
	return reason ?: low ? EH_OK : EH_NO_TABLE;
}

/* Read the FDE at @addr, and leave @c at its first FRE. */
static void read_function(struct eh_cursor *c, const struct section *sec, u64 addr,
			  struct function *func)
{
	u64 fres;

	seek(c, addr, sec->fres);
	func->start = start_of(sec, addr, eh_fixed(c, start_size(sec)));
	func->size = eh_fixed(c, 4);
	fres = sec->fres + eh_fixed(c, 4);
	/* Version 3 has moved the rest of an FDE to just before its FREs. */
	if (sec->version == 3)
		seek(c, fres, sec->end);
	func->nr_fres = eh_fixed(c, sec->version == 3 ? 2 : 4);
	func->info = eh_u8(c);
	func->type = sec->version == 3 ? eh_u8(c) & FDE_TYPE : 0;
	func->block = eh_u8(c);
	if (sec->version == 2) {
		func->info &= ~FDE_SIGNAL;
		seek(c, fres, sec->end);
	}
}

/* An FRE's words, which are taken in order. */
struct words {
	struct eh_cursor *c;
	unsigned int left;
	unsigned int size;
};

static u32 next_word(struct words *w)
{
	if (!w->left) {
		eh_fail(w->c, EH_BAD_TABLE);
		return 0;
	}
	w->left--;
	return eh_fixed(w->c, w->size);
}

static s32 next_offset(struct words *w)
{
	return sign_extend64(next_word(w), 8 * w->size - 1);
}

/* A control word of zero stands alone, and means that there is no rule. */
static void read_flexible_rule(struct words *w, const struct eh_abi *abi, unsigned int reg,
			       struct eh_row *row)
{
	const u32 control = w->left ? next_word(w) : 0;
	const bool loads = control & CONTROL_LOADS;

	if (control & CONTROL_FROM_REG)
		eh_set_based_rule(row, reg, loads ? EH_RULE_BASED : EH_RULE_VAL_BASED,
				  eh_reg_number(abi, control >> CONTROL_REG_SHIFT), next_offset(w));
	else if (control)
		eh_set_rule(row, reg, loads ? EH_RULE_OFFSET : EH_RULE_VAL_OFFSET, next_offset(w));
}

static void read_flexible_row(struct words *w, const struct eh_abi *abi, struct eh_row *row)
{
	const struct eh_rule *cfa = &row->rules[EH_COLUMN_CFA];

	read_flexible_rule(w, abi, EH_COLUMN_CFA, row);
	if (eh_has_rule(row, EH_COLUMN_CFA, EH_RULE_VAL_BASED)) {
		row->head.cfa_reg = cfa->base;
		row->head.cfa_offset = cfa->value;
		row->mask &= ~BIT_ULL(EH_COLUMN_CFA);
	} else if (!eh_has_rule(row, EH_COLUMN_CFA, EH_RULE_BASED)) {
		eh_fail(w->c, EH_BAD_TABLE);
	}
	read_flexible_rule(w, abi, row->head.ra, row);
	read_flexible_rule(w, abi, abi->fp, row);
}

/* Make the row of the FRE whose words @c is at. */
static void read_row(struct eh_cursor *c, const struct eh_abi *abi, const struct section *sec,
		     const struct function *func, u8 info, struct eh_row *row)
{
	struct words w = { c, FRE_COUNT(info), FRE_WORD_SIZE(info) };

	eh_row_init(row, func->info & FDE_SIGNAL ? EH_ROW_SIGNAL : EH_ROW_CALL, eh_usual_ra(abi),
		    info & FRE_FROM_SP ? abi->sp : abi->fp, 0);
	row->head.method = EH_BY_SFRAME;
	if (!w.left) {
		row->head.kind = EH_ROW_OUTERMOST;
		return;
	}

	row->head.frame_only = true;
	if (sec->fixed_ra)
		eh_set_rule(row, row->head.ra, EH_RULE_OFFSET, sec->fixed_ra);
	if (func->type == FDE_TYPE_FLEXIBLE)
		return read_flexible_row(&w, abi, row);

	row->head.cfa_offset = next_offset(&w);
	if (w.left && !sec->fixed_ra)
		eh_set_rule(row, row->head.ra, EH_RULE_OFFSET, next_offset(&w));
	if (w.left)
		eh_set_rule(row, abi->fp, EH_RULE_OFFSET, next_offset(&w));
}

/* FREs differ in size, so they are read in order, up to the first that starts after @pc. */
static enum eh_reason find_row(struct eh_cursor *c, const struct eh_abi *abi,
			       const struct section *sec, const struct function *func, u64 pc,
			       struct eh_row *row)
{
	const bool repeats = func->info & FDE_REPEATS;
	const u32 offset = repeats ? (u32)(pc - func->start) % func->block : pc - func->start;
	u32 start = 0, end = repeats ? func->block : func->size;
	u64 words = 0;
	u8 info = 0;

	for (u32 left = func->nr_fres; left && !c->failed; left--) {
		const u32 next = eh_fixed(c, 1U << (func->info & FDE_ADDRESS_SIZE));
		enum eh_reason reason = eh_charge(c->reader, 4 * EH_COST_OP);

		if (reason)
			return reason;
		if (next > offset) {
			end = min(end, next);
			break;
		}
		start = next;
		info = eh_u8(c);
		words = c->addr;
		eh_skip(c, FRE_COUNT(info) * FRE_WORD_SIZE(info));
	}
	if (c->failed || !words)
		return c->failed ?: EH_NO_TABLE;
	if (FRE_WORD_SIZE(info) > 4)
		return EH_BAD_TABLE;

	/* As a rule the words are still in the cursor's block. */
	c->addr = words;
	if (words < c->base)
		c->stop = 0;
	read_row(c, abi, sec, func, info, row);
	/* Each stub is entered by a call. GNU ld 2.46 has a word too many for those in .plt.got. */
	if (repeats && !start && row->head.cfa_reg == abi->sp)
		row->head.cfa_offset = eh_pushed_by_call(abi);
	row->start = pc - offset + start;
	row->end = min(pc - offset + end, func->start + func->size);
	return c->failed;
}

static enum eh_reason outermost_row(const struct eh_abi *abi, const struct function *func,
				    struct eh_row *row)
{
	eh_row_init(row, EH_ROW_OUTERMOST, eh_usual_ra(abi), abi->sp, 0);
	row->head.method = EH_BY_SFRAME;
	row->start = func->start;
	row->end = func->start + func->size;
	return EH_OK;
}

noinline_for_stack enum eh_reason eh_sframe_row_from(struct eh_source *src, u64 section, u64 size,
						     u64 ip, bool exact, struct eh_row *row)
{
	const u64 pc = exact ? ip : ip - 1;
	struct eh_cursor c __uninitialized;
	enum eh_reason reason;
	struct function func;
	struct section sec;
	u64 fde = 0;

	eh_cursor_init(&c, src->reader, &src->object->image.tables, section);
	reason = eh_charge(src->reader, 3 * EH_COST_ENTRY) ?:
		 read_header(&c, src->abi, size, &sec) ?: bisect(&c, &sec, pc, &fde);
	if (reason)
		return reason;

	/* A function that compiles to nothing starts where the next does, and can sort after it. */
	for (int empty = 0;; empty++, fde -= fde_size(&sec)) {
		read_function(&c, &sec, fde, &func);
		if (c.failed || func.size || fde == sec.fdes)
			break;
		if (empty == EH_MAX_EMPTY_FDES)
			return EH_LIMIT;
	}
	if (c.failed || pc - func.start >= func.size || func.type > FDE_TYPE_FLEXIBLE)
		return c.failed ?: EH_NO_TABLE;
	if ((func.info & FDE_ADDRESS_SIZE) > 2 || (func.info & FDE_REPEATS && !func.block))
		return EH_BAD_TABLE;
	/* The assembler also leaves out the rows of a signal frame that it cannot describe. */
	if (sec.version == 3 && !func.nr_fres && !(func.info & FDE_SIGNAL))
		return outermost_row(src->abi, &func, row);
	return find_row(&c, src->abi, &sec, &func, pc, row);
}
