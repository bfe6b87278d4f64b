// SPDX-License-Identifier: GPL-2.0
/*
 * Judging the sources other than .eh_frame. They are asked about addresses for which
 * libdw has a row, and the two rows must put the caller in the same place.
 */
#include <dwarf.h>
#include <stdio.h>

#include "compare.h"
#include "sources/analysis.h"
#include "sources/sframe.h"

/* An address, as a register plus an offset. */
struct place {
	unsigned int reg;
	s64 offset;
};

/* Where libdw's row has @reg, from the CFA; 0 if it is unchanged, and 1 for any other rule. */
static s64 their_save(Dwarf_Frame *frame, unsigned int reg)
{
	Dwarf_Op simple[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, simple, &ops, &count) || !count)
		return 0;
	return ops == simple && count == 2 && ops[1].atom == DW_OP_plus_uconst ? ops[1].number : 1;
}

static bool their_cfa(const struct eh_abi *abi, Dwarf_Frame *frame, struct place *cfa)
{
	Dwarf_Op simple[3], *ops;
	bool signal;
	size_t count;
	int ra = dwarf_frame_info(frame, NULL, NULL, &signal);

	/* The outermost frame has no caller to agree on. */
	if (signal || ra != eh_usual_ra(abi) || their_save(frame, ra) == 1 ||
	    (!dwarf_frame_register(frame, ra, simple, &ops, &count) && !count && ops))
		return false;
	if (dwarf_frame_cfa(frame, &ops, &count) || count != 1 || ops->atom != DW_OP_bregx)
		return false;
	*cfa = (struct place){ ops->number, ops->number2 };
	return true;
}

/*
 * One row can be based on the stack pointer and the other on the frame pointer. Then
 * they can be compared only by what a frame record says about the two.
 */
static enum verdict judge_row(const struct eh_abi *abi, const struct eh_row *row,
			      Dwarf_Frame *frame, struct place cfa)
{
	const struct eh_row_head *head = &row->head;
	const s64 ra = their_save(frame, head->ra), fp = their_save(frame, abi->fp);

	if (row->mask & BIT_ULL(EH_COLUMN_CFA))
		return UNDECIDED;
	if (head->cfa_reg != cfa.reg)
		return fp && eh_has_rule(row, abi->fp, EH_RULE_OFFSET) &&
		       row->rules[abi->fp].value == fp &&
		       eh_has_rule(row, head->ra, EH_RULE_OFFSET) &&
		       row->rules[head->ra].value == ra ? RIGHT : UNDECIDED;

	/* For a while the link register is both saved and still as it was. */
	if (!eh_has_rule(row, head->ra, EH_RULE_OFFSET) || !ra)
		return head->cfa_offset == cfa.offset ? RIGHT : WRONG;
	if (head->cfa_offset + row->rules[head->ra].value != cfa.offset + ra)
		return WRONG;
	return head->cfa_offset == cfa.offset || row->lost ? RIGHT : WRONG;
}

/* SFrame is made from the same directives as .eh_frame, so it must agree in everything. */
static enum verdict judge_exactly(const struct eh_abi *abi, const struct eh_row *row,
				  Dwarf_Frame *frame, struct place cfa)
{
	const unsigned int regs[] = { row->head.ra, abi->fp };

	for (size_t i = 0; i < ARRAY_SIZE(regs); i++) {
		s64 ours = row->mask & BIT_ULL(regs[i]) ? 1 : 0;

		if (eh_has_rule(row, regs[i], EH_RULE_OFFSET))
			ours = row->rules[regs[i]].value;
		if (ours != their_save(frame, regs[i]))
			return WRONG;
	}
	return row->head.cfa_reg == cfa.reg && row->head.cfa_offset == cfa.offset ? RIGHT : WRONG;
}

enum verdict judge_source(struct eh_source *src, Dwarf_CFI *cfi, u64 ip, u64 bias, bool exact)
{
	enum verdict verdict = NO_VERDICT;
	Dwarf_Frame *frame;
	struct eh_row row;
	struct place cfa;

	if (dwarf_cfi_addrframe(cfi, ip - bias - !exact, &frame))
		return verdict;
	if (!their_cfa(src->abi, frame, &cfa))
		verdict = NO_VERDICT;
	else if (judged_method == EH_BY_SFRAME)
		verdict = eh_sframe_row(src, ip, exact, &row) ? UNANSWERED :
			  judge_exactly(src->abi, &row, frame, cfa);
	else
		verdict = eh_analysis_row(src, ip, exact, &row) ? UNANSWERED :
			  judge_row(src->abi, &row, frame, cfa);
	if (verdict == WRONG && row.head.kind == EH_ROW_DOUBTFUL)
		verdict = UNSURE;
	free(frame);
	return verdict;
}

static void print_rule(const struct eh_abi *abi, const struct eh_row *row, unsigned int reg)
{
	const struct eh_rule *rule = &row->rules[reg];

	if (!(row->mask & BIT_ULL(reg)))
		printf(" u");
	else if (rule->kind == EH_RULE_OFFSET)
		printf(" c%+d", rule->value);
	else
		printf(rule->kind == EH_RULE_BASED ? " (r%u%+d)" : " r%u%+d", rule->base,
		       rule->value);
}

void print_sframe_row(struct eh_source *src, u64 ip, u64 bias)
{
	struct eh_row row;

	if (eh_sframe_row(src, ip, true, &row) || row.start != ip)
		return;
	printf("row %llx", ip - bias);
	if (row.head.kind == EH_ROW_OUTERMOST) {
		puts(" outermost");
		return;
	}
	if (row.mask & BIT_ULL(EH_COLUMN_CFA))
		print_rule(src->abi, &row, EH_COLUMN_CFA);
	else
		printf(" r%u%+d", row.head.cfa_reg, row.head.cfa_offset);
	print_rule(src->abi, &row, src->abi->fp);
	print_rule(src->abi, &row, row.head.ra);
	putchar('\n');
}
