// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "cfi.h"
#include "lib/image.h"

static u8 *extend(struct bytes *bytes, size_t size)
{
	bytes->size += size;
	if (bytes->size >= bytes->capacity) {
		bytes->capacity = 2 * bytes->size + 1;
		bytes->data = realloc(bytes->data, bytes->capacity);
		if (!bytes->data)
			abort();
	}
	return bytes->data + bytes->size - size;
}

void put(struct bytes *bytes, const void *data, size_t size)
{
	if (size)
		memcpy(extend(bytes, size), data, size);
}

void put_u32(struct bytes *bytes, u32 value)
{
	put(bytes, &value, sizeof(value));
}

void put_uleb(struct bytes *bytes, u64 value)
{
	u8 encoded[MAX_LEB128_SIZE];

	put(bytes, encoded, encode_leb128(encoded, value, false));
}

void put_repeated(struct bytes *bytes, const struct bytes *part, size_t times)
{
	while (times--)
		put(bytes, part->data, part->size);
}

void pad_to(struct bytes *bytes, size_t size, u8 filler)
{
	size_t missing = size > bytes->size ? size - bytes->size : 0;

	memset(extend(bytes, missing), filler, missing);
}

void bytes_free(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes) {};
}

static void put_block(struct bytes *rules, struct bytes *expression)
{
	put_uleb(rules, expression->size);
	put(rules, expression->data, expression->size);
	bytes_free(expression);
}

void put_cfa_expression(struct bytes *rules, struct bytes *expression)
{
	PUT(rules, CFA_DEF_CFA_EXPRESSION);
	put_block(rules, expression);
}

void put_rule_expression(struct bytes *rules, u8 opcode, u8 column,
			 struct bytes *expression)
{
	PUT(rules, opcode, column);
	put_block(rules, expression);
}

void put_return_slot(struct bytes *rules, const void *address)
{
	struct bytes expression = {};

	PUT(&expression, OP_CONSTU);
	put_uleb(&expression, (uintptr_t)address);
	put_rule_expression(rules, CFA_EXPRESSION, COLUMN_RA, &expression);
}
