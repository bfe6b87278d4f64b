// SPDX-License-Identifier: GPL-2.0
/*
 * spin [ROUNDS]
 *
 * Burns time under a fixed stack, for perf to sample: for ever by default. It
 * prints a line once it is there.
 */
#include <stdlib.h>
#include <unistd.h>

#define FRAME __attribute__((__noipa__))
#define NO_TAIL_CALL() ({ asm volatile(""); })

static FRAME void spin_leaf(void)
{
	for (int i = 0; i < 100000; i++)
		asm volatile("");
}

static FRAME void spin_inner(unsigned long rounds)
{
	if (write(STDOUT_FILENO, "spinning\n", 9) < 0)
		exit(1);
	while (rounds--)
		spin_leaf();
}

static FRAME void spin_outer(unsigned long rounds)
{
	spin_inner(rounds);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	spin_outer(argc > 1 ? strtoul(argv[1], NULL, 0) : -1UL);
	return 0;
}
