// SPDX-License-Identifier: GPL-2.0
/*
 * workload SEED
 *
 * Parses and evaluates expressions for ever, with inlining, tail calls and
 * callbacks. Each round ends with a write().
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base.h"

#define VALUES 6

struct parser {
	const char *at;
};

static long sum(struct parser *parser);

static inline int accept(struct parser *parser, char expected)
{
	if (*parser->at != expected)
		return 0;
	parser->at++;
	return 1;
}

static ATTRIBUTE(__noinline__) long number(struct parser *parser)
{
	char digits[strspn(parser->at, "0123456789") + 1];

	memcpy(digits, parser->at, sizeof(digits) - 1);
	digits[sizeof(digits) - 1] = 0;
	parser->at += sizeof(digits) - 1;
	return strtol(digits, NULL, 10);
}

static ATTRIBUTE(__noinline__) long operand(struct parser *parser)
{
	long value;

	if (!accept(parser, '('))
		return number(parser);
	value = sum(parser);
	accept(parser, ')');
	return value;
}

static inline long product(struct parser *parser)
{
	long value = operand(parser);

	while (accept(parser, '*'))
		value = value * operand(parser) % 9973;
	return value;
}

static long sum(struct parser *parser)
{
	long value = product(parser);

	while (accept(parser, '+'))
		value += product(parser);
	return value;
}

static ATTRIBUTE(__noinline__) long evaluate(long seed)
{
	char text[96] ATTRIBUTE(__aligned__(64));
	struct parser parser = { text };

	snprintf(text, sizeof(text), "(%ld+2*(3+(4*(5+%ld)+6)*7))*(8+9)", seed, seed / 3);
	return sum(&parser);
}

static int compare(const void *a, const void *b)
{
	return evaluate(*(const long *)a) - evaluate(*(const long *)b);
}

int main(int argc, char **argv)
{
	long values[VALUES];

	srand(strtoul(argv[1], NULL, 10));
	do {
		for (int i = 0; i < VALUES; i++)
			values[i] = rand() % 1000;
		qsort(values, VALUES, sizeof(*values), compare);
	} while (write(STDOUT_FILENO, "\n", 1) == 1);
	return 1;
}
