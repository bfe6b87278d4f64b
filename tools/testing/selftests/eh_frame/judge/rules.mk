# SPDX-License-Identifier: GPL-2.0

TEST_GEN_PROGS_EXTENDED += step_judge

$(OUTPUT)/step_judge: $(addprefix judge/,calls.c compare.c known.c site.c tracee.c verdict.c \
			$(ABI).c) $(wildcard judge/$(ABI)_step.c judge/*.h)

# Which of clang's errors judge/known.c allows depends on its version.
$(OUTPUT)/step_judge: private CFLAGS += \
	-DCLANG_MAJOR=$(or $(firstword $(subst ., ,$(shell clang -dumpversion 2>/dev/null))),0)
