// SPDX-License-Identifier: GPL-2.0
/* Runs for ever in leaf(), under caller(), outer() and main(), and a little in caller(). */

#define REAL_FRAME __attribute__((__noipa__))

static REAL_FRAME long leaf(long turns)
{
	while (--turns)
		asm volatile("");
	return turns;
}

static REAL_FRAME long caller(long turns)
{
	for (long i = 0; i < turns / 4; i++)
		asm volatile("");
	return leaf(turns) + 1;
}

static REAL_FRAME long outer(long turns)
{
	return caller(turns) + 1;
}

int main(void)
{
	while (outer(100000))
		;
	return 0;
}
