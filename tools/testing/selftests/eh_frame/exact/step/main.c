// SPDX-License-Identifier: GPL-2.0
/* Runs the case named on the command line, with only that being stepped. */
#include <err.h>
#include <string.h>

#include "cases.h"
#include "judge/litter.h"

extern const struct step_case __start_step_cases[], __stop_step_cases[];

int main(int argc, char **argv)
{
	const struct step_case *found = __start_step_cases;
	/* On i386 this makes gcc keep main()'s CFA in ecx, and then on the stack. */
	char aligned[32] ATTRIBUTE(__aligned__(32));

	keep(aligned);
	if (!argc) {
		busy_callee();
		return 0;
	}

	step_toggle();
	while (found < __stop_step_cases && (argc != 2 || strcmp(found->name, argv[1])))
		found++;
	if (found == __stop_step_cases)
		errx(2, "no such case");
	if (found->prepare)
		found->prepare();
	if (!found->needs_clean_stack)
		litter_stack();
	step_toggle();
	found->run();
	step_toggle();
	return 0;
}

static void realigned_main(void)
{
	int (*entry)(int argc, char **argv) = main;

	keep(&entry);
	entry(0, NULL);
}
DECLARE_CASE(realigned_main, NULL);
