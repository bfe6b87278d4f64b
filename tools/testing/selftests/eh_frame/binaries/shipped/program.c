// SPDX-License-Identifier: GPL-2.0
/* Has work() stepped, in whatever way this program was linked and started. */
#include <search.h>

#include "judge/litter.h"
#include "judge/marker.h"
#include "work.h"

static FRAME int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/*
 * Puts libc between two frames of the program. Not with qsort(): it calls
 * memcpy(), whose table in i386 glibc leaves out a push.
 */
static FRAME void search(void)
{
	int numbers[] = { 5, 3, 8, 1, 9 }, key = 9;
	size_t count = 5;

	lfind(&key, numbers, &count, sizeof(key), compare);
	NO_TAIL_CALL();
}

int main(void)
{
	/* Once before, so that lazy binding is not stepped. */
	work(search);
	litter_stack();
	step_toggle();
	work(search);
	step_toggle();
	return 0;
}
