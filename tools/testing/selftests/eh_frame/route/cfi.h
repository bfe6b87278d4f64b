/* SPDX-License-Identifier: GPL-2.0 */
/* Writing CFI by hand. The numbers are those of DWARF 5 and the psABIs. */
#ifndef EH_FRAME_ROUTE_CFI_H
#define EH_FRAME_ROUTE_CFI_H

#include <stddef.h>

#include "lib/base.h"

#define WORD ((int)sizeof(long))

#if defined(__aarch64__)
enum { COLUMN_SP = 31, COLUMN_FP = 29, COLUMN_RA = 30, COLUMNS = 32 };
#elif defined(__riscv)
enum { COLUMN_SP = 2, COLUMN_FP = 8, COLUMN_RA = 1, COLUMNS = 32 };
#elif defined(__x86_64__)
enum { COLUMN_SP = 7, COLUMN_FP = 6, COLUMN_RA = 16, COLUMNS = 17 };
#else
enum { COLUMN_SP = 4, COLUMN_FP = 5, COLUMN_RA = 8, COLUMNS = 9 };
#endif

enum {
	CFA_NOP = 0x00, CFA_OFFSET_EXTENDED = 0x05,
	CFA_UNDEFINED = 0x07, CFA_REGISTER = 0x09, CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b, CFA_DEF_CFA = 0x0c, CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f, CFA_EXPRESSION = 0x10, CFA_VAL_EXPRESSION = 0x16,
	CFA_RESERVED = 0x17, CFA_ADVANCE_LOC = 0x40, CFA_OFFSET = 0x80, CFA_RESTORE = 0xc0,
};

enum {
	OP_DEREF = 0x06, OP_CONSTU = 0x10, OP_DUP = 0x12, OP_DROP = 0x13, OP_ROT = 0x17,
	OP_DIV = 0x1b, OP_PLUS = 0x22, OP_PLUS_UCONST = 0x23, OP_SKIP = 0x2f,
	OP_LIT0 = 0x30, OP_BREG0 = 0x70, OP_BREGX = 0x92, OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96, OP_ENCODED_ADDR = 0xf1,
};

/* Starts zeroed, and grows. */
struct bytes {
	u8 *data;
	size_t size, capacity;
};

void put(struct bytes *bytes, const void *data, size_t size);
void put_u32(struct bytes *bytes, u32 value);
void put_uleb(struct bytes *bytes, u64 value);
void put_repeated(struct bytes *bytes, const struct bytes *part, size_t times);
void pad_to(struct bytes *bytes, size_t size, u8 filler);
void bytes_free(struct bytes *bytes);

#define PUT(bytes, ...) \
	put(bytes, (const u8[]) { __VA_ARGS__ }, sizeof((const u8[]) { __VA_ARGS__ }))

/* Each of these consumes @expression. */
void put_cfa_expression(struct bytes *rules, struct bytes *expression);
void put_rule_expression(struct bytes *rules, u8 opcode, u8 column,
			 struct bytes *expression);

/* Says that the return address is stored at @address. */
void put_return_slot(struct bytes *rules, const void *address);

#endif
