# SPDX-License-Identifier: GPL-2.0

$(call route_tests,stress)

TEST_GEN_PROGS += leak_test

$(OUTPUT)/leak_test: stress/leak_test.sh
	$(Q)install $< $@
