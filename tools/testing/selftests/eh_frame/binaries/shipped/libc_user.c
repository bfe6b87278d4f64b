// SPDX-License-Identifier: GPL-2.0
/* Common calls into libc, for musl, which has no tables and keeps no frame pointer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "judge/litter.h"
#include "judge/marker.h"
#include "work.h"

#define WORDS 5

static FRAME int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static FRAME char *format(int number)
{
	char text[32];

	snprintf(text, sizeof(text), "%d-%s", number * 7919 % 101, "word");
	return strdup(text);
}

static FRAME void use_libc(void)
{
	char *words[WORDS];

	for (int i = 0; i < WORDS; i++)
		words[i] = format(i);
	qsort(words, WORDS, sizeof(*words), compare);
	for (int i = 0; i < WORDS; i++) {
		if (strtol(words[i], NULL, 10) < 0)
			abort();
		free(words[i]);
	}
}

int main(void)
{
	step_toggle();
	litter_stack();
	step_toggle();
	work(use_libc);
	return 0;
}
