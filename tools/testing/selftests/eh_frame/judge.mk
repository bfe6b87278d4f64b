# SPDX-License-Identifier: GPL-2.0

TEST_GEN_PROGS_EXTENDED += step_judge

$(OUTPUT)/step_judge: $(addprefix judge/,calls.c tracee.c verdict.c $(ABI).c) \
		      $(wildcard judge/*.h)
