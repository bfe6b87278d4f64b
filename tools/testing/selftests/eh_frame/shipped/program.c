// SPDX-License-Identifier: GPL-2.0
/* Has work() stepped, in whatever way this program was linked and started. */
#include <stdlib.h>

#include "judge/marker.h"
#include "work.h"

static FRAME int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* Puts libc between two frames of the program. */
static FRAME void sort(void)
{
	int numbers[] = { 5, 3, 8, 1, 9 };

	qsort(numbers, 5, sizeof(*numbers), compare);
	NO_TAIL_CALL();
}

int main(void)
{
	/* Once before, so that lazy binding is not stepped. */
	work(sort);
	step_toggle();
	work(sort);
	step_toggle();
	return 0;
}
